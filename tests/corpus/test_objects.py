import pytest
from nltk import DependencyGraph

from seqbp.corpus import Corpus, Sentence, as_corpus, as_sentence
from seqbp.errors import SeqbpError

PAIRS = [("to", "PART"), ("be", "AUX")]


def test_any_iterable_of_sentences_is_a_corpus(save):
    sentences = [PAIRS, tuple(PAIRS), map(list, PAIRS), Sentence(["to", "be"], ["PART", "AUX"]), []]
    assert as_corpus(iter(sentences)) == [PAIRS] * 4 + [[]]
    path = save("a.txt", "to/PART be/AUX")
    assert as_corpus(path) == as_corpus(str(path)) == as_corpus([str(path)]) == [PAIRS]
    corpus = Corpus()
    assert as_corpus(corpus) is corpus


def test_tags_may_be_integers_missing_or_candidates():
    assert as_corpus([[("a", 1), ("b", None), ("c", {"X", 2})]])[0].tags == ["1", None, frozenset("X2")]
    assert as_corpus([[("a", "X"), ("b", ""), ("c", float("nan"))]])[0].tags == ["X", None, None]


def test_a_dependency_graph_keeps_its_tree():
    graph = DependencyGraph("Owls NNS 2 nsubj\nhoot VBP 0 ROOT")
    for sentence in as_sentence(graph), as_corpus([graph])[0]:
        assert sentence == [("Owls", "NNS"), ("hoot", "VBP")]
        assert (sentence.heads, sentence.relations) == ([2, 0], ["nsubj", "ROOT"])


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ([PAIRS, "to be"], "sentence 2: .*not the string 'to be'"),
        (["to be", "or not"], "sentence 1: .*not the string"),
        (PAIRS, "sentence 1: .*single sentence"),
        (Sentence(["a"], ["X"]), "single sentence"),
        ([["to", "be"]], "sentence 1: token 1, 'to', is not a"),
        ([[("a", "X"), ("b", "X", "O")]], "sentence 1: token 2"),
        ([[(None, "X")]], "sentence 1: word 1 is None"),
        ([[("a", 1.5)]], "sentence 1: the tag 1.5"),
        ([[("a", set())]], "sentence 1: .*empty"),
        (None, "not None"),
    ],
)
def test_a_bad_corpus_is_refused(corpus, message):
    with pytest.raises(SeqbpError, match=message):
        as_corpus(corpus)


def test_words_become_a_sentence():
    assert as_sentence(iter(["a", ""])).words == ["a", ""]
    for bad, message in [("a b", "not the string"), (["a", None], "word 2 is None"), ({"a"}, "list of words")]:
        with pytest.raises(SeqbpError, match=message):
            as_sentence(bad)


@pytest.mark.parametrize(("xpos", "tag"), [("UH", "UH"), ("_", "INTJ")])
def test_a_graph_without_fine_tags_gives_its_coarse_ones(xpos, tag):
    graph = DependencyGraph(f"1 Hi hi INTJ {xpos} _ 0 ROOT _ _")
    assert as_sentence(graph).tags == [tag]
