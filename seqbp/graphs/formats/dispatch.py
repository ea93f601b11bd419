"""Files by name: the extension chooses the format."""

import io
import os
import zlib
from collections.abc import Mapping

from seqbp._support.files import FilePath, Kind, check_output, open_bytes, suffix_of, text_output
from seqbp.errors import SeqbpError, TooLargeError
from seqbp.graphs.formats import bif, bif_writer, uai
from seqbp.graphs.graph import FactorGraph
from seqbp.graphs.network import BayesianNetwork
from seqbp.graphs.variables import Name

Graph = FactorGraph | BayesianNetwork

MAX_FILE_BYTES = 2**28
_PARSERS = {".bif": bif.parse, ".uai": uai.parse}
_NETWORK = Kind("a network", rb"\W*(MARKOV|BAYES)\b|.*\b(network|variable)\s[^{}]*\{")
_EVIDENCE = Kind("evidence", rb"(\xef\xbb\xbf)?[\d\s]*\Z")
_RENDERERS = {".bif": bif_writer.render, ".uai": uai.render}


def read_graph(path: FilePath) -> FactorGraph:
    """A .bif or .uai file, or either with .gz. In UAI, variables and states are integers from 0."""
    text = _read_text(path)
    return _PARSERS[_format_of(path)](text, str(path))


def write_graph(graph: Graph, path: FilePath) -> None:
    """BIF keeps the names, as text, and holds only Bayesian networks. UAI holds any graph, without names."""
    graph = _as_graph(graph, "write_graph takes a graph and then a path")
    _write_text(path, _RENDERERS[_format_of(path)](graph), _NETWORK)


def read_evidence(path: FilePath, graph: Graph | None = None) -> dict[Name, Name]:
    """A UAI evidence file as {variable: state}: by number, or by name if the graph is given."""
    return uai.parse_evidence(_read_text(path), str(path), None if graph is None else _as_graph(graph))


def write_evidence(evidence: Mapping[Name, Name], path: FilePath, graph: Graph | None = None) -> None:
    """Write a UAI evidence file. The graph is needed unless variables and states are numbers already."""
    _write_text(path, uai.render_evidence(evidence, None if graph is None else _as_graph(graph)), _EVIDENCE)


def _as_graph(graph: Graph, wanted: str = "expected a graph") -> FactorGraph:
    if not isinstance(graph, Graph):
        raise SeqbpError(f"{wanted}, not a {type(graph).__name__}")
    return graph.to_factor_graph() if isinstance(graph, BayesianNetwork) else graph


def _format_of(path: FilePath) -> str:
    if (suffix := suffix_of(_checked(path))) not in _PARSERS:
        raise SeqbpError(f"cannot tell the format of {path}: the name must end in .bif or .uai")
    return suffix


def _checked(path: FilePath) -> FilePath:
    if not isinstance(path, str | os.PathLike):
        raise SeqbpError(f"expected the path of a file, not a {type(path).__name__}")
    return path


def _read_text(path: FilePath) -> str:
    _checked(path)
    try:
        with io.TextIOWrapper(open_bytes(path), "utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except UnicodeDecodeError:
        raise SeqbpError(f"cannot read {path}: it is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise SeqbpError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(text) > MAX_FILE_BYTES:
        raise TooLargeError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB; build the graph in Python")
    return text


def _write_text(path: FilePath, text: str, kind: Kind) -> None:
    check_output(_checked(path), kind, gzipped=True)
    with text_output(path) as file:
        file.write(text)
