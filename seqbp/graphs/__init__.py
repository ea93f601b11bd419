"""Factor graphs and Bayesian networks: exact and approximate inference, files and drawings.

Start with `graph.FactorGraph`. To answer a query it freezes itself into a `problem.Problem`, whose `flat` arrays go to
the kernels in `exact` or `approximate`.
"""

from seqbp.graphs.approximate.beliefs import Beliefs
from seqbp.graphs.exact.posterior import Clique, CliqueMessage, GraphPosterior
from seqbp.graphs.formats.paths import read_evidence, read_graph, write_evidence, write_graph
from seqbp.graphs.graph import Factor, FactorGraph
from seqbp.graphs.network import BayesianNetwork
from seqbp.graphs.tree_messages import Message

__all__ = [
    "BayesianNetwork",
    "Beliefs",
    "Clique",
    "CliqueMessage",
    "Factor",
    "FactorGraph",
    "GraphPosterior",
    "Message",
    "read_evidence",
    "read_graph",
    "write_evidence",
    "write_graph",
]
