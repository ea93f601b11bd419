"""What each kind of model puts in its file, and the checks on reading it back. See docs/model-format.md."""

from dataclasses import replace
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp.corpus.spans import Scheme
from seqbp.features.custom import MAX_VALUE
from seqbp.features.extraction import HEAD
from seqbp.features.guesser import Guesser
from seqbp.features.keys import keys_of
from seqbp.features.lexicon import Lexicon
from seqbp.features.scaling import Scaling
from seqbp.features.structure import Structure
from seqbp.features.templates import is_word_attribute, looks_at_one_word, parts_of
from seqbp.features.weights import FeatureWeights
from seqbp.models.archive import Parts, require
from seqbp.models.crf.inputs import Inputs
from seqbp.models.crf.model import Crf
from seqbp.models.hmm.model import Hmm, SoftCounts
from seqbp.models.hmm.tables import TableHmm
from seqbp.models.labels import MAX_TAGS
from seqbp.models.model import Model

_MOST = 1e15  # of a count
_HEAVIEST = 1e4  # of a weight
_MAX_TEMPLATES = 10_000


def model_parts(model: Model) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the arrays."""
    fields: dict[str, Any] = {"kind": model.kind, "tags": model.tags}
    if isinstance(model, TableHmm):
        fields |= {"words": model.words, "has_end": model.has_end, "steps": model.steps, "emissions": model.emissions}
    elif isinstance(model, Hmm | Crf):
        fields |= {
            "relations": model.structure.relations,
            "scheme": model.scheme.name if model.scheme else None,
            "notation": model.scheme.notation if model.scheme else None,
        }
        fields |= _guesser_fields(model.guesser) | (
            _hmm_fields(model) if isinstance(model, Hmm) else _crf_fields(model)
        )
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    return {name: value for name, value in fields.items() if name not in arrays}, arrays


def read_model(parts: Parts) -> Model:
    kind, tags, words = parts.value("kind", str), parts.strings("tags"), parts.strings("words")
    require(bool(tags) and list(tags) == sorted(tags), "its tags are not sorted")
    require(len(np.unique(keys_of(words))) == len(words) > 0, "its words are not distinct")
    if kind == "table":
        steps = parts.array("steps", np.float64, (1, len(tags) + 1, len(tags) + 1), 0, np.finfo(float).max)
        emissions = parts.array("emissions", np.float64, (len(words), len(tags)), 0, np.finfo(float).max)
        return TableHmm(tags, words, steps, emissions, parts.value("has_end", bool))
    require(kind in ("hmm", "hmt", "crf", "tree") and len(tags) <= 2 * MAX_TAGS, "its kind or size is unknown")
    structure = Structure(kind in ("hmt", "tree"), parts.strings("relations"))
    scheme = parts.value("scheme", str, type(None))
    require(not (scheme and structure.is_tree), "a tree has a span scheme")
    notation = parts.value("notation", str) if scheme and parts.header["version"] >= 3 else "B-X without M"
    read = _read_hmm if kind in ("hmm", "hmt") else _read_crf
    return read(parts, structure, Scheme(scheme, notation) if scheme else None, _read_guesser(parts, tags, words))


def _guesser_fields(guesser: Guesser) -> dict[str, Any]:
    lexicon = guesser.lexicon
    return {
        "words": list(lexicon.words),
        "lexicon_entries": lexicon.entries,
        "lexicon_counts": lexicon.counts,
        "guess_count": guesser.guess_count,
        "guess_templates": guesser.templates,
        **_weight_fields("guess", guesser.weights),
    }


def _read_guesser(parts: Parts, tags: tuple[str, ...], words: tuple[str, ...]) -> Guesser:
    entries = parts.array("lexicon_entries", np.int64, (None, 2), 0, [len(words) - 1, len(tags) - 1])
    require(bool(np.all(np.diff(entries @ [len(tags), 1]) > 0)), "its lexicon is not sorted")
    lexicon = Lexicon(tags, words, entries, parts.array("lexicon_counts", np.float64, (len(entries),), 0, _MOST))
    templates = _read_templates(parts, "guess_templates", [], False)
    require(all(map(looks_at_one_word, templates)), "its guesser looks beyond the word")
    return Guesser(lexicon, templates, _read_weights(parts, "guess", len(tags)), parts.positive("guess_count"))


def _weight_fields(name: str, weights: FeatureWeights) -> dict[str, Array]:
    return {f"{name}_keys": weights.keys, f"{name}_steps": weights.steps, f"{name}_scales": weights.scales}


def _read_weights(parts: Parts, name: str, tags: int) -> FeatureWeights:
    keys = parts.array(f"{name}_keys", np.int64, (None,))
    steps = parts.array(f"{name}_steps", np.int8, (len(keys), tags))
    return FeatureWeights(keys, steps, parts.array(f"{name}_scales", np.float32, (len(keys),), 0, _HEAVIEST))


def _read_templates(parts: Parts, name: str, of_tokens: list[str], is_tree: bool) -> tuple[str, ...]:
    templates = parts.strings(name)
    require(len(templates) <= _MAX_TEMPLATES, "it has too many templates")
    for neighbour, attribute in (part for template in templates for part in parts_of(template)):
        known = is_word_attribute(attribute) or attribute in of_tokens
        require(known and (is_tree or neighbour != HEAD), f"a template reads the unknown attribute {attribute!r}")
    return templates


def _hmm_fields(hmm: Hmm) -> dict[str, Any]:
    return {
        "order": hmm.order,
        "bigrams": hmm.bigrams,
        "trigrams": hmm.trigrams,
        "trigram_counts": hmm.trigram_counts,
        "trigram_smoothing": hmm.trigram_smoothing,
        **{f"soft_{name}": value for name, value in hmm.soft._asdict().items()},
    }


def _read_hmm(parts: Parts, structure: Structure, scheme: Scheme | None, guesser: Guesser) -> Hmm:
    tags, order = len(guesser.lexicon.tags), parts.value("order", int)
    require(order == 1 or (order == 2 and not structure.is_tree), "its order is unknown")
    shape = len(structure.type_names), tags + 1, tags + 1
    trigrams = parts.array("trigrams", np.int64, (None, 3), 0, [tags, tags - 1, tags])
    require(bool(np.all(np.diff(trigrams @ [(tags + 1) ** 2, tags + 1, 1]) > 0)), "its trigrams are not sorted")
    cells = parts.array("soft_cells", np.int64, (None,), 0, len(guesser.lexicon.words) * tags - 1)
    soft_emissions = parts.array("soft_emissions", np.float64, (len(cells),), 0, _MOST)
    scales = parts.array("soft_scales", np.float64, (len(guesser.lexicon.words),), 1 / _MOST, _MOST)
    soft = SoftCounts(scales, cells, soft_emissions, parts.array("soft_bigrams", np.float64, shape, 0, _MOST))
    bigrams = parts.array("bigrams", np.float64, shape, 0, _MOST)
    counts = parts.array("trigram_counts", np.float64, (len(trigrams),), 1, _MOST)
    return Hmm(order, structure, scheme, guesser, bigrams, trigrams, counts, parts.positive("trigram_smoothing"), soft)


def _crf_fields(crf: Crf) -> dict[str, Any]:
    return {
        "columns": crf.inputs.columns,
        "column_values": [None if values is None else sorted(values) for values in crf.inputs.seen],
        **{f"numeric_{name}": value for name, value in vars(crf.inputs.scaling).items()},
        "has_features": crf.inputs.has_features,
        "templates": crf.templates,
        "tables": crf.tables,
        "temperature": crf.temperature,
        **_weight_fields("feature", crf.weights),
    }


def _read_column_values(parts: Parts, columns: int) -> tuple[frozenset[str] | None, ...]:
    seen = parts.value("column_values", list)
    are_names = all(each is None or (type(each) is list and set(map(type, each)) <= {str}) for each in seen)
    require(are_names and len(seen) in (0, columns), "column_values is not a list for each column")
    return tuple(None if each is None else frozenset(each) for each in seen)


def _read_scaling(parts: Parts) -> Scaling:
    keys = parts.array("numeric_keys", np.int64, (None,))
    require(bool(np.all(keys[1:] > keys[:-1])), "its numeric features are not sorted")
    centres = parts.array("numeric_centres", np.float64, keys.shape, -MAX_VALUE, MAX_VALUE)
    units = parts.array("numeric_units", np.float64, keys.shape, np.nextafter(0, 1), 2 * MAX_VALUE)
    return Scaling(keys, centres, units, parts.array("numeric_zero_apart", bool, keys.shape))


def _read_crf(parts: Parts, structure: Structure, scheme: Scheme | None, guesser: Guesser) -> Crf:
    tags = len(guesser.lexicon.tags)
    inputs = Inputs(structure, parts.strings("columns"), parts.value("has_features", bool))
    if parts.header["version"] >= 3:
        inputs = replace(inputs, seen=_read_column_values(parts, len(inputs.columns)), scaling=_read_scaling(parts))
    templates = _read_templates(parts, "templates", inputs.attributes, structure.is_tree)
    tables = parts.array("tables", np.float64, (len(structure.type_names), tags, tags), -_HEAVIEST, _HEAVIEST)
    weights = _read_weights(parts, "feature", tags)
    return Crf(inputs, scheme, guesser, templates, weights, tables, parts.positive("temperature"))
