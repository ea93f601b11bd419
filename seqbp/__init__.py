"""Probabilistic tagging and factor graphs on one message-passing engine.

Each name is imported when it is first used, because numba, nltk and scipy are slow to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seqbp.errors import ImpossibleError, SeqbpError, TooLargeError

if TYPE_CHECKING:
    from seqbp.corpus import Corpus, Sentence, read_corpus, write_corpus
    from seqbp.corpus.english.tokenize import tokenize
    from seqbp.corpus.spans import read_spans
    from seqbp.engine import Posterior, chain, tree
    from seqbp.evaluation.audit import audit, most_uncertain
    from seqbp.evaluation.conformal import confidence_threshold, tag_sets
    from seqbp.evaluation.cross_validation import cross_validate
    from seqbp.evaluation.metrics import evaluate
    from seqbp.evaluation.report import write_report
    from seqbp.evaluation.significance import compare, confidence_intervals
    from seqbp.graphs import BayesianNetwork, FactorGraph, read_evidence, read_graph, write_evidence, write_graph
    from seqbp.integrations.pos_tag import pos_tag, pos_tag_sents
    from seqbp.tagging.baum_welch import baum_welch
    from seqbp.tagging.loading import from_bytes, load
    from seqbp.tagging.posterior import TagPosterior
    from seqbp.tagging.syntax_trees import label_tree
    from seqbp.tagging.table_hmm import hmm
    from seqbp.tagging.tagger import Tagger
    from seqbp.tagging.training import train

__version__ = "0.2.0"

_HOMES = {
    "corpus": ("Corpus", "Sentence", "read_corpus", "write_corpus"),
    "corpus.spans": ("read_spans",),
    "corpus.english.tokenize": ("tokenize",),
    "evaluation.audit": ("audit", "most_uncertain"),
    "evaluation.conformal": ("confidence_threshold", "tag_sets"),
    "evaluation.cross_validation": ("cross_validate",),
    "evaluation.metrics": ("evaluate",),
    "evaluation.report": ("write_report",),
    "evaluation.significance": ("compare", "confidence_intervals"),
    "graphs": ("BayesianNetwork", "FactorGraph", "read_evidence", "read_graph", "write_evidence", "write_graph"),
    "engine": ("Posterior", "chain", "tree"),
    "integrations.pos_tag": ("pos_tag", "pos_tag_sents"),
    "tagging.baum_welch": ("baum_welch",),
    "tagging.loading": ("from_bytes", "load"),
    "tagging.posterior": ("TagPosterior",),
    "tagging.syntax_trees": ("label_tree",),
    "tagging.table_hmm": ("hmm",),
    "tagging.tagger": ("Tagger",),
    "tagging.training": ("train",),
}
__all__ = ["ImpossibleError", "SeqbpError", "TooLargeError"]
__all__ += [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"seqbp.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'seqbp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
