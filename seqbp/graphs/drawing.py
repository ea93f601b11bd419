"""Drawings of factor graphs and junction trees, as Graphviz graphs. Making the DOT text needs no program."""

import shutil
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import graphviz

from seqbp._support.printing import printable
from seqbp.errors import SeqbpError
from seqbp.graphs.messages import Message, format_weights
from seqbp.graphs.model import Model

if TYPE_CHECKING:
    from seqbp.graphs.exact.posterior import Clique, CliqueMessage

_ARROW = {"dir": "forward", "color": "steelblue", "fontcolor": "steelblue", "fontsize": "10", "constraint": "false"}


class Drawing(graphviz.Graph):
    """A notebook shows it as SVG if Graphviz's `dot` is installed, and as DOT text if not."""

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> dict[str, Any]:
        return super()._repr_mimebundle_(*args, **options) if shutil.which("dot") else {"text/plain": self.source}


def draw_factor_graph(model: Model, messages: Sequence[Message]) -> Drawing:
    """Circles are variables and squares are factors. Messages are arrows, numbered in order."""
    drawing = Drawing("factor_graph")
    for variable, name in enumerate(model.variables.names):
        drawing.node(f"v{variable}", _text(name))
    for factor, scope in enumerate(model.scopes):
        drawing.node(f"f{factor}", shape="square", style="filled")
        drawing.edges((f"f{factor}", f"v{variable}") for variable in scope)
    if not isinstance(messages, Sequence) or not all(isinstance(message, Message) for message in messages):
        raise SeqbpError("messages must be the list that the graph's `messages` method returns")
    for step, message in enumerate(messages, 1):
        ends = f"f{message.factor}", f"v{model.variables.number(message.variable)}"
        sender, receiver = ends if message.from_factor else ends[::-1]
        drawing.edge(sender, receiver, f"{step}: {format_weights(message.log_values)}", **_ARROW)
    return drawing


def draw_junction_tree(cliques: Sequence["Clique"], messages: Sequence["CliqueMessage"]) -> Drawing:
    """Each edge is labelled with its separator."""
    drawing = Drawing("junction_tree", node_attr={"shape": "box", "style": "rounded"})
    for index, clique in enumerate(cliques):
        drawing.node(f"c{index}", _listed(clique.variables))
        if clique.parent is not None:
            drawing.edge(f"c{clique.parent}", f"c{index}", _listed(clique.separator))
    for step, (sender, receiver, _, scores) in enumerate(messages, 1):
        drawing.edge(f"c{sender}", f"c{receiver}", f"{step}: {format_weights(scores)}", **_ARROW)
    return drawing


def _listed(names: Iterable[object]) -> str:
    return _text(", ".join(map(str, names)))


def _text(name: object) -> str:
    """Graphviz would act on backslashes, <markup> and &entities; in a label."""
    return graphviz.escape(printable(name).replace("&", "&amp;"))
