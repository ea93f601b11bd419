import inspect
import pickle

import nltk
import pytest
from nltk.tag import BrillTaggerTrainer, TaggerI, UnigramTagger, brill

import seqbp
from seqbp.corpus.tagsets import PENN_TO_UNIVERSAL
from tests.samples import pairs, tags_of

WORDS = ["The", "dog", "is", "happy", "."]


def test_nltk_scores_the_tagger_as_seqbp_does(sample, sample_taggers):
    tagger, gold = sample_taggers["crf"], sample[160:]
    adapted, accuracy = tagger.to_nltk(), seqbp.evaluate(tagger, gold).accuracy
    assert isinstance(adapted, TaggerI)
    assert adapted.accuracy(gold) == pytest.approx(accuracy)
    confusion = adapted.confusion(gold)
    assert sum(confusion[tag, tag] for tag in adapted.recall(gold)) == round(accuracy * sum(map(len, gold)))
    assert pickle.loads(pickle.dumps(adapted)).tag(WORDS) == tagger.tag(WORDS)


def test_brill_rules_correct_its_errors(sample, sample_taggers):
    initial, gold = sample_taggers["hmm1"].to_nltk(), sample[160:]
    corrected = BrillTaggerTrainer(initial, brill.fntbl37()).train(gold, max_rules=3, min_score=1)
    mended = sum(corrected.train_stats("rulescores")) / sum(map(len, gold))
    assert mended > 0
    assert corrected.accuracy(gold) == pytest.approx(initial.accuracy(gold) + mended)


def test_it_can_be_a_backoff(sample_taggers):
    tagger = sample_taggers["crf"]
    combined = UnigramTagger([pairs("dog/PET")], backoff=tagger.to_nltk())
    for words in WORDS, WORDS[::-1]:
        assert combined.tag(words) == [(word, "PET" if word == "dog" else tag) for word, tag in tagger.tag(words)]


@pytest.mark.parametrize("name", ["pos_tag", "pos_tag_sents"])
def test_the_stand_ins_take_nltks_parameters(name):
    ours, theirs = (inspect.signature(getattr(module, name)).parameters.values() for module in (seqbp, nltk))
    assert [(each.name, each.default) for each in ours] == [(each.name, each.default) for each in theirs]


def test_penn_and_universal_tags():
    assert seqbp.pos_tag(WORDS) == pairs("The/DT dog/NN is/VBZ happy/JJ ./.")
    assert tags_of(seqbp.pos_tag(WORDS, tagset="universal")) == ["DET", "NOUN", "VERB", "ADJ", "."]
    for tagset in None, "universal":
        assert seqbp.pos_tag_sents(iter([WORDS, []]), tagset) == [seqbp.pos_tag(WORDS, tagset), []]


def test_every_bundled_tag_has_a_universal_one():
    assert set(seqbp.load("en-ptb").tags) <= PENN_TO_UNIVERSAL.keys()
    assert len(set(PENN_TO_UNIVERSAL.values())) == 12
    assert [PENN_TO_UNIVERSAL[tag] for tag in ("HYPH", "NFP", "ADD")] == [".", ".", "X"]


def test_the_universal_map_agrees_with_nltks(data):
    theirs = dict(line.split() for line in (data / "nltk_data/taggers/universal_tagset/en-ptb.map").open())
    differing = {tag for tag, universal in PENN_TO_UNIVERSAL.items() if theirs.get(tag) != universal}
    assert differing == {"-NONE-", "HYPH", "NFP", "ADD", "AFX", "GW"} - theirs.keys()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("The dog",), "not the string"), ((WORDS, "brown"), "unknown tagset"), ((WORDS, None, "rus"), "'rus'")],
)
def test_what_pos_tag_cannot_do_is_refused(arguments, cause):
    with pytest.raises(seqbp.SeqbpError, match=cause):
        seqbp.pos_tag(*arguments)


def test_a_backoff_reads_a_sentence_once_and_sees_a_refilled_list(sample_taggers):
    class Words(list):
        readings = 0

        def __iter__(self):
            self.readings += 1
            return super().__iter__()

    tagger, words = sample_taggers["crf"], Words(WORDS * 20)
    combined = UnigramTagger([pairs("dog/PET")], backoff=tagger.to_nltk())
    combined.tag(words)
    assert words.readings < 10
    words[:] = ["dog", "food", "sells"]
    assert combined.tag(words)[1:] == tagger.tag(words)[1:]
