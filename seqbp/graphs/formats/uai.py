"""The format of the UAI inference competitions. The last variable of a scope changes fastest."""

import math
import re
from collections.abc import Iterable, Mapping

import numpy as np

from seqbp._support.checks import as_count
from seqbp.errors import SeqbpError, TooLargeError
from seqbp.graphs.checks import check_axes
from seqbp.graphs.formats.scanner import Scanner
from seqbp.graphs.graph import FactorGraph
from seqbp.graphs.variables import Name

MAX_BARE_STATES = 2**20
_TOKEN = re.compile(r"#.*|^c(?!\S).*|([^\s#]+)", re.MULTILINE)  # aGrUM's comments, and the 2016 competition's


def parse(text: str, source: str) -> FactorGraph:
    """Tables are taken as they are, also under BAYES: published files fold evidence into them."""
    tokens, graph = Scanner(text, source, _TOKEN), FactorGraph()
    if not (tokens.skip("markov") or tokens.skip("bayes")):
        raise tokens.unexpected(tokens.take("MARKOV or BAYES"), "MARKOV or BAYES")
    sizes, room = [], MAX_BARE_STATES + len(text)  # a state that is in a table takes some of the text
    for variable in range(tokens.count("the number of variables")):
        sizes.append(tokens.count("a number of states"))
        tokens.declare(sizes[-1])
        if (room := room - sizes[-1]) < 0:
            cause = f"over {MAX_BARE_STATES:,} states are in no table, which is the limit; leave out unused variables"
            raise tokens.error(cause, kind=TooLargeError)
        with tokens.located():
            graph.add_variable(variable, sizes[-1])
    scopes = [_read_scope(tokens, sizes) for _ in range(tokens.count("the number of factors"))]
    for factor, scope in enumerate(scopes):
        shape = [sizes[variable] for variable in scope]
        if (count := tokens.count("the size of a table")) != math.prod(shape):
            raise tokens.error(f"factor {factor} on {scope} needs {math.prod(shape)} entries, not {count}")
        graph.add_factor(scope, np.reshape([tokens.weight() for _ in range(count)], shape))
    tokens.expect_end()
    return graph


def _read_scope(tokens: Scanner, sizes: list[int]) -> list[int]:
    count = tokens.count("the size of a scope")
    with tokens.located():
        check_axes(count, "a factor")
    scope = [tokens.count("a variable", below=len(sizes)) for _ in range(count)]
    if len(set(scope)) < count:
        raise tokens.error(f"a variable is listed twice in {scope}")
    tokens.declare(math.prod(sizes[variable] for variable in scope))
    return scope


def render(graph: FactorGraph) -> str:
    numbers, factors = {name: number for number, name in enumerate(graph.variables)}, graph.factors
    lines = ["MARKOV", str(len(numbers)), _line(len(graph.states(name)) for name in numbers), str(len(factors))]
    lines += [_line([len(factor.variables), *map(numbers.get, factor.variables)]) for factor in factors]
    for factor in factors:
        lines += ["", str(factor.table.size), _line(factor.weights().ravel().tolist())]
    return "\n".join(lines) + "\n"


def parse_evidence(text: str, source: str, graph: FactorGraph | None) -> dict[Name, Name]:
    """`n v s v s ...`. The older form has a sample count first, which makes the count of numbers even."""
    tokens, count = Scanner(text, source, _TOKEN), sum(map(bool, _TOKEN.findall(text)))
    pairs = tokens.count("the number of observed variables")
    if pairs == 1 and count % 2 == 0:
        pairs = tokens.count("the number of observed variables")
    names = None if graph is None else graph.variables
    evidence: dict[Name, Name] = {}
    for _ in range(pairs):
        variable: Name = tokens.count("a variable", below=None if names is None else len(names))
        if graph is None or names is None:
            state: Name = tokens.count("a state")
        else:
            variable, states = names[variable], graph.states(names[variable])
            state = states[tokens.count(f"a state of variable {variable!r}", below=len(states))]
        if evidence.setdefault(variable, state) != state:
            raise tokens.error(f"variable {variable!r} is observed in two states")
    if pairs:  # published files switch their evidence off with a count of 0, and keep the pairs
        tokens.expect_end()
    elif tokens.peek() and count % 2 == 0:
        raise tokens.error("the count of observed variables is 0, yet numbers follow; is the count missing?")
    return evidence


def render_evidence(evidence: Mapping[Name, Name], graph: FactorGraph | None) -> str:
    if not isinstance(evidence, Mapping):
        raise SeqbpError(f"evidence must be a dict with variables as keys, not {type(evidence).__name__}")
    pairs = (evidence if graph is None else graph.numbered(evidence)).items()
    numbers = [as_count(number, "without a graph, each variable and state") for pair in pairs for number in pair]
    return _line([len(pairs), *numbers]) + "\n"


def _line(values: Iterable[object]) -> str:
    return " ".join(map(str, values))
