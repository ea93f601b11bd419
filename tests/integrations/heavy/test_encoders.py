"""Taggers and pipelines with an encoder. It is tiny and random, so these test all but its accuracy."""

import gc
import io
import json
import logging
import os
import pickle
import shutil
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import spacy
import torch
import transformers
from pytest import approx

import seqbp
from seqbp import SeqbpError
from seqbp.features.batch import Batch
from seqbp.models.crf.training import MARGIN
from seqbp.models.encoders import encoder as encoders
from seqbp.models.encoders import learner, network, tuning
from seqbp.models.encoders.pieces import Cutter
from seqbp.models.encoders.scorer import encoder_of
from seqbp.models.encoders.source import FILES
from seqbp.models.pruned.model import PrunedCrf
from seqbp.tagging.tagger import unwrap
from seqbp.tagging.training import tuning_stage
from tests import oracle, tiny_encoder, toy_language
from tests.samples import SAMPLE, entity_corpus, pairs, run_python, tags_of

PAIRS = [pairs("le/D dog/N ran/V"), pairs("cats/N see/V le/D dog/N"), pairs("go/V")]
WORDS = ["le", "balat", "kiridok", "."]
QUICK = {"epochs": 1, "tokenizer": False}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_encoder.build(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def copy(folder, tmp_path):
    """A folder whose encoder no other test has loaded."""
    return shutil.copytree(folder, tmp_path / "copy")


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("treebank") / "train.conllu"
    path.write_text(toy_language.treebank(60), "utf-8")
    return path


@pytest.fixture(scope="module")
def nlp(folder, treebank):
    return seqbp.train_pipeline(treebank, encoder=folder, fine_tune=True, columns=["upos", "feats", "lemma"])


@pytest.fixture(scope="module", params=["frozen", "tuned and pruned"])
def neural(request, folder, treebank, nlp):
    if request.param == "frozen":
        return seqbp.train(treebank, encoder=str(folder), epochs=3)
    assert isinstance(unwrap(nlp.taggers["feats"]).model, PrunedCrf)
    return nlp.taggers["feats"]


@pytest.fixture
def encoded(monkeypatch):
    """The number of tokens in each batch that an encoder is run on."""
    sizes, encode = [], encoders.Encoder.encode

    def counted(self, batch, *options):
        sizes.append(len(batch.words))
        return encode(self, batch, *options)

    monkeypatch.setattr(encoders.Encoder, "encode", counted)
    return sizes


def saved(folder):
    """A model file whose encoder is no longer in memory."""
    data = seqbp.train(PAIRS, encoder=folder, **QUICK).to_bytes()
    gc.collect()
    return data


def edited(data, **fields):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, json.dumps(json.loads(content) | fields) if name == "header.json" else content)
    return file.getvalue()


def plain_vectors(model, words):
    """One short sentence through transformers, with none of seqbp's code."""
    cut = tiny_encoder.tokenizer().encode(words, is_pretokenized=True)
    states = model(torch.tensor([cut.ids]), output_hidden_states=True).hidden_states[1:]
    mixed = sum(torch.nn.functional.layer_norm(each[0], each.shape[2:]) for each in states) / len(states)
    own = [mixed[slice(*cut.word_to_tokens(word))] for word in range(len(words))]
    return torch.stack([torch.cat([each.mean(0), each[-1]]) for each in own]).detach().numpy()


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert", "modernbert"])
def test_vectors_are_those_of_each_sentence_alone(kind, tmp_path):
    tagger = seqbp.train(PAIRS, encoder=tiny_encoder.build(tmp_path, kind), **QUICK)
    sentences, model = [WORDS, ["a"], ["don't", "go"]], transformers.AutoModel.from_pretrained(tmp_path)
    expected = np.concatenate([plain_vectors(model, words) for words in sentences])
    assert encoder_of(unwrap(tagger).model).vectors(Batch([*sentences, []])) == approx(expected, abs=1e-4)


@pytest.mark.parametrize("kept", [0, 10_000])
def test_the_gradient_is_that_of_the_enumerated_loss(kept, tmp_path, monkeypatch):
    folder, rng = (
        tiny_encoder.build(tmp_path, hidden_dropout_prob=0, attention_probs_dropout_prob=0),
        np.random.default_rng(0),
    )
    monkeypatch.setattr(learner, "DROPOUT", 0)
    monkeypatch.setattr(learner.Adam, "step", lambda *_: None)
    monkeypatch.setattr(tuning, "KEPT_PIECES", kept)
    monkeypatch.setattr(network, "CPU_GROUPS", (1024, 4))
    corpus = seqbp.Corpus([seqbp.Sentence(*map(list, zip(*each))) for each in PAIRS])
    crf = tuning_stage(corpus, rng)
    crf.edges.weights[:] = rng.normal(size=(3, 3))
    tuner = tuning.Tuner(network.Network(folder, (), {}, trainable=True), [crf], rng)
    tuner.heads[0].weights.output.data.normal_(0, 0.1)
    tuner.differentiate(np.array([2, 0, 1]), 0.0)
    model = transformers.AutoModel.from_pretrained(folder).double().requires_grad_(False)
    head = tuner.heads[0].finished()
    hidden, hidden_bias, output, output_bias = (each.astype(float) for each in head)

    def loss():
        total = 0.0
        for sentence in corpus:
            scores = np.maximum(plain_vectors(model, sentence.words) @ hidden + hidden_bias, 0) @ output + output_bias
            right = ["DNV".index(tag) for tag in sentence.tags]
            chain = oracle.chain(scores - MARGIN * np.eye(3)[right], crf.edges.weights[0], np.zeros(3), np.zeros(3))
            total += chain.log_z - chain.score(right)
        return total

    checked = [(model.get_parameter(name).numpy(), each.grad) for name, each in tuner.weights.items()]
    checked += [(output, tuner.heads[0].weights.output.grad), (hidden_bias, tuner.heads[0].weights.hidden_bias.grad)]
    assert len(checked) > 30
    before = loss()
    for weights, gradient in checked:
        step = 1e-8 * rng.normal(size=weights.shape)
        weights += step
        slope = (loss() - before) * 1e8
        weights -= step
        assert (gradient.numpy() * step).sum() * 1e8 == approx(slope, rel=1e-3, abs=1e-3)


def test_a_step_that_runs_the_encoder_twice_draws_the_same_dropout(folder, monkeypatch):
    kept = seqbp.train(PAIRS, encoder=folder, fine_tune=True, **QUICK)
    monkeypatch.setattr(tuning, "KEPT_PIECES", 0)
    assert seqbp.train(PAIRS, encoder=folder, fine_tune=True, **QUICK) == kept


def test_the_encoder_teaches_what_the_templates_cannot_see(folder):
    def corpus(seed):
        lengths = np.random.default_rng(seed).integers(14, 20, 40)
        return [[("a", "NY"[at in (6, 8)]) for at in range(length)] for length in lengths]

    plain, neural = (seqbp.evaluate(seqbp.train(corpus(0), encoder=each), corpus(1)) for each in (None, folder))
    assert plain.accuracy < 0.95 and neural.accuracy == 1


def test_fine_tuning_moves_every_weight_but_the_pieces(nlp, folder):
    tuned, model = encoder_of(unwrap(nlp.taggers["upos"]).model).tuned, transformers.AutoModel.from_pretrained(folder)
    assert {name for name, _ in model.named_parameters() if "pooler" not in name} - tuned.keys() == {
        "embeddings.word_embeddings.weight"
    }
    unmoved = [name for name, each in tuned.items() if np.array_equal(each, model.get_parameter(name).detach().half())]
    assert all("key.bias" in name for name in unmoved)  # a softmax ignores it


def test_fine_tuning_never_sees_what_calibration_holds_out(folder, sample, monkeypatch):
    seen = []
    monkeypatch.setattr(tuning.Tuner, "learn", lambda self, sentences, *_: seen.append(len(sentences)))
    for dev in None, sample[60:70]:
        seqbp.train(sample[:60], encoder=folder, fine_tune=True, dev=dev, **QUICK)
    assert seen[0] < seen[1] == 60


@pytest.mark.parametrize("size", [8, 13, 40])
def test_each_word_is_in_one_window_with_context(size):
    tokenizer, rng = tiny_encoder.tokenizer(), np.random.default_rng(size)
    words = ["".join(rng.choice(list("xyz"), length)) for length in rng.integers(1, 3, 300)]
    windows = Cutter(tokenizer, size).windows(words, [(0, 1), (1, 1), (1, 300)])
    own = [tokenizer.decode(each.pieces[a:b]) for each in windows for a, b in pairwise(each.bounds)]
    assert [word.replace(" ##", "") for word in own] == words
    assert [each.first for each in windows] == np.cumsum([0] + [len(each.bounds) - 1 for each in windows[:-1]]).tolist()
    assert all(len(each.pieces) <= size and each.pieces[[0, -1]].tolist() == [2, 3] for each in windows)
    assert all(min(each.bounds[0], size - each.bounds[-1]) > (size - 2) // 4 for each in windows[2:-1])


def test_a_result_does_not_depend_on_batch_mates(neural):
    odd = ["\u00ad", " ", "\ud800", "[SEP]", "x" * 90, "!" * 5000, "two words"]
    sentences = [WORDS, [], odd, WORDS * 60, ["le"]]
    for words, together in zip(sentences, neural.marginals_sents(sentences)):
        assert together == approx(neural.marginals(words), abs=1e-5)
        assert together.sum(axis=1) == approx(np.ones(len(words)))


def test_vectors_in_a_temporary_file_give_the_same_model(folder, monkeypatch):
    tagger = seqbp.train(PAIRS, encoder=folder, **QUICK)
    monkeypatch.setattr(encoders, "IN_MEMORY", 0)
    monkeypatch.setattr(encoders, "SORTED_TOGETHER", 3)
    assert seqbp.train(PAIRS, encoder=folder, **QUICK) == tagger
    encoder, batch = encoder_of(unwrap(tagger).model), Batch([WORDS] * 7)
    vectors = encoder.encode(batch, np.float32)
    assert isinstance(vectors, np.memmap) and vectors == approx(np.tile(vectors[:4], (7, 1)), abs=1e-5)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    with pytest.raises(seqbp.TooLargeError, match="TMPDIR"):
        encoder.encode(batch, np.float32)


def test_queries_constraints_and_explanations_describe_one_distribution(neural):
    best, posterior = tags_of(neural.tag(WORDS)), neural.posterior(WORDS)
    (first, _), (second, _) = posterior.top_k(2)
    at = next(at for at in range(len(WORDS)) if first[at] != second[at])
    changed = [*best[:at], second[at], *best[at + 1 :]]
    explanation = neural.explain(WORDS, at, rival=second[at])
    assert first == best and "the encoder" in dict(explanation.reasons)
    assert explanation.log_odds == approx(posterior.log_prob(best) - posterior.log_prob(changed), abs=1e-4)
    assert neural.tag(WORDS, allowed={at: second[at]})[at][1] == second[at]


def test_spans_trees_and_dev_sets(folder, sample):
    ner = seqbp.train(entity_corpus(count=40), encoder=folder, dev=entity_corpus(count=20, seed=1))
    posterior = ner.posterior(["saw", "Ann", "Lee"])
    assert posterior.span_probability(1, 3, "PER") == approx(posterior.probability({1: "B-PER", 2: "I-PER"}))
    assert posterior.best() == ["O", "B-PER", "I-PER"] and posterior.probability({0: "O", 1: "I-PER"}) == 0
    assert unwrap(ner).model.temperature != 1
    tree = seqbp.train(sample[:20], "tree", encoder=folder, **QUICK)
    assert seqbp.evaluate(tree, sample[:20]).accuracy > 0.6 and encoder_of(unwrap(tree).model)


def test_files_pickles_and_threads_give_the_same_answers(neural):
    expected = neural.marginals(WORDS)
    for other in seqbp.from_bytes(neural.to_bytes()), pickle.loads(pickle.dumps(neural)):
        assert other == neural and np.array_equal(other.marginals(WORDS), expected)
    encoder = encoder_of(unwrap(neural).model)
    assert pickle.loads(pickle.dumps(encoder)) is encoder
    sentences = [WORDS[: 1 + count % 4] * (1 + count % 3) for count in range(24)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(neural.tag, sentences)) == neural.tag_sents(sentences, workers=2)


def test_the_adapters_take_it(nlp, tmp_path):
    tagger, spacy_nlp = nlp.taggers["upos"], spacy.blank("xx")
    tagger.save(tmp_path / "model")
    spacy_nlp.add_pipe("seqbp", config={"model": str(tmp_path / "model")})
    assert [(token.text, token.pos_) for token in spacy_nlp(" ".join(WORDS))] == tagger.tag(WORDS)
    assert tagger.to_nltk().tag(WORDS) == tagger.tag(WORDS)


def test_its_student_has_no_encoder(nlp, treebank):
    corpus, teacher = seqbp.read_corpus(treebank), nlp.taggers["upos"]
    student = seqbp.train(corpus[:10], teacher=teacher, raw=[each.words for each in corpus[10:]], tokenizer=False)
    assert encoder_of(unwrap(student).model) is None and seqbp.evaluate(student, corpus).accuracy > 0.9


def test_tuned_weights_come_back_from_a_file(copy):
    tagger = seqbp.train(PAIRS, encoder=copy, fine_tune=True, **QUICK)
    data, expected = tagger.to_bytes(), tagger.marginals(WORDS)
    del tagger
    gc.collect()
    assert not [source for source, *_ in encoders._in_use if source.name == str(copy)]
    assert np.array_equal(seqbp.from_bytes(data).marginals(WORDS), expected)


def test_the_stages_share_one_run_and_one_copy_of_the_weights(nlp, folder, treebank, tmp_path, encoded):
    corpus = seqbp.read_corpus(treebank)
    seqbp.train_pipeline(corpus[:12], dev=corpus[12:15], encoder=folder, tokenizer=False)
    assert encoded == [sum(map(len, corpus[:12])), sum(map(len, corpus[12:15]))]
    nlp.save(tmp_path / "nlp")
    document = seqbp.pipeline(tmp_path / "nlp").annotate([WORDS * 2])
    assert encoded[2:] == [8] and document[0].columns == nlp.annotate([WORDS * 2])[0].columns
    assert sum("layer.0.output.dense.weight" in name for name in zipfile.ZipFile(tmp_path / "nlp").namelist()) == 1
    assert seqbp.evaluate(nlp, corpus).scores["UFeats"] > 0.9


def test_training_goes_on_from_a_base_with_its_encoder(neural, treebank, monkeypatch):
    corpus = seqbp.read_corpus(treebank, neural.column)[:5]
    more = seqbp.train(corpus, base=neural, **QUICK)
    assert encoder_of(unwrap(more).model) is encoder_of(unwrap(neural).model)
    monkeypatch.setattr("seqbp.models.crf.training.Learner.learn", lambda *_: None)
    idle = seqbp.train([*corpus, seqbp.Sentence(["le"], ["Art"], columns={"upos": ["DET"]})], base=neural, **QUICK)
    old, new = (dict(each.explain(WORDS, 1, *neural.tags[:2]).reasons)["the encoder"] for each in (neural, idle))
    assert new == approx(old, abs=1e-3) and "Art" in idle.tags


def test_global_state_is_left_alone_and_does_not_matter(copy):
    def state():
        settings = torch.get_num_threads(), torch.get_default_dtype(), transformers.logging.get_verbosity()
        return torch.get_rng_state().tolist(), settings

    before, tagger = state(), seqbp.train(PAIRS, encoder=copy, fine_tune=True, **QUICK)
    tagger.tag(WORDS)
    assert state() == before
    torch.manual_seed(1)
    with torch.no_grad():
        assert seqbp.train(PAIRS, encoder=copy, fine_tune=True, **QUICK) == tagger
    assert seqbp.train(PAIRS, encoder=copy, fine_tune=True, seed=1, **QUICK) != tagger


def test_bfloat16_only_rounds(copy, monkeypatch):
    data = saved(copy)
    exact = seqbp.from_bytes(data).marginals(WORDS)
    gc.collect()
    monkeypatch.setenv("SEQBP_BFLOAT16", "1")
    tagger = seqbp.from_bytes(data)
    assert encoder_of(unwrap(tagger).model).network().model.dtype == torch.bfloat16
    assert tagger.marginals(WORDS) == approx(exact, abs=0.02)
    assert tags_of(seqbp.train(PAIRS, encoder=copy, fine_tune=True).tag(["le", "dog"])) == ["D", "N"]


def test_a_changed_or_moved_encoder_is_a_clear_error_with_a_way_out(folder, copy, monkeypatch):
    data = saved(copy)
    tiny_encoder.build(copy, seed=1)
    with pytest.raises(SeqbpError, match=r"^the encoder in .* is not the one .* checksum .* SEQBP_ENCODERS"):
        seqbp.from_bytes(data)
    other = copy.rename(copy.with_name("other"))
    with pytest.raises(SeqbpError, match=r"is not a folder.*SEQBP_ENCODERS"):
        seqbp.from_bytes(data)
    monkeypatch.setenv("SEQBP_ENCODERS", f"{other}{os.pathsep}{folder}")
    assert len(seqbp.from_bytes(data).tag(WORDS)) == 4


def test_a_download_is_named_first_and_keeps_to_one_revision(copy, monkeypatch, caplog):
    snapshot, fetched = copy.rename(copy.with_name("a1" * 20)), {}

    def download(name, file, revision, local_files_only=False):
        if file not in fetched:
            if local_files_only or name != "maker/tiny":
                raise FileNotFoundError("no such model")
            assert "downloading the encoder maker/tiny" in caplog.text
            fetched[file] = revision
        return str(snapshot / file)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    caplog.set_level(logging.WARNING, "seqbp")
    with pytest.raises(SeqbpError, match=r"cannot download the encoder maker/other \(no such model"):
        saved("maker/other")
    data = saved("maker/tiny")
    caplog.clear()
    seqbp.from_bytes(data)
    assert not caplog.text
    fetched.clear()
    gc.collect()
    seqbp.from_bytes(data)
    assert fetched == dict.fromkeys(FILES, snapshot.name)


def test_no_code_or_pickle_in_the_folder_is_run(copy):
    (copy / "own.py").write_text(f"open({str(copy / 'ran')!r}, 'w')")
    torch.save({}, copy / "pytorch_model.bin")
    settings = json.loads((copy / "config.json").read_text())
    settings |= {"auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}, "_attn_implementation": "unknown"}
    (copy / "config.json").write_text(json.dumps(settings | {"transformers_weights": "pytorch_model.bin"}))
    assert seqbp.from_bytes(saved(copy)).tags == ("D", "N", "V")
    for change, fault in ({"model_type": "own"}, "no model of type 'own'"), ({"num_hidden_layers": 3}, "lacks"):
        (copy / "config.json").write_text(json.dumps(settings | change))
        with pytest.raises(SeqbpError, match=fault):
            saved(copy)
    (copy / "model.safetensors").unlink()
    with pytest.raises(SeqbpError, match=r"has no model\.safetensors"):
        saved(copy)
    assert not (copy / "ran").exists()


@pytest.mark.parametrize(
    "fields",
    [
        {"encoder_layers": []},
        {"encoder_layers": ["1"]},
        {"encoder_layers": [9]},
        {"encoder_tuned": ["missing"]},
        {"encoder_digest": "0"},
        {"encoder_revision": "main"},
        {"encoder_name": "a\0b"},
    ],
    ids=str,
)
def test_damaged_fields_are_refused(fields, folder):
    with pytest.raises(SeqbpError, match=r"damaged model|cannot use the encoder|is not a folder"):
        seqbp.from_bytes(edited(seqbp.train(PAIRS, encoder=folder, **QUICK).to_bytes(), **fields))


def test_options_that_do_not_suit_are_refused(folder, treebank, monkeypatch):
    for options, fault in [
        ({"fine_tune": True}, "needs `encoder=`"),
        ({"encoder": folder, "fine_tune": "no"}, "True or False"),
        ({"encoder": True}, "not True"),
        ({"encoder": ""}, "not ''"),
        ({"encoder": folder / "none"}, "is not a folder"),
        ({"encoder": folder, "teacher": seqbp.train(PAIRS), "raw": [WORDS]}, "a student has no encoder"),
        ({"encoder": folder, "kind": "hmm"}, "not to hmm"),
        ({"encoder": folder, "base": seqbp.train(PAIRS)}, "is set by the tagger"),
    ]:
        with pytest.raises(SeqbpError, match=fault):
            seqbp.train(PAIRS, **options)
    with pytest.raises(SeqbpError, match="only lemmas"):
        seqbp.train_pipeline(treebank, encoder=folder, columns=["lemma"])
    for name in "SEQBP_BFLOAT16", "SEQBP_DEVICE":
        monkeypatch.setenv(name, "neither")
        with pytest.raises(SeqbpError, match=name):
            seqbp.train(PAIRS, encoder=folder)


def test_without_the_extra_the_error_gives_the_install_command(copy, monkeypatch):
    data = saved(copy)
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.delitem(sys.modules, network.__name__)
    monkeypatch.delattr("seqbp.models.encoders.network")
    with pytest.raises(SeqbpError, match=r"^this needs transformers.*pip install 'seqbp\[encoders\]'$"):
        seqbp.from_bytes(data)
    with pytest.raises(SeqbpError, match=r"pip install 'seqbp\[encoders\]'$"):
        seqbp.train(PAIRS, encoder=copy)


def test_nothing_imports_torch_without_an_encoder():
    code = f"import seqbp.cli.tag, sys; seqbp.train({PAIRS}); seqbp.pipeline('en')('Hi'); print(*sys.modules)"
    assert not {"torch", "transformers", "huggingface_hub"} & {*run_python("-c", code, check=True).stdout.split()}


def test_progress_gives_the_time_left(folder, monkeypatch, capsys):
    monkeypatch.setattr("seqbp._support.progress._on_terminal", lambda: True)
    seqbp.train(PAIRS, encoder=folder, fine_tune=True, progress=True, **QUICK)
    lines = capsys.readouterr().err.split("\r")
    assert all(any(line.startswith(label) and "/8.00 [00:00<" in line for line in lines) for label in ("fine-", "enc"))


def test_commands_and_their_workers(folder, treebank, run, tmp_path, monkeypatch):
    model, threads = tmp_path / "model", torch.get_num_threads()
    assert "--fine-tune needs --encoder" in run("train", treebank, "-o", model, "--fine-tune", status=1)
    run("train", treebank, "-o", model, "--encoder", folder, "--pipeline", "--columns", "upos", "--tokenizer", "none")
    assert encoder_of(unwrap(seqbp.pipeline(model).taggers["upos"]).model)
    run("train", treebank, "-o", model, "--encoder", folder, "--fine-tune", "--epochs", 1)
    assert encoder_of(unwrap(seqbp.load(model)).model).tuned
    monkeypatch.setattr("seqbp.corpus.streams.sources.CHUNK_LENGTH", 7000)
    torch.set_num_threads(2)  # a forked worker must not wait for these
    try:
        one = run("tag", "-m", model, SAMPLE)
        assert run("tag", "-m", model, SAMPLE, "--workers", 2) == one and torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    monkeypatch.setattr("seqbp.cli.tagging.worker_processes.holds_a_gpu", lambda: True)
    monkeypatch.delattr("seqbp.cli.tagging.worker_processes._pool")
    assert run("tag", "-m", model, SAMPLE, "--workers", 2) == one


@pytest.mark.parametrize("fine_tune", [False, True])
def test_a_real_encoder_teaches_what_a_small_corpus_cannot(ewt, fine_tune):
    train, dev = ewt["train"][::60], ewt["dev"][::8]
    tagger = seqbp.train(train, encoder="sentence-transformers/all-MiniLM-L6-v2", fine_tune=fine_tune, tokenizer=False)
    plain, result = (seqbp.evaluate(each, dev) for each in (seqbp.train(train), seqbp.from_bytes(tagger.to_bytes())))
    assert result.accuracy > plain.accuracy + 0.02 and result.ece < 0.04


def test_an_encoder_goes_with_a_gazetteer(folder):
    tagger = seqbp.train(PAIRS, encoder=folder, gazetteers={"all": [PAIRS[0][0][0]]}, **QUICK)
    further = seqbp.from_bytes(seqbp.train(PAIRS, base=tagger).to_bytes())
    assert [each.name for each in unwrap(further).model.scorers] == ["templates", "gazetteers", "encoder"]
