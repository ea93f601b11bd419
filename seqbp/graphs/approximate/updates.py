"""The updates of belief propagation on the factor graph itself (Pearl, 1988; Kschischang, Frey and Loeliger, 2001).

A schedule lists nodes, and each sends on all its edges.

    variable to factor:  m(x) = prior(x) * product of the messages from the variable's other factors
    factor to variable:  m(x) = sum over the other variables of the table * their messages

Messages are held as logs. A factor sums in probabilities whenever nothing in it can underflow.
"""

from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import helper, plain_entry
from seqbp._jit.rows import row
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.engine.semirings import LOG_SMALLEST, LOG_SUM_PRODUCT, MAX_SUM, SUM_PRODUCT, Semiring
from seqbp.graphs.flat import Factors, Wiring

# Around cycles of hard constraints a log can double at every step. It stops here, because an overflow
# to -inf would pass for proof that a state is impossible.
_LOWEST = -1e295


class Messages(NamedTuple):
    priors: Array  # (variable, state): 0, or -inf where the evidence rules a state out
    beliefs: Array  # (variable, state): the prior times all the incoming messages
    to_factor: Array  # (edge, state)
    to_variable: Array  # (edge, state)
    totals: Array  # factor -> the sum of its table times all its incoming messages
    # Space for one factor's work. Its messages lie one after another, in the order of its scope.
    incoming: Array
    outgoing: Array
    prefixes: Array
    partial: Array


class UpdateRule(NamedTuple):
    maximise: bool = False  # max-sum in place of sum-product
    damping: float = 0.0  # the old message's share of the new, in logs
    keep_scale: bool = False  # leave messages unnormalised, as on paper
    decide: bool = False  # each variable commits to its best state before it sends
    depth: float = 0.0  # how far below a message's top, in nats, an entry's move still counts in full
    max_iterations: int = 1
    tolerance: float = 0.0


Progress = tuple[int, float]  # the number of iterations, and the largest move in the last


@plain_entry
def propagate(factors: Factors, wiring: Wiring, messages: Messages, nodes: Array, rule: UpdateRule) -> Progress:
    """Repeat a schedule until no message moves by more than the tolerance, or the iterations run out."""
    iterations, change, variables = 0, np.inf, len(factors.sizes)
    while iterations < rule.max_iterations and change > rule.tolerance:
        iterations, change = iterations + 1, 0.0
        for at in range(len(nodes)):
            if nodes[at] >= variables:
                change = max(change, _send_from_factor(factors, wiring, messages, nodes[at] - variables, rule))
                continue
            _send_from_variable(factors, wiring, messages, nodes[at])
            if rule.decide:
                _commit(factors, messages, nodes[at])
                _send_from_variable(factors, wiring, messages, nodes[at])
    return iterations, change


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
def _send_from_factor(factors: Factors, wiring: Wiring, messages: Messages, factor: int, rule: UpdateRule) -> float:
    """Returns the largest move of a message."""
    first, end = factors.scopes.starts[factor], factors.scopes.starts[factor + 1]
    slots = view(wiring.slots, first, end - first + 1)
    log_scale, floor = factors.log_scales[factor], factors.floors[factor]
    for axis in range(end - first):
        top, lowest = _finite_range(messages.to_factor, slots[axis], slots[axis + 1])
        for slot in range(slots[axis], slots[axis + 1]):
            messages.incoming[slot - slots[0]] = messages.to_factor[slot] - top
        log_scale, floor = log_scale + top, floor + lowest - top

    start, size = factors.table_starts[factor], wiring.table_sizes[factor]
    if rule.maximise:
        total = _contract(MAX_SUM, 0.0, view(factors.scores, start, size), slots, messages)
    elif floor < 3 * LOG_SMALLEST:
        total = _contract(LOG_SUM_PRODUCT, 0.0, view(factors.scores, start, size), slots, messages)
    else:
        for at in range(slots[end - first] - slots[0]):
            messages.incoming[at] = np.exp(messages.incoming[at])
        total = _contract(SUM_PRODUCT, 1.0, view(factors.weights, start, size), slots, messages)
    messages.totals[factor] = log_scale + total

    change = 0.0
    for axis in range(end - first):
        size = slots[axis + 1] - slots[axis]
        fresh = view(messages.outgoing, slots[axis] - slots[0], size)
        if rule.keep_scale:
            shift = log_scale - _finite_range(messages.to_factor, slots[axis], slots[axis + 1])[0]
        else:
            shift = -_finite_range(fresh, 0, size)[0]
        change = max(change, _replace(view(messages.to_variable, slots[axis], size), fresh, shift, rule))
    return change


@helper
def _contract(semiring: Semiring, one: float, table: Array, slots: Array, messages: Messages) -> float:
    """All of a factor's outgoing messages as logs, in time linear in its table. Returns ln of the total.

    prefix[j](x_0 .. x_j-1) = the product of the messages before axis j
    partial[j](x_0 .. x_j)  = the table times the messages after axis j, summed over those axes
    outgoing[j](x_j)        = sum over x_0 .. x_j-1 of prefix[j] * partial[j]
    """
    messages.prefixes[0], start, rows = one, 0, 1
    for axis in range(len(slots) - 2):
        incoming = view(messages.incoming, slots[axis] - slots[0], slots[axis + 1] - slots[axis])
        for index in range(rows):
            longer = view(messages.prefixes, start + rows + index * len(incoming), len(incoming))
            for state in range(len(incoming)):
                longer[state] = semiring.times(messages.prefixes[start + index], incoming[state])
        start, rows = start + rows, rows * len(incoming)

    start += rows
    for axis in range(len(slots) - 2, -1, -1):
        first, size = slots[axis] - slots[0], slots[axis + 1] - slots[axis]
        incoming, outgoing = view(messages.incoming, first, size), view(messages.outgoing, first, size)
        rows = len(table) // size
        start -= rows
        _sum_last_axis(semiring, table, view(messages.prefixes, start, rows), incoming, outgoing, messages.partial)
        table = view(messages.partial, 0, rows)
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
def _replace(message: Array, fresh: Array, shift: float, rule: UpdateRule) -> float:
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
