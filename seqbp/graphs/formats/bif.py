"""The Bayesian Interchange Format (BIF), in the dialects of bnlearn, aGrUM and JavaBayes."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.printing import printable
from seqbp.errors import SeqbpError, unknown_name
from seqbp.graphs.checks import check_axes
from seqbp.graphs.formats.scanner import Scanner
from seqbp.graphs.graph import FactorGraph
from seqbp.graphs.network import BayesianNetwork
from seqbp.graphs.variables import Name

_ROW_TOLERANCE = 2e-3  # files round their probabilities: 0.333 0.333 0.333
_MARKS = frozenset('{}()[];|"')
_WORD = r'(?:[^\s{}()\[\];|,"/]|/(?![/*]))++'
_TOKEN = re.compile(rf'//.*|/\*(?s:.*?)\*/|("[^"\n]*"|{_WORD}|/\*(?s:.*)|[^\s,])')  # commas are optional
_NEXT_STATEMENT = re.compile(
    r"[ \t]*+(?://.*+)?\n\s*+(?:property\b|type\s+discrete|(?:table|default|\([^()\n]*\))\s*+[\d.])"
    r"|\s*+\}\s*+(?:variable\b|probability\b|/[/*]|\Z)",
    re.IGNORECASE,
)


def parse(text: str, source: str) -> FactorGraph:
    return _BifReader(Scanner(text, source, _TOKEN)).read()


def render(graph: FactorGraph) -> str:
    """A table gets a labelled row for each state of the parents."""
    return "\n".join(_lines(_as_network(graph))) + "\n"


class _BifReader:
    def __init__(self, tokens: Scanner) -> None:
        self.tokens, self.network = tokens, BayesianNetwork(_ROW_TOLERANCE)
        self.positions: dict[str, int] = {}  # variable -> its table in the text, or else its declaration
        self.untabled: dict[str, None] = {}

    def read(self) -> FactorGraph:
        tokens, wanted = self.tokens, "'network', 'variable' or 'probability'"
        blocks = {"network": self._header, "variable": self._variable, "probability": self._probability}
        while True:
            keyword = tokens.take(wanted)
            if keyword.lower() not in blocks:
                raise tokens.unexpected(keyword, wanted)
            blocks[keyword.lower()]()
            if not tokens.peek():
                break
        culprits = [*self.untabled, *self.network.cycle()]
        with tokens.located(self.positions[culprits[0]] if culprits else None):
            return self.network.to_factor_graph()

    def _header(self) -> None:
        self._names("the network's name", "{")
        for keyword in self._statements():
            raise self.tokens.unexpected(keyword, "'property' or '}'")

    def _variable(self) -> None:
        tokens, name = self.tokens, self._name("a variable's name")
        self.positions[name], self.untabled[name], states = tokens.position, None, None
        tokens.expect("{")
        for keyword in self._statements():
            if keyword.lower() != "type" or states is not None:
                raise tokens.unexpected(keyword, "one 'type', or 'property'")
            states = self._states(name)
        with tokens.located(self.positions[name]):
            self.network.add_variable(name, states or [])

    def _states(self, name: str) -> list[str]:
        tokens = self.tokens
        tokens.expect("discrete")
        tokens.expect("[")
        count = tokens.count("the number of states")
        tokens.declare(count)
        tokens.expect("]")
        tokens.expect("{")
        states = self._names("a state", "}")
        if len(states) != count:
            raise tokens.error(f"{name!r} declares {count} states but lists {len(states)}")
        tokens.expect(";")
        return states

    def _probability(self) -> None:
        tokens = self.tokens
        tokens.expect("(")
        child, position = self._name("a variable"), tokens.position
        tokens.skip("|")
        parents = self._names("a parent", ")")
        with tokens.located():
            check_axes(len(parents) + 1, f"the table of {child!r}")
            states = [{state: at for at, state in enumerate(self.network.states(name))} for name in (*parents, child)]
        tokens.declare(math.prod(map(len, states)))
        tokens.expect("{")
        table = self._table(child, states)
        with tokens.located(position):
            self.network.add_table(child, parents, table)
        self.positions[child] = position
        del self.untabled[child]

    def _table(self, child: str, states: list[dict[str, int]]) -> Array:
        """NaN marks the rows that are yet to be given."""
        tokens, shape = self.tokens, tuple(map(len, states))
        table, default = np.full(shape, np.nan), None
        for keyword in self._statements():
            if keyword == "(":
                at = self._row_label(states[:-1])
                if not math.isnan(table[at][0]):
                    raise tokens.error(f"this row of {child!r} is given twice")
                table[at] = self._weights(child, shape[-1])
            elif keyword.lower() == "table" and np.isnan(table).all():  # here the child changes slowest
                table[...] = np.reshape(self._weights(child, table.size), (shape[-1], -1)).T.reshape(shape)
            elif keyword.lower() == "default" and default is None:
                default = self._weights(child, shape[-1])
            else:
                raise tokens.unexpected(keyword, "a row, one 'table' or one 'default'")
        missing = np.isnan(table[..., 0])
        if default is not None:
            table[missing] = default
        elif missing.any():
            label = [list(names)[at] for names, at in zip(states, np.unravel_index(missing.argmax(), missing.shape))]
            raise tokens.error(f"the table of {child!r} has no row ({printable(', '.join(label))})")
        return table

    def _row_label(self, states: list[dict[str, int]]) -> tuple[int, ...]:
        label = self._names("a parent's state", ")")
        if len(label) != len(states):
            raise self.tokens.error(f"the row names {len(label)} states, but there are {len(states)} parents")
        for state, known in zip(label, states):
            if state not in known:
                raise self.tokens.error(str(unknown_name("state", state, known)))
        return tuple(known[state] for state, known in zip(label, states))

    def _weights(self, child: str, count: int) -> list[float]:
        weights: list[float] = []
        while not self.tokens.skip(";"):
            if len(weights) == count and self.tokens.peek() in _MARKS:
                raise self.tokens.error("expected ';' after the probabilities")
            weights.append(self.tokens.weight())
        if len(weights) != count:
            raise self.tokens.error(f"{child!r} needs {count} probabilities here, not {len(weights)}")
        return weights

    def _statements(self) -> Iterator[str]:
        """The first token of each statement up to the closing brace, apart from properties."""
        while (keyword := self.tokens.take("'}'")) != "}":
            if keyword.lower() == "property":
                self._property()
            else:
                yield keyword

    def _property(self) -> None:
        """Properties are remarks, except the one that makes a table's rows mean something else."""
        tokens, words = self.tokens, []
        while not tokens.is_before(_NEXT_STATEMENT) and not tokens.skip(";"):  # published files leave out some ';'
            words.append(tokens.take("';'").lower())
        if words[:2] == ["function", "max"]:
            raise tokens.error("noisy-max tables ('property function max') are not supported; write out the full table")

    def _names(self, wanted: str, end: str) -> list[str]:
        names = []
        while not self.tokens.skip(end):
            names.append(self._name(f"{wanted} or {end!r}"))
        return names

    def _name(self, wanted: str) -> str:
        token = self.tokens.take(wanted)
        if token in _MARKS or token.startswith("/*"):
            raise self.tokens.unexpected(token, wanted)
        return token.strip('"')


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
    return [text if re.fullmatch(_WORD, text) else f'"{text}"' for text in texts]
