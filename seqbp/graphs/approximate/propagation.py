"""Belief propagation on the factor graph itself. A schedule lists nodes, and each sends on all its edges.

    variable to factor:  m(x) = prior(x) * product of the messages from the variable's other factors
    factor to variable:  m(x) = sum over the other variables of the table * their messages

Messages are held as logs. A factor sums in probabilities whenever nothing in it can underflow.
"""

from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import allocator, entry, helper
from seqbp._jit.rows import row
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.engine.semirings import LOG_SMALLEST, LOG_SUM_PRODUCT, MAX_SUM, SUM_PRODUCT, Semiring
from seqbp.graphs.factors import Factors, Wiring

# Around cycles of hard constraints a log can double at every step. It stops here, because an overflow
# to -inf would pass for proof that a state is impossible.
_LOWEST = -1e295


class Messages(NamedTuple):
    priors: Array  # (variable, state): 0, or -inf where the evidence rules a state out
    beliefs: Array  # (variable, state): the prior times all the incoming messages
    to_factor: Array  # (edge, state)
    to_variable: Array  # (edge, state)
    totals: Array  # factor -> the sum of its table times all its incoming messages


class Rule(NamedTuple):
    maximise: bool = False  # max-sum in place of sum-product
    damping: float = 0.0  # the old message's share of the new, in logs
    keep_scale: bool = False  # leave messages unnormalised, as on paper
    decide: bool = False  # each variable commits to its best state before it sends
    depth: float = 0.0  # how far below a message's top, in nats, an entry's move still counts in full


class Space(NamedTuple):
    """Room for one factor's work. Its messages lie one after another, in the order of its scope."""

    incoming: Array
    outgoing: Array
    prefixes: Array
    partial: Array


@entry
def propagate(
    factors: Factors, wiring: Wiring, messages: Messages, schedule: Array, rule: Rule, most: int, tolerance: float
) -> tuple[int, float]:
    """Repeat the schedule until no message moves by more than `tolerance`, at most `most` times.

    Returns the number of rounds and the largest move in the last.
    """
    space = _make_space(factors, wiring)
    rounds, change = 0, np.inf
    while rounds < most and change > tolerance:
        rounds, change = rounds + 1, _run_schedule(factors, wiring, messages, schedule, rule, space)
    return rounds, change


@helper
def _run_schedule(
    factors: Factors, wiring: Wiring, messages: Messages, schedule: Array, rule: Rule, space: Space
) -> float:
    change, variables = 0.0, len(factors.sizes)
    for at in range(len(schedule)):
        node = schedule[at]
        if node >= variables:
            change = max(change, _send_from_factor(factors, wiring, messages, node - variables, rule, space))
            continue
        _send_from_variable(factors, wiring, messages, node)
        if rule.decide:
            _commit(factors, messages, node)
            _send_from_variable(factors, wiring, messages, node)
    return change


@allocator
def _make_space(factors: Factors, wiring: Wiring) -> Space:
    ends, width, entries = factors.scopes.starts, 1, 1
    for factor in range(len(ends) - 1):
        prefixes = 1
        for edge in range(ends[factor], ends[factor + 1]):
            size = wiring.slots[edge + 1] - wiring.slots[edge]
            prefixes += wiring.table_sizes[factor] // (wiring.strides[edge] * size)
        width = max(width, wiring.slots[ends[factor + 1]] - wiring.slots[ends[factor]])
        entries = max(entries, prefixes)
    return Space(np.empty(width), np.empty(width), np.empty(entries), np.empty(entries))


@helper
def _send_from_variable(factors: Factors, wiring: Wiring, messages: Messages, variable: int) -> None:
    """Each message is the product of those before it and those after it, so nothing is divided."""
    edges, first = row(wiring.edges_of, variable), factors.state_starts[variable]
    for state in range(factors.sizes[variable]):
        before, after = messages.priors[first + state], 0.0
        for at in range(len(edges)):
            slot = wiring.slots[edges[at]] + state
            messages.to_factor[slot] = before
            before += messages.to_variable[slot]
        for at in range(len(edges) - 1, -1, -1):
            slot = wiring.slots[edges[at]] + state
            messages.to_factor[slot] += after
            after += messages.to_variable[slot]
        messages.beliefs[first + state] = before


@helper
def _commit(factors: Factors, messages: Messages, variable: int) -> None:
    """Rule out all but the variable's best state. On a tie, that is the first that the evidence allows."""
    first, end = factors.state_starts[variable], factors.state_starts[variable + 1]
    best = first
    for at in range(first, end):
        if messages.beliefs[at] > messages.beliefs[best] or messages.priors[at] > messages.priors[best]:
            best = at
    for at in range(first, end):
        messages.priors[at] = 0.0 if at == best else -np.inf


@helper
def _send_from_factor(
    factors: Factors, wiring: Wiring, messages: Messages, factor: int, rule: Rule, space: Space
) -> float:
    """Returns the largest move of a message."""
    first, end = factors.scopes.starts[factor], factors.scopes.starts[factor + 1]
    slots = view(wiring.slots, first, end - first + 1)
    log_scale, floor = factors.log_scales[factor], factors.floors[factor]
    for axis in range(end - first):
        top, lowest = _finite_range(messages.to_factor, slots[axis], slots[axis + 1])
        for slot in range(slots[axis], slots[axis + 1]):
            space.incoming[slot - slots[0]] = messages.to_factor[slot] - top
        log_scale, floor = log_scale + top, floor + lowest - top

    start, size = factors.table_starts[factor], wiring.table_sizes[factor]
    if rule.maximise:
        total = _contract(MAX_SUM, 0.0, view(factors.scores, start, size), slots, space)
    elif floor < 3 * LOG_SMALLEST:
        total = _contract(LOG_SUM_PRODUCT, 0.0, view(factors.scores, start, size), slots, space)
    else:
        for at in range(slots[end - first] - slots[0]):
            space.incoming[at] = np.exp(space.incoming[at])
        total = _contract(SUM_PRODUCT, 1.0, view(factors.weights, start, size), slots, space)
    messages.totals[factor] = log_scale + total

    change = 0.0
    for axis in range(end - first):
        size = slots[axis + 1] - slots[axis]
        fresh = view(space.outgoing, slots[axis] - slots[0], size)
        if rule.keep_scale:
            shift = log_scale - _finite_range(messages.to_factor, slots[axis], slots[axis + 1])[0]
        else:
            shift = -_finite_range(fresh, 0, size)[0]
        change = max(change, _replace(view(messages.to_variable, slots[axis], size), fresh, shift, rule))
    return change


@helper
def _contract(semiring: Semiring, one: float, table: Array, slots: Array, space: Space) -> float:
    """All of a factor's outgoing messages as logs, in time linear in its table. Returns ln of the total.

    prefix[j](x_0 .. x_j-1) = the product of the messages before axis j
    partial[j](x_0 .. x_j)  = the table times the messages after axis j, summed over those axes
    outgoing[j](x_j)        = sum over x_0 .. x_j-1 of prefix[j] * partial[j]
    """
    space.prefixes[0], start, rows = one, 0, 1
    for axis in range(len(slots) - 2):
        incoming = view(space.incoming, slots[axis] - slots[0], slots[axis + 1] - slots[axis])
        for index in range(rows):
            longer = view(space.prefixes, start + rows + index * len(incoming), len(incoming))
            for state in range(len(incoming)):
                longer[state] = semiring.times(space.prefixes[start + index], incoming[state])
        start, rows = start + rows, rows * len(incoming)

    start += rows
    for axis in range(len(slots) - 2, -1, -1):
        first, size = slots[axis] - slots[0], slots[axis + 1] - slots[axis]
        incoming, outgoing = view(space.incoming, first, size), view(space.outgoing, first, size)
        rows = len(table) // size
        start -= rows
        _sum_last_axis(semiring, table, view(space.prefixes, start, rows), incoming, outgoing, space.partial)
        table = view(space.partial, 0, rows)
    return semiring.to_log(table[0])


@helper
def _sum_last_axis(
    semiring: Semiring, table: Array, prefix: Array, incoming: Array, outgoing: Array, partial: Array
) -> None:
    for state in range(len(outgoing)):
        outgoing[state] = semiring.zero
    for index in range(len(prefix)):
        entries, weight, total = view(table, index * len(incoming), len(incoming)), prefix[index], semiring.zero
        for state in range(len(entries)):
            if entries[state] > -np.inf:  # sums in logs are slow, and it is hard constraints that lead to them
                outgoing[state] = semiring.plus(outgoing[state], semiring.times(weight, entries[state]))
                total = semiring.plus(total, semiring.times(incoming[state], entries[state]))
        partial[index] = total
    for state in range(len(outgoing)):
        outgoing[state] = semiring.to_log(outgoing[state])


@helper
def _replace(message: Array, fresh: Array, shift: float, rule: Rule) -> float:
    """Move a message towards fresh + shift. Returns their largest distance in logs, up to 1."""
    change = 0.0
    for state in range(len(message)):
        old, new = message[state], fresh[state] + shift
        new = max(new, _LOWEST) if new > -np.inf else new
        if old != new:
            distance = min(abs(new - old), 1.0)
            if distance > change:
                change = max(change, distance * np.exp(min(max(old, new) + rule.depth, 0.0)))
            message[state] = new + rule.damping * (old - new) if min(old, new) > -np.inf else new
    return change


@helper
def _finite_range(scores: Array, first: int, end: int) -> tuple[float, float]:
    """The highest and the lowest finite score, or zeros if there is none."""
    top, lowest = -np.inf, np.inf
    for at in range(first, end):
        if scores[at] > -np.inf:
            top, lowest = max(top, scores[at]), min(lowest, scores[at])
    return (top, lowest) if top > -np.inf else (0.0, 0.0)
