"""Files by name: the extension chooses the format."""

import io
import os
import zlib
from collections.abc import Mapping
from types import ModuleType

from seqbp._support.files import FilePath, Kind, check_output, open_bytes, suffix_of, text_output
from seqbp.errors import SeqbpError, TooLargeError
from seqbp.graphs.formats import bif, uai
from seqbp.graphs.graph import FactorGraph
from seqbp.graphs.network import BayesianNetwork
from seqbp.graphs.variables import Name

Graph = FactorGraph | BayesianNetwork

MAX_FILE_BYTES = 2**28
_FORMATS = {".bif": bif, ".uai": uai}
_NETWORK = Kind("a network", rb"\W*(MARKOV|BAYES)\b|.*\b(network|variable)\s[^{}]*\{")
_EVIDENCE = Kind("evidence", rb"(\xef\xbb\xbf)?[\d\s]*\Z")


def read_graph(path: FilePath) -> FactorGraph:
    """Read a network from a file.

    Args:
        path: A .bif or .uai file in UTF-8, or either with a further .gz.

    Returns:
        The graph. From UAI, its variables and states are integers from 0.

    Raises:
        SeqbpError: The file cannot be read, is malformed or is past a limit. The message gives the line.

    >>> with open("coin.uai", "w") as file:
    ...     print("MARKOV  1 2  1 1 0  2 0.25 0.75", file=file)
    >>> seqbp.read_graph("coin.uai").exact().marginal(0)
    array([0.25, 0.75])
    """
    text = _read_text(path)
    return _format_of(path).parse(text, str(path))


def write_graph(graph: Graph, path: FilePath) -> None:
    """Write a network to a file.

    Args:
        graph: A factor graph or a Bayesian network.
        path: A .bif file keeps the names, as text, and holds only Bayesian networks. A .uai file holds any graph,
            without names. A further .gz means gzip.

    Raises:
        SeqbpError: The format cannot hold the graph, or the path cannot be written or is a file of another kind.

    >>> network = seqbp.BayesianNetwork()
    >>> network.add_variable("rain", ["yes", "no"])
    >>> network.add_table("rain", [], [0.2, 0.8])
    >>> seqbp.write_graph(network, "rain.bif")
    >>> seqbp.read_graph("rain.bif").states("rain")
    ('yes', 'no')
    """
    graph = _as_graph(graph, "write_graph takes a graph and then a path")
    _write_text(path, _format_of(path).render(graph), _NETWORK)


def read_evidence(path: FilePath, graph: Graph | None = None) -> dict[Name, Name]:
    """Read a UAI evidence file.

    Args:
        path: The file, which may end in .gz.
        graph: The graph that names the variables and states. Without it, they are numbers.

    Returns:
        {variable: its observed state}.

    Raises:
        SeqbpError: The file cannot be read, is malformed or does not fit the graph. The message gives the line.

    >>> seqbp.write_evidence({3: 1}, "seen.evid")
    >>> seqbp.read_evidence("seen.evid")
    {3: 1}
    """
    return uai.parse_evidence(_read_text(path), str(path), None if graph is None else _as_graph(graph))


def write_evidence(evidence: Mapping[Name, Name], path: FilePath, graph: Graph | None = None) -> None:
    """Write a UAI evidence file.

    Args:
        evidence: {variable: its observed state}.
        path: The file, which may end in .gz.
        graph: The graph that numbers the variables and states. It is needed unless they are numbers already.

    Raises:
        SeqbpError: A name is unknown, or the path cannot be written or is a file of another kind.

    >>> graph = seqbp.FactorGraph()
    >>> graph.add_variable("rain", ["yes", "no"])
    >>> seqbp.write_evidence({"rain": "no"}, "rain.evid", graph)
    >>> seqbp.read_evidence("rain.evid")
    {0: 1}
    """
    _write_text(path, uai.render_evidence(evidence, None if graph is None else _as_graph(graph)), _EVIDENCE)


def _as_graph(graph: Graph, wanted: str = "expected a graph") -> FactorGraph:
    if not isinstance(graph, Graph):
        raise SeqbpError(f"{wanted}, not a {type(graph).__name__}")
    return graph.to_factor_graph() if isinstance(graph, BayesianNetwork) else graph


def _format_of(path: FilePath) -> ModuleType:
    if (suffix := suffix_of(_checked(path))) not in _FORMATS:
        raise SeqbpError(f"cannot tell the format of {path}: the name must end in .bif or .uai")
    return _FORMATS[suffix]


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
