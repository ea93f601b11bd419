import pickle

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example

import seqbp
from tests.samples import entity_corpus, run_python, tags_of

TEXTS = ["The dog barks.", "", " ", "Time  flies\n\nlike an arrow. We saw her duck.", "Yes"]


def pipeline(tagger=None, **config):
    nlp = spacy.blank("en")
    component = nlp.add_pipe("seqbp", config=config)
    if tagger:
        component.tagger = tagger
    return nlp


def answers(docs):
    return [([(t.text, t.pos_, t.tag_) for t in doc], doc._.seqbp_tags, doc._.seqbp_marginals.tolist()) for doc in docs]


def test_the_entry_point_registers_it_without_loading_the_engine():
    code = "import spacy, sys; spacy.blank('en').add_pipe('seqbp'); assert 'numba' not in sys.modules"
    run_python("-c", code, check=True)


@pytest.mark.parametrize(("model", "field", "space"), [("en", "pos_", "SPACE"), ("en-ptb", "tag_", "_SP")])
def test_tags_and_marginals_leave_whitespace_out(model, field, space):
    tagger, doc = seqbp.load(model), pipeline(model=model)(TEXTS[3])
    tokens, spaces = [token for token in doc if not token.is_space], [token for token in doc if token.is_space]
    words = [token.text for token in tokens]
    assert [getattr(token, field) for token in tokens] == tags_of(tagger.tag(words))
    assert [getattr(token, field) for token in spaces] == [space, space]
    assert np.array_equal(doc._.seqbp_marginals[[token.i for token in tokens]], tagger.marginals(words))
    assert not doc._.seqbp_marginals[[token.i for token in spaces]].any()
    assert tokens[1]._.seqbp_marginals == dict(zip(tagger.tags, tagger.marginals(words)[1]))


def test_sentences_are_tagged_apart():
    nlp = pipeline()
    nlp.add_pipe("sentencizer", first=True)
    doc = nlp("We saw her duck. Time flies.")
    expected = seqbp.load("en").marginals_sents([[token.text for token in sentence] for sentence in doc.sents])
    assert len(expected) == 2
    assert np.array_equal(doc._.seqbp_marginals, np.vstack(expected))


def test_pipe_batches(monkeypatch):
    nlp, sizes, original = pipeline(), [], seqbp.Tagger.posterior_sents
    expected = answers(map(nlp, TEXTS))
    monkeypatch.setattr(
        seqbp.Tagger, "posterior_sents", lambda self, batch: sizes.append(len(batch)) or original(self, batch)
    )
    assert answers(nlp.pipe(TEXTS, batch_size=3)) == expected
    assert len(sizes) == 2


def test_two_processes():
    nlp = pipeline()
    assert answers(nlp.pipe(TEXTS, n_process=2, batch_size=2)) == answers(map(nlp, TEXTS))


def test_a_saved_pipeline_carries_its_model(sample_taggers, tmp_path):
    sample_taggers["hmm2"].save(tmp_path / "model")
    nlp = pipeline(model=str(tmp_path / "model"))
    expected = answers(nlp.pipe(TEXTS))
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "model").unlink()
    copies = spacy.load(tmp_path / "pipeline"), pipeline().from_bytes(nlp.to_bytes()), pickle.loads(pickle.dumps(nlp))
    for copy in copies:
        assert answers(copy.pipe(TEXTS)) == expected
    stored = DocBin(store_user_data=True, docs=nlp.pipe(TEXTS)).to_bytes()
    assert answers(DocBin().from_bytes(stored).get_docs(nlp.vocab)) == expected


@pytest.mark.parametrize(
    ("tags", "spans"),
    [("B-P M-P E-P O", "auto"), ("I-P I-P E-P O", "auto"), ("P-B P-I P-I O", "auto"), ("P P P O", "io")],
)
def test_every_scheme_gives_whole_entities(tags, spans):
    nlp, words = spacy.blank("en"), ["Ann", "May", "Lee", "sings"]
    nlp.add_pipe("seqbp").tagger = seqbp.train([list(zip(words, tags.split()))] * 5, "hmm", spans=spans)
    assert [(span.text, span.label_) for span in nlp(" ".join(words)).ents] == [("Ann May Lee", "P")]


def test_span_tags_become_entities_beside_those_already_set():
    nlp = pipeline(seqbp.train(entity_corpus()))
    nlp.add_pipe("seqbp", name="pos")
    doc = nlp(Doc(nlp.vocab, ["\n", "Ann", "saw", "the", "York"]))
    assert [(span.start, span.end, span.label_) for span in doc.ents] == [(1, 2, "PER"), (4, 5, "LOC")]
    assert (doc._.pos_tags, doc[3].pos_) == (seqbp.load("en").tags, "DET")
    doc = nlp(Doc(nlp.vocab, ["Ann", "saw", "York"], ents=["B-SHIP", "O", "O"]))
    assert [span.label_ for span in doc.ents] == ["SHIP", "LOC"]


def test_options():
    doc = pipeline(attribute="tag", marginals=False)("The dog")
    assert (doc[0].tag_, doc[0].pos_, doc._.seqbp_marginals, doc[0]._.seqbp_marginals) == ("DET", "", None, None)


def test_marginals_of_other_tokens_are_refused():
    doc = pipeline()("New York sleeps")
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    with pytest.raises(seqbp.SeqbpError, match="merged or split"):
        doc[1]._.seqbp_marginals  # noqa: B018


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"attribute": "lemma"}, "unknown attribute"),
        ({"attribute": "ents"}, "cannot hold"),
        ({"attribute": "pos", "model": "en-ptb"}, "cannot hold"),
        ({"model": "no-such-model"}, "cannot open the model"),
    ],
)
def test_bad_settings_are_refused(config, cause):
    with pytest.raises(seqbp.SeqbpError, match=cause):
        pipeline(**config)("Hello")


def test_blocked_tokens_stay_out_of_entities():
    nlp = pipeline(seqbp.train(entity_corpus()))
    doc = Doc(nlp.vocab, ["Ann", "saw", "York"])
    doc.set_ents([], blocked=[doc[:1]], default="unmodified")
    assert [(token.ent_iob_, token.ent_type_) for token in nlp(doc)] == [("B", ""), ("O", ""), ("B", "LOC")]


@pytest.mark.parametrize(
    ("model", "gold", "key", "score"),
    [
        ("en", {"pos": ["PROPN", "VERB", "X"]}, "pos_acc", 2 / 3),
        ("en-ptb", {"tags": ["NNP", "VBD", "FW"]}, "tag_acc", 2 / 3),
        (None, {"entities": ["U-PER", "O", "O"]}, "ents_p", 1 / 2),
    ],
)
def test_spacy_scores_it(model, gold, key, score):
    nlp = pipeline(model=model) if model else pipeline(seqbp.train(entity_corpus()))
    assert nlp.evaluate([Example.from_dict(nlp.make_doc("Ann saw York"), gold)])[key] == pytest.approx(score)


def test_a_failing_batch_goes_to_the_error_handler():
    nlp, failed = pipeline(attribute="ents"), []
    nlp.set_error_handler(lambda name, component, docs, error: failed.append((name, len(docs))))
    assert list(nlp.pipe(TEXTS, batch_size=3)) == []
    assert failed == [("seqbp", 3), ("seqbp", 2)]


def test_pipeline_analysis_knows_what_it_sets():
    nlp = pipeline()
    nlp.add_pipe("merge_entities")
    assert nlp.analyze_pipes()["problems"] == {"seqbp": [], "merge_entities": []}


def test_initialising_the_pipeline_keeps_the_tagger(sample_taggers):
    nlp = pipeline(sample_taggers["hmm2"])
    expected = answers(nlp.pipe(TEXTS))
    nlp.initialize()
    assert answers(nlp.pipe(TEXTS)) == expected


def columns(doc):
    return [(t.pos_, t.tag_, str(t.morph) or "_", t.lemma_) for t in doc if not t.is_space]


def test_a_pipeline_sets_every_column(toy, toy_nlp, toy_gold):
    doc = pipeline()("The mice  weren't hiding.")
    (expected,) = seqbp.pipeline("en").annotate([[token.text for token in doc if not token.is_space]])
    assert columns(doc) == list(zip(*expected.columns.values()))
    assert (doc[2].pos_, doc[2].lemma_, doc.has_annotation("MORPH", require_complete=True)) == ("SPACE", " ", True)
    nlp, words = pipeline(model=str(toy / "nlp.seqbp")), toy_gold[0].words
    for copy in nlp, pipeline().from_bytes(nlp.to_bytes()):
        assert [t.lemma_ for t in copy(Doc(copy.vocab, words))] == toy_nlp.annotate([words])[0].columns["lemma"]


@pytest.mark.parametrize(("overwrite", "lemmas"), [(False, ["mine", "mouse"]), (True, ["the", "mouse"])])
def test_what_an_earlier_component_set_stays_by_default(overwrite, lemmas):
    nlp = pipeline(overwrite=overwrite)
    doc = nlp(Doc(nlp.vocab, ["The", "mice"], lemmas=["mine", ""], pos=["X", "X"]))
    assert ([token.lemma_ for token in doc], doc[1].pos_) == (lemmas, "NOUN")


def test_a_pipeline_with_entities_and_a_gazetteer_is_scored():
    nlp, ner = pipeline(), seqbp.train(entity_corpus(), gazetteers={"city": ["York", "Port"]})
    nlp.get_pipe("seqbp").pipeline = seqbp.pipeline("en").adding("ner", ner)
    gold = {"entities": ["U-PER", "O", "U-LOC"], "lemmas": ["Ann", "see", "x"], "morphs": ["Number=Sing", "A=B", "A=B"]}
    scores = nlp.evaluate([Example.from_dict(nlp.make_doc("Ann saw York"), gold)])
    assert [scores[key] for key in ("ents_f", "lemma_acc", "morph_acc")] == pytest.approx([1, 2 / 3, 1 / 3])
