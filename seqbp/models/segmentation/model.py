"""What a tokeniser has learned, and how it finds the tokens of some text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.hashing import KeyTable
from seqbp._jit.policy import plain_entry
from seqbp._support.archive import MAX_WEIGHT, Parts, require
from seqbp._support.arrays import Array
from seqbp.corpus.streams.limits import MAX_RUN_LENGTH, MAX_TOKEN_LENGTH
from seqbp.engine.edges.dense import Tables
from seqbp.engine.forest import chain_forest
from seqbp.engine.potentials import Potentials
from seqbp.models.segmentation import gaps, lexicon
from seqbp.models.segmentation import pieces as p
from seqbp.models.segmentation.constraints import Constraints, KeptWords, constrain
from seqbp.models.segmentation.multiwords import Affixes, Tokens, find_candidates
from seqbp.models.segmentation.weights import NO_DROPOUT, QUANTUM, SLOTS, add_scores


class Passage(NamedTuple):
    """Text made ready for the chain, whose nodes are the gaps before the pieces that are not hidden, and the last."""

    characters: p.Characters
    pieces: p.Pieces
    constraints: Constraints
    nodes: Array
    visible: p.Pieces

    @staticmethod
    def of(text: str, kept: KeptWords) -> "Passage":
        characters, pieces = p.split_pieces(text)
        constraints = constrain(text, characters, pieces, kept)
        nodes = np.concatenate([~constraints.hidden, [True]]).nonzero()[0]
        visible = p.Pieces(*(row[nodes[:-1]] for row in pieces))._replace(spacing=pieces.spacing[nodes])
        return Passage(characters, pieces, constraints, nodes, visible)

    def fixed_states(self) -> Array:
        """A state for every gap, which is right for those that are no node."""
        return np.where(self.constraints.allowed[:, p.TOKEN_END], p.TOKEN_END, p.INSIDE)

    def tokens(self, states: Array) -> Tokens:
        """The tokens, given every gap's state."""
        places, flags = np.empty((2, len(states)), np.int64), np.zeros((2, len(states)), bool)
        count = _group(self.pieces, self.constraints.whole, states, Tokens(*places, *flags))
        return Tokens(*places[:, :count], *flags[:, :count])


@plain_entry
def _group(pieces: p.Pieces, whole: Array, states: Array, tokens: Tokens) -> int:
    last, length = -1, 0  # of the sentence
    for piece in range(len(whole)):
        if piece == 0 or states[piece] != p.INSIDE or pieces.stops[piece] - tokens.starts[last] > MAX_TOKEN_LENGTH:
            last, length = last + 1, length + 1
            if last and (states[piece] == p.SENTENCE_END or length > MAX_RUN_LENGTH):
                tokens.is_last[last - 1], length = True, 1
            tokens.starts[last] = pieces.starts[piece]
        tokens.stops[last] = pieces.stops[piece]
        tokens.is_whole[last] |= whole[piece]
    tokens.is_last[last] = True
    return last + 1


@dataclass(frozen=True, eq=False)
class Segmenter:
    """A linear-chain CRF (Lafferty et al. 2001) over gaps, then a logistic regression over cuts in tokens."""

    words: lexicon.Counts
    kinds: lexicon.Counts  # of each state
    weights: Array  # (slot, 2), in quanta
    edges: Array  # (type, state, state)
    affixes: Array  # keys
    step: int  # as in `Affixes`
    spellings: Mapping[int, Sequence[str]]  # a token's key -> its words, where they are not slices of it

    @cached_property
    def _prepared(self) -> tuple[Array, gaps.Kinds, Tables, Affixes]:
        affixes = Affixes(KeyTable.of(self.affixes, 4 * len(self.affixes)).table, self.step)
        return lexicon.levels(self.words.rows[None]), gaps.settle(self.kinds), Tables(self.edges), affixes

    def potentials(self, passage: Passage) -> Potentials:
        levels, kinds, tables, _ = self._prepared
        matches = lexicon.match(passage.characters, passage.visible, self.words.table)
        scores, types, rows, slots = gaps.describe_gaps(passage.characters, passage.visible, kinds, matches, levels)
        add_scores(self.weights, slots, rows, NO_DROPOUT, QUANTUM, scores)
        scores[~passage.constraints.allowed.take(passage.nodes, axis=0)] = -np.inf
        return Potentials(scores, chain_forest(np.array([0, len(scores)])), tables, types)

    def tokens(self, passage: Passage) -> Tokens:
        states = passage.fixed_states()
        states[passage.nodes] = self.potentials(passage).best()
        return passage.tokens(states)

    def cuts(self, characters: p.Characters, tokens: Tokens) -> tuple[Array, Array]:
        """The token and the place of each candidate that is more likely right than wrong."""
        levels, _, _, affixes = self._prepared
        found = find_candidates(characters, tokens, affixes, self.words.table, levels)
        scores = np.zeros((len(found.slots), len(p.STATES)))
        add_scores(self.weights, found.slots, np.arange(len(scores)), NO_DROPOUT, QUANTUM, scores)
        chosen = scores[:, p.INSIDE] < 0
        return found.tokens[chosen], found.places[chosen]

    def saved(self) -> dict[str, Any]:
        used = np.flatnonzero(self.weights.any(axis=1))
        return {
            **self.words.saved("tokenizer_words"),
            **self.kinds.saved("tokenizer_kinds"),
            "tokenizer_slot_steps": np.diff(used, prepend=0).astype(np.int32),  # small numbers compress well
            "tokenizer_weights": self.weights[used],
            "tokenizer_edges": self.edges,
            "tokenizer_affixes": self.affixes,
            "tokenizer_prefixes": self.step > 0,
            "tokenizer_spelling_keys": np.array(list(self.spellings), np.int64),
            "tokenizer_spellings": ["\t".join(words) for words in self.spellings.values()],
        }

    @staticmethod
    def load(parts: Parts) -> "Segmenter":
        used = parts.array("tokenizer_slot_steps", np.int32, (None,), 0, SLOTS).cumsum()
        require(used.max(initial=0) < SLOTS, "tokenizer_slot_steps is out of range")
        weights, states = np.zeros((SLOTS, 2), np.int8), len(p.STATES)
        weights[used] = parts.array("tokenizer_weights", np.int8, (len(used), 2))
        spellings = [each.split("\t") for each in parts.value("tokenizer_spellings", list) if type(each) is str]
        require(all(map(all, spellings)), "tokenizer_spellings has an empty word")
        keys = parts.array("tokenizer_spelling_keys", np.int64, (len(spellings),))
        return Segmenter(
            lexicon.Counts.load(parts, "tokenizer_words", 6),
            lexicon.Counts.load(parts, "tokenizer_kinds", states),
            weights,
            parts.array("tokenizer_edges", np.float64, (gaps.EDGE_TYPES, states, states), -MAX_WEIGHT, MAX_WEIGHT),
            parts.array("tokenizer_affixes", np.int64, (None,)),
            1 if parts.value("tokenizer_prefixes", bool) else -1,
            dict(zip(keys.tolist(), spellings)),
        )
