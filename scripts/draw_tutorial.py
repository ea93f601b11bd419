"""Draw the figures of docs/factor-graphs.md, from that page's own examples. It needs Graphviz's `dot`."""

import doctest
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

DOCS = Path(__file__).parents[1] / "docs"
FIGURES = {
    "chain": 'days.draw(days.messages(root="tue"))',
    "alarm": "network.draw()",
    "alarm-factors": "alarm.draw()",
    "ring": "ring.draw()",
    "junction-tree": "ring.exact().draw()",
}


def main() -> None:
    names: dict[str, object] = {}
    with TemporaryDirectory() as folder, chdir(folder):
        for example in doctest.DocTestParser().get_examples((DOCS / "factor-graphs.md").read_text("utf-8")):
            exec(example.source, names)
    (DOCS / "figures").mkdir(exist_ok=True)
    for name, expression in FIGURES.items():
        (DOCS / "figures" / f"{name}.svg").write_bytes(eval(expression, names).pipe("svg"))


if __name__ == "__main__":
    main()
