"""Every query of a pruned CRF describes one distribution: the model's scores, enumerated over the candidates."""

import contextlib
import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

import seqbp
from seqbp.models.pruned.model import PrunedCrf
from seqbp.tagging.tagger import unwrap
from tests.samples import tags_of
from tests.tagging.test_contract import enumerate_graph
from tests.tagging.test_model_files import mutate, repacked

SENTENCES = [["zorpne"], ["le", "blickok"], ["balabok", "frumat", "de", "Quuxne", "."]]
WORDS = SENTENCES[2]
STOP, PAST = "_", "Tense=Past"


@pytest.fixture(scope="module")
def corpus(toy):
    return seqbp.read_corpus(toy / "train.conllu", "feats")


@pytest.fixture(scope="module")
def bundles(corpus):
    return seqbp.train(corpus[:60])


@pytest.fixture(scope="module", params=["bundles", "positions", "pieces", "in a pipeline"])
def pruned(request, bundles, toy_nlp):
    if request.param in ("bundles", "in a pipeline"):
        tagger = bundles if request.param == "bundles" else toy_nlp.taggers["feats"]
    else:
        form = "{:03}" if request.param == "positions" else "T{}-x"
        numbers = np.random.default_rng(0).permutation(960).reshape(-1, 6).tolist()
        tagger = seqbp.train([[(f"w{n % 50}", form.format(n % 320)) for n in row] for row in numbers], epochs=2)
    assert isinstance(unwrap(tagger).model, PrunedCrf)
    return tagger


class Truth:
    """The enumeration of a tagger's factor graph, with its states named."""

    def __init__(self, tagger, words, allowed=None):
        graph = tagger.factor_graph(words, allowed=allowed)
        self.tags, self.states, whole = tagger.tags, list(map(graph.states, graph.variables)), enumerate_graph(graph)
        sequences = (tuple(own[at] for own, at in zip(self.states, each)) for each in whole.assignments)
        self.chances = {tags: chance for tags, chance in zip(sequences, whole.probabilities) if chance > 0}

    def given(self, keep):
        total = self.probability(keep)
        self.chances = {tags: chance / total for tags, chance in self.chances.items() if keep(tags)}
        return self

    def probability(self, holds):
        return sum(chance for tags, chance in self.chances.items() if holds(tags))

    def marginals(self):
        table, number_of = np.zeros((len(self.states), len(self.tags))), dict(zip(self.tags, range(len(self.tags))))
        for tags, chance in self.chances.items():
            table[range(len(tags)), list(map(number_of.get, tags))] += chance
        return table

    def check(self, p):
        chances, marginals = np.sort(list(self.chances.values()))[::-1], self.marginals()
        np.testing.assert_allclose(p.marginals(), marginals, atol=1e-9)
        assert p.entropy() == approx(-chances @ np.log(chances), abs=1e-9)
        assert self.chances[tuple(p.best())] == approx(chances[0])
        assert tuple(p.best("marginal")) in self.chances
        ranked = p.top_k(20)
        assert len({tuple(tags) for tags, _ in ranked}) == len(ranked)
        assert [chance for _, chance in ranked] == approx(chances[:20])
        assert [self.chances[tuple(tags)] for tags, _ in ranked] == approx(chances[:20])
        assert [p.log_prob(tags) for tags, _ in ranked] == approx(np.log(chances[:20]), abs=1e-9)
        for likely, own, row in zip(p.likely_tags(0), self.states, marginals):
            assert likely == approx({tag: row[self.tags.index(tag)] for tag in own}, abs=1e-9)
        draws = Counter(map(tuple, p.sample(1000, seed=2)))
        assert draws.keys() <= self.chances.keys()
        assert all(
            abs(draws[tags] - 1000 * each) <= 5 * (1000 * each) ** 0.5 + 2 for tags, each in self.chances.items()
        )


def outside(tagger, words, position):
    """A tag that is not among a word's candidates."""
    return min(set(tagger.tags).difference(tagger.factor_graph(words).states(position)))


@pytest.mark.parametrize("words", [*SENTENCES[:2], WORDS[1:]], ids=len)
def test_queries_equal_enumeration(pruned, words):
    truth, p, last = Truth(pruned, words), pruned.posterior(words), len(words) - 1
    assert len(truth.chances) > 1 and all(len(set(own)) == len(own) < len(pruned.tags) for own in truth.states)
    truth.check(p)
    assert tags_of(pruned.tag(words)) == p.best() and np.array_equal(pruned.marginals(words), p.marginals())
    chosen = truth.marginals()[range(len(words)), list(map(pruned.tags.index, p.best("marginal")))]
    assert chosen == approx(truth.marginals().max(axis=1), abs=1e-12)  # tags with the same columns tie
    some = {*truth.states[last][1:3], outside(pruned, words, last)}
    assert p.probability({last: some}) == approx(truth.probability(lambda tags: tags[last] in some))
    assert p.log_prob([outside(pruned, words, 0), *p.best()[1:]]) == -np.inf
    edges = np.zeros((len(words), len(pruned.tags), len(pruned.tags)))
    for tags, chance in truth.chances.items():
        for position, pair in enumerate(pairwise(map(pruned.tags.index, tags)), 1):
            edges[position, *pair] += chance
    np.testing.assert_allclose(p.edge_marginals(), edges, atol=1e-9)


def test_an_edge_scores_as_the_sum_over_pairs_of_parts(bundles):
    model, graph = unwrap(bundles).model, bundles.factor_graph(SENTENCES[1])
    columns = model.parts.columns(model.tags)
    counts = np.array(
        [np.bincount(own, minlength=model.parts.width) for own in np.split(columns.values, columns.starts[1:-1])]
    )
    first, second = (counts[list(map(model.tags.index, graph.states(at)))] for at in (0, 1))
    (edge,) = (factor.table for factor in graph.factors if len(factor.variables) == 2)
    assert edge == approx(first @ model.table @ second.T / model.temperature)


def test_a_features_marginal_sums_its_bundles(bundles):
    truth, p = Truth(bundles, WORDS), bundles.posterior(WORDS)
    for position, found in enumerate(p.feature_marginals()):
        expected = Counter()
        for tags, chance in truth.chances.items():
            expected.update(dict.fromkeys(set(tags[position].split("|")) - {"_"}, chance))
        assert found == approx(expected, abs=1e-9) and list(found.values()) == sorted(found.values(), reverse=True)
    assert p.probability({0: bundles.tags_with("Case=Nom")}) == approx(p.feature_marginals()[0]["Case=Nom"])
    with pytest.raises(seqbp.SeqbpError, match="did you mean 'Case=Nom'"):
        bundles.tags_with("Case=Non")


def test_constraints_among_the_candidates_give_the_true_conditional(pruned):
    words = ["blickok", "frumat", "Quuxne", "zorp"]  # new words keep several candidates
    free = Truth(pruned, words)
    best = pruned.posterior(words).best()
    pin, entry = free.states[0][1], set(free.states[2][:3])
    forbidden = [(pin, best[1]), (None, best[0]), (free.states[2][0], best[3])]
    forbidden = [pair for pair in forbidden if pair != (None, pin)]
    free.given(lambda tags: tags[0] == pin and tags[2] in entry and set(forbidden).isdisjoint(pairwise([None, *tags])))
    rules = {"lexicon": {words[2]: entry}, "forbidden": forbidden}
    p, truth = pruned.posterior(words, {0: pin}, **rules), Truth(pruned.constrained(**rules), words, {0: pin})
    assert truth.chances == approx(free.chances)
    truth.check(p)
    assert tags_of(pruned.constrained(**rules).tag_sents([words], allowed=[{0: pin}])[0]) == p.best()


def test_a_pinned_tag_joins_the_candidates(pruned):
    words = WORDS[2:]
    tag, other = outside(pruned, words, 1), pruned.posterior(words).best()[1]
    for p in pruned.posterior(words, {1: tag}), pruned.posterior(words, lexicon={words[1]: tag}):
        assert p.best()[1] == tag and p.probability({1: tag}) == approx(1)
        Truth(pruned, words, {1: tag}).check(p)
    assert 0 < pruned.posterior(words, {1: {tag, other}}).probability({1: tag}) < 0.5


def test_a_feature_can_be_required_of_any_word(bundles):
    allowed = {4: bundles.tags_with("Case=Gen")}
    assert bundles.posterior(WORDS).probability(allowed) == 0
    p = bundles.posterior(WORDS, allowed)
    assert p.feature_marginals()[4]["Case=Gen"] == approx(1)
    Truth(bundles, WORDS, allowed).check(p)


def test_forbidding_all_of_a_words_candidates_brings_in_others(bundles):
    words = ["de", "."]
    forbidden = [(tag, None) for tag in bundles.factor_graph(words).states(1)]
    strict = bundles.constrained(forbidden=forbidden)
    assert (strict.posterior(words).best()[1], None) not in forbidden
    Truth(strict, words).check(strict.posterior(words))
    together = strict.marginals_sents([SENTENCES[1], [], words])
    assert all(map(np.array_equal, together, map(strict.marginals, [SENTENCES[1], [], words])))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"allowed": {2: PAST}, "lexicon": {"de": STOP}}, r"position 2 \('de'\)"),
        ({"allowed": {3: set()}}, r"position 3 \('Quuxne'\)"),
        ({"allowed": {0: PAST, 1: PAST}, "forbidden": [(PAST, PAST)]}, "balabok frumat"),
    ],
)
def test_contradictions_are_named(bundles, arguments, message):
    with pytest.raises(seqbp.ImpossibleError, match=message):
        bundles.posterior(WORDS, **arguments)


def test_an_explanation_adds_up_to_the_log_odds(pruned):
    best = pruned.posterior(WORDS).best()
    for position in range(len(WORDS)):
        for rival in None, outside(pruned, WORDS, position):
            why = pruned.explain(WORDS, position, rival=rival)
            assert why.tag == best[position] != why.rival and rival in (None, why.rival)
            p = pruned.posterior(WORDS, {position: {why.tag, why.rival}})
            other = [*best[:position], why.rival, *best[position + 1 :]]
            assert why.log_odds == approx(p.log_prob(best) - p.log_prob(other), abs=1e-4)


def test_an_explanation_names_the_lexicon(bundles):
    why = bundles.constrained({"de": PAST}).explain(WORDS, 2, rival=STOP)
    assert (why.tag, why.reasons[0]) == (PAST, ("the lexicon's constraint", np.inf))


def test_results_depend_on_neither_batch_mates_nor_workers(pruned, toy_gold):
    sentences = [[], *(list(each.words) for each in toy_gold), [], *SENTENCES]
    alone = list(map(pruned.marginals, sentences))
    assert all(map(np.array_equal, pruned.marginals_sents(sentences * 4, workers=2), alone * 4))
    assert pruned.tag_sents(sentences * 4, workers=2) == list(map(pruned.tag, sentences)) * 4
    pins = [None, {0: outside(pruned, SENTENCES[1], 0)}, None, None]
    batch = pruned.posterior_sents([*SENTENCES, []], pins)
    singles = list(map(pruned.posterior, [*SENTENCES, []], pins))
    assert batch.entropy() == [p.entropy() for p in singles] and batch.top_k(3) == [p.top_k(3) for p in singles]
    assert all(map(np.array_equal, batch.edge_marginals(), [p.edge_marginals() for p in singles]))
    assert pruned.tag_sents([]) == [] and pruned.tag([]) == []


def test_saving_and_pickling_keep_the_answers(pruned, tmp_path):
    tagger = pruned.constrained({"de": pruned.tags[3]}, [(pruned.tags[0], pruned.tags[1])])
    tagger.save(tmp_path / "model")
    for copy in seqbp.load(tmp_path / "model"), pickle.loads(pickle.dumps(tagger)):
        assert copy == tagger and np.array_equal(copy.marginals(WORDS), tagger.marginals(WORDS))


def test_the_same_seed_gives_the_same_model(corpus, bundles):
    assert seqbp.train(corpus[:60]) == bundles != seqbp.train(corpus[:60], seed=1)


def test_training_continues_with_new_words_and_tags(corpus, bundles, toy):
    before, new = bundles.to_bytes(), "Case=Abl|Number=Sing"
    tagger = seqbp.train([*corpus[60:], *[[("de", STOP), ("zorptol", new)]] * 5], base=bundles)
    assert set(tagger.tags) >= {*bundles.tags, new} and tagger.tag(["de", "zorptol"])[1][1] == new
    old, better = (seqbp.evaluate(each, seqbp.read_corpus(toy / "test.conllu", "feats")) for each in (bundles, tagger))
    assert better.accuracy > old.accuracy > 0.7 and bundles.to_bytes() == before
    assert np.array_equal(seqbp.from_bytes(tagger.to_bytes()).marginals(WORDS), tagger.marginals(WORDS))


def test_missing_tags_and_sets_of_tags_are_learnt_from(corpus, bundles):
    rng = np.random.default_rng(0)
    partial = [[(word, [tag, tag, None, {tag, PAST}][rng.integers(4)]) for word, tag in each] for each in corpus]
    assert seqbp.evaluate(seqbp.train(partial), corpus).accuracy > 0.85


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, _: header.update(part_style="x"), "parts are unknown"),
        (lambda header, _: header.update(part_names=header["part_names"][1:]), "damaged"),
        (lambda header, _: header.update(tags=header["tags"][1:]), "dictionary_entries is out of range"),
        (lambda header, _: header.update(temperature=0.0), "temperature"),
        (lambda _, arrays: arrays["dictionary_entries"].fill(0), "not sorted"),
        (lambda _, arrays: arrays["dictionary_contexts"].fill(6), "dictionary_contexts is out of range"),
        (lambda _, arrays: arrays["dictionary_counts"].fill(np.nan), "dictionary_counts"),
        (lambda _, arrays: arrays["part_table"].fill(np.inf), "part_table"),
        (lambda _, arrays: arrays.pop("bin_weights"), "bin_weights"),
    ],
)
def test_a_damaged_file_is_refused(bundles, change, message):
    with pytest.raises(seqbp.SeqbpError, match=message):
        seqbp.from_bytes(repacked(bundles, change))


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_a_mutated_model_works_or_is_refused(bundles):
    rng, opened = np.random.default_rng(0), 0
    for _ in range(200):
        with contextlib.suppress(seqbp.SeqbpError):
            model = seqbp.from_bytes(repacked(bundles, lambda *parts: mutate(rng, *parts)))
            assert np.allclose(model.marginals(WORDS).sum(axis=1), 1)
            opened += len(model.tag(WORDS)) > 0
    assert 5 < opened < 150
