"""Reading and writing networks and their evidence."""

from seqbp.graphs.formats.dispatch import read_evidence, read_graph, write_evidence, write_graph

__all__ = ["read_evidence", "read_graph", "write_evidence", "write_graph"]
