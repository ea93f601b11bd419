import itertools

import pytest
import torch

from scripts.examples.bert_entities import Recogniser
from seqbp import SeqbpError
from seqbp.corpus.spans import read_spans


@pytest.fixture(scope="module")
def recogniser():
    return Recogniser()


def test_entities_are_whole_words(recogniser):
    found = recogniser.entities(["Ada Lovelace met Charles Babbage in London.", "It rains.", ""])
    expected = [("Ada Lovelace", "PER"), ("Charles Babbage", "PER"), ("London", "LOC")]
    assert [[entity[:2] for entity in entities] for entities in found] == [expected, [], []]


def test_probabilities_sum_over_the_well_formed_sequences(recogniser):
    words, tags = ["Jordan", "Washington", "Post", "won"], recogniser.tags
    _, logits, mask = recogniser.classify([" ".join(words)])
    alone = torch.softmax(logits[mask].double(), 1).tolist()
    total, by_entity = 0.0, {}
    for path in itertools.product(tags, repeat=len(words)):
        if all(tag[0] != "I" or tag[1:] == previous[1:] for previous, tag in zip(["O", *path], path)):
            weight = torch.tensor([row[tags.index(tag)] for row, tag in zip(alone, path)], dtype=float).prod().item()
            total += weight
            for start, stop, label in read_spans(path):
                entity = " ".join(words[start:stop]), label
                by_entity[entity] = by_entity.get(entity, 0.0) + weight
    (found,) = recogniser.entities([" ".join(words)])
    assert found
    assert [entity.probability for entity in found] == pytest.approx([by_entity[each[:2]] / total for each in found])


def test_a_text_that_is_too_long_is_refused(recogniser):
    with pytest.raises(SeqbpError, match="word pieces"):
        recogniser.entities(["word " * 600])
