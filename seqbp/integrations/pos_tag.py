"""Stand-ins for nltk's `pos_tag` and `pos_tag_sents`. They need neither nltk nor a download."""

from seqbp.corpus.tagsets import PENN_TO_UNIVERSAL, check_tagset
from seqbp.errors import SeqbpError
from seqbp.tagging.loading import load
from seqbp.tagging.tagger import Sentences, Tagged, Tagger, Words


def pos_tag(tokens: Words, tagset: str | None = None, lang: str = "eng") -> Tagged:
    """Tag one English sentence with the bundled model "en-ptb", as `nltk.pos_tag` would.

    Args:
        tokens: A list of words.
        tagset: None for Penn Treebank tags, or "universal" for nltk's 12.
        lang: Only "eng".

    Returns:
        [(word, tag), ...].

    Raises:
        SeqbpError: `tokens` is not a list of strings, or the tagset or the language is another.

    >>> seqbp.pos_tag(["The", "dog"])
    [('The', 'DT'), ('dog', 'NN')]
    """
    tagged = _tagger(tagset, lang).tag(tokens)
    return _in_universal(tagged) if tagset else tagged


def pos_tag_sents(sentences: Sentences, tagset: str | None = None, lang: str = "eng") -> list[Tagged]:
    """Tag several English sentences in batches, as `nltk.pos_tag_sents` would.

    Args:
        sentences: Lists of words.
        tagset, lang: As in `pos_tag`.

    Returns:
        [(word, tag), ...] for each sentence.

    Raises:
        SeqbpError: As in `pos_tag`.

    >>> seqbp.pos_tag_sents([["The", "dog"]], tagset="universal")
    [[('The', 'DET'), ('dog', 'NOUN')]]
    """
    tagged = _tagger(tagset, lang).tag_stream(sentences)
    return list(map(_in_universal, tagged) if tagset else tagged)


def _tagger(tagset: str | None, lang: str) -> Tagger:
    check_tagset(tagset or None)
    if lang != "eng":
        raise SeqbpError(f"pos_tag has a model for lang='eng' only; for {lang!r}, make a tagger with seqbp.train")
    return load("en-ptb")


def _in_universal(tagged: Tagged) -> Tagged:
    return [(word, PENN_TO_UNIVERSAL[tag]) for word, tag in tagged]
