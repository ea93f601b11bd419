"""Writing the Bayesian Interchange Format, with a labelled row for each state of the parents."""

import itertools
import re
from collections.abc import Iterator, Sequence

from seqbp.errors import SeqbpError
from seqbp.graphs.formats.bif import WORD
from seqbp.graphs.graph import FactorGraph
from seqbp.graphs.network import BayesianNetwork
from seqbp.graphs.variables import Name


def render(graph: FactorGraph) -> str:
    return "\n".join(_lines(_as_network(graph))) + "\n"


def _as_network(graph: FactorGraph) -> FactorGraph:
    """The graph, if each factor is the conditional probability table of its last variable."""
    network = BayesianNetwork()
    try:
        for name in graph.variables:
            network.add_variable(name, graph.states(name))
        for factor in graph.factors:
            if not factor.variables:
                raise SeqbpError("a factor has no variables")
            network.add_table(factor.variables[-1], factor.variables[:-1], factor.weights())
        return network.to_factor_graph()
    except SeqbpError as error:
        raise SeqbpError(f"BIF holds only Bayesian networks, and {error}; write a .uai file instead") from None


def _lines(graph: FactorGraph) -> Iterator[str]:
    names = dict(zip(graph.variables, _spell(graph.variables)))
    states = {name: _spell(graph.states(name)) for name in names}
    yield "network unknown {\n}"
    for name, spelt in names.items():
        yield f"variable {spelt} {{"
        yield f"  type discrete [ {len(states[name])} ] {{ {', '.join(states[name])} }};\n}}"
    for (*parents, child), table, _ in graph.factors:
        given = " | " + ", ".join(names[parent] for parent in parents) if parents else ""
        yield f"probability ( {names[child]}{given} ) {{"
        labels = itertools.product(*(states[parent] for parent in parents))
        for label, row in zip(labels, table.reshape(-1, table.shape[-1]).tolist()):
            start = f"({', '.join(label)})" if parents else "table"
            yield f"  {start} {', '.join(map(repr, row))};"
        yield "}"


def _spell(names: Sequence[Name]) -> list[str]:
    """Names as text, in quotes where they need them."""
    texts: dict[str, None] = {}
    for text in map(str, names):
        if re.search('["\r\n\ud800-\udfff]', text):
            raise SeqbpError(f"BIF cannot hold the name {text!r}: it has a quotation mark or a line break")
        if text in texts:
            raise SeqbpError(f"BIF holds names as text, and two different ones would be written {text!r}")
        texts[text] = None
    return [text if re.fullmatch(WORD, text) else f'"{text}"' for text in texts]
