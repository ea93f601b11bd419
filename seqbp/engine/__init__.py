"""Arrays in, posteriors out. Nothing here sees a word."""

from seqbp.engine.posterior import Posterior, chain, tree

__all__ = ["Posterior", "chain", "tree"]
