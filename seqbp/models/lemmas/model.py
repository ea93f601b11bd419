"""The lemmatiser that users see, and its part of a model file."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import NoneType
from typing import Any

import numpy as np

from seqbp._jit.hashing import KeyTable, representatives
from seqbp._support.archive import Parts, require
from seqbp._support.arrays import Array
from seqbp._support.checks import as_fraction
from seqbp.corpus.objects import as_sentence
from seqbp.corpus.sentence import Sentence
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.features.spelling import alphabet, code_points, composed, plain, string_of
from seqbp.models.lemmas.ranker import Ranker, rank, read_tokens, room_for
from seqbp.models.lemmas.rules import IDENTITY, LONGEST, Rule, index_rules, is_rule

COLUMNS = ("upos", "xpos", "feats")
_MOST_LISTED = 100


@dataclass(frozen=True, eq=False, repr=False)
class Lemmatizer:
    """Gives each word's lemma, with a probability, from its spelling and its tags.

    It learns edit rules and a lexicon from a treebank, and ranks the lemmas that they propose. Lemmas are in Unicode's
    NFC. A new word that is an address, or has no letter that training saw, is returned as it was given, with
    probability 1. A lemmatiser is immutable, and threads can share it. A pipeline's is `nlp.lemmatizer`.

    Attributes:
        columns: The names of the columns that it reads: some or none of "upos", "xpos" and "feats".

    >>> columns = {"upos": ["NOUN", "VERB"], "lemma": ["goose", "fly"]}
    >>> sentence = seqbp.Sentence(["Geese", "flew"], columns=columns)
    >>> lemmatizer = seqbp.train_pipeline([sentence]).lemmatizer
    >>> lemmatizer.lemmatize(sentence)
    ['goose', 'fly']
    >>> lemmatizer.overriding({("flew", "VERB"): "flee"}).alternatives(sentence)[1]
    {'flee': 1.0}
    """

    columns: tuple[str, ...]
    _rules: Sequence[Rule]
    _dotless: bool
    _letters: str
    _support: Array
    _keys: Array
    _levels: Array
    _weights: Array
    _overrides: Mapping[tuple[str, str | None], str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Lemmatizer(columns={self.columns}, {len(self._rules):,} rules, {len(self._overrides):,} overrides)"

    def lemmatize(self, sentence: Sentence) -> list[str]:
        """The likeliest lemma of each word.

        Args:
            sentence: A `Sentence` that has the lemmatiser's `columns`, such as one from a pipeline's document.

        Returns:
            A lemma for each word.

        Raises:
            SeqbpError: The sentence lacks one of the columns, or has a value in one that is not a string.
        """
        return best_lemmas(self, *self._read(sentence))[0]

    def alternatives(self, sentence: Sentence, threshold: float = 0.01) -> list[dict[str, float]]:
        """The possible lemmas of each word.

        Args:
            sentence: As for `lemmatize`.
            threshold: The least probability of a lemma that is listed. The likeliest always is, and at most 100 are.

        Returns:
            For each word, lemmas and their probabilities, the likeliest first. They can sum to less than 1, because
            the model keeps some probability for a lemma that no rule gives.

        Raises:
            SeqbpError: As for `lemmatize`, or the threshold is not above 0 and at most 1.
        """
        lemmas, chances, owners, groups = self._rank(*self._read(sentence), as_fraction(threshold, "threshold"))
        bounds = np.searchsorted(owners, [groups, groups + 1]).T
        return [dict(zip(lemmas[start:stop], chances[start:stop].tolist())) for start, stop in bounds]

    def overriding(self, lemmas: Mapping[str | tuple[str, str], str]) -> "Lemmatizer":
        """A lemmatiser that gives some words the lemmas of your choice, with probability 1.

        Args:
            lemmas: A lemma for each word or (word, UPOS tag), such as {"data": "data", ("saw", "NOUN"): "saw"}. Words
                match in their exact case. An entry with a tag wins over one without. Earlier overrides stay, unless
                they have the same key.

        Returns:
            A new lemmatiser, which is saved with its overrides. This one stays as it is.

        Raises:
            SeqbpError: An entry has another form, or has a tag though the lemmatiser does not read "upos".
        """
        if not hasattr(lemmas, "items"):
            raise SeqbpError(
                f"overrides are a mapping from a word or (word, upos) to a lemma, not {reprlib.repr(lemmas)}"
            )
        overrides = dict(self._overrides)
        for key, lemma in lemmas.items():
            word, *tag = key if isinstance(key, tuple) and len(key) == 2 else [key]
            if not all(isinstance(each, str) and each for each in (word, lemma, *tag)):
                entry = reprlib.repr({key: lemma})
                raise SeqbpError(
                    f"an override maps a word or (word, upos) to a lemma, as non-empty strings, not {entry}"
                )
            if tag and "upos" not in self.columns:
                raise SeqbpError(f"this lemmatiser reads no upos column, so give {word!r} without a tag")
            overrides[composed(plain(word)), tag[0] if tag else None] = lemma
        return replace(self, _overrides=overrides)

    def _read(self, sentence: Sentence) -> tuple[Batch, Mapping[str, Sequence[str]]]:
        sentence = as_sentence(sentence)
        for name in self.columns:
            values = sentence.columns.get(name)
            if values is None or len(values) != len(sentence) or not all(isinstance(each, str) for each in values):
                raise SeqbpError(
                    f"the lemmatiser needs a string for each word in the sentence's column {name!r}; pass a sentence "
                    f"that the pipeline has annotated, or a Sentence whose `columns` has {', '.join(self.columns)}"
                )
        return Batch([sentence], None), sentence.columns

    @cached_property
    def _ranker(self) -> Ranker:
        letters = np.zeros(ord(max(self._letters, default="\0")) + 1, bool)
        letters[code_points(self._letters)] = True
        rules, lexicon = index_rules(self._rules, self._dotless), KeyTable.of(self._keys).table
        return Ranker(rules, self._support, lexicon, self._levels, letters, self._weights, alphabet())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_ranker"}

    def _rank(self, batch: Batch, columns: Mapping[str, Sequence[str]], threshold: float) -> tuple[Array, ...]:
        """Tokens that look alike are ranked once, as a group.

        Returns lemmas, their probabilities and their groups, in order of group; and each token's group.
        """
        tokens, keys = read_tokens(batch, [columns[name] for name in self.columns])
        chosen, groups = representatives(keys)
        most = int(min(1 / threshold, _MOST_LISTED - 1)) + 1
        codes = np.empty(most * (len(batch.codes) + 1 + len(chosen) * LONGEST), np.uint32)
        out = codes, np.empty(most * len(chosen), np.int64), np.empty(most * len(chosen))
        end, count = rank(self._ranker, tokens, chosen, threshold, most, room_for(self._ranker, tokens), out)
        lemmas = np.array(composed(string_of(codes[:end])).split("\0")[:-1], object)
        owners, chances = out[1][:count], out[2][:count]
        for at in np.flatnonzero(lemmas == "").tolist():
            lemmas[at] = batch.words[chosen[owners[at]]]
        if self._overrides:
            tags = columns["upos"] if "upos" in self.columns else [None] * len(batch.words)
            for at, token in enumerate(chosen[owners].tolist()):
                word = composed(plain(batch.words[token]))
                if lemma := self._overrides.get((word, tags[token])) or self._overrides.get((word, None)):
                    lemmas[at], chances[at] = lemma, 1.0
        return lemmas, chances, owners, groups

    def saved(self) -> dict[str, Any]:
        """The arrays and JSON values that a model file holds, by name."""
        return {
            "lemma_columns": list(self.columns),
            "lemma_rules": list(map(list, self._rules)),
            "lemma_dotless": self._dotless,
            "lemma_letters": self._letters,
            "lemma_support": self._support,
            "lemma_keys": self._keys,
            "lemma_levels": self._levels,
            "lemma_weights": self._weights,
            "lemma_overrides": [[word, tag, lemma] for (word, tag), lemma in self._overrides.items()],
        }

    @staticmethod
    def load(parts: Parts) -> "Lemmatizer":
        """The lemmatiser that `saved` gave these `parts` of a model file. Raises `SeqbpError` if they are damaged."""
        columns, rules = parts.strings("lemma_columns"), parts.value("lemma_rules", list)
        require(set(columns) <= set(COLUMNS), "its lemmatiser reads an unknown column")
        require(rules[:1] == [list(IDENTITY)] and all(map(is_rule, rules)), "its lemma rules are malformed")
        keys, weights = parts.array("lemma_keys", np.int64, (None,)), parts.array("lemma_weights", np.int8, (None,))
        require(len(weights).bit_count() == 1 and len(weights) < 2**31, "lemma_weights has the wrong shape")
        support = parts.array("lemma_support", np.uint8, (1, len(rules)))
        levels = parts.array("lemma_levels", np.uint8, (1, len(keys)))
        casing = parts.value("lemma_dotless", bool), parts.value("lemma_letters", str)
        overrides = parts.value("lemma_overrides", list)
        forms = [list(map(type, each)) if type(each) is list else None for each in overrides]
        require(all(form in ([str] * 3, [str, NoneType, str]) for form in forms), "its lemma overrides are malformed")
        overrides = {(word, tag): lemma for word, tag, lemma in overrides}
        return Lemmatizer(columns, rules, *casing, support, keys, levels, weights, overrides)


def best_lemmas(lemmatizer: Lemmatizer, batch: Batch, columns: Mapping[str, Sequence[str]]) -> tuple[list[str], Array]:
    """Each token's likeliest lemma and its probability. The columns are flat over the batch's tokens."""
    lemmas, chances, _, groups = lemmatizer._rank(batch, columns, math.inf)
    return lemmas[groups].tolist(), chances[groups]


def lemma_probabilities(
    lemmatizer: Lemmatizer, batch: Batch, columns: Mapping[str, Sequence[str]], lemmas: Sequence[str]
) -> Array:
    """The probability of each token's given lemma, or 0 if it is not among those that would be listed."""
    listed, chances, owners, groups = lemmatizer._rank(batch, columns, 1e-12)
    chance_of = dict(zip(zip(owners.tolist(), listed), chances.tolist()))
    return np.array([chance_of.get(key, 0.0) for key in zip(groups.tolist(), map(composed, map(plain, lemmas)))])
