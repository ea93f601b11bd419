"""The kinds of model, by the name that a file gives them. Each saves and loads its own fields."""

from typing import Any

from seqbp._support.archive import Parts, require
from seqbp.corpus.spans import Scheme
from seqbp.features.structure import Structure
from seqbp.models.crf.model import Crf
from seqbp.models.crf.scorers import SCORERS
from seqbp.models.encoders.scorer import EncoderScorer
from seqbp.models.hmm.model import Hmm
from seqbp.models.hmm.textbook import TableHmm
from seqbp.models.labels import MAX_DENSE_TAGS, MAX_TAGS
from seqbp.models.model import Model
from seqbp.models.pruned.model import PrunedCrf

CLASSES: dict[str, Any] = {"crf": Crf, "tree": Crf, "hmm": Hmm, "hmt": Hmm, "table": TableHmm, "pruned": PrunedCrf}
TREE_KINDS = ("tree", "hmt")
SCORERS[EncoderScorer.name] = EncoderScorer.load


def model_fields(model: Model) -> dict[str, Any]:
    scheme = {"scheme": model.scheme and model.scheme.name, "notation": model.scheme and model.scheme.notation}
    return {"kind": model.kind, "tags": model.tags, "relations": model.structure.relations} | scheme | model.saved()


def read_model(parts: Parts) -> Model:
    kind, tags = parts.value("kind", str), parts.strings("tags")
    require(bool(tags) and list(tags) == sorted(tags), "its tags are not sorted")
    if kind == "table":
        return CLASSES[kind].load(parts, tags)
    require(
        kind in CLASSES and len(tags) <= (MAX_TAGS if kind == "pruned" else 2 * MAX_DENSE_TAGS),
        "its kind or size is unknown",
    )
    structure, name = Structure(kind in TREE_KINDS, parts.strings("relations")), parts.value("scheme", str, type(None))
    require(not (name and structure.is_tree), "a tree has a span scheme")
    notation = parts.value("notation", str) if name and parts.version >= 3 else "B-X without M"
    return CLASSES[kind].load(parts, tags, structure, Scheme(name, notation) if name else None)
