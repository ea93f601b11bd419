"""A spaCy component: `nlp.add_pipe("seqbp")`.

spaCy imports this through an entry point for every pipeline that it makes, whether or not that uses
seqbp, so the engine is imported only when a tagger is first needed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

import seqbp
from seqbp._support.extras import needs_extra
from seqbp.errors import SeqbpError, unknown_name

with needs_extra("spacy"):
    from spacy.language import Language
    from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
    from spacy.scorer import Scorer, get_ner_prf
    from spacy.tokens import Doc, Span, Token
    from spacy.training import Example
    from spacy.util import minibatch, raise_error

if TYPE_CHECKING:
    from seqbp._support.arrays import Array
    from seqbp.corpus.spans import Scheme

ATTRIBUTES = ("auto", "pos", "tag", "ents")
_WHITESPACE_TAGS = {"pos": "SPACE", "tag": "_SP"}  # as spaCy's own pipelines have them
_UNTYPED_LABEL = "SPAN"  # spaCy drops an entity that has no label
_MODEL_FILE = "model.seqbp"


@Language.factory(
    "seqbp",
    default_config={"model": "en", "attribute": "auto", "marginals": True},
    assigns=["token.pos", "token.tag", "doc.ents", "token.ent_iob", "token.ent_type"],  # one list for every setting
)
def make_component(nlp: Language, name: str, model: str, attribute: str, marginals: bool) -> "Component":
    return Component(name, model, attribute, marginals)


class Component:
    """Sets `pos_`, `tag_` or `ents`, and the extensions NAME_marginals and NAME_tags.

    Args:
        name: The component's name in the pipeline.
        model: A bundled model's name, or a file. Or assign a tagger to `tagger`.
        attribute: "pos", "tag" or "ents". "auto" is "ents" for tags that mark spans, "pos" for universal tags, and
            otherwise "tag".
        marginals: False saves their time and memory.

    Raises:
        SeqbpError: The attribute is unknown.

    >>> import spacy
    >>> nlp = spacy.blank("en")
    >>> _ = nlp.add_pipe("seqbp")
    >>> [token.pos_ for token in nlp("The dog")]
    ['DET', 'NOUN']
    """

    def __init__(self, name: str, model: str, attribute: str, marginals: bool) -> None:
        if attribute not in ATTRIBUTES:
            raise unknown_name("attribute", attribute, ATTRIBUTES)
        self.name, self.model, self.attribute, self.marginals = name, model, attribute, marginals
        self._error_handler = raise_error
        _add_extensions(name)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _add_extensions(self.name)  # a new process has none

    @cached_property
    def tagger(self) -> "seqbp.Tagger":
        """Opened on first use: a saved pipeline has its own copy, and the file that it names may be gone."""
        return seqbp.load(self.model)

    def __call__(self, doc: Doc) -> Doc:
        """Tag one document in place, and return it."""
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Tag documents in place, `batch_size` at a time, and yield them."""
        for batch in minibatch(docs, batch_size):
            try:
                self._annotate(batch)
            except Exception as error:
                self._error_handler(self.name, self, batch, error)
            else:
                yield from batch

    def set_error_handler(self, error_handler: Callable[..., Any]) -> None:
        """spaCy leaves it to a component with `pipe` to call the handler for a batch that fails."""
        self._error_handler = error_handler

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """For `nlp.evaluate`, under the keys that spaCy's own components use."""
        attribute = self._target()
        return get_ner_prf(examples) if attribute == "ents" else Scorer.score_token_attr(examples, attribute)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The tagger's model file, as bytes."""
        return self.tagger.to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Take the tagger from the `data` of `to_bytes`, and return the component."""
        self.tagger = seqbp.from_bytes(data)
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save the tagger in the folder `path`."""
        Path(path).mkdir(parents=True, exist_ok=True)
        self.tagger.save(Path(path, _MODEL_FILE))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """Take the tagger from the folder `path`, and return the component."""
        self.tagger = seqbp.load(Path(path, _MODEL_FILE))
        return self

    def _annotate(self, docs: Sequence[Doc]) -> None:
        attribute, by_doc = self._target(), [_sentences(doc) for doc in docs]
        words = [[token.text for token in sentence] for sentences in by_doc for sentence in sentences]
        posterior = self.tagger.posterior_sents(words)
        paths, tables = iter(posterior.best()), iter(posterior.marginals() if self.marginals else ())
        for doc, sentences in zip(docs, by_doc):
            if attribute == "ents" and (scheme := self._scheme()):
                _add_entities(doc, zip(sentences, paths), scheme)
            else:
                _set_tags(doc, zip(sentences, paths), attribute)
            if self.marginals:
                table = np.zeros((len(doc), len(self.tagger.tags)))
                for sentence, rows in zip(sentences, tables):
                    table[[token.i for token in sentence]] = rows
                doc.user_data[f"{self.name}_marginals"], doc.user_data[f"{self.name}_tags"] = table, self.tagger.tags

    def _scheme(self) -> "Scheme | None":
        from seqbp.tagging.tagger import unwrap

        return unwrap(self.tagger).model.scheme

    def _target(self) -> str:
        fits = {
            "ents": self._scheme() is not None,
            "pos": all(tag in UNIVERSAL_TAGS for tag in self.tagger.tags),
            "tag": True,
        }
        if self.attribute == "auto":
            return next(attribute for attribute in fits if fits[attribute])
        if not fits[self.attribute]:
            listed = ", ".join(self.tagger.tags[:4])
            raise SeqbpError(f"spaCy's {self.attribute!r} cannot hold these tags ({listed}, ...); use attribute='tag'")
        return self.attribute


def _sentences(doc: Doc) -> list[list[Token]]:
    """Without whitespace, which no treebank has. A document with no sentence boundaries is one sentence."""
    sentences = doc.sents if doc.has_annotation("SENT_START") else [doc]
    return [[token for token in sentence if not token.is_space] for sentence in sentences]


def _set_tags(doc: Doc, tagged: Iterable[tuple[list[Token], list[str]]], attribute: str) -> None:
    tags = [_WHITESPACE_TAGS[attribute]] * len(doc)
    for sentence, path in tagged:
        for token, tag in zip(sentence, path):
            tags[token.i] = tag
    field = f"{attribute}_"
    for token, tag in zip(doc, tags):
        setattr(token, field, tag)


def _add_entities(doc: Doc, tagged: Iterable[tuple[list[Token], list[str]]], scheme: "Scheme") -> None:
    """Entities that an earlier component set, and tokens that it blocked, are kept and win where they overlap."""
    found = [
        Span(doc, sentence[start].i, sentence[stop - 1].i + 1, label or _UNTYPED_LABEL)
        for sentence, path in tagged
        for start, stop, label in scheme.read(path)
    ]
    free = [span for span in found if all(token.ent_iob_ in ("", "O") for token in span)]
    blocked = [doc[token.i : token.i + 1] for token in doc if token.ent_iob_ == "B" and not token.ent_type]
    doc.set_ents([*doc.ents, *free], blocked=blocked)


def _add_extensions(name: str) -> None:
    """They read `user_data`, which spaCy carries between processes and into a DocBin."""
    Doc.set_extension(f"{name}_tags", getter=partial(_doc_tags, name), force=True)
    Doc.set_extension(f"{name}_marginals", getter=partial(_doc_marginals, name), force=True)
    Token.set_extension(f"{name}_marginals", getter=partial(_token_marginals, name), force=True)


def _doc_tags(name: str, doc: Doc) -> tuple[str, ...] | None:
    tags = doc.user_data.get(f"{name}_tags")
    return None if tags is None else tuple(tags)


def _doc_marginals(name: str, doc: Doc) -> "Array | None":
    table = doc.user_data.get(f"{name}_marginals")
    if table is not None and len(table) != len(doc):
        raise SeqbpError(f"tokens were merged or split after {name!r} tagged them; put it later in the pipeline")
    return table


def _token_marginals(name: str, token: Token) -> dict[str, float] | None:
    table = _doc_marginals(name, token.doc)
    return None if table is None else dict(zip(_doc_tags(name, token.doc) or (), table[token.i].tolist()))
