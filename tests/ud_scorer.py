"""The official scorer and validator of the Universal Dependencies shared tasks."""

import io

from pytest import approx
from udtools import Validator, udeval


def official_scores(gold, system):
    """Its scores by name, for two CoNLL-U files that both have trees."""
    return udeval.evaluate(udeval.load_conllu_file(str(gold)), udeval.load_conllu_file(str(system)))


def official_scores_of_texts(gold, system):
    """The same for two CoNLL-U texts. Both get a chain for a tree."""
    return udeval.evaluate(*(udeval.load_conllu(io.StringIO(_chained(text)), "text", {}) for text in (gold, system)))


def assert_official(scores, gold, system):
    """Each measure's precision, recall, F1 and support is the official one."""
    official = official_scores_of_texts(gold, system)
    for name, ours in scores.items():
        theirs = official[name].precision, official[name].recall, official[name].f1, official[name].gold_total
        assert (ours.precision, ours.recall, ours.f1, ours.support) == approx(theirs, abs=1e-12), name


def validation_errors(text):
    """What the UD validator says of CoNLL-U at level 2, once it has a chain for a tree."""
    messages = io.StringIO()
    Validator(level=2, output=messages).validate_file_handle(io.StringIO(_chained(text)))
    return messages.getvalue().splitlines()


def _chained(text):
    rows = [line.split("\t") for line in text.split("\n")]
    for row in rows:
        if row[0].isdigit():
            row[6:9] = str(int(row[0]) - 1), "root" if row[0] == "1" else "dep", "_"
    return "\n".join(map("\t".join, rows))
