"""Train the bundled models on the training split of UD English-EWT. Name some of them to make only those."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import seqbp
from seqbp.models.segmentation.english import with_english_examples
from seqbp.models.segmentation.training import train_tokenizer
from seqbp.tagging.tokenizers import BUNDLED_FOLDER

NAMES = ("en-tokenizer", "en", "en-ptb", "en-pipeline")
CREDIT = (
    "Trained on the Universal Dependencies English Web Treebank (UniversalDependencies/UD_English-EWT at 15d613d), "
    "labelled by Silveira et al. (2014) and the UD contributors."
)
LICENCE = "CC BY-SA 4.0, https://creativecommons.org/licenses/by-sa/4.0/"


def build(name: str, treebank: Path) -> seqbp.Tokenizer | seqbp.Tagger | seqbp.Pipeline:
    """The others carry no tokeniser, since an English model gets `en-tokenizer`."""
    corpus, facts = (
        seqbp.read_corpus(treebank, "xpos" if name == "en-ptb" else "upos"),
        {"credit": CREDIT, "licence": LICENCE},
    )
    if name == "en-tokenizer":
        rng = np.random.default_rng(0)
        return train_tokenizer(with_english_examples(corpus, rng), rng, thorough=True)
    if name == "en-pipeline":
        nlp = seqbp.train_pipeline(corpus, tokenizer=False, progress=True).replacing(upos=seqbp.load("en"))
        return replace(nlp, _about=nlp.about | facts)
    return seqbp.train(corpus, tokenizer=False, progress=True).noting(**facts)


def main() -> None:
    if "SEQBP_DATA" not in os.environ:
        sys.exit("set SEQBP_DATA to a folder that holds ud/en_ewt-ud-train.conllu; see corpora/README.md")
    if unknown := set(sys.argv[1:]).difference(NAMES):
        sys.exit(f"there is no model {min(unknown)}; choose among {', '.join(NAMES)}")
    for name in sys.argv[1:] or NAMES:
        path = BUNDLED_FOLDER / f"{name}.seqbp"
        build(name, Path(os.environ["SEQBP_DATA"], "ud", "en_ewt-ud-train.conllu")).save(path)
        print(f"{name}: {path.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
