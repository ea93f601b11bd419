"""Make the bundled English models from UD English-EWT and raw text. It takes about 100 minutes on two cores.

    SEQBP_DATA=... python scripts/build_bundled_models.py

A fine-tuned encoder, the teacher, labels the raw sentences that a student finds hardest, in rounds. The bundled models
learn from those labels and the treebank. Each step keeps its result in a work folder, and a rerun goes on from there.
That folder is in the user's cache, or is the one that SEQBP_WORK names.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pooch
from english import selection, taught
from english.shrinking import shrunk
from english.variations import with_variations

import seqbp
from seqbp._support.archive import write_archive
from seqbp._support.files import atomic_write, text_output
from seqbp._support.parallel import spread
from seqbp._support.progress import track
from seqbp.corpus.treebank import cells_of
from seqbp.features.batch import Batch
from seqbp.models.crf.training import fit_temperature
from seqbp.models.encoders.hardware import keep_to_one_thread
from seqbp.models.labels import Labels
from seqbp.models.segmentation.english import with_english_examples
from seqbp.models.segmentation.training import train_tokenizer
from seqbp.tagging.constraints import ConstrainedModel
from seqbp.tagging.loading import BUNDLED, PIPELINE_PART
from seqbp.tagging.pipeline_training import PipelineTrainer
from seqbp.tagging.stages import fill_columns
from seqbp.tagging.tagger import unwrap
from seqbp.tagging.tokenizers import BUNDLED_FOLDER

WORK = Path(os.environ.get("SEQBP_WORK") or pooch.os_cache("seqbp-bundled-models"))
ENCODER = "FacebookAI/roberta-base"
ROUNDS, ROUND_WORDS, BLOCK = 3, 700_000, 1000  # a block is the sentences that are labelled and saved at once
INPUTS = {"upos": (), "xpos": (), "feats": ("upos", "xpos")}  # the first two are taggers by themselves
SIZES = {"upos": (350_000, 40_000), "xpos": (330_000, 40_000), "feats": (100_000, 20_000)}  # of `shrunk`
FACTS = {
    "credit": (
        "Trained on the Universal Dependencies English Web Treebank (UniversalDependencies/UD_English-EWT at 15d613d), "
        f"labelled by Silveira et al. (2014) and the UD contributors, and on raw text that a fine-tuned {ENCODER} "
        "labelled. seqbp's NOTICE lists the sources of that text."
    ),
    "licence": "CC BY-SA 4.0, https://creativecommons.org/licenses/by-sa/4.0/",
}


class Build:
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work
        work.mkdir(parents=True, exist_ok=True)
        self.train, self.dev = (seqbp.read_corpus(data / f"ud/en_ewt-ud-{split}.conllu") for split in ("train", "dev"))

    def kept(self, name: str, make: Callable[[], Any], save: Callable[[Any, Path], Any]) -> Path:
        """The file of a step, which is made only if it is not there."""
        if not (path := self.work / name).exists():
            print(f"making {name}", file=sys.stderr, flush=True)
            save(make(), path)
        return path

    def tokenizer(self) -> seqbp.Tokenizer:
        rng = np.random.default_rng(0)
        return train_tokenizer(with_english_examples(self.train, rng), rng, thorough=True)

    @cached_property
    def teacher(self) -> seqbp.Pipeline:
        def make() -> seqbp.Pipeline:
            options: Any = {"encoder": ENCODER, "fine_tune": True, "tokenizer": False, "progress": True}
            return seqbp.train_pipeline(self.train, dev=self.dev, **options)

        return seqbp.pipeline(self.kept("teacher.seqbp", make, seqbp.Pipeline.save))

    @cached_property
    def pool(self) -> selection.Pool:
        def make() -> selection.Pool:
            gold = seqbp.read_corpus(sorted(self.data.glob("ud/en_*.conllu")))
            return selection.read_pool(self.data / "raw-english", gold)

        return json.loads(self.kept("sentences.json", make, _save_json).read_bytes())

    def labelled(self, rounds: int) -> list[taught.Taught]:
        """The sentences of so many rounds, in the order of their texts."""
        found: dict[tuple[str, int], taught.Taught] = {}
        for number in range(rounds):
            path = self.kept(f"round-{number}.json", partial(self._choose, found), _save_json)
            places = [(genre, at) for genre, own in json.loads(path.read_bytes()).items() for at in own]
            blocks = [(f"round-{number}-{at}.jsonl.gz", places[at : at + BLOCK]) for at in range(0, len(places), BLOCK)]
            if missing := [block for block in blocks if not (self.work / block[0]).exists()]:
                shared = self.teacher, self.pool, self.work
                keep_to_one_thread()  # a block on each core is faster than both cores on one
                list(track(spread(_label_block, shared, missing, -1), f"labelling round {number}", True, "block"))
            found |= zip(places, chain.from_iterable(taught.load(self.work / name) for name, _ in blocks))
        return [found[place] for place in sorted(found)]

    def _choose(self, found: dict[tuple[str, int], taught.Taught]) -> dict[str, list[int]]:
        """By a quick student of Penn tags, which draw more distinctions than UD's."""
        known = [[(word.form, word.tag("xpos")) for word in found[place]] for place in sorted(found)]
        gold = [list(zip(each.words, each.columns["xpos"])) for each in self.train]
        taken = {genre: [at for own, at in found if own == genre] for genre in self.pool}
        return selection.hardest(seqbp.train(gold + known, epochs=2, progress=True), self.pool, taken, ROUND_WORDS)

    def student(self) -> seqbp.Pipeline:
        cells, sentences = cells_of(self.train), with_variations(self.labelled(ROUNDS))
        tags = {name: tuple(sorted(set(chain.from_iterable(cells[name])))) for name in INPUTS}
        with closing(taught.as_text(sentences, tags)) as text:
            rng = np.random.default_rng(0)
            trainer = PipelineTrainer(self.train, cells, self.dev, cells_of(self.dev), text, rng, True)
            for name, inputs in INPUTS.items():
                trainer.add_stage(name, inputs)
            return trainer.finished(tokenizer=False)


def _save_json(value: Any, path: Path) -> None:
    with text_output(path) as file:
        json.dump(value, file)


def _label_block(shared: tuple[seqbp.Pipeline, selection.Pool, Path], block: tuple[str, list[tuple[str, int]]]) -> None:
    (teacher, pool, work), (name, places) = shared, block
    taught.save(taught.label(teacher, [pool[genre][at] for genre, at in places]), work / name)


def bundle(nlp: seqbp.Pipeline, dev: seqbp.Corpus) -> None:
    """The pipeline's first two stages are the two taggers, and its own file has only the rest."""
    stages = {name: ConstrainedModel(shrunk(unwrap(nlp.taggers[name]).model, *SIZES[name])) for name in INPUTS}
    fill_columns(seqbp.Pipeline({name: stages[name] for name in BUNDLED.values()}), batch := Batch(dev))
    feats: Any = stages["feats"].model  # it loses the most features, and is calibrated again
    answers = Labels.of(cells_of(dev, ["feats"])["feats"], feats.tags)
    stages["feats"] = ConstrainedModel(
        feats.cooled(feats.temperature * fit_temperature(feats.potentials(batch), answers))
    )
    fields = replace(nlp, _stages=stages, _about=nlp.about | FACTS)._fields()
    for name, column in BUNDLED.items():
        seqbp.Tagger(stages[column], column, fields["about"]).save(BUNDLED_FOLDER / f"{name}.seqbp")
        del fields["stages"][column]
    with atomic_write(PIPELINE_PART) as file:
        write_archive(file, fields, compress=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.parse_args()
    if "SEQBP_DATA" not in os.environ:
        parser.error("set SEQBP_DATA to a folder that holds ud/ and raw-english/; see corpora/README.md")
    build = Build(Path(os.environ["SEQBP_DATA"]), WORK)
    tokenizer = seqbp.tokenizer(build.kept("tokenizer.seqbp", build.tokenizer, seqbp.Tokenizer.save))
    tokenizer.save(BUNDLED_FOLDER / "en-tokenizer.seqbp")
    bundle(seqbp.pipeline(build.kept("student.seqbp", build.student, seqbp.Pipeline.save)), build.dev)
    for path in sorted(BUNDLED_FOLDER.glob("en*")):
        print(f"{path.name}: {path.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
