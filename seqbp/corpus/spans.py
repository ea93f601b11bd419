"""Tag sets that mark spans: BIO, IOB1, BIOES and BILOU.

A span tag is a letter and an optional label: `B-PER`, `B_PER` or a bare `B`. Any other tag, `O`
included, is outside every span. The schemes agree on how tags are read, which is conlleval's way,
and differ only in the letters that they write.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, TypeVar, cast

from seqbp.corpus.values import Label, candidates
from seqbp.errors import SeqbpError, unknown_name

OUTSIDE = "O"

_SPAN_TAG = re.compile(r"([BIESLU])(?:[-_](.+))?")
# The letter that each scheme gives to the only, first, inner and last token of a span. IOB1 writes
# a B only where two spans of one label touch. When the data fits several, the earliest is chosen.
_LETTERS = {"bio": "BBII", "iob1": "IIII", "bioes": "SBIE", "bilou": "UBIL"}
_ALIASES = {"iob2": "bio", "iobes": "bioes", "biluo": "bilou"}

_Tag = TypeVar("_Tag", bound=Label)
# A tag between the one before it and the one after it.
_Window = tuple[Label, Label, Label]


class Span(NamedTuple):
    """Tokens `start` to `stop - 1`. The label of an untyped span is the empty string."""

    start: int
    stop: int
    label: str


@dataclass(frozen=True, slots=True)
class Scheme:
    """One way of writing spans as tags: "bio", "iob1", "bioes" or "bilou".

    Exactly the tokens `start..stop-1` form a span when the tag at `start` `opens` one, each later
    tag `continues` it, and the tag at `stop` does not. In those two predicates and in `allows`, None
    stands for the edge of the sentence.
    """

    name: str

    def __post_init__(self) -> None:
        if self.name not in _LETTERS:
            raise unknown_name("span scheme", self.name, _LETTERS)

    @staticmethod
    def label_of(tag: Label) -> str | None:
        """The label of the span that a tag lies in, or None outside."""
        return _parse(tag)[1]

    @staticmethod
    def continues(previous: Label, tag: Label) -> bool:
        """Whether both tags lie in the same span."""
        (before, label_before), (letter, label) = _parse(previous), _parse(tag)
        return before in "BI" and letter in "IEL" and label == label_before

    @staticmethod
    def opens(previous: Label, tag: Label) -> bool:
        """Whether a span starts at `tag`."""
        return Scheme.label_of(tag) is not None and not Scheme.continues(previous, tag)

    def allows(self, previous: str | None, following: str | None) -> bool:
        """Whether the two tags can be neighbours. A sequence is well-formed when all neighbours can."""
        previous, following = previous or OUTSIDE, following or OUTSIDE
        rewritten = (
            _rewrite(self.name, None, previous, following),
            _rewrite(self.name, previous, following, None),
        )
        return rewritten == (previous, following)

    def repair(self, tags: Sequence[_Tag]) -> tuple[Sequence[_Tag], int]:
        """A well-formed sequence with the same spans, and the number of tags that had to change.

        Missing tags and sets of candidates are kept, and give their neighbours the benefit of the doubt.
        """
        repaired = [_rewrite(self.name, *window) for window in _windows(tags)]
        count = sum(new != old for new, old in zip(repaired, tags))
        return cast(list[_Tag], repaired) if count else tags, count

    def complete(self, tagset: Iterable[str]) -> set[str]:
        """The tags to add so that each tag, and each sentence length, has a well-formed sequence."""
        tags = set(tagset)
        needed = {partner for tag in sorted(tags) for partner in self._shortest_sequence_with(tag)}
        # A tag that can be a whole sentence can also be repeated to any length.
        if not any(self.allows(None, tag) and self.allows(tag, None) for tag in needed):
            needed.add(OUTSIDE)
        return needed - tags

    def _shortest_sequence_with(self, tag: str) -> Sequence[str]:
        inside = "I" + tag[1:]
        for tags in ([tag], [tag, inside], [inside, tag], [inside, tag, inside]):
            repaired, _ = self.repair(tags)
            if tag in repaired:
                return repaired
        raise SeqbpError(f"the tag {tag!r} cannot occur in the span scheme {self.name!r}")


def read_spans(tags: Sequence[Label]) -> list[Span]:
    """The spans that conlleval reads, in any scheme, well-formed or not. Unknown tags are outside."""
    spans: list[Span] = []
    for position, (previous, tag, _) in enumerate(_windows(tags)):
        if Scheme.continues(previous, tag):
            spans[-1] = spans[-1]._replace(stop=position + 1)
        elif (label := Scheme.label_of(tag)) is not None:
            spans.append(Span(position, position + 1, label))
    return spans


def find_scheme(tag_sequences: Iterable[Sequence[Label]], override: str = "auto") -> Scheme | None:
    """The scheme that needs the fewest repairs, or None if the tags do not mark spans.

    `override` is "auto", "none" or a scheme's name. "bioes" and "bilou" are one scheme in two
    alphabets, so either name gives the alphabet that the data uses.
    """
    choice = _ALIASES.get(str(override).lower(), str(override).lower())
    if choice == "none":
        return None
    if choice != "auto" and choice not in _LETTERS:
        raise unknown_name("span scheme", override, ["auto", "none", *_LETTERS])
    tag_sequences = list(tag_sequences)
    labels = set(chain.from_iterable(map(_checked, tag_sequences)))
    if choice == "auto" and all(Scheme.label_of(tag) is None for label in labels for tag in candidates(label)):
        return None
    windows = _count_windows(tag_sequences)
    if choice == "auto" and not _marks_spans(windows):
        return None
    rivals = {"auto": list(_LETTERS), "bioes": ["bioes", "bilou"], "bilou": ["bilou", "bioes"]}
    return Scheme(min(rivals.get(choice, [choice]), key=lambda name: _count_repairs(name, windows)))


def _marks_spans(windows: Counter[_Window]) -> bool:
    """Whether span tags are in the majority. `O` does not vote: parts of speech use it too."""
    tags: Counter[Label] = Counter()
    for (_, tag, _), count in windows.items():
        tags[tag] += count
    typed = sum(count for tag, count in tags.items() if Scheme.label_of(tag))
    bare = sum(count for tag, count in tags.items() if Scheme.label_of(tag) == "")
    foreign = tags.total() - typed - bare - tags[OUTSIDE]
    if typed > foreign + bare:
        return True
    # Bare letters may be parts of speech, so they must be nearly alone, and mostly in a valid order.
    nearly_alone = len(tags) > 1 and ("B" in tags or "I" in tags) and bare > 20 * foreign
    return nearly_alone and bare > 2 * min(_count_repairs(name, windows) for name in _LETTERS)


def _count_windows(tag_sequences: Iterable[Sequence[Label]]) -> Counter[_Window]:
    """Count the known tags in context. Each of a set of candidates counts too, without context."""
    windows = Counter(window for tags in tag_sequences for window in _windows(tags))
    for window in [window for window in windows if not isinstance(window[1], str)]:
        count = windows.pop(window)
        windows.update({(None, candidate, None): count for candidate in window[1] or ()})
    return windows


def _count_repairs(name: str, windows: Counter[_Window]) -> int:
    return sum(count for window, count in windows.items() if _rewrite(name, *window) != window[1])


def _windows(tags: Sequence[Label]) -> Iterator[_Window]:
    """Each tag with its neighbours. Beyond the sentence lies `O`, because None means unknown here."""
    padded = [OUTSIDE, *_checked(tags), OUTSIDE]
    return zip(padded, padded[1:], padded[2:])


def _checked(tags: Sequence[Label]) -> Sequence[Label]:
    if isinstance(tags, str):
        raise SeqbpError(f"expected a sequence of tags, not the string {tags[:40]!r}")
    return tags


@lru_cache(maxsize=1 << 16)
def _rewrite(name: str, previous: Label, tag: Label, following: Label) -> Label:
    """`tag` with the letter that the scheme gives to its place in its span."""
    label = Scheme.label_of(tag)
    if not isinstance(tag, str) or label is None:
        return tag
    before, after = _candidates(previous, tag), _candidates(following, tag)
    is_first = not any(Scheme.continues(other, tag) for other in before)
    is_last = not any(Scheme.continues(tag, other) for other in after)
    if name == "iob1" and is_first and label in map(Scheme.label_of, before):
        return "B" + tag[1:]
    only, first, inner, last = list(_LETTERS[name])
    letter = (only if is_last else first) if is_first else (last if is_last else inner)
    return letter + tag[1:]


def _candidates(neighbour: Label, tag: str) -> Iterable[str]:
    """What a neighbour may be. A missing one is taken to join `tag`'s span if `tag` lets it."""
    if neighbour is None:
        return ["I" + tag[1:]]
    return [neighbour] if isinstance(neighbour, str) else neighbour


@lru_cache(maxsize=1 << 12)
def _parse(tag: Label) -> tuple[str, str | None]:
    """A tag's letter and label: ("O", None) for anything that is not a span tag."""
    match = _SPAN_TAG.fullmatch(tag) if isinstance(tag, str) else None
    return (match[1], match[2] or "") if match else (OUTSIDE, None)
