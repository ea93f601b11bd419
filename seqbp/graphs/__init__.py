"""Factor graphs and Bayesian networks: exact and approximate inference, files and drawings."""

from seqbp.graphs.approximate.beliefs import Beliefs
from seqbp.graphs.exact.posterior import Clique, CliqueMessage, GraphPosterior
from seqbp.graphs.formats import read_evidence, read_graph, write_evidence, write_graph
from seqbp.graphs.graph import Factor, FactorGraph
from seqbp.graphs.messages import Message
from seqbp.graphs.network import BayesianNetwork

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
