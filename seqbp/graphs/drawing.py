"""Drawings of factor graphs and junction trees, as Graphviz graphs. Making the DOT text needs no program."""

import shutil
from collections.abc import Iterable
from typing import Any

import graphviz

from seqbp._support.arrays import Array
from seqbp._support.printing import printable
from seqbp.graphs.factors import format_weights

_ARROW = {"dir": "forward", "color": "steelblue", "fontcolor": "steelblue", "fontsize": "10", "constraint": "false"}


class Drawing(graphviz.Graph):
    """Its `source` is DOT text. A notebook shows it as SVG if Graphviz's `dot` is installed, and else as text."""

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> dict[str, Any]:
        return super()._repr_mimebundle_(*args, **options) if shutil.which("dot") else {"text/plain": self.source}

    def add_message(self, step: int, sender: str, receiver: str, log_values: Array) -> None:
        """Add an arrow between two nodes, labelled with `step` and the message's weights."""
        self.edge(sender, receiver, f"{step}: {format_weights(log_values)}", **_ARROW)


def label(names: Iterable[object]) -> str:
    """The names as plain text. Graphviz would act on backslashes, <markup> and &entities;."""
    return graphviz.escape(printable(", ".join(map(str, names))).replace("&", "&amp;"))
