import pickle
import random
from itertools import combinations, pairwise, product

import pytest

from seqbp.corpus.spans import Scheme, Span, find_scheme, read_spans
from seqbp.errors import SeqbpError

ALPHABETS = {"bio": "BI", "iob1": "BI", "ioe2": "IE", "ioe1": "IE"}
ALPHABETS |= {"bioes": "BIES", "bilou": "BILU", "bmes": "BMES", "bmeow": "BMEW"}
each_scheme = pytest.mark.parametrize("name", ALPHABETS)


def tagset(letters):
    return ["O", *(f"{letter}-{label}" for letter in letters for label in "XY")]


def layouts(length, start=0):
    """Every way to lay labelled spans over a sentence."""
    yield []
    for first, stop in combinations(range(start, length + 1), 2):
        for label, rest in product("XY", layouts(length, stop)):
            yield [(first, stop, label), *rest]


def write(name, spans, length):
    """The oracle: each scheme's definition, from spans to tags."""
    tags = ["O"] * length
    for start, stop, label in spans:
        letters = ["B"] + [ALPHABETS[name][1]] * (stop - start - 1)
        if name == "iob1" and not (start and tags[start - 1].endswith(label)):
            letters[0] = "I"
        if name in ("ioe1", "ioe2"):
            touches = any((first, other) == (stop, label) for first, _, other in spans)
            letters = ["I"] * (stop - start - 1) + ["E" if touches or name == "ioe2" else "I"]
        if len(ALPHABETS[name]) == 4:
            last, only = ALPHABETS[name][2:]
            letters[-1] = last if stop - start > 1 else only
        tags[start:stop] = [f"{letter}-{label}" for letter in letters]
    return tuple(tags)


def well_formed(name, length):
    return {write(name, spans, length): spans for spans in layouts(length)}


def is_allowed(scheme, tags):
    return all(scheme.allows(*pair) for pair in pairwise([None, *tags, None]))


def sequences(text):
    return [sentence.split() for sentence in text.split("|")]


@each_scheme
@pytest.mark.parametrize("length", range(5))
def test_exactly_the_sequences_that_spans_produce_are_allowed(name, length):
    everything = product(tagset(ALPHABETS[name]), repeat=length)
    assert {tags for tags in everything if is_allowed(Scheme(name), tags)} == set(well_formed(name, length))


@each_scheme
def test_reading_undoes_writing(name):
    for tags, spans in well_formed(name, 5).items():
        assert read_spans(tags) == spans


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("O I-X I-X", [(1, 3, "X")]),
        ("B-PER I-LOC", [(0, 1, "PER"), (1, 2, "LOC")]),
        ("B-X E-X E-X I-X", [(0, 2, "X"), (2, 3, "X"), (3, 4, "X")]),
        ("B-X S-X I-X L-X", [(0, 1, "X"), (1, 2, "X"), (2, 4, "X")]),
        ("B I O B", [(0, 2, ""), (3, 4, "")]),
        ("B-work-of-art I-work-of-art B_X I_X", [(0, 2, "work-of-art"), (2, 4, "X")]),
        ("VERB IN-TL BE-HL -LRB- INTJ SYM", []),
    ],
)
def test_irregular_tags_are_read_as_conlleval_reads_them(tags, spans):
    assert read_spans(tags.split()) == [Span(*span) for span in spans]


@each_scheme
def test_the_predicates_describe_the_event_of_a_span(name):
    scheme = Scheme(name)
    for tags, spans in well_formed(name, 4).items():
        pairs = list(pairwise([None, *tags, None]))
        found = [
            (start, stop, scheme.label_of(tags[start]))
            for start, stop in combinations(range(5), 2)
            if scheme.opens(*pairs[start])
            and all(scheme.continues(*pair) for pair in pairs[start + 1 : stop])
            and not scheme.continues(*pairs[stop])
        ]
        assert found == spans


@each_scheme
def test_repair_writes_the_same_spans_properly_whatever_the_letters(name):
    for tags in product(tagset("BIMESLUW"), repeat=3):
        expected = write(name, read_spans(tags), 3)
        repaired, count = Scheme(name).repair(tags)
        assert tuple(repaired) == expected
        assert count == sum(new != old for new, old in zip(expected, tags))
        assert count or repaired is tags


@each_scheme
def test_hiding_tags_never_calls_for_a_repair(name):
    for tags, hidden in product(well_formed(name, 3), product(range(3), repeat=3)):
        partial = [(tag, None, frozenset({tag, "O", "I-Y"}))[how] for tag, how in zip(tags, hidden)]
        assert Scheme(name).repair(partial) == (partial, 0)


def test_repair_uses_what_partial_labels_do_say():
    either = frozenset({"O", "B-Y"})
    assert Scheme("bio").repair([None, "O", "I-X", either, "I-X"]) == ([None, "O", "B-X", either, "B-X"], 2)
    assert read_spans(["B-X", None, either]) == [(0, 1, "X")]


@each_scheme
def test_completion_adds_just_enough_to_use_every_tag_and_length(name):
    valid = [[set(tags) for tags in well_formed(name, length)] for length in (1, 2, 3)]

    def is_enough(tags):
        usable = [[used for used in of_length if used <= tags] for of_length in valid]
        return all(usable) and set().union(*usable[0], *usable[1], *usable[2]) == tags

    for size in range(4):
        for tags in map(set, combinations(tagset(ALPHABETS[name]), size)):
            added = Scheme(name).complete(tags)
            assert is_enough(tags | added)
            assert not any(is_enough(tags | (added - {tag})) for tag in added)


@each_scheme
@pytest.mark.parametrize("hidden", [0, 0.7])
def test_each_scheme_is_recognised_despite_mistakes_and_gaps(name, hidden):
    rng = random.Random(0)
    corpus = [*well_formed(name, 4), ["O", "I-X", "E-Y"], ["B-X", "typo"]]
    assert find_scheme([None if rng.random() < hidden else tag for tag in tags] for tags in corpus).name == name


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("B I O | O B", "bio"),
        ("I I B O | O I", "iob1"),
        ("B E S | B I E", "bioes"),
        ("B E S | B M E", "bmes"),
        ("I-X E-X O E-X", "ioe2"),
        ("I-X E-X I-X O", "ioe1"),
        ("O O O O O O U-PER", "bilou"),
        ("B-X I-X | O B-X | O I-X", "bio"),
        ("B-X I-X | O I-X | O I-X", "iob1"),
    ],
)
def test_small_corpora_are_recognised(text, name):
    assert find_scheme(sequences(text)) == Scheme(name)


def test_sets_of_candidates_are_evidence():
    assert find_scheme([[frozenset({"S-X", "S-Y"}), None, "O"]]) == Scheme("bioes")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "O O O",
        "PRON VERB SYM",
        "IN-TL BE-HL FW-IN -LRB-",
        "O S E L U B N V A",
        "B E S O B E N",
        "S O | O S",
        "E B L U | L E S B",
        "N V I-N",
        "B M I S | E M B I | M S E B",
        "n v b e s | m i l n",
        "N-S V-S N-P | N-S V-P",
    ],
)
def test_other_tag_sets_are_not_spans(text):
    assert find_scheme(sequences(text)) is None


def test_an_override_wins():
    corpus = sequences("B-X I-X O")
    assert find_scheme(corpus, "none") is None
    assert find_scheme(corpus, "iob1") == Scheme("iob1")
    assert find_scheme(corpus, "IOBES") == Scheme("bioes")
    assert find_scheme(sequences("B-X L-X U-X"), "bioes") == Scheme("bilou")


@each_scheme
def test_a_scheme_is_only_its_name(name):
    assert {pickle.loads(pickle.dumps(Scheme(name))), Scheme(Scheme(name).name)} == {Scheme(name)}


def test_mistakes_are_named():
    with pytest.raises(SeqbpError, match="unknown span scheme 'bioe'; did you mean 'bioes'"):
        find_scheme([], "bioe")
    with pytest.raises(SeqbpError, match="unknown span scheme 'auto'"):
        Scheme("auto")
    with pytest.raises(SeqbpError, match="not the string 'B-X'"):
        find_scheme(["B-X", "O"])
    with pytest.raises(SeqbpError, match="'S-X' cannot occur in the span scheme 'bio'"):
        Scheme("bio").complete({"O", "S-X"})


@pytest.fixture
def corpora(data):
    import nltk.corpus

    return nltk.corpus


def column(sentences, index):
    return [[token[index] for token in sentence] for sentence in sentences]


def test_conll2000_has_its_published_number_of_chunks(corpora):
    sentences = list(corpora.conll2000.iob_sents("test.txt"))
    chunks = column(sentences, 2)
    assert find_scheme(chunks) == Scheme("bio")
    assert sum(len(read_spans(tags)) for tags in chunks) == 23852
    assert find_scheme(column(sentences, 1)) is None


def test_the_stray_tag_in_conll2002_is_repaired(corpora):
    entities = column(corpora.conll2002.iob_sents("esp.testb"), 2)
    scheme = find_scheme(entities)
    repaired, counts = zip(*map(scheme.repair, entities))
    assert (scheme.name, sum(counts)) == ("bio", 1)
    assert all(is_allowed(scheme, tags) for tags in repaired)
    assert list(map(read_spans, repaired)) == list(map(read_spans, entities))


@pytest.mark.parametrize("name", ["brown", "treebank"])
def test_real_parts_of_speech_are_not_spans(corpora, name):
    assert find_scheme(column(getattr(corpora, name).tagged_sents()[:1000], 1)) is None
