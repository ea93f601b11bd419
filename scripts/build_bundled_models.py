"""Train the bundled models `en` and `en-ptb` on the training split of UD English-EWT, with the defaults."""

import os
import sys
from pathlib import Path

import seqbp
from seqbp.tagging.loading import BUNDLED_FOLDER

COLUMNS = {"en": "upos", "en-ptb": "xpos"}
CREDIT = (
    "Trained on the Universal Dependencies English Web Treebank (UniversalDependencies/UD_English-EWT at 15d613d), "
    "labelled by Silveira et al. (2014) and the UD contributors."
)
LICENCE = "CC BY-SA 4.0, https://creativecommons.org/licenses/by-sa/4.0/"


def main() -> None:
    if "SEQBP_DATA" not in os.environ:
        sys.exit("set SEQBP_DATA to a folder that holds ud/en_ewt-ud-train.conllu; see corpora/README.md")
    treebank = Path(os.environ["SEQBP_DATA"], "ud", "en_ewt-ud-train.conllu")
    for name, column in COLUMNS.items():
        path = BUNDLED_FOLDER / f"{name}.seqbp"
        tagger = seqbp.train(seqbp.read_corpus(treebank, column), progress=True)
        tagger.noting(credit=CREDIT, licence=LICENCE).save(path)
        print(f"{name}: {path.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
