"""Stand-ins for nltk's `pos_tag` and `pos_tag_sents`. They need neither nltk nor a download."""

from collections.abc import Iterable
from typing import Any

from seqbp.corpus.tagsets import PENN_TO_UNIVERSAL, check_tagset
from seqbp.errors import SeqbpError
from seqbp.tagging.loading import load
from seqbp.tagging.tagger import Tagged, Tagger


def pos_tag(tokens: Any, tagset: str | None = None, lang: str = "eng") -> Tagged:
    """[(word, tag), ...] in Penn Treebank tags, or in nltk's 12 tags with `tagset="universal"`."""
    tagged = _tagger(tagset, lang).tag(tokens)
    return _in_universal(tagged) if tagset else tagged


def pos_tag_sents(sentences: Iterable[Any], tagset: str | None = None, lang: str = "eng") -> list[Tagged]:
    """`pos_tag` for each sentence, in batches."""
    tagged = _tagger(tagset, lang).tag_stream(sentences)
    return list(map(_in_universal, tagged) if tagset else tagged)


def _tagger(tagset: str | None, lang: str) -> Tagger:
    check_tagset(tagset or None)
    if lang != "eng":
        raise SeqbpError(f"pos_tag has a model for lang='eng' only; for {lang!r}, make a tagger with seqbp.train")
    return load("en-ptb")


def _in_universal(tagged: Tagged) -> Tagged:
    return [(word, PENN_TO_UNIVERSAL[tag]) for word, tag in tagged]
