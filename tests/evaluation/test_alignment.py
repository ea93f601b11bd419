"""Scores over different segmentations of one text equal the official scorer's."""

import numpy as np
import pytest

import seqbp
from seqbp.corpus.sentence import Multiword
from seqbp.corpus.written import text_of, written_tokens
from seqbp.evaluation.alignment import Segmentation, align
from seqbp.evaluation.raw_text import score_document
from tests import toy_language
from tests.ud_scorer import assert_official

COLUMNS = "lemma", "upos", "xpos", "feats"
MEASURES = {"UPOS": ["upos"], "XPOS": ["xpos"], "UFeats": ["feats"], "AllTags": COLUMNS[1:], "Lemmas": ["lemma"]}


def segmented(text):
    """Sentences from "le | du=de+le a_b", where `|` ends one and `_` is a space."""
    sentences = []
    for part in text.split("|"):
        words, multiwords = [], []
        for form, _, own in (token.replace("_", " ").partition("=") for token in part.split()):
            multiwords += [Multiword(len(words), len(words) + own.count("+") + 1, form)] * bool(own)
            words += (own or form).split("+")
        sentences.append(seqbp.Sentence(words, multiwords=multiwords))
    return sentences


def tokens_of(sentence):
    rows = zip(sentence.words, *(sentence.columns[name] for name in COLUMNS))
    return [(token.form, [next(rows) for _ in token.words], "_") for token in written_tokens(sentence)]


def perturbed(corpus, rng, rate):
    """CoNLL-U for the same text, with errors in its tokens, multiword tokens, sentences and columns."""
    tokens = [token for sentence in corpus for token in [*tokens_of(sentence), None]]
    every_row, sentences = [row for token in filter(None, tokens) for row in token[1]], [[]]
    for token in tokens:
        last = sentences[-1]
        if last and (token is None) != (rng.random() < rate / 3):
            sentences.append(last := [])
        if token is None:
            continue
        (form, rows, _), how = token, rng.integers(8) if rng.random() < rate * len(token[1]) else None
        other, cut = every_row[rng.integers(len(every_row))], rng.integers(len(form))
        if how == 0 and cut and form[cut - 1 : cut + 1].isalpha():  # cut in two, and the first may keep all the words
            pieces = [(form[:cut], rows), (form[cut:], [other])]
        elif how == 1 and last:  # joined to the token before, as one word or with the words of both
            before, earlier, _ = last.pop()
            pieces = [(before + form, (earlier + rows)[: rng.choice([1, 9])])]
        elif how == 2 and "".join(row[0] for row in rows) == form:
            pieces = [(row[0], [row]) for row in rows]
        else:
            changes = {3: rows[:1], 4: [*rows, other, rows[0]], 5: rows[::-1], 6: [(rows[0][0].upper(), *other[1:])]}
            changes[6] += rows[1:]
            pieces = [(form, changes.get(how, rows))]
        last += [(form, rows if len(rows) > 1 else [(form, *rows[0][1:])], "_") for form, rows in pieces]
    return toy_language.conllu(filter(None, sentences))


def check(gold, system, folder):
    for name, text in ("gold", gold), ("system", system):
        (folder / f"{name}.conllu").write_text(text, "utf-8")
    scores = score_document(*(seqbp.read_corpus(folder / f"{name}.conllu") for name in ("gold", "system")), MEASURES)
    assert list(scores) == ["Tokens", "Sentences", "Words", *MEASURES]
    assert_official(scores, gold, system)
    return scores


@pytest.mark.parametrize(
    ("gold", "system", "pairs"),
    [
        ("a b | c", "a | b c", [(0, 0), (1, 1), (2, 2)]),
        ("a a a", "aa a", [(2, 1)]),
        ("New_York is", "NewYork is", [(0, 0), (1, 1)]),
        ("don't=do+n't go", "do n't go", [(0, 0), (1, 1), (2, 2)]),
        ("Du=De+le pain", "Du=de+LE pain", [(0, 0), (1, 1), (2, 2)]),
        ("des=de+les os", "des os", [(2, 1)]),
        ("des os", "des=de+les os", [(1, 2)]),
        ("ab=a+b", "ab=b+a", [(1, 0)]),
        ("ab=a+b cd=c+d e", "a bc=b+c d e", [(0, 0), (1, 1), (2, 2), (3, 3), (4, 4)]),
        ("ab=x+y cd=z+w", "ab=z+w cd=x+y", []),
    ],
)
def test_which_words_are_paired(gold, system, pairs, tmp_path):
    corpora = segmented(gold), segmented(system)
    assert align(*map(Segmentation.of, corpora)) == pairs
    for corpus in corpora:
        for each in corpus:
            each.columns.update({name: ["X" if name == "upos" else "_"] * len(each) for name in COLUMNS})
            each.columns["xpos"] = list(map(str, range(len(each))))
    check(*(toy_language.conllu(map(tokens_of, corpus)) for corpus in corpora), tmp_path)


@pytest.mark.parametrize("seed", range(6))
def test_perturbed_segmentations(toy_gold, seed, tmp_path):
    rng = np.random.default_rng(seed)
    scores = check(perturbed(toy_gold, rng, 0.1 * (seed % 2)), perturbed(toy_gold, rng, 0.25), tmp_path)
    assert all(0.2 < each.f1 < 0.97 for each in scores.values())


@pytest.mark.parametrize("name", ["fr_sequoia", "tr_imst", "en_ewt", "vi_vtb", "zh_gsdsimp"])
def test_perturbed_treebanks(data, name, tmp_path):
    gold = "\n\n".join((data / f"ud/{name}-ud-test.conllu").read_text("utf-8").split("\n\n")[:120]) + "\n\n"
    (tmp_path / "slice.conllu").write_text(gold, "utf-8")
    system = perturbed(seqbp.read_corpus(tmp_path / "slice.conllu"), np.random.default_rng(0), 0.2)
    assert 0.5 < check(gold, system, tmp_path)["Words"].f1 < 0.97


def test_characters_that_the_tokeniser_drops_do_not_shift_the_rest():
    gold, system = segmented("a\u200bb \u200b c"), segmented("a b c")
    assert align(Segmentation.of(gold), Segmentation.of(system)) == [(2, 2)]


def test_a_treebanks_text(tmp_path):
    def token(form, misc="_", words=None):
        return form, [(word, "_", "X", "_", "_") for word in words or [form]], misc

    glued = "Gloss=x|SpaceAfter=No"
    first = toy_language.conllu([[token("a", glued), token(","), token("du", glued, ["de", "le"]), token(".", glued)]])
    second = toy_language.conllu([[token("b c")]]).replace("\n\n", "\n1.1\tgap" + "\t_" * 8 + "\n\n")
    (tmp_path / "a.conllu").write_text(f"# newdoc\n{first}{second}{second}# newpar id = 2\n{second}", "utf-8")
    assert text_of(seqbp.read_corpus(tmp_path / "a.conllu")) == "a, du.b c b c\n\nb c\n"
    texts = [seqbp.Sentence(["a", ",", "b"], text=text) for text in ("a,\tb", "not these words", None)]
    assert text_of([*texts, seqbp.Sentence([])]) == "a, b a , b a , b\n"
