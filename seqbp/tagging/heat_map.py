"""A posterior as a word-by-tag heat map, for notebooks."""

from collections.abc import Sequence
from html import escape

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.printing import printable

_SHOWN = 0.005  # the least probability that is written
_COLUMN = 0.05  # a tag gets a column if some word gives it this much, or likes it best
_MAX_WORDS = 200


def heat_map(words: Sequence[str], tags: Sequence[str], marginals: Array) -> str:
    marginals = marginals[:_MAX_WORDS]
    columns = np.union1d(np.nonzero(marginals >= _COLUMN)[1], marginals.argmax(axis=1)).tolist()
    head = "".join(f'<th style="text-align:center;padding:4px 8px">{_text(tags[tag])}</th>' for tag in columns)
    rows = [
        f'<tr><th style="text-align:right;padding:4px 8px">{_text(word)}</th>{"".join(map(_cell, row))}</tr>'
        for word, row in zip(words, marginals[:, columns].tolist())
    ]
    if len(words) > _MAX_WORDS:
        rows.append(f"<tr><th>and {len(words) - _MAX_WORDS:,} more</th></tr>")
    # The classes keep a notebook from typesetting a word that has dollar signs.
    table = '<table class="tex2jax_ignore mathjax_ignore" style="border-collapse:collapse">'
    return f"{table}<tr><th></th>{head}</tr>{''.join(rows)}</table>"


def _text(name: str) -> str:
    return escape(printable(name))


def _cell(probability: float) -> str:
    colour = "white" if probability > 0.6 else "inherit"
    style = f"background:rgba(23,92,170,{probability:.3f});color:{colour};text-align:center;padding:4px 8px"
    return f'<td style="{style}">{f"{probability:.2f}" if probability >= _SHOWN else ""}</td>'
