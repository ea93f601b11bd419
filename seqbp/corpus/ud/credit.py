"""What a model records of the treebanks that it learnt from."""

from collections.abc import Mapping
from typing import Any

from seqbp.corpus.sentence import Corpus


def credited(about: Mapping[str, Any], corpus: Corpus) -> dict[str, Any]:
    """A model's `about`, with the corpus's treebanks added to its "treebanks" and its "licence"."""
    about = dict(about)
    for treebank in corpus.treebanks:
        known = about["treebanks"] if isinstance(about.get("treebanks"), list) else []
        about["treebanks"] = known if treebank._asdict() in known else [*known, treebank._asdict()]
        old, new = str(about.get("licence", "")), f"{treebank.name} {treebank.release}: {treebank.licence}"
        about["licence"] = old if new in old else "; ".join(filter(None, [old, new]))
    return about
