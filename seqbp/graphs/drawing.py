"""Drawings of factor graphs and junction trees, as Graphviz graphs. Making the DOT text needs no program."""

import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import graphviz

from seqbp._support.arrays import Array
from seqbp._support.printing import printable
from seqbp.graphs.factors import format_weights

_ARROW = {"dir": "forward", "color": "steelblue", "fontcolor": "steelblue", "fontsize": "10", "constraint": "false"}
_FACTOR = {"shape": "square", "style": "filled", "fontsize": "9", "width": "0.3", "margin": "0.02"}


class Drawing(graphviz.Graph):
    """Its `source` is DOT text. A notebook shows it as SVG if Graphviz's `dot` is installed, and else as text."""

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> dict[str, Any]:
        return super()._repr_mimebundle_(*args, **options) if shutil.which("dot") else {"text/plain": self.source}

    def add_message(self, step: int, sender: str, receiver: str, log_values: Array) -> None:
        """Add an arrow between two nodes, labelled with `step` and the message's weights."""
        self.edge(sender, receiver, f"{step}: {format_weights(log_values)}", **_ARROW)


def draw_factors(variables: Sequence[object], scopes: Sequence[Sequence[int]]) -> Drawing:
    """A factor comes after its other variables and before its last, so a Bayesian network's parents come first.

    A graph that is then deeper than it is wide, as a chain is, runs from left to right.
    """
    depths = [0] * len(variables)
    for *others, last in filter(None, scopes):
        depths[last] = max([depths[last], *(depths[each] + 1 for each in others)])
    widths = Counter(depths)
    direction = "LR" if len(widths) > 2 * max(widths.values(), default=0) - 1 else "TB"
    drawing = Drawing("factor_graph", graph_attr={"rankdir": direction, "ranksep": "0.25", "nodesep": "0.2"})
    for number, name in enumerate(variables):
        drawing.node(f"v{number}", label([name]))
    for number, scope in enumerate(scopes):
        drawing.node(f"f{number}", **_FACTOR)
        drawing.edges(
            [*((f"v{each}", f"f{number}") for each in scope[:-1]), *((f"f{number}", f"v{each}") for each in scope[-1:])]
        )
    return drawing


def label(names: Iterable[object]) -> str:
    """The names as plain text. Graphviz would act on backslashes, <markup> and &entities;."""
    return graphviz.escape(printable(", ".join(map(str, names))).replace("&", "&amp;"))
