"""A first-order HMM's probability tables: showing them, and drawing sentences from them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_count, random_generator
from seqbp._support.printing import printable
from seqbp.errors import SeqbpError, TooLargeError
from seqbp.models.hmm.model import Hmm
from seqbp.models.hmm.textbook import TableHmm

MOST_SAMPLED = 10**7  # words, in one call
LONGEST_SAMPLE = 10**5  # words of a sentence that has to stop by itself
_SHOWN_ROWS, _SHOWN_COLUMNS = 20, 10


class _Arrays(NamedTuple):
    start: Array
    transitions: Array
    emissions: Array
    end: Array | None


class HmmTables(_Arrays):
    """Probabilities: start[tag], transitions[previous, next], emissions[tag, word], and end[tag] or None.

    It unpacks as those four arrays, and prints them with their labels.

    Attributes:
        tags, words: The labels of the arrays' axes.
    """

    tags: tuple[str, ...] = ()
    words: tuple[str, ...] = ()

    def __repr__(self) -> str:
        parts = [_shown("start", [""], self.tags, self.start[None])]
        parts += [_shown("transitions", self.tags, self.tags, self.transitions)]
        parts += [_shown("emissions", self.tags, self.words, self.emissions)]
        parts += [] if self.end is None else [_shown("end", [""], self.tags, self.end[None])]
        return "\n".join(parts)


def _shown(title: str, rows: Sequence[str], columns: Sequence[str], values: Array) -> str:
    names, more = [printable(name)[:12] for name in columns[:_SHOWN_COLUMNS]], " ..." * (len(columns) > _SHOWN_COLUMNS)
    lines = [f"{title:<12}" + "".join(f" {name:>9}" for name in names) + more]
    for name, row in zip(rows[:_SHOWN_ROWS], values):
        cells = (f" {value:>{max(len(column), 9)}.3g}" for column, value in zip(names, row))
        lines.append(f"  {printable(name)[:10]:<10}" + "".join(cells))
    return "\n".join(lines + ["  ..."] * (len(rows) > _SHOWN_ROWS))


def tables_of(model: Any) -> HmmTables:
    """Those of a trained HMM are smoothed, and its emissions are over the words that training saw."""
    if isinstance(model, TableHmm):
        pairs = model.steps[0].copy()
        end = pairs[:-1, -1] if model.has_end else None
        tables = HmmTables(pairs[-1, :-1], pairs[:-1, :-1], model.emissions.T.copy(), end)
    elif isinstance(model, Hmm) and model.order == 1 and not model.structure.is_tree:
        steps: Any = model.transitions
        tables = HmmTables(*map(np.exp, (steps.start, steps.tables[0], model.emissions[0].T, steps.end)))
    else:
        raise NoTablesError('only a first-order HMM has probability tables; train one with kind="hmm" and order=1')
    tables.tags, tables.words = model.tags, tuple(model.vocabulary()[0])
    return tables


class NoTablesError(SeqbpError, AttributeError):
    """So that `hasattr(tagger, "tables")` is simply false."""


def sample(model: Any, n: int, length: int | None, seed: int | None) -> list[list[tuple[str, str]]]:
    """Ancestral sampling, a position at a time for all the sentences that go on. State K is the end."""
    tables, rng, n = tables_of(model), random_generator(seed), as_count(n, "n")
    (start, transitions, emissions, end), count = tables, len(tables.tags)
    if (length is None) == (end is None):
        advice = (
            "has no stop probabilities, so give a `length`" if end is None else "stops by itself, so give no `length`"
        )
        raise SeqbpError(f"this HMM {advice}")
    steps = np.block([[transitions, (np.zeros(count) if end is None else end)[:, None]], [start, 0]])
    if isinstance(model, TableHmm):  # smoothing has left a trained one's rows a little short
        _check_sums(steps, [*(f"what follows {tag!r}" for tag in tables.tags), "start"])
        _check_sums(emissions, [f"the words of {tag!r}" for tag in tables.tags])
    most = LONGEST_SAMPLE + 1 if length is None else as_count(length, "length", 0, MOST_SAMPLED)
    steps, emissions = steps.cumsum(axis=1), emissions.cumsum(axis=1)
    sentences: list[list[tuple[str, str]]] = [[] for _ in range(_within_limit(n * (length or 1)) and n)]
    going, states, total = np.arange(n), np.full(n, count), 0
    for position in range(most):
        states = _draw(steps, states, rng)
        going, states = going[states < count], states[states < count]
        if not len(going):
            break
        if position == LONGEST_SAMPLE and length is None:
            raise TooLargeError(
                f"a sentence has not stopped after {LONGEST_SAMPLE:,} words; raise the `end` probabilities"
            )
        total = _within_limit(total + len(going))
        for at, word, tag in zip(going.tolist(), _draw(emissions, states, rng).tolist(), states.tolist()):
            sentences[at].append((tables.words[word], tables.tags[tag]))
    return sentences


def _within_limit(words: int) -> int:
    if words > MOST_SAMPLED:
        raise TooLargeError(f"the samples would have over {MOST_SAMPLED:,} words; draw them in parts")
    return words


def _check_sums(rows: Array, names: Sequence[str]) -> None:
    for name, total in zip(names, rows.sum(axis=1).tolist()):
        if abs(total - 1) > 1e-6:
            raise SeqbpError(f"the probabilities of {name} sum to {total:.6g}, and sampling needs them to sum to 1")


def _draw(cumulative: Array, rows: Array, rng: np.random.Generator) -> Array:
    """A column for each of the given rows, by inverting its distribution function."""
    draws, found = rng.random(len(rows)) * cumulative[rows, -1], np.empty_like(rows)
    for row in set(rows.tolist()):
        found[rows == row] = cumulative[row].searchsorted(draws[rows == row], "right")
    return found
