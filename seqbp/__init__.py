"""Probabilistic tagging and factor graphs on one message-passing engine.

Each name is imported when it is first used, because numba, nltk and scipy are slow to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seqbp.errors import ImpossibleError, SeqbpError, TooLargeError

if TYPE_CHECKING:
    from seqbp.corpus import Corpus, Sentence, read_corpus, write_corpus
    from seqbp.inference import Posterior, chain, tree

__version__ = "0.1.0"

_HOMES = {
    "corpus": ("Corpus", "Sentence", "read_corpus", "write_corpus"),
    "inference": ("Posterior", "chain", "tree"),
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
