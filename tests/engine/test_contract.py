"""Every query, on every structure, against enumeration."""

import numpy as np
import pytest
from scipy.stats import chisquare

import seqbp
from seqbp._support.arrays import bounds_of
from seqbp.engine.edges.backoff import Trigrams
from seqbp.engine.forest import chain_forest
from seqbp.engine.potentials import Potentials
from tests import oracle

STYLES = ["plain", "zeros", "ties", "huge"]


def random_scores(rng, style, *shape):
    scores = rng.integers(-1, 2, shape).astype(float) if style == "ties" else rng.normal(0, 2, shape)
    if style == "huge":
        scores += rng.choice([-1000.0, 0.0, 1000.0], shape)
    if style != "plain":
        scores[rng.random(shape) < (0.35 if style == "zeros" else 0.1)] = -np.inf
    return scores


def random_parents(rng, nodes):
    names = rng.permutation(nodes)
    parents = np.full(nodes, -1)
    for place in range(1, nodes):
        parents[names[place]] = names[rng.integers(place)]
    return parents


def make_chain(rng, style, nodes, states):
    arrays = [random_scores(rng, style, *s) for s in [(nodes, states), (states, states), (states,), (states,)]]
    return seqbp.chain(*arrays), oracle.chain(*arrays), np.arange(nodes) - 1


def make_tree(rng, style, nodes, states):
    scores, table = random_scores(rng, style, nodes, states), random_scores(rng, style, states, states)
    parents = random_parents(rng, nodes)
    return seqbp.tree(scores, parents, table), oracle.tree(scores, parents, [table] * nodes), parents


def make_typed_tree(rng, style, nodes, states):
    scores, tables = random_scores(rng, style, nodes, states), random_scores(rng, style, 3, states, states)
    parents, types = random_parents(rng, nodes), rng.integers(3, size=nodes)
    return seqbp.tree(scores, parents, tables, types), oracle.tree(scores, parents, tables[types]), parents


def make_second_order(rng, style, nodes, states):
    bigram = np.log(rng.random((states + 1, states + 1)))
    pairs = np.argwhere(rng.random((states + 1, states)) < 0.6)
    triples = np.argwhere(rng.random((len(pairs), states + 1)) < 0.5)
    backoff, extra = np.log(rng.random(len(pairs))), np.log(rng.random(len(triples)))
    weights = {tuple(pair): weight for pair, weight in zip(pairs, backoff)}
    extras = {(*pairs[pair], c): weight for (pair, c), weight in zip(triples, extra)}

    def log_next(a, b, c):
        return np.logaddexp(weights.get((a, b), 0.0) + bigram[b, c], extras.get((a, b, c), -np.inf))

    scores = random_scores(rng, style, nodes, states)
    transitions = Trigrams(bigram, pairs, backoff, triples, extra)
    posterior = seqbp.Posterior(Potentials(scores, chain_forest(bounds_of([nodes])), transitions))
    return posterior, oracle.second_order_chain(scores, log_next), np.arange(nodes) - 1


@pytest.fixture(
    scope="module",
    params=[(m, s) for m in [make_chain, make_tree, make_typed_tree, make_second_order] for s in STYLES],
    ids=lambda param: f"{param[0].__name__[5:]}-{param[1]}",
)
def every_case(request):
    make, style = request.param
    rng = np.random.default_rng(STYLES.index(style))
    sizes = [(rng.integers(1, 6), rng.integers(1, 5)) for _ in range(25)] + [(3, 9), (2, 17), (2, 35)]
    return [make(rng, style, int(nodes), int(states)) for nodes, states in sizes]


@pytest.fixture
def cases(every_case):
    possible = [case for case in every_case if case[1].possible]
    assert len(possible) >= 5
    return possible


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)


def test_marginals_and_log_partition(cases):
    for posterior, truth, _ in cases:
        close(posterior.marginals(), truth.marginals())
        close(posterior.log_partition(), [truth.log_z])


def test_edge_marginals(cases):
    for posterior, truth, parents in cases:
        nothing = np.zeros((truth.sizes[0],) * 2)
        expected = [truth.joint(parent, node) if parent >= 0 else nothing for node, parent in enumerate(parents)]
        close(posterior.edge_marginals(), expected)
        close(posterior.edge_marginals(summed=True).reshape(-1, *nothing.shape).sum(0), sum(expected))


def test_best(cases):
    for posterior, truth, _ in cases:
        close(truth.score(posterior.best()), truth.scores.max())


def test_top_k(cases):
    for posterior, truth, _ in cases:
        (found,) = posterior.top_k(30)
        expected = truth.ranked_scores()[:30]
        assert len({tuple(states) for states, _ in found}) == len(expected)
        close([truth.score(states) for states, _ in found], expected)
        close([probability for _, probability in found], np.exp(expected - truth.log_z))
        assert found[0][0].tolist() == posterior.best().tolist()


def test_entropy(cases):
    for posterior, truth, _ in cases:
        close(posterior.entropy(), [truth.entropy()])


def test_log_prob(cases):
    for posterior, truth, _ in cases:
        for states in truth.assignments[:: len(truth.assignments) // 7 + 1]:
            close(posterior.log_prob(states), [truth.score(states) - truth.log_z])


def test_probability_and_conditioning(cases):
    rng = np.random.default_rng(0)
    for posterior, truth, parents in cases:
        nodes, states = len(parents), truth.sizes[0]
        allowed = {int(node): set(rng.integers(states, size=2).tolist()) for node in rng.integers(nodes, size=2)}
        close(posterior.probability(allowed), [truth.probability(allowed)])

        banned = tuple(rng.integers(states, size=2).tolist())

        def fits(path, allowed=allowed, banned=banned, parents=parents):
            steps = {(path[parent], path[node]) for node, parent in enumerate(parents) if parent >= 0}
            return banned not in steps and all(path[node] in kept for node, kept in allowed.items())

        conditional, expected = posterior.given(allowed, [banned]), truth.given(fits)
        if expected.possible:
            close(conditional.marginals(), expected.marginals())
            close(conditional.entropy(), [expected.entropy()])
            close(expected.score(conditional.best()), expected.scores.max())
        else:
            with pytest.raises(seqbp.ImpossibleError):
                conditional.marginals()


def test_samples_fit(cases):
    draws = 4000
    for posterior, truth, _ in cases:
        samples = posterior.sample(draws, seed=1)
        seen = np.bincount(np.ravel_multi_index(samples.T, truth.sizes), minlength=len(truth.scores))
        assert not seen[np.isinf(truth.scores)].any()
        expected = truth.probabilities * draws
        common = expected >= 10
        rest = expected[~common].sum()
        assert abs(seen[~common].sum() - rest) <= 5 * rest**0.5 + 2
        if common.sum() > 1:
            scaled = expected[common] * seen[common].sum() / expected[common].sum()
            assert chisquare(seen[common], scaled).pvalue > 1e-5


def test_every_query_refuses_the_impossible(every_case):
    impossible = [posterior for posterior, truth, _ in every_case if not truth.possible]
    impossible.append(every_case[0][0].given({0: set()}))
    for p in impossible:
        anything = [0] * len(p._potentials.scores)
        queries = [p.marginals, p.edge_marginals, p.log_partition, p.entropy, p.best]
        asked = [(p.top_k, 2), (p.sample, 2), (p.log_prob, anything), (p.probability, {0: 0})]
        for query, *arguments in [*zip(queries), *asked]:
            with pytest.raises(seqbp.ImpossibleError):
                query(*arguments)
