"""Arrays in, posteriors out. Nothing here sees a word."""

from seqbp.inference.posterior import Posterior
from seqbp.inference.structures import chain, tree

__all__ = ["Posterior", "chain", "tree"]
