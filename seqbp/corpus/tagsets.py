"""Well-known tag sets, and maps to the 12 universal tags of Petrov, Das and McDonald (2012)."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from seqbp.corpus.sentence import Corpus, Sentence, trusted_sentence
from seqbp.corpus.values import Label, as_list, candidates, tags_in
from seqbp.errors import SeqbpError, unknown_name

TRACE = "-NONE-"  # the tag of a Penn Treebank leaf that is not a word

# Each universal tag, with its Penn tags (those of the web treebanks too) and its UD tags.
_UNIVERSAL = {
    ".": ("# $ '' `` , . : ( ) -LRB- -RRB- HYPH NFP", "PUNCT"),
    "ADJ": ("JJ JJR JJS", "ADJ"),
    "ADP": ("IN", "ADP SCONJ"),
    "ADV": ("RB RBR RBS WRB", "ADV"),
    "CONJ": ("CC", "CCONJ CONJ"),
    "DET": ("DT EX PDT WDT", "DET"),
    "NOUN": ("NN NNP NNPS NNS", "NOUN PROPN"),
    "NUM": ("CD", "NUM"),
    "PRON": ("PRP PRP$ WP WP$", "PRON"),
    "PRT": ("POS RP TO", "PART"),
    "VERB": ("MD VB VBD VBG VBN VBP VBZ", "AUX VERB"),
    "X": (f"FW LS SYM UH ADD AFX GW {TRACE}", "INTJ SYM X"),
}
PENN_TO_UNIVERSAL, _UD_TO_UNIVERSAL = (
    {tag: universal for universal, listed in _UNIVERSAL.items() for tag in listed[side].split()} for side in (0, 1)
)
UPOS_TAGS = frozenset(_UD_TO_UNIVERSAL)
_WELL_KNOWN = frozenset([*_UNIVERSAL, *PENN_TO_UNIVERSAL, *_UD_TO_UNIVERSAL, "O"])
_TYPED_SPAN_TAG = re.compile(r"[BIESLUM]-[^\W\d]\S*")
_FEATURE = re.compile(r"[^=|\s]+=[^=|\s]+")
_NEGATIVE = re.compile(r"-\d+")
_NLTK_NAMES = {"wsj": "en-ptb", "brown": "en-brown", "alpino": "nl-alpino"}
# conll2002's Spanish tags are shortened EAGLES codes, which nltk's es-eagles map lacks. The first letter is the class.
_SPANISH = {
    "A": "ADJ", "C": "CONJ", "D": "DET", "F": ".", "I": "X", "N": "NOUN", "P": "PRON", "R": "ADV",
    "S": "ADP", "V": "VERB", "W": "X", "X": "X", "Y": "X", "Z": "NUM",
}  # fmt: skip
# The features that the CoNLL 2018 shared task's scorer compares.
_SCORED_FEATURES = frozenset(
    """PronType NumType Poss Reflex Foreign Abbr Gender Animacy Number Case Definite Degree VerbForm Mood Tense Aspect
    Voice Evident Polarity Person Polite""".split()  # noqa: SIM905
)


def is_known_tag(value: str, others: Collection[str] = ()) -> bool:
    """Whether a value is a UD, Penn or span tag, or one of the `others`."""
    return value in _WELL_KNOWN or value in others or _TYPED_SPAN_TAG.fullmatch(value) is not None


def are_known_tags(values: Sequence[str], others: Collection[str] = (), kinds: int = 1) -> bool:
    """Whether most values are known tags, of at least so many `kinds` that are not punctuation."""
    known = [value for value in values if is_known_tag(value, others)]
    return 2 * len(known) > len(values) and sum(any(map(str.isalpha, tag)) for tag in set(known)) >= kinds


def features_of(tag: str) -> list[str] | None:
    """The `Name=Value` items of a bundle of morphological features, or None if the tag is not one."""
    items = [] if tag == "_" else tag.split("|")
    return items if all(map(_FEATURE.fullmatch, items)) else None


def are_bundles(tags: Sequence[str]) -> bool:
    """Whether nearly all the tags are bundles of features."""
    return 10 * sum(bool(features_of(tag)) or (tag == "_" and len(tags) > 1) for tag in tags) > 9 * len(tags)


def scored_features(bundle: str) -> str:
    """A FEATS value as the UD scorer sees it: its universal features, sorted."""
    return "|".join(sorted(each for each in bundle.split("|") if each.partition("=")[0] in _SCORED_FEATURES)) or "_"


def without_traces(corpus: Corpus) -> Corpus:
    """Traces have no place in a dependency tree, so a sentence with heads stays as it is."""
    return corpus.holding(_words_of(each) if TRACE in (each.tags or ()) and not each.heads else each for each in corpus)


def _words_of(sentence: Sentence) -> Sentence:
    def kept(values: Any) -> Any:
        return values and [value for value, (_, tag) in zip(values, sentence) if tag != TRACE]

    fields = {name: kept(getattr(sentence, name)) for name in ("words", "tags", "features", "offsets")}
    source = sentence.source and sentence.source._replace(lines=kept(sentence.source.lines))
    columns = {name: kept(values) for name, values in sentence.columns.items()}
    return trusted_sentence(**fields, columns=columns, source=source)


def check_tagset(tagset: str | None) -> None:
    if tagset not in (None, "universal"):
        raise unknown_name("tagset", tagset, ["universal"])


def retagged(corpus: Corpus, table: Mapping[str, str]) -> Corpus:
    """The corpus with each tag replaced by its entry in the table."""
    labels = {label for sentence in corpus for label in sentence.tags or ()}
    mapped: dict[Label, Label] = {
        label: table[label]
        if isinstance(label, str)
        else frozenset(filter(None, map(table.get, candidates(label)))) or None
        for label in labels | {None}
    }
    return corpus.holding(trusted_sentence(each, tags=[mapped[label] for _, label in each]) for each in corpus)


def label_names(labels: Any) -> list[str]:
    """The `labels` argument, checked: a name for each integer from 0."""
    if isinstance(labels, Mapping) and set(map(str, labels)) == set(map(str, range(len(labels)))):
        labels = [labels[key] for key in sorted(labels, key=int)]
    names = as_list(labels, "labels are a list of names, for the integers from 0")
    if not (names and all(isinstance(name, str) and name for name in names)):
        raise SeqbpError(f"labels are a list of names, for the integers from 0, not {names!r:.80}")
    return names


def with_label_names(corpus: Corpus, names: Sequence[str]) -> Corpus:
    """Integer tags as their names. A negative one, such as -100, is missing. A tag that is a name stays."""
    table: dict[str, Any] = {name: name for name in names} | {str(at): name for at, name in enumerate(names)}
    table |= {tag: None for tag in corpus.tagset() if _NEGATIVE.fullmatch(tag)}
    for sentence in corpus if corpus.tagset() - table.keys() else ():
        if foreign := tags_in(sentence.tags or ()) - table.keys():
            place = f"{sentence.source.locate()}: " if sentence.source else ""
            raise SeqbpError(
                f"{place}the tag {min(foreign)!r:.40} has no name: the labels are for 0 to {len(names) - 1}"
            )
    named = retagged(corpus, table)
    named.reading = {**corpus.reading, "labels": list(names)}
    return named


def universal_map(tags: Iterable[str], where: str, names: Iterable[str | None] = ()) -> dict[str, str]:
    """Each tag's universal one, by the first map that covers them all: those named, then UD, Penn and Brown.

    If none does, that is an error. nltk itself turns whatever its map lacks into X or UNK.
    """
    tags, gaps = set(tags), []
    if tags <= _UNIVERSAL.keys():
        return {tag: tag for tag in tags}
    for name in dict.fromkeys([*filter(None, names), "ud", "en-ptb", "en-brown"]):
        table = _map_tags(tags, _NLTK_NAMES.get(name, name))
        if len(table) == len(tags):
            return table
        gaps.append(f"{name} lacks {', '.join(sorted(tags - table.keys())[:4])}")
    raise SeqbpError(
        f"{where}: no map to the universal tagset covers these tags ({'; '.join(gaps)}); "
        "name one of nltk's maps, as in `source_tagset='de-negra'`"
    )


def _map_tags(tags: set[str], name: str) -> dict[str, str]:
    if name == "conll2002":
        dutch = _nltk_map("nl-alpino")
        found = {tag: dutch.get(tag) or _SPANISH.get(tag[0]) for tag in tags}
    else:
        table = {"ud": _UD_TO_UNIVERSAL, "en-ptb": PENN_TO_UNIVERSAL}.get(name, {})
        if name != "ud" and not tags <= table.keys():  # nltk's Penn map also has the treebank's slips
            table = _nltk_map(name) | table
        # Brown's own files have lower-case tags; an undecided Penn tag such as JJ|NN takes its first choice.
        found = {tag: table.get(tag) or table.get(tag.upper().partition("|")[0]) for tag in tags}
    return {tag: universal for tag, universal in found.items() if universal}


def _nltk_map(name: str) -> dict[str, str]:
    import nltk

    try:
        text = nltk.data.load(f"nltk:taggers/universal_tagset/{name}.map", format="text", cache=False)
    except (LookupError, OSError, ValueError):
        raise SeqbpError(
            f"nltk's tagset map {name!r} is not installed; fetch the maps with: "
            "python -m nltk.downloader universal_tagset"
        ) from None
    return dict(line.strip().split("\t")[:2] for line in text.splitlines() if "\t" in line.strip())
