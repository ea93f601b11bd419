"""CoNLL-U for a sentence that came from somewhere else."""

from collections.abc import Sequence
from itertools import pairwise

from seqbp.corpus.conllu import NAMES, with_confidences
from seqbp.corpus.records import Extras, writable, writable_words
from seqbp.corpus.sentence import Label, Sentence


def write_conllu(sentence: Sentence, tags: Sequence[Label], extras: Extras, column: str | None) -> str:
    """A sentence as CoNLL-U, with its tags under `column` if that is a CoNLL-U tag column, else UPOS."""
    table: dict[str, Sequence[str]] = dict.fromkeys(NAMES, ["_"] * len(sentence))
    known = {name: sentence.columns[name] for name in NAMES[2:] if name in sentence.columns}
    if sentence.heads is not None:
        known["head"] = list(map(str, sentence.heads))
    if sentence.relations is not None:
        known["deprel"] = sentence.relations
    for name, values in known.items():
        table[name] = writable([value or "_" for value in values], "conllu", sentence)
    table["id"] = list(map(str, range(1, len(sentence) + 1)))
    table["form"] = writable_words(sentence, "conllu")
    comment = ""
    if sentence.offsets is not None:
        spaces = [" " if end < start else "" for (_, end), (start, _) in pairwise(sentence.offsets)]
        table["misc"] = [*("_" if space else "SpaceAfter=No" for space in spaces), "_"]
        comment = f"# text = {''.join(map(str.__add__, sentence.words, [*spaces, '']))}\n"
    name = column if column in ("lemma", "xpos", "feats", "deprel") else "upos"
    table[name] = writable(tags, "conllu", sentence, missing="_")
    if extras.confidences is not None:
        table["misc"] = with_confidences(table["misc"], extras)
    return comment + "\n".join(map("\t".join, zip(*table.values()))) + "\n\n"
