"""Each token's candidate tags, as in the pruned CRFs of Müller, Schmid and Schütze (2013).

A token's pool is the union of its lists in the tag dictionary, as far as the first that is complete; a long list for
its input columns is left out of a pool that is large enough already. Its candidates are the best of the pool by their
own scores, before the chain is run.
"""

from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import ABSENT
from seqbp._jit.policy import entry, helper
from seqbp._jit.rows import Ragged, row
from seqbp._support.arrays import Array
from seqbp.models.pruned.dictionary import ANY, CONTEXTS, INPUTS, TagLists

CANDIDATES = 8  # for each token, at most
_ENOUGH = 2000  # all the tags that its input columns allow join a pool only if their number times its size is less
TRAINING_BEAM, BEAM = 12.0, 6.5  # nats behind the best candidate; the second is after calibration


class Evidence(NamedTuple):
    """What the tokens' own scores come from."""

    part_scores: Array  # (token, column)
    columns: Ragged  # tag -> the columns of its parts
    lists: TagLists
    found: Array  # (token, context) -> list
    folds: Array  # token -> its fold
    bin_weights: Array
    beam: float = TRAINING_BEAM


class Wanted(NamedTuple):
    """Each token's tags, as in `Labels`. The best of them is a candidate; and with `only`, no other tag is."""

    numbers: Array
    masks: Array
    only: Array | bool  # for each token, or for all


class Candidates(NamedTuple):
    """(token, candidate) arrays, the best first. Padding has a score of -inf."""

    tags: Array
    scores: Array
    counts: Array  # token -> its candidates
    bins: Array  # (token, candidate, context); empty unless training wants them


class _Pool(NamedTuple):
    members: Array
    owners: Array  # tag -> the last token whose pool had it
    scores: Array  # by tag
    bins: Array  # (tag, context), with no contexts unless training wants them


def choose_candidates(evidence: Evidence, wanted: Wanted, with_bins: bool = False) -> Candidates:
    shape = len(evidence.part_scores), CANDIDATES
    bins = np.empty((shape[0] * with_bins, CANDIDATES, CONTEXTS), np.int16)
    candidates = Candidates(np.zeros(shape, np.int64), np.empty(shape), np.zeros(shape[0], np.int64), bins)
    _choose(evidence, wanted._replace(only=np.full(shape[0], wanted.only)), candidates)
    return candidates


@entry
def _choose(evidence: Evidence, wanted: Wanted, candidates: Candidates) -> None:
    size = len(evidence.columns.starts) - 1
    bins = np.empty((size, CONTEXTS if len(candidates.bins) else 0), np.int16)
    pool = _Pool(np.empty(size, np.int64), np.full(size, -1), np.empty(size), bins)
    _choose_each(evidence, wanted, candidates, pool)


@helper
def _choose_each(evidence: Evidence, wanted: Wanted, candidates: Candidates, pool: _Pool) -> None:
    size = len(pool.members)
    for token in range(len(candidates.tags)):
        count, number = _fill_pool(evidence, token, pool), wanted.numbers[token]
        is_limited = wanted.only[token] and number != size  # type: ignore[index]
        is_free = number == size
        if number < size:
            count = _join(evidence, token, number, pool, count)
        needed = ABSENT if is_free else _best_wanted(wanted, number, pool, count)
        if number >= size and (is_limited or count == 0 or (needed == ABSENT and not is_free)):
            for tag in range(size):
                count = _join(evidence, token, tag, pool, count) if wanted.masks[number - size, tag] else count
            needed = _best_wanted(wanted, number, pool, count)
        tags, scores = candidates.tags[token], candidates.scores[token]
        for place in range(CANDIDATES):
            scores[place] = -np.inf
        for at in range(count):
            if not is_limited or _is_wanted(wanted, number, pool.members[at]):
                _insert(tags, scores, pool.members[at], pool.scores[pool.members[at]])
        if not is_limited:
            _prune(tags, scores, evidence.beam, needed, pool)
        for place in range(CANDIDATES):
            candidates.counts[token] += scores[place] > -np.inf
        for place in range(CANDIDATES if len(candidates.bins) else 0):
            for context in range(CONTEXTS):
                candidates.bins[token, place, context] = pool.bins[tags[place], context]


@helper
def _is_wanted(wanted: Wanted, number: int, tag: int) -> bool:
    size = wanted.masks.shape[1]
    return tag == number if number < size else wanted.masks[number - size, tag]


@helper
def _best_wanted(wanted: Wanted, number: int, pool: _Pool, count: int) -> int:
    best = ABSENT
    for at in range(count):
        tag = pool.members[at]
        if _is_wanted(wanted, number, tag) and (best == ABSENT or pool.scores[tag] > pool.scores[best]):
            best = tag
    return best


@helper
def _prune(tags: Array, scores: Array, beam: float, needed: int, pool: _Pool) -> None:
    """Drop the candidates that are outside the beam, and make room for the `needed` tag."""
    kept, has_needed = 0, needed == ABSENT
    for place in range(CANDIDATES):
        if scores[place] > scores[0] - beam:
            kept, has_needed = kept + 1, has_needed or tags[place] == needed
        else:
            scores[place] = -np.inf
    if not has_needed:
        tags[min(kept, CANDIDATES - 1)], scores[min(kept, CANDIDATES - 1)] = needed, pool.scores[needed]


@helper
def _fill_pool(evidence: Evidence, token: int, pool: _Pool) -> int:
    lists, fold, count = evidence.lists, evidence.folds[token], 0
    for context in range(CONTEXTS):
        found = evidence.found[token, context]
        if found == ABSENT or (context == ANY and count):
            continue
        if context == INPUTS and count * (lists.starts[found + 1] - lists.starts[found]) >= _ENOUGH:
            break
        for at in range(lists.starts[found], lists.starts[found + 1]):
            tag, chosen = lists.tags[at], lists.bins[fold, at]
            if chosen >= 0:
                count = _join(evidence, token, tag, pool, count)
                pool.scores[tag] += evidence.bin_weights[chosen]
                if pool.bins.shape[1]:
                    pool.bins[tag, context] = chosen
        if lists.complete[fold, found]:
            break
    return count


@helper
def _join(evidence: Evidence, token: int, tag: int, pool: _Pool, count: int) -> int:
    """Put a tag in the token's pool, with the sum of its parts' scores, unless it is there. Returns the pool's size."""
    if pool.owners[tag] == token:
        return count
    columns, score = row(evidence.columns, tag), 0.0
    for at in range(len(columns)):
        score += evidence.part_scores[token, columns[at]]
    pool.members[count], pool.owners[tag], pool.scores[tag] = tag, token, score
    for context in range(pool.bins.shape[1]):
        pool.bins[tag, context] = -1
    return count + 1


@helper
def _insert(tags: Array, scores: Array, tag: int, score: float) -> None:
    """Keep the best, in order."""
    place = CANDIDATES - 1
    if score > scores[place]:
        while place and scores[place - 1] < score:
            tags[place], scores[place], place = tags[place - 1], scores[place - 1], place - 1
        tags[place], scores[place] = tag, score
