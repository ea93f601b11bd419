"""Factor graphs and Bayesian networks: exact and approximate inference, files and drawings."""

from seqbp.graphs.approximate import Beliefs
from seqbp.graphs.formats import read_evidence, read_graph, write_evidence, write_graph
from seqbp.graphs.graph import Factor, FactorGraph
from seqbp.graphs.messages import Message
from seqbp.graphs.network import BayesianNetwork
from seqbp.graphs.posterior import Clique, CliqueMessage, GraphPosterior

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
