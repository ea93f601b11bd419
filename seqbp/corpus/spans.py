"""Tag sets that mark spans.

A span tag is a letter and an optional label: `B-PER`, `B_PER` or a bare `B`. Any other tag, `O`
included, is outside every span. The schemes agree on how tags are read, which is conlleval's way,
and differ only in the letters that they write. IOB1 is from Ramshaw and Marcus (1995), IOB2 (BIO) and
the IOE schemes are compared by Tjong Kim Sang and Veenstra (1999), and BILOU by Ratinov and Roth (2009).
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from seqbp.corpus.values import Label, candidates, tags_in
from seqbp.errors import SeqbpError, unknown_name

OUTSIDE = "O"

# The letter that each scheme gives to the only, first, inner and last token of a span. Where two spans of one label
# touch, IOB1 writes a B and IOE1 an E. When the data fits several schemes, the earliest is chosen.
_LETTERS = {
    "bio": "BBII", "iob1": "IIII", "ioe2": "EIIE", "ioe1": "IIII",
    "bioes": "SBIE", "bilou": "UBIL", "bmes": "SBME", "bmeow": "WBME", "io": "IIII",
}  # fmt: skip
SCHEMES = tuple(_LETTERS)
_ALIASES = {"iob2": "bio", "iobes": "bioes", "bies": "bioes", "biluo": "bilou", "bmewo": "bmeow"}
# The schemes that a name also stands for: the same one in other letters.
_KIN = dict.fromkeys(SCHEMES[4:8], SCHEMES[4:8]) | {"ioe": ("ioe2", "ioe1"), "io": ("iob1",), "auto": SCHEMES[:-1]}
# Where the letter stands, and its case. Model files name these. Those before format 3 know no M or W.
NOTATIONS = {
    "B-X": re.compile(r"(?P<letter>[BIMELSUW])(?:[-_](?P<label>.+))?"),
    "b-X": re.compile(r"(?P<letter>[bimelsuw])(?:[-_](?P<label>.+))?"),
    "X-B": re.compile(r"(?P<label>.+)[-_](?P<letter>[BIMELSUW])"),
    "X-b": re.compile(r"(?P<label>.+)[-_](?P<letter>[bimelsuw])"),
    "B-X without M": re.compile(r"(?P<letter>[BIELSU])(?:[-_](?P<label>.+))?"),
}
_UNMARKED = re.compile(r"(?![Oo]$)(?P<letter>)(?P<label>.+)")
_FEW, _FEW_SHARE = 3, 0.01  # so many span tags, and this share of them, may be slips

# A tag between the one before it and the one after it.
_Window = tuple[Label, Label, Label]


class Span(NamedTuple):
    """Tokens `start` to `stop - 1`. The label of an untyped span is the empty string."""

    start: int
    stop: int
    label: str


@dataclass(frozen=True, slots=True)
class Scheme:
    """One way of writing spans as tags: a name in `SCHEMES`, and one in `NOTATIONS`. The tags of "io" have no letter.

    Exactly the tokens `start..stop-1` form a span when the tag at `start` `opens` one, each later
    tag `continues` it, and the tag at `stop` does not. In those two predicates and in `allows`, None
    stands for the edge of the sentence.
    """

    name: str
    notation: str = "B-X"

    def __post_init__(self) -> None:
        if self.name not in _LETTERS:
            raise unknown_name("span scheme", self.name, _LETTERS)
        if self.notation not in NOTATIONS:
            raise unknown_name("span notation", self.notation, NOTATIONS)

    @staticmethod
    def for_tags(tags: Iterable[Label], name: str = "bio") -> "Scheme":
        """The scheme in the notation that reads the most of these tags, labelled ones first."""
        tagset = tags_in(tags)

        def fit(scheme: Scheme) -> tuple[int, int]:
            labels = list(map(scheme.label_of, tagset))
            return sum(map(bool, labels)), labels.count("")

        return max((Scheme(name, notation) for notation in NOTATIONS), key=fit)

    def label_of(self, tag: Label) -> str | None:
        """The label of the span that a tag lies in, or None outside."""
        return _parse(self.name, self.notation, tag)[1]

    def continues(self, previous: Label, tag: Label) -> bool:
        """Whether both tags lie in the same span."""
        before, label_before = _parse(self.name, self.notation, previous)
        letter, label = _parse(self.name, self.notation, tag)
        return before in "BIM" and letter in "IMEL" and label == label_before

    def opens(self, previous: Label, tag: Label) -> bool:
        """Whether a span starts at `tag`."""
        return self.label_of(tag) is not None and not self.continues(previous, tag)

    def allows(self, previous: str | None, following: str | None) -> bool:
        """Whether the two tags can be neighbours. A sequence is well-formed when all neighbours can."""
        previous, following = previous or OUTSIDE, following or OUTSIDE
        windows = (None, previous, following), (previous, following, None)
        return all(_rewrite(self.name, self.notation, *window) == window[1] for window in windows)

    def read(self, tags: Sequence[Label]) -> list[Span]:
        """The spans that conlleval reads, well-formed or not. Unknown tags are outside."""
        spans: list[Span] = []
        for position, (previous, tag, _) in enumerate(_windows(tags)):
            if (label := self.label_of(tag)) is not None:
                start = spans.pop().start if self.continues(previous, tag) else position
                spans.append(Span(start, position + 1, label))
        return spans

    def repair(self, tags: Sequence[Label]) -> tuple[Sequence[Label], int]:
        """A well-formed sequence with the same spans, and the number of tags that had to change.

        Missing tags and sets of candidates are kept, and give their neighbours the benefit of the doubt.
        """
        repaired = [_rewrite(self.name, self.notation, *window) for window in _windows(tags)]
        count = sum(new != old for new, old in zip(repaired, tags))
        return repaired if count else tags, count

    def complete(self, tagset: Iterable[str]) -> set[str]:
        """The tags to add so that each tag, and each sentence length, has a well-formed sequence."""
        tags = set(tagset)
        needed = tags_in(chain.from_iterable(map(self._shortest_sequence_with, sorted(tags))))
        # A tag that can be a whole sentence can also be repeated to any length.
        if not any(self.allows(None, tag) and self.allows(tag, None) for tag in needed):
            needed.add(OUTSIDE)
        return needed - tags

    def _shortest_sequence_with(self, tag: str) -> Sequence[Label]:
        inside = self._with_letter(tag, "I")
        for tags in ([tag], [tag, inside], [inside, tag], [inside, tag, inside]):
            repaired, _ = self.repair(tags)
            if tag in repaired:
                return repaired
        raise SeqbpError(f"the tag {tag!r} cannot occur in the span scheme {self.name!r}")

    def _with_letter(self, tag: str, letter: str) -> str:
        if self.name == "io" or not (match := NOTATIONS[self.notation].fullmatch(tag)):
            return tag
        start, stop = match.span("letter")
        return tag[:start] + (letter.lower() if match["letter"].islower() else letter) + tag[stop:]


def read_spans(tags: Sequence[Label], scheme: str = "bio") -> list[Span]:
    """The (start, stop, label) of the spans that conlleval reads, well-formed or not. Unknown tags are outside.

    Args:
        tags: A sentence's tags, such as `B-PER`, `I-PER` and `O`.
        scheme: All the schemes with letters are read alike. With "io", each run of one tag other than `O` is a span.

    Returns:
        The spans in order. Each covers the tokens from `start` to `stop - 1`.

    Raises:
        SeqbpError: The scheme is unknown, or `tags` is a single string.

    >>> read_spans(["B-PER", "I-PER", "O", "B-LOC"])
    [Span(start=0, stop=2, label='PER'), Span(start=3, stop=4, label='LOC')]
    """
    return Scheme.for_tags(_checked(tags), scheme).read(tags)


def reader_for(tags: Iterable[Label]) -> Scheme:
    """A scheme that reads the spans of a tag set: "io" if its letters are too few to be more than chance."""
    tagset = tags_in(tags) - {OUTSIDE, "o"}
    scheme = Scheme.for_tags(tagset)
    parsed = [_parse(scheme.name, scheme.notation, tag) for tag in tagset]
    # Bare letters may be initials of labels, unless one of them begins a span or is inside one.
    takes_bare = ("B", "") in parsed or ("I", "") in parsed
    labels = [label for _, label in parsed if label or (label == "" and takes_bare)]
    return scheme if len(labels) > len(set(labels)) or 2 * len(labels) >= len(tagset) else Scheme("io")


def find_scheme(tag_sequences: Iterable[Sequence[Label]], override: str = "auto") -> Scheme | None:
    """The scheme that needs the fewest repairs, or None if the tags do not mark spans.

    `override` is "auto", "none" or a scheme's name. Schemes that differ only in their letters, such as
    "bioes" and "bmes", or "iob1" and "io", are one: any of their names gives the one that the data uses.
    """
    choice = _ALIASES.get(str(override).lower(), str(override).lower())
    if choice == "none":
        return None
    if choice not in _KIN and choice not in _LETTERS:
        raise unknown_name("span scheme", override, ["auto", "none", *_LETTERS])
    tag_sequences = list(tag_sequences)
    labels = set(chain.from_iterable(map(_checked, tag_sequences)))
    reader = reader_for(labels)
    if reader.name == "io":
        if choice in ("io", "iob1") and not labels.isdisjoint([OUTSIDE, "o"]):
            return reader
        if choice == "auto":
            return None
        raise SeqbpError(
            f"the tags ({', '.join(sorted(tag for tag in labels if isinstance(tag, str))[:4])}, ...) do not fit the "
            f"span scheme {choice!r}; leave spans out, or name 'io' if each run of one tag is a span and O is outside"
        )
    windows = _count_windows(tag_sequences)
    rivals = [Scheme(name, reader.notation) for name in _KIN.get(choice, [choice])]
    best = min(rivals, key=lambda scheme: (_count_repairs(scheme, windows), scheme.name != choice))
    return best if choice != "auto" or _marks_spans(best, windows) else None


def repair_corpus(
    scheme: Scheme, sequences: Sequence[Sequence[Label]], known: Iterable[str] = ()
) -> tuple[list[Sequence[Label]], int]:
    """The sequences made well-formed, and how many tags changed. Refuses a scheme that was misjudged:

    one that changes more than a few tags, or needs a tag that neither the corpus has nor is `known`.
    """
    mended = [scheme.repair(sequence) for sequence in sequences]
    repaired, count = [tags for tags, _ in mended], sum(count for _, count in mended)
    before, after = Counter(chain.from_iterable(sequences)), set(chain.from_iterable(repaired))
    had, has = (tags_in(labels).union(known) for labels in (before, after))
    marked = sum(times for tag, times in before.items() if scheme.label_of(tag) is not None)
    if count > _FEW + _FEW_SHARE * marked or (count and not known and _suits_another(scheme, sequences)):
        raise SeqbpError(f"the tags do not fit the span scheme {scheme.name!r}, which would change {count:,} of them")
    if lacking := (has | scheme.complete(has)) - had:
        raise SeqbpError(f"the span scheme {scheme.name!r} needs the tag {min(lacking)!r}, which the corpus lacks")
    return repaired, count


def _suits_another(scheme: Scheme, sequences: Sequence[Sequence[Label]]) -> bool:
    windows = _count_windows(sequences)
    return not all(_count_repairs(Scheme(name, scheme.notation), windows) for name in _KIN["auto"])


def _marks_spans(scheme: Scheme, windows: Counter[_Window]) -> bool:
    """Whether span tags are in the majority, and mostly in order. `O` does not vote: parts of speech use it too."""
    tags: Counter[Label] = Counter()
    for (_, tag, _), count in windows.items():
        tags[tag] += count
    typed = sum(count for tag, count in tags.items() if scheme.label_of(tag))
    bare = sum(count for tag, count in tags.items() if scheme.label_of(tag) == "")
    foreign = tags.total() - typed - bare - tags[OUTSIDE] - tags["o"]
    # Bare letters and the rarer notations may be parts of speech, so they must be nearly alone.
    is_usual = scheme.notation == "B-X" and typed > foreign + bare
    nearly_alone = len(tags) > 1 and typed + bare > 20 * foreign
    return (is_usual or nearly_alone) and typed + bare >= 3 * _count_repairs(scheme, windows)


def _count_windows(tag_sequences: Iterable[Sequence[Label]]) -> Counter[_Window]:
    """Count the known tags in context. Each of a set of candidates counts too, without context."""
    windows = Counter(window for tags in tag_sequences for window in _windows(tags))
    for window in [window for window in windows if not isinstance(window[1], str)]:
        count = windows.pop(window)
        windows.update({(None, candidate, None): count for candidate in window[1] or ()})
    return windows


def _count_repairs(scheme: Scheme, windows: Counter[_Window]) -> int:
    return sum(count for each, count in windows.items() if _rewrite(scheme.name, scheme.notation, *each) != each[1])


def _windows(tags: Sequence[Label]) -> Iterator[_Window]:
    """Each tag with its neighbours. Beyond the sentence lies `O`, because None means unknown here."""
    padded = [OUTSIDE, *_checked(tags), OUTSIDE]
    return zip(padded, padded[1:], padded[2:])


def _checked(tags: Sequence[Label]) -> Sequence[Label]:
    if isinstance(tags, str):
        raise SeqbpError(f"expected a sequence of tags, not the string {tags[:40]!r}")
    return tags


@lru_cache(maxsize=1 << 16)
def _rewrite(name: str, notation: str, previous: Label, tag: Label, following: Label) -> Label:
    """`tag` with the letter that the scheme gives to its place in its span."""
    scheme = Scheme(name, notation)
    if not isinstance(tag, str) or (label := scheme.label_of(tag)) is None:
        return tag
    # A missing neighbour is taken to join the tag's span if the tag lets it.
    before, after = (candidates(each or scheme._with_letter(tag, "I")) for each in (previous, following))
    is_first = not any(scheme.continues(other, tag) for other in before)
    is_last = not any(scheme.continues(tag, other) for other in after)
    if name == "iob1" and is_first and label in map(scheme.label_of, before):
        return scheme._with_letter(tag, "B")
    if name == "ioe1" and is_last and label in map(scheme.label_of, after):
        return scheme._with_letter(tag, "E")
    only, first, inner, last = list(_LETTERS[name])
    return scheme._with_letter(tag, (only if is_last else first) if is_first else (last if is_last else inner))


@lru_cache(maxsize=1 << 14)
def _parse(name: str, notation: str, tag: Label) -> tuple[str, str | None]:
    """A tag's letter, as a capital, and its label: ("O", None) for anything that is not a span tag."""
    match = (_UNMARKED if name == "io" else NOTATIONS[notation]).fullmatch(tag) if isinstance(tag, str) else None
    return (match["letter"].upper() or "I", match["label"] or "") if match else (OUTSIDE, None)
