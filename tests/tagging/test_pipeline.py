"""Pipelines on given tokens: their columns, their parts, their files, and the treebanks that they learn from."""

import contextlib
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, combinations, pairwise

import numpy as np
import pytest
from pytest import approx

import seqbp
from seqbp.corpus.treebank import cells_of, values_of
from tests import toy_language
from tests.samples import KINDS, tags_of
from tests.tagging.test_model_files import mutate, repacked

TAGS = "upos", "xpos", "feats"
SMALL = toy_language.treebank(40)


def column(sentences, name):
    return [value for sentence in sentences for value in sentence.columns[name]]


def answers(document):
    return [({name: each.columns[name] for name in each.confidence}, each.confidence) for each in document]


def disagreements(document, corpus):
    seen = {names: set(zip(*(column(corpus, name) for name in names))) for names in combinations(TAGS, 2)}
    return [pair for names in seen for pair in zip(*(column(document, n) for n in names)) if pair not in seen[names]]


@pytest.fixture(scope="module")
def words(toy_gold):
    return [list(sentence.words) for sentence in toy_gold]


@pytest.fixture(scope="module")
def jumble(words):
    """Sentences of words and pieces of words in random order, on which the stages would disagree."""
    rng, vocabulary = np.random.default_rng(0), sorted(set(chain.from_iterable(words)))
    return [[word[rng.integers(3) :] or word for word in rng.choice(vocabulary, 6).tolist()] for _ in range(300)]


@pytest.fixture
def write(tmp_path):
    def written(text, name="treebank.conllu"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return written


def test_every_column_is_filled(toy_nlp, toy_gold, words):
    document = toy_nlp.annotate(words)
    assert isinstance(document, seqbp.Document) and toy_nlp.columns == (*TAGS, "lemma")
    assert tuple(toy_nlp.taggers) == TAGS and toy_nlp.about["sentences"] == 150
    assert [list(each.words) for each in document] == words and document[0].tags == document[0].columns["upos"]
    for name in toy_nlp.columns:
        right = np.equal(column(document, name), column(toy_gold, name))
        confidence = np.concatenate([each.confidence[name] for each in document])
        assert right.mean() > 0.85 and confidence.mean() == approx(right.mean(), abs=0.05)
        assert np.all((confidence >= 0) & (confidence <= 1 + 1e-9))


def test_empty_and_wrong_input(toy_nlp):
    assert toy_nlp.annotate([]) == [] and toy_nlp.annotate([]).to_conllu() == ""
    assert toy_nlp.annotate([[]])[0].columns == {name: [] for name in toy_nlp.columns}
    assert answers(toy_nlp.annotate([[], ["le"], []]))[1] == answers(toy_nlp.annotate([["le"]]))[0]
    for wrong in "le balab", ["le", "balab"], [["le", 3]]:
        with pytest.raises(seqbp.SeqbpError):
            toy_nlp.annotate(wrong)


def test_the_columns_agree(toy_nlp, toy, jumble):
    corpus = seqbp.read_corpus(toy / "train.conllu")
    apart = [
        seqbp.Sentence(each, columns={name: tags_of(tagger.tag(each)) for name, tagger in toy_nlp.taggers.items()})
        for each in jumble
    ]
    assert disagreements(apart, corpus) and not disagreements(toy_nlp.annotate(jumble), corpus)


@pytest.mark.parametrize("rules", [{"lexicon": {"absent": "_"}}, {"forbidden": [("Tense=Past", "Tense=Past")]}])
def test_a_constraint_does_not_end_agreement(toy_nlp, toy, jumble, rules):
    before = toy_nlp.annotate(jumble)
    after = toy_nlp.replacing(feats=toy_nlp.taggers["feats"].constrained(**rules)).annotate(jumble)
    for old, new in zip(before, after):
        assert set(pairwise(new.columns["feats"])).isdisjoint(rules.get("forbidden", ()))
        assert old.columns == new.columns or set(pairwise(old.columns["feats"])) & set(rules.get("forbidden", ()))


def test_constraints_win_over_agreement(toy_nlp):
    xpos = toy_nlp.taggers["xpos"]
    for rules in {"lexicon": {".": "V"}}, {"forbidden": [(tag, None) for tag in xpos.tags if tag != "V"]}:
        columns = toy_nlp.replacing(xpos=xpos.constrained(**rules)).annotate([["le", "balab", "."]])[0].columns
        assert (columns["upos"][2], columns["xpos"][2]) == ("PUNCT", "V")


def test_later_stages_follow_a_replaced_one(toy_nlp):
    nlp = toy_nlp.replacing(upos=toy_nlp.taggers["upos"].constrained({"balabat": "VERB"}))
    sentence = ["balab", "balab", "le", "balabat", "."]
    old, new = (each.annotate([sentence])[0] for each in (toy_nlp, nlp))
    assert [old.columns[name][3] for name in ("upos", "lemma")] == ["NOUN", "balab"]
    assert [new.columns[name][3] for name in nlp.columns] == ["VERB", "V", "Tense=Past", "balaben"]
    assert new.confidence["upos"][3] == approx(1) and nlp != toy_nlp == toy_nlp.replacing()
    assert not np.allclose(nlp.taggers["feats"].marginals(sentence), toy_nlp.taggers["feats"].marginals(sentence))


def test_replacing_refuses_what_does_not_fit(toy_nlp, sample_taggers):
    for stages, message in [
        ({"lemmas": toy_nlp.lemmatizer}, "did you mean 'lemma'"),
        ({"upos": sample_taggers["crf"]}, "the same tags"),
        ({"upos": toy_nlp.taggers["xpos"]}, "the same tags"),
        ({"upos": toy_nlp.lemmatizer}, "expected a tagger"),
        ({"lemma": toy_nlp.taggers["upos"]}, "takes a lemmatiser"),
        ({"lemma": None}, "takes a lemmatiser"),
    ]:
        with pytest.raises(seqbp.SeqbpError, match=message):
            toy_nlp.replacing(**stages)


def test_overrides_and_constraints_are_saved_and_pickled(toy_nlp, words, tmp_path):
    lemmatizer = toy_nlp.lemmatizer.overriding({"le": "the", ("de", "ADP"): "of", (".", "NOUN"): "never"})
    nlp = toy_nlp.replacing(lemma=lemmatizer, feats=toy_nlp.taggers["feats"].constrained({"de": "Tense=Past"}))
    nlp.save(tmp_path / "model")
    for copy in seqbp.pipeline(tmp_path / "model"), pickle.loads(pickle.dumps(nlp)):
        assert copy == nlp and hash(copy) == hash(nlp) and answers(copy.annotate(words)) == answers(nlp.annotate(words))
        sentence = copy.annotate([["de", "le", "balabne", "."]])[0]
        assert sentence.columns["lemma"] == ["of", "the", "balab", "."] and sentence.confidence["lemma"][:2] == [1, 1]
        assert sentence.columns["feats"][0] == "Tense=Past"
    assert toy_nlp.annotate([["le"]])[0].columns["lemma"] == ["le"]
    document = nlp.annotate(words[:3])
    assert answers(pickle.loads(pickle.dumps(document))) == answers(document)
    with pytest.raises(seqbp.SeqbpError, match=r"is a pipeline; open it with seqbp\.pipeline"):
        seqbp.load(tmp_path / "model")


def test_results_depend_on_neither_batch_mates_nor_threads(toy, toy_nlp, jumble):
    expected = [answers(toy_nlp.annotate([each]))[0] for each in jumble]
    assert answers(toy_nlp.annotate(iter(jumble * 2), workers=2)) == expected * 2
    fresh = seqbp.pipeline(toy / "nlp.seqbp")  # its caches are still empty
    with ThreadPoolExecutor(4) as pool:
        assert list(map(answers, pool.map(fresh.annotate, [jumble] * 4))) == [expected] * 4


def test_gold_columns_give_no_help(toy_nlp, toy_gold, words):
    assert answers(toy_nlp.annotate(toy_gold)) == answers(toy_nlp.annotate(words))
    misleading = [seqbp.Sentence(each, columns={name: ["?"] * len(each) for name in TAGS}) for each in words]
    assert answers(toy_nlp.annotate(misleading)) == answers(toy_nlp.annotate(words))


def test_a_stage_reads_the_earlier_columns_that_it_is_given(toy_nlp):
    feats, words = toy_nlp.taggers["feats"], ["balabat"]
    noun, verb = (
        feats.posterior(seqbp.Sentence(words, columns={"upos": [upos], "xpos": [xpos]})).probability({0: "Tense=Past"})
        for upos, xpos in [("NOUN", "NA"), ("VERB", "V")]
    )
    assert noun < verb
    blank = seqbp.Sentence(words, columns={"upos": ["_"]})
    assert np.array_equal(feats.marginals(blank), feats.marginals(words))


def test_annotating_conllu_keeps_all_else(toy_nlp, toy, toy_gold):
    written, original = toy_nlp.annotate(toy_gold).to_conllu(), (toy / "test.conllu").read_text("utf-8")
    assert written != original
    assert toy_language.without(written, *toy_nlp.columns) == toy_language.without(original, *toy_nlp.columns)


@pytest.mark.parametrize("kind", KINDS)
def test_a_plain_tagger_makes_a_pipeline_that_can_be_saved(sample_taggers, sample, kind, tmp_path):
    sample_taggers[kind].save(tmp_path / "tagger")
    nlp = seqbp.pipeline(tmp_path / "tagger")
    nlp.save(tmp_path / "pipeline")
    for copy in seqbp.pipeline(tmp_path / "pipeline"), pickle.loads(pickle.dumps(nlp)):
        assert copy == nlp and copy.columns == ("upos",) and copy.lemmatizer is None
        assert copy.annotate(sample[170:]) == sample_taggers[kind].tag_sents(sample[170:])


def test_a_plain_taggers_column_is_told_from_its_tags(tmp_path):
    for tags, name in (("DET", "NOUN"), "upos"), (("DT", "NN"), "xpos"), (("_", "Number=Sing"), "feats"):
        seqbp.train([list(zip(["the", "dog"], tags))], "hmm").save(tmp_path / "tagger")
        assert seqbp.pipeline(tmp_path / "tagger").annotate([["the", "dog"]])[0].columns == {name: list(tags)}


def test_a_stage_saved_alone_brings_those_that_it_reads(toy_nlp, toy_gold, words, tmp_path):
    feats = toy_nlp.taggers["feats"]
    feats.save(tmp_path / "tagger")
    assert seqbp.load(tmp_path / "tagger").tag_sents(words) == feats.tag_sents(words)
    seqbp.pipeline(tmp_path / "tagger").save(tmp_path / "pipeline")
    for name in "tagger", "pipeline":
        document = seqbp.pipeline(tmp_path / name).annotate(toy_gold)
        assert answers(document) == answers(seqbp.pipeline(tmp_path / "tagger").annotate(words))
        assert [each.columns["feats"] for each in document] == list(map(tags_of, feats.tag_sents(words)))


class Packed:
    """A pipeline's file, as `repacked` takes a tagger's."""

    def __init__(self, path):
        self.to_bytes = lambda compress: path.read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, _: header["stages"].pop("xpos"), "reads a missing column"),
        (lambda header, _: header.update(stages={"upos": 3}), "upos is missing or of the wrong type"),
        (lambda _, arrays: arrays["agreement_upos_feats"].fill(99), "agreement_upos_feats is out of range"),
        (lambda _, arrays: arrays.pop("agreement_upos_feats"), "agreement_upos_feats is missing"),
        (lambda _, arrays: arrays.pop("stages/feats/part_table"), "part_table is missing"),
    ],
)
def test_a_damaged_file_is_refused(toy, change, message, tmp_path):
    (tmp_path / "bad").write_bytes(repacked(Packed(toy / "nlp.seqbp"), change))
    with pytest.raises(seqbp.SeqbpError, match=f"bad is a damaged model: .*{message}"):
        seqbp.pipeline(tmp_path / "bad")


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_a_mutated_file_works_or_is_refused(toy, words, tmp_path):
    rng, opened = np.random.default_rng(0), 0
    for _ in range(80):
        (tmp_path / "bad").write_bytes(repacked(Packed(toy / "nlp.seqbp"), lambda *parts: mutate(rng, *parts)))
        with contextlib.suppress(seqbp.SeqbpError):
            opened += len(seqbp.pipeline(tmp_path / "bad").annotate(words[:3])) == 3
    assert 3 < opened < 70


@pytest.mark.parametrize("lacking", [("feats",), ("lemma",), ("xpos", "feats", "lemma"), ("upos",), TAGS], ids="+".join)
def test_a_treebank_without_some_columns(write, toy_gold, lacking, tmp_path):
    path = write(toy_language.without(SMALL, *lacking))
    seqbp.train_pipeline(path, dev=path).save(tmp_path / "model")
    nlp = seqbp.pipeline(tmp_path / "model")
    assert nlp.columns == tuple(name for name in (*TAGS, "lemma") if name not in lacking)
    assert (nlp.lemmatizer is None) == ("lemma" in lacking)
    document = nlp.annotate(toy_gold)
    assert all(column(document, name) == column(toy_gold, name) for name in lacking)
    assert all(np.equal(column(document, name), column(toy_gold, name)).mean() > 0.7 for name in nlp.columns)
    with pytest.raises(seqbp.SeqbpError, match=f"no values in a column named {lacking[0]}"):
        seqbp.train_pipeline(path, columns=[lacking[0], nlp.columns[0]])


def test_a_stray_xpos_is_not_a_column(write):
    text = toy_language.with_cells(toy_language.treebank(200), lambda _, line: "_38" if line == 2 else "_", "xpos")
    assert "_38" in text and list(cells_of(seqbp.read_corpus(write(text)))) == ["upos", "feats", "lemma"]


def test_nothing_to_learn_is_refused(write):
    with pytest.raises(seqbp.SeqbpError, match="no values in a column named upos or xpos or feats or lemma"):
        seqbp.train_pipeline(write(toy_language.without(SMALL, *TAGS, "lemma")))
    with pytest.raises(seqbp.SeqbpError, match="did you mean 'lemma'"):
        seqbp.train_pipeline(write(SMALL), columns=["lemmas"])
    with pytest.raises(seqbp.SeqbpError, match="the dev set has no values in any of the columns feats"):
        seqbp.train_pipeline(write(SMALL), columns="feats", dev=write(toy_language.without(SMALL, "feats"), "d.conllu"))


def test_chosen_columns_and_the_seed(write):
    nlp = seqbp.train_pipeline(write(SMALL), columns=["lemma", "upos"])
    assert nlp.columns == ("upos", "lemma") and nlp == seqbp.train_pipeline(write(SMALL), columns=["upos", "lemma"])
    assert nlp != seqbp.train_pipeline(write(SMALL), columns=["upos", "lemma"], seed=1)


def test_a_few_missing_values_are_not_learnt_as_values(write, words, toy_gold):
    text = toy_language.with_cells(SMALL, lambda cell, line: cell if line % 9 else "_", "upos", "xpos", "lemma")
    nlp = seqbp.train_pipeline(write(text))
    document = nlp.annotate(words)
    assert "_" not in {*nlp.taggers["upos"].tags, *nlp.taggers["xpos"].tags, *column(document, "lemma")}
    assert all(np.equal(column(document, name), column(toy_gold, name)).mean() > 0.7 for name in nlp.columns)


def test_which_blanks_are_missing_values(write):
    bare = toy_language.without(toy_language.treebank(1, seed=3), "feats")
    underscore = toy_language.conllu([[("_", [("_", "_", "PUNCT", "_", "_")], "_")]])
    corpus = seqbp.read_corpus(write(SMALL.replace("\tF\t", "\t_\t") + bare.replace("\tF\t", "\t_\t") + underscore))
    values = {name: values_of(name, corpus, cells_of(corpus)) for name in ("xpos", "feats", "lemma")}
    assert values["feats"][:40] == [each.columns["feats"] for each in corpus[:40]]
    assert set(values["feats"][40]) == {None}  # that sentence was not annotated
    assert [values[name][41] for name in values] == [["_"]] * 3  # punctuation never has an XPOS here


@pytest.mark.parametrize("cell", ["Nom", "Case=Nom|", "Case=", "Case=Nom|Case=Acc", "Case=Nom Number=Sing", "A=b=c"])
def test_malformed_features_are_refused_by_line(write, toy_nlp, cell):
    path = write(toy_language.with_cells(SMALL, lambda old, line: cell if line == 2 else old, "feats"))
    for use in seqbp.train_pipeline, lambda gold: seqbp.evaluate(toy_nlp, gold):
        with pytest.raises(seqbp.SeqbpError, match=r"treebank\.conllu, line 2: a value of feats is `_` or like Case="):
            use(path)


def test_the_order_of_features_does_not_matter(write):
    text = toy_language.with_cells(SMALL, lambda cell, line: "|".join(cell.split("|")[:: (-1) ** line]), "feats")
    assert text != SMALL
    assert seqbp.train_pipeline(write(text), columns="feats") == seqbp.train_pipeline(write(SMALL), columns="feats")


def test_a_table_with_a_header_is_a_treebank(write):
    corpus = seqbp.read_corpus(write(SMALL))
    rows = (map("\t".join, zip(each.words, each.columns["lemma"], each.tags)) for each in corpus)
    table = write("Word\tLemma\tUPOS\n" + "\n\n".join(map("\n".join, rows)) + "\n", "table.tsv")
    ours, theirs = seqbp.train_pipeline(table), seqbp.train_pipeline(corpus, columns=["upos", "lemma"])
    assert ours.columns == ("upos", "lemma") and ours.annotate(corpus) == theirs.annotate(corpus)
