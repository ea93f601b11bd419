"""Fitting a further tagger, such as one of entities, to the columns that a pipeline fills before it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from seqbp.corpus.formats.conllu import NAMES
from seqbp.errors import SeqbpError, unknown_name
from seqbp.tagging.constraints import ConstrainedModel
from seqbp.tagging.stages import Stages
from seqbp.tagging.tables import PLACE_COLUMNS

_TAKEN = {*NAMES, *PLACE_COLUMNS, "text", "tokens", "offsets", "entities", "confidence"}  # in some output


def is_free_name(column: Any) -> bool:
    """Whether every output can have a further column of this name."""
    is_name = isinstance(column, str) and column.isidentifier()
    return is_name and column.lower() not in _TAKEN and not column.endswith("_confidence")


def fitted_stage(nlp: Stages, column: str, stage: ConstrainedModel, inputs: Mapping[str, str]) -> ConstrainedModel:
    """The stage with its input columns named as the pipeline names them."""
    if not is_free_name(column) or column.lower() in map(str.lower, nlp.columns):
        raise SeqbpError(
            f"a further column needs a name that the output does not have yet, such as ner, not {column!r}"
        )
    model: Any = stage.model
    old = model.scorers[0].inputs if hasattr(model, "scorers") else None
    if model.structure.is_tree or (old and old.has_features):
        raise SeqbpError("a pipeline gives a tagger words and columns, and this one needs a tree or custom features")
    if unknown := inputs.keys() - set(old.columns if old else ()):
        raise unknown_name("input column", min(unknown), old.columns if old else ())
    if old and old.columns:
        seen = old.seen or [None] * len(old.columns)
        names = tuple(_source(nlp, name, values, inputs.get(name)) for name, values in zip(old.columns, seen))
        # Its values have been compared as a whole, so an odd sentence need not be refused.
        first = replace(model.scorers[0], inputs=replace(old, columns=names, seen=()))
        model = replace(model, scorers=(first, *model.scorers[1:]))
    return replace(stage, model=model, earlier={**nlp._stages, **nlp._added})


def _source(nlp: Stages, name: str, seen: frozenset[str] | None, chosen: str | None) -> str:
    """The column that was chosen; else the one that has most of the values that training saw; else the namesake."""
    if chosen is not None:
        if chosen not in nlp.columns:
            raise unknown_name("column", chosen, nlp.columns)
        return chosen
    stages = {**nlp._stages, **nlp._added}
    shared = {column: len(seen.intersection(stage.model.tags)) for column, stage in stages.items()} if seen else {}
    if seen and 2 * max(shared.values(), default=0) > len(seen):
        return max(shared, key=lambda column: (shared[column], column == name))
    if name.lower() in nlp.columns and name.lower() not in shared:
        return name.lower()
    values = f" ({', '.join(sorted(seen, key=lambda tag: (not tag.isalnum(), tag))[:5])}, ...)" if seen else ""
    raise SeqbpError(
        f"the tagger reads a column {name!r}{values}, and none of this pipeline's ({', '.join(nlp.columns)}) is known "
        f"to have those values; train it on the pipeline's tags, or name the column, as in inputs={{{name!r}: 'xpos'}}"
    )
