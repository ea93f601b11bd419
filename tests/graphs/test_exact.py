import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import logsumexp

import seqbp
from seqbp import ImpossibleError, TooLargeError
from seqbp.graphs import FactorGraph
from seqbp.graphs.exact import triangulation
from tests.graphs.random_graphs import Case, grid, pairwise

ATTRACT = np.array([[2.0, 1.0], [1.0, 3.0]])


def queries(p):
    yield from (p.marginals, p.log_partition, p.best, p.entropy, p.factor_marginals, p.messages)
    yield from (lambda: p.marginal(0), lambda: p.joint([0]), lambda: p.probability({}), lambda: p.sample(1))


@pytest.mark.parametrize("seed", range(240))
def test_every_query_equals_enumeration(seed):
    case = Case(seed, cycles=seed % 5 > 0)
    p, oracle = case.graph.exact(case.evidence, case.soft), case.oracle
    if not oracle.possible:
        for query in queries(p):
            with pytest.raises(ImpossibleError):
                query()
        return
    assert p.log_partition() == approx(oracle.log_z, abs=1e-10)
    case.assert_marginals(p)
    case.assert_best(p)
    assert p.entropy() == approx(oracle.entropy(), abs=1e-8)
    for factor, (scope, marginal) in enumerate(zip(case.scopes, p.factor_marginals(), strict=True)):
        assert marginal == approx(oracle.joint(*scope), abs=1e-10)
        assert p.factor_marginal(factor) == approx(marginal)
    some = case.random.permutation(len(case.sizes))[:3].tolist()
    assert p.joint(some) == approx(oracle.joint(*some), abs=1e-10)
    pinned, others = case.some_states(0.5), case.some_states(0.5)
    assert p.probability(pinned) == approx(oracle.probability({v: {s} for v, s in pinned.items()}), abs=1e-10)
    sets = {v: {0, s} for v, s in others.items()}
    assert p.probability(sets) == approx(oracle.probability(sets), abs=1e-10)

    counts = np.zeros(case.sizes)
    for sample in p.sample(1000, seed):
        counts[tuple(sample.values())] += 1
    assert not counts[oracle.table == 0].any()
    assert np.all(np.abs(counts - 1000 * oracle.table) < 5 * np.sqrt(1000 * oracle.table) + 4)


@pytest.mark.parametrize("seed", range(12))
def test_large_cliques_with_long_runs_equal_the_joint_table(seed):
    random, graph = np.random.default_rng(seed), FactorGraph()
    sizes = random.permutation([2, 3, 4, 8, 11, 17])
    joint = np.zeros(sizes)
    for variable, size in enumerate(sizes):
        graph.add_variable(variable, size)
    for width in 1, 2, 2, 2, 3, 3, 3:
        scope = random.permutation(6)[:width]
        table = random.normal(size=sizes[scope]) * (200 if seed % 2 else 1)
        graph.add_factor(scope.tolist(), table, log=True)
        joint += table[tuple(np.indices(sizes)[scope])]
    p = graph.exact()
    assert p.log_partition() == approx(logsumexp(joint))
    assert graph.log_score(p.best()) == approx(joint.max())
    for variable, marginal in p.marginals().items():
        assert marginal == approx(np.einsum(np.exp(joint - logsumexp(joint)), range(6), [variable]), abs=1e-10)


@pytest.mark.parametrize("seed", range(20))
def test_the_cliques_are_maximal_and_form_a_maximum_spanning_tree(seed):
    random = np.random.default_rng(seed)
    links = [random.permutation(30)[:2].tolist() for _ in range(50)]
    cliques = pairwise(30, links, ATTRACT).exact().cliques()
    sets = [set(clique.variables) for clique in cliques]
    assert not any(a <= b for a, b in itertools.permutations(sets, 2))
    assert all(any(set(link) <= members for members in sets) for link in links)
    for clique, members in zip(cliques, sets):
        assert set(clique.separator) == (set() if clique.parent is None else members & sets[clique.parent])
    heaviest = -minimum_spanning_tree(np.triu([[-len(a & b) for b in sets] for a in sets], 1)).sum()
    assert sum(len(clique.separator) for clique in cliques) == heaviest


def test_junction_tree_messages_multiply_to_the_joint_weight():
    p = grid(3, ATTRACT).exact({0: 1})
    messages = p.messages()
    assert len(messages) == 2 * (len(p.cliques()) - 1)
    for there, back in zip(messages, messages[::-1]):
        assert (there.sender, there.receiver) == (back.receiver, back.sender)
        weights = np.exp(there.log_values + back.log_values - p.log_partition())
        assert weights == approx(p.joint(there.variables))


def test_a_tree_is_kept_for_new_values_of_the_same_variables(monkeypatch):
    graph = grid(3, ATTRACT)
    expected = graph.copy().exact({4: 1}).marginal(0)
    graph.exact({4: 0}).marginals()
    monkeypatch.setattr(triangulation, "eliminate", None)
    assert graph.exact({4: 1}).marginal(0) == approx(expected)


@pytest.mark.parametrize("behind", [20, 800, 5000])
@pytest.mark.parametrize("steps", [1, 100])
def test_the_only_feasible_path_starts_far_behind(behind, steps):
    graph = pairwise(6, itertools.pairwise(range(6)), np.eye(2))
    for _ in range(steps):
        graph.add_factor([0], [0, -behind / steps], log=True)
    graph.add_factor([5], [0, 1])
    for result in graph.exact(), graph.loopy():
        assert result.log_partition() == approx(-behind)
        assert result.marginal(0) == approx([0, 1])


def test_a_long_hmm_equals_the_chain():
    random = np.random.default_rng(0)
    scores, transitions = np.log(random.random((600, 3)) * 1e-3), random.random((3, 3))
    graph = pairwise(600, itertools.pairwise(range(600)), transitions)
    for step, row in enumerate(scores):
        graph.add_factor([step], row, log=True)
    p, chain = graph.exact(), seqbp.chain(scores, np.log(transitions))
    assert p.log_partition() == approx(chain.log_partition()[0], abs=1e-9)
    assert np.array(list(p.marginals().values())) == approx(chain.marginals(), abs=1e-12)
    assert list(p.best().values()) == chain.best().tolist()


def test_a_variable_with_a_thousand_factors_and_a_huge_z():
    graph = pairwise(1, [], ATTRACT)
    for weights in [[1e3, 1e-3]] * 500 + [[1e-3, 1e3]] * 500 + [[0.5e303, 0.5e303], [0.5e303, 1.5e303]]:
        graph.add_factor([0], weights)
    for result in graph.exact(), graph.loopy():
        assert result.marginal(0) == approx([0.25, 0.75])
        assert result.log_partition() == approx(606 * np.log(10))


def test_impossible_evidence_far_from_the_query_is_named():
    p = pairwise(4, [(0, 1), (2, 3)], np.eye(2)).exact({2: 0, 3: 1})
    for query in queries(p):
        with pytest.raises(ImpossibleError, match="2 = 0, 3 = 1"):
            query()


def test_tied_optima_give_one_consistent_completion():
    graph = pairwise(5, itertools.pairwise(range(5)), 1 - np.eye(2))
    for result in graph.exact(), graph.loopy(), graph.mean_field(), graph.gibbs():
        assert graph.log_score(result.best()) == 0


def test_an_empty_graph():
    graph = FactorGraph()
    for result in graph.exact(), graph.loopy(), graph.mean_field():
        assert (result.marginals(), result.best(), result.log_partition()) == ({}, {}, 0)
    assert graph.gibbs().marginals() == {}
    assert graph.messages() == []


def test_a_wide_graph_is_refused_with_the_way_out():
    for graph in grid(40, ATTRACT), pairwise(90, itertools.combinations(range(90), 2), ATTRACT):
        with pytest.raises(TooLargeError, match=r"GiB.*limit is 4\.0 GiB.*loopy"):
            graph.exact()


def test_the_memory_limit_can_be_set():
    graph = grid(6, ATTRACT)
    needed = graph.exact().bytes_needed
    graph.exact(max_bytes=needed).marginals()
    with pytest.raises(TooLargeError):
        graph.exact(max_bytes=needed - 1)
    with pytest.raises(TooLargeError, match="joint table"):
        graph.exact().joint(range(36))


def test_a_very_long_chain_and_a_very_wide_star():
    rows = np.array([[0.9, 0.1], [0.3, 0.7]])
    chain = pairwise(100_000, itertools.pairwise(range(100_000)), rows).exact({0: 0})
    assert chain.marginal(99_999) == approx([0.75, 0.25])
    assert chain.log_partition() == approx(0, abs=1e-7)
    star = pairwise(10_001, [(0, leaf) for leaf in range(1, 10_001)], rows)
    for result in star.exact({1: 0}), star.loopy({1: 0}):
        assert result.marginal(0) == approx([0.75, 0.25])


def test_a_posterior_is_immutable_picklable_and_safe_across_threads():
    graph = grid(4, ATTRACT)
    p, expected = graph.exact({0: 1}), graph.copy().exact({0: 1}).marginal(5)
    graph.exact({0: 0}).marginals()
    graph.add_factor([5], [1, 0])
    graph.add_variable("new", 2)
    p.marginal(5)[:] = p.marginals()[5][:] = 9
    assert p.marginal(5) == approx(expected)
    assert pickle.loads(pickle.dumps(p)).probability({5: 0}) == approx(expected[0])
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(p.probability, [{5: 0}] * 20)) == approx([expected[0]] * 20)
    with pytest.raises(AttributeError):
        p.anything = 1


def test_a_frozenset_is_several_states_unless_it_names_one():
    graph = FactorGraph()
    graph.add_variable("a", ["x", "y", "z", frozenset("yz")])
    graph.add_factor(["a"], [0.1, 0.2, 0.3, 0.4])
    assert graph.exact().probability({"a": frozenset("xy")}) == approx(0.3)
    assert graph.exact().probability({"a": frozenset("yz")}) == approx(0.4)


def test_many_states_are_not_searched_for_one_by_one():
    class Name(str):
        comparisons = 0
        __hash__ = str.__hash__

        def __eq__(self, other):
            Name.comparisons += 1
            return str.__eq__(self, other)

    graph = FactorGraph()
    graph.add_variable("a", list(map(Name, range(300))))
    result = graph.exact(soft_evidence={"a": {str(state): state for state in range(300)}})
    assert result.marginal("a") == approx(np.arange(300) / np.arange(300).sum())
    assert result.probability({"a": set(map(str, range(300)))}) == approx(1)
    assert Name.comparisons < 10 * 300


def test_a_higher_limit_is_advised_only_where_one_would_do():
    with pytest.raises(TooLargeError, match="raise `max_bytes=`"):
        grid(3, ATTRACT).exact(max_bytes=10)
    with pytest.raises(TooLargeError, match="use loopy, or observe more variables"):
        pairwise(90, itertools.combinations(range(90), 2), ATTRACT).exact()
