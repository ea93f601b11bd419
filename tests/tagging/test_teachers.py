"""Distillation as users meet it: `teacher=` and `raw=`, for taggers, pipelines and the command."""

import gzip
import io
import tempfile
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import seqbp
from seqbp import SeqbpError
from seqbp.corpus import open_input
from seqbp.models.crf import training
from seqbp.models.distillation import lessons
from seqbp.tagging import chunks
from seqbp.tagging.unlabelled import raw_sentences
from tests import toy_language
from tests.samples import SAMPLE, entity_corpus, pairs, tags_of

TEXT = "The river is wide. Owls don't hoot here.\n\nWe saw two\nboats."
CUT = [
    ["The", "river", "is", "wide", "."],
    ["Owls", "do", "n't", "hoot", "here", "."],
    ["We", "saw", "two", "boats", "."],
]


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(chunks, "TOKENS", 100)
    monkeypatch.setattr(lessons, "SHARD", 600)


@pytest.fixture(scope="module")
def teacher(sample_taggers):
    return sample_taggers["crf"]


@pytest.fixture(scope="module")
def toy_raw(tmp_path_factory):
    path = tmp_path_factory.mktemp("raw") / "raw.conllu"
    path.write_text(toy_language.treebank(300, 2), "utf-8")
    return [sentence.words for sentence in seqbp.read_corpus(path)]


def accuracy(tagger, corpus):
    return np.mean([ours == theirs for pair in zip(tagger.tag_sents(corpus), corpus) for ours, theirs in zip(*pair)])


def read(raw):
    return [sentence.words for sentence in raw_sentences(raw, seqbp.Corpus(), seqbp.tokenizer)]


@pytest.mark.parametrize("kind", ["crf", "tree"])
def test_a_student_does_as_well_as_a_crf_of_all_the_text_in_memory(sample, kind):
    english, gold, raw, test = seqbp.load("en"), sample[:10], sample[10:140], sample[140:]
    student = seqbp.train(gold, kind, teacher=english, raw=iter(raw))
    tagged = [replace(each, tags=tags_of(tags)) for each, tags in zip(raw, english.tag_sents(raw))]
    assert accuracy(student, test) > accuracy(seqbp.train(gold + tagged, kind), test) - 0.02
    assert accuracy(student, test) > accuracy(seqbp.train(gold, kind), test) + 0.1
    assert (student.kind, student.tags) == (kind, english.tags)
    assert student.about["tokens"] == sum(map(len, gold))
    assert 0.95 * sum(map(len, raw)) < student.about["raw_tokens"] <= sum(map(len, raw))
    assert seqbp.from_bytes(student.to_bytes()).tag_sents(test) == student.tag_sents(test)


def test_a_students_lexicon_is_that_of_all_the_text(sample, teacher):
    gold, raw = sample[:10], [each.words for each in sample[10:100] if each not in sample[:10]]
    student, whole = seqbp.train(gold, teacher=teacher, raw=raw, epochs=1), gold + teacher.tag_sents(raw)
    words, counts = student._source.model.vocabulary()
    assert dict(zip(words, counts)) == dict(zip(*seqbp.train(list(whole), "hmm")._source.model.vocabulary()))
    assert np.all(np.diff(counts) <= 0)


def test_a_student_learns_the_teachers_doubt():
    teacher = seqbp.train([pairs("x/A")] * 7 + [pairs("x/B")] * 3 + [pairs("y/A"), pairs("z/B")] * 20, "hmm")
    student = seqbp.train([pairs("y/A"), pairs("z/B")], teacher=teacher, raw=[["x"]] * 2000)
    assert 0.55 < teacher.marginals(["x"])[0, 0] < 0.8
    assert 0.55 < student.marginals(["x"])[0, 0] < 0.88


@pytest.mark.parametrize("has_dev", [False, True])
def test_only_gold_text_calibrates(sample, teacher, monkeypatch, has_dev):
    seen = []
    monkeypatch.setattr(training, "fit_temperature", lambda *given: seen.append(given) or 1.7)
    gold, dev = sample[:80], sample[160:] if has_dev else None
    student = seqbp.train(gold, dev=dev, teacher=teacher, raw=sample[80:], epochs=2)
    ((potentials, labels),) = seen
    held_out = np.split(np.array(labels.tags)[labels.numbers], potentials.forest.bounds[1:-1])
    assert {tuple(tags) for tags in held_out} <= {tuple(each.tags) for each in dev or gold}
    assert np.mean(potentials.best() == labels.numbers) > 0.7
    assert student._source.model.temperature == 1.7
    assert student.about["raw_tokens"] <= sum(map(len, sample[80 : 160 if has_dev else None]))


def test_a_student_of_spans_keeps_them_well_formed():
    corpus, test = entity_corpus(count=300), entity_corpus(seed=1)
    raw = [[word for word, _ in each] for each in corpus[20:]]
    student = seqbp.train(corpus[:20], teacher=(teacher := seqbp.train(corpus)), raw=raw, epochs=2)
    test = [seqbp.Sentence(*zip(*each)) for each in test]
    assert accuracy(student, test) > accuracy(teacher, test) - 0.03
    assert student.marginals(["Ann"])[0, student.tags.index("I-PER")] == 0
    with pytest.raises(SeqbpError, match="its span scheme is none, and the corpus's is bio"):
        seqbp.train(corpus, teacher=seqbp.train(corpus, "hmm", spans="none"), raw=raw)


def test_a_student_reads_the_raw_sentences_inputs_and_features():
    rng = np.random.default_rng(0)

    def sentence():
        hints, sizes = rng.choice(list("ab"), 6).tolist(), rng.choice([-2.0, 2.0], 6).tolist()
        tags = [hint + "LS"[size < 0] for hint, size in zip(hints, sizes)]
        words = list(map(str, rng.integers(99, size=6)))
        return seqbp.Sentence(words, tags, columns={"hint": hints}, features=[{"size": size} for size in sizes])

    corpus, options = [sentence() for _ in range(150)], {"inputs": ["hint"], "word_features": False}
    teacher, gold = seqbp.train(corpus[:50], **options), [replace(corpus[0], tags=corpus[0].tags[:1] + [None] * 5)]
    assert accuracy(seqbp.train(gold, teacher=teacher, raw=corpus[50:100], **options), corpus[100:]) > 0.95
    with pytest.raises(SeqbpError, match=r"the raw text: sentence 1 .* needs the input column 'hint'"):
        seqbp.train(gold, teacher=teacher, raw=[["a", "b"]], **options)


def test_a_pipelines_student_learns_every_column(toy, toy_nlp, toy_gold, toy_raw, tmp_path):
    gold = seqbp.read_corpus(toy / "train.conllu")[:5]
    student = seqbp.train_pipeline(gold, teacher=toy_nlp, raw=iter(toy_raw), tokenizer=False)
    student.save(tmp_path / "student")
    assert seqbp.pipeline(tmp_path / "student") == student
    assert student.columns == toy_nlp.columns

    def errors(nlp, name):
        found = zip(nlp.annotate([each.words for each in toy_gold]), toy_gold)
        return sum(np.sum(np.array(ours.columns[name]) != theirs.columns[name]) for ours, theirs in found)

    alone = seqbp.train_pipeline(gold, tokenizer=False)
    for name in student.columns:
        assert errors(student, name) < errors(alone, name) / 2, name
        assert errors(student, name) < errors(toy_nlp, name) + 0.02 * sum(map(len, toy_gold)), name


def test_one_sentence_of_each_is_enough(toy_nlp, toy_gold, toy_raw):
    student = seqbp.train_pipeline(toy_gold[:1], teacher=toy_nlp, raw=toy_raw[:1], columns=["upos", "feats", "lemma"])
    assert student.annotate(toy_gold[:1])[0].tags == toy_gold[0].tags


def test_memory_does_not_grow_with_the_raw_text(toy_nlp, toy_gold, toy_raw, monkeypatch):
    monkeypatch.setattr(chunks, "TOKENS", 400)
    monkeypatch.setattr(lessons, "SHARD", 2000)

    def peak(copies):
        raw = (words for _ in range(copies) for words in toy_raw)
        tracemalloc.start()
        try:
            seqbp.train(toy_gold[:10], teacher=toy_nlp.taggers["upos"], raw=raw, epochs=1, tokenizer=False)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3) * 1.25 > peak(12)


def test_every_form_of_raw_gives_the_same_student(sample, teacher, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    first, *others = (seqbp.train(sample[:5], teacher=teacher, raw=raw) for raw in (tmp_path, iter([TEXT]), CUT))
    assert others == [first, first]
    assert first != seqbp.train(sample[:5], teacher=teacher, raw=CUT, seed=1)


def test_raw_is_paths_texts_or_sentences(tmp_path):
    path, packed = tmp_path / "my notes.txt", tmp_path / "more.txt.gz"
    path.write_text(TEXT)
    packed.write_bytes(gzip.compress(TEXT.encode()))
    for raw in (path, str(path), [str(packed)], tmp_path.glob("*.txt"), [TEXT], io.StringIO(TEXT), open_input(path)):
        assert read(raw) == CUT
    assert read(tmp_path) == read([path, TEXT]) == read([*CUT, *seqbp.tokenize(TEXT)]) == CUT * 2
    assert read(SAMPLE) == [each.words for each in seqbp.read_corpus(SAMPLE)]
    assert read(["Hello!", "Thanks", ".", "http://a.org/b.txt", "notes.txt\n"])[1:3] == [["Thanks"], ["."]]
    assert read(["notes\n"]) == [["notes"]]


@pytest.mark.parametrize(
    "raw",
    [
        *("nwes.txt", "A text that is not in a list.", Path("nwes"), [str(SAMPLE), "a text"], [SAMPLE, Path("nwes")]),
        *(
            ["nwes"],
            ["my nwes (2)"],
            ["my nwes.txt"],
            ["data/my nwes"],
            ["my data/nwes"],
            ["C:\\my nwes"],
            ["~/my nwes"],
            ["*.txt"],
        ),
        *(["The", "river"], [SAMPLE, "nwes"], ["A text.", "nwes.txt"], ["A text.", str(SAMPLE.parent)]),
    ],
    ids=lambda raw: str(raw)[-24:],
)
def test_a_mistyped_path_is_never_learnt_as_text(raw):
    with pytest.raises(SeqbpError, match=r"no file or folder|reads as a path"):
        raw_sentences(raw, seqbp.Corpus(), seqbp.tokenizer)
    if isinstance(raw, list):
        with pytest.raises(SeqbpError, match=r"no file or folder|reads as a path"):
            read(iter(raw))


@pytest.mark.parametrize("raw", [7, b"text", {"a": "text"}, [7], [[("a", "DET")]], io.BytesIO(b"text")], ids=type)
def test_other_things_are_not_raw_text(raw):
    with pytest.raises(SeqbpError, match=r"^raw "):
        read(raw)


def test_text_is_cut_by_the_given_tokeniser_or_the_teachers_or_the_corpuss(toy, toy_nlp):
    gold = seqbp.read_corpus(toy / "train.conllu")
    bare = seqbp.train(gold, "hmm", tokenizer=False)

    def count(teacher, **options):
        return seqbp.train(gold, teacher=teacher, raw=["Le balab du balabne."], epochs=1, **options).about["raw_tokens"]

    assert count(toy_nlp.taggers["upos"], tokenizer=False) == count(bare, tokenizer=False) == 6
    assert count(toy_nlp.taggers["upos"], tokenizer=seqbp.tokenizer("en")) == 5
    with pytest.raises(SeqbpError, match="cannot take raw text"):
        seqbp.train(list(map(list, gold)), teacher=bare, raw=["Le balab."])


def test_another_tag_set_is_refused_before_the_text_is_read(sample, teacher, toy_nlp, toy_gold):
    unread, entities = iter(CUT), entity_corpus()
    people = [[(word, "O" if "LOC" in tag else tag) for word, tag in each] for each in entities]
    for gold, other, fault in (
        (sample, seqbp.load("en-ptb"), "it lacks the corpus's NOUN"),
        ([pairs("The/DT dog/NN")], teacher, "it lacks the corpus's DT"),
        (entities, seqbp.train(people, "hmm"), "it lacks the corpus's .-LOC"),
        (people, seqbp.train(entities, "hmm"), "it gives .-LOC"),
    ):
        with pytest.raises(SeqbpError, match=f"another tag set: {fault}"):
            seqbp.train(gold, teacher=other, raw=unread)
    lowered = [replace(each, columns={"xpos": [tag.lower() for tag in each.columns["xpos"]]}) for each in toy_gold]
    with pytest.raises(SeqbpError, match="another tag set for xpos"):
        seqbp.train_pipeline(lowered, teacher=toy_nlp, raw=unread)
    assert list(unread) == CUT


def test_options_that_do_not_fit_are_refused(sample, teacher, toy_nlp, toy_gold):
    for options, message in (
        ({"raw": CUT}, "needs a `teacher=`"),
        ({"teacher": teacher}, "needs `raw=`"),
        ({"teacher": "en", "raw": CUT}, "must be a Tagger"),
        ({"teacher": toy_nlp, "raw": CUT}, "pipeline's `taggers`"),
        ({"teacher": teacher, "raw": CUT, "kind": "hmm"}, "teacher applies to the kind crf or tree"),
        ({"teacher": teacher, "raw": CUT, "base": teacher}, "cannot be given with base"),
        ({"teacher": teacher, "raw": CUT, "kind": "tree"}, "the raw text: .* has no parse"),
        ({"teacher": teacher, "raw": [[], "\n"]}, "has no sentences"),
        ({"teacher": teacher, "raw": sample[:20]}, "other than those of the corpus"),
    ):
        with pytest.raises(SeqbpError, match=message):
            seqbp.train(sample[:20], **options)
    with pytest.raises(SeqbpError, match="must be a Pipeline"):
        seqbp.train_pipeline(toy_gold, teacher=teacher, raw=CUT)
    with pytest.raises(SeqbpError, match="has no xpos or feats or lemma: it fills upos"):
        seqbp.train_pipeline(toy_gold, teacher=seqbp.train_pipeline(toy_gold, columns=["upos"]), raw=CUT)


def test_the_temporary_file_leaves_nothing_and_its_failure_names_the_way_out(sample, teacher, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    seqbp.train(sample[:5], teacher=teacher, raw=CUT)
    tmp_path.rmdir()
    with pytest.raises(SeqbpError, match="set TMPDIR"):
        seqbp.train(sample[:5], teacher=teacher, raw=CUT)


def test_the_command_distils_a_tagger_as_the_library_does(run, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT + " Café.", "latin-1")
    gold, model = tmp_path / "gold.tsv", tmp_path / "model"
    gold.write_text("The\tDET\ndog\tNOUN\n\nIt\tPRON\nran\tVERB\n")
    command = "train", gold, "-o", model, "--teacher", "en"
    assert "labelled 18 tokens" in run(*command, "--raw", tmp_path / "a.txt", "--encoding", "latin-1")
    assert seqbp.load(model) == seqbp.train(gold, teacher=seqbp.load("en"), raw=[TEXT + " Café."])
    assert "--teacher needs --raw" in run(*command, status=2)
    assert "no file or folder" in run(*command, "--raw", tmp_path / "b.txt", status=1)


def test_the_command_distils_a_pipeline_or_one_of_its_columns(run, toy, tmp_path):
    model = tmp_path / "model"
    command = "train", toy / "test.conllu", "-o", model, "--teacher", toy / "nlp.seqbp", "--raw", toy / "train.conllu"
    assert "The teacher labelled" in run(*command, "--pipeline", "--columns", "upos,lemma", "--tokenizer", "none")
    assert seqbp.pipeline(model).columns == ("upos", "lemma")
    run(*command, "--column", "feats", "--tokenizer", "none", "--epochs", 1)
    assert set(seqbp.load(model).tags) >= set(seqbp.pipeline(toy / "nlp.seqbp").taggers["feats"].tags)
