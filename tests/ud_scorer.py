"""The official scorer of the Universal Dependencies shared tasks."""

from udtools import udeval


def official_scores(gold, system):
    """Its scores by name, for two CoNLL-U files that both have trees."""
    return udeval.evaluate(udeval.load_conllu_file(str(gold)), udeval.load_conllu_file(str(system)))
