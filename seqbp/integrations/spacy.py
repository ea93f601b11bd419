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
_WHITESPACE_TAGS = {"pos": "SPACE", "tag": "_SP", "morph": "_"}  # as spaCy's own pipelines have them
_OF_COLUMNS = {"upos": "pos", "xpos": "tag", "feats": "morph", "lemma": "lemma"}
_UNTYPED_LABEL = "SPAN"  # spaCy drops an entity that has no label
_MODEL_FILE = "model.seqbp"


@Language.factory(
    "seqbp",
    default_config={"model": "en", "attribute": "auto", "marginals": True, "overwrite": False},
    # One list for every setting.
    assigns=["token.pos", "token.tag", "token.morph", "token.lemma", "doc.ents", "token.ent_iob", "token.ent_type"],
)
def make_component(
    nlp: Language, name: str, model: str, attribute: str, marginals: bool, overwrite: bool
) -> "Component":
    return Component(name, model, attribute, marginals, overwrite)


class Component:
    """From a pipeline, it sets `pos_`, `tag_`, `morph`, `lemma_` and `ents`; from a tagger, `pos_`, `tag_` or `ents`.

    It also sets the extensions NAME_marginals and NAME_tags.

    Args:
        name: The component's name in the pipeline.
        model: A bundled model's name, or a file. Or assign a model to `pipeline` or `tagger`.
        attribute: "pos", "tag" or "ents", to set only that. With "auto", a pipeline sets all that it has; a tagger
            sets "ents" if its tags mark spans, "pos" if they are universal, and otherwise "tag".
        marginals: False saves their time and memory.
        overwrite: Whether a pipeline's columns after its first replace what an earlier component has set.

    Raises:
        SeqbpError: The attribute is unknown.

    >>> import spacy
    >>> nlp = spacy.blank("en")
    >>> _ = nlp.add_pipe("seqbp")
    >>> [(token.pos_, token.lemma_) for token in nlp("The mice")]
    [('DET', 'the'), ('NOUN', 'mouse')]
    """

    def __init__(self, name: str, model: str, attribute: str, marginals: bool, overwrite: bool = False) -> None:
        if attribute not in ATTRIBUTES:
            raise unknown_name("attribute", attribute, ATTRIBUTES)
        self.name, self.model, self.attribute, self.marginals = name, model, attribute, marginals
        self.overwrite, self._error_handler = overwrite, raise_error
        _add_extensions(name)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _add_extensions(self.name)  # a new process has none

    @cached_property
    def _opened(self) -> "seqbp.Tagger | seqbp.Pipeline":
        """On first use: a saved pipeline has its own copy, and the file that it names may be gone."""
        from seqbp.tagging.loading import open_model

        return seqbp.pipeline("en") if (self.model, self.attribute) == ("en", "auto") else open_model(self.model)

    @property
    def tagger(self) -> "seqbp.Tagger":
        """The tagger, or a pipeline's first. The marginals are its own. Assign one to use it alone."""
        if isinstance(self._opened, seqbp.Tagger):
            return self._opened
        if not self._opened.taggers:
            raise SeqbpError("this pipeline has only lemmas, and so no marginals; configure it with marginals=False")
        return next(iter(self._opened.taggers.values()))

    @tagger.setter
    def tagger(self, model: "seqbp.Tagger") -> None:
        self._opened = model

    @property
    def pipeline(self) -> "seqbp.Pipeline | None":
        """The seqbp pipeline that fills all its columns, or None if a tagger fills one. Assign one to use it."""
        return self._opened if isinstance(self._opened, seqbp.Pipeline) and self.attribute == "auto" else None

    @pipeline.setter
    def pipeline(self, model: "seqbp.Pipeline") -> None:
        self._opened = model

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
        examples, scores = list(examples), dict[str, Any]()
        for attribute in set(_attributes(self.pipeline).values()) if self.pipeline else [self._target()]:
            if attribute == "ents":
                scores |= get_ner_prf(examples)
            else:
                getter = (lambda token, _: token.morph.key) if attribute == "morph" else getattr
                scores |= Scorer.score_token_attr(examples, attribute, getter=getter)
        return scores

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The model file, as bytes."""
        return self._opened.to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Take the model from the `data` of `to_bytes`, and return the component."""
        self._opened = seqbp.from_bytes(data)
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save the model in the folder `path`."""
        Path(path).mkdir(parents=True, exist_ok=True)
        self._opened.save(Path(path, _MODEL_FILE))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """Take the model from the folder `path`, and return the component."""
        from seqbp.tagging.loading import open_model

        self._opened = open_model(Path(path, _MODEL_FILE))
        return self

    def _annotate(self, docs: Sequence[Doc]) -> None:
        by_doc, nlp = [_sentences(doc) for doc in docs], self.pipeline
        words = [[token.text for token in sentence] for sentences in by_doc for sentence in sentences]
        posterior: Any = self.tagger.posterior_sents(words) if self.marginals or not nlp else None
        if nlp:
            annotated, first = nlp.annotate(words), nlp.columns[0]
            for column, attribute in _attributes(nlp).items():
                paths, scheme = (each.columns[column] for each in annotated), _scheme_of(nlp.taggers.get(column))
                _assign(docs, by_doc, paths, attribute, scheme, self.overwrite or column == first)
        else:
            _assign(docs, by_doc, iter(posterior.best()), self._target(), _scheme_of(self.tagger), True)
        if self.marginals:
            tables, tags = iter(posterior.marginals()), self.tagger.tags
            for doc, sentences in zip(docs, by_doc):
                table = np.zeros((len(doc), len(tags)))
                for sentence, rows in zip(sentences, tables):
                    table[[token.i for token in sentence]] = rows
                doc.user_data[f"{self.name}_marginals"], doc.user_data[f"{self.name}_tags"] = table, tags

    def _target(self) -> str:
        fits = {
            "ents": _scheme_of(self.tagger) is not None,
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


def _scheme_of(tagger: "seqbp.Tagger | None") -> "Scheme | None":
    from seqbp.tagging.tagger import unwrap

    return unwrap(tagger).model.scheme if tagger else None


def _attributes(nlp: "seqbp.Pipeline") -> dict[str, str]:
    """Where each column goes. spaCy has no place for further tags that mark no spans."""
    taggers, found = nlp.taggers, {}
    for column in nlp.columns:
        if attribute := _OF_COLUMNS.get(column) or (_scheme_of(taggers[column]) and "ents"):
            found[column] = attribute
    if "upos" in taggers and (foreign := set(taggers["upos"].tags).difference(UNIVERSAL_TAGS)):
        raise SeqbpError(f"spaCy's 'pos' cannot hold the tag {min(foreign)!r}; use attribute='tag'")
    return found


def _assign(
    docs: Sequence[Doc],
    by_doc: list[list[list[Token]]],
    paths: Iterator[Any],
    attribute: str,
    scheme: "Scheme | None",
    overwrite: bool,
) -> None:
    for doc, sentences in zip(docs, by_doc):
        if attribute == "ents" and scheme:
            _add_entities(doc, zip(sentences, paths), scheme)
        else:
            _set_values(doc, zip(sentences, paths), attribute, overwrite)


def _set_values(doc: Doc, tagged: Iterable[tuple[list[Token], list[str]]], attribute: str, overwrite: bool) -> None:
    values = {token.i: value for sentence, path in tagged for token, value in zip(sentence, path)}
    field, for_spaces = f"{attribute}_", _WHITESPACE_TAGS.get(attribute)
    for token in doc:
        value = values.get(token.i) or for_spaces or token.text
        if attribute != "morph":
            if overwrite or not getattr(token, attribute):
                setattr(token, field, value)
        elif overwrite or not token.has_morph():
            token.set_morph(value)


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
