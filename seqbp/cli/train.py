"""`seqbp train`."""

from typing import Any

import click

import seqbp
from seqbp._support.files import MODEL, check_output, suffix_of
from seqbp._support.printing import printable
from seqbp.cli import common
from seqbp.corpus import Sentence, open_input
from seqbp.corpus.formats.detection import SUFFIXES
from seqbp.corpus.treebank import ANY_TREEBANK
from seqbp.corpus.ud.sources import with_split


@click.command(cls=common.Command)
@click.argument("corpora", nargs=-1, required=True, metavar="CORPUS...")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--pipeline", is_flag=True, help="Learn every column that a treebank fills: UPOS, XPOS, FEATS and LEMMA.")
@click.option("--columns", metavar="NAME,...", help="With --pipeline, learn only these, such as upos,lemma.")
@common.training_options
@click.option("--encoder", metavar="NAME", help="A pretrained transformer: its Hugging Face name, or its folder.")
@click.option("--fine-tune", is_flag=True, help="Train the encoder too.")
@click.option("--tokenizer", metavar="MODEL", help="Carry this model's tokeniser; or with `none`, learn none.")
@click.option("--dev", multiple=True, metavar="CORPUS", help="Tagged text to calibrate a CRF on.")
@click.option("--continue", "base", metavar="MODEL", help="Continue from this model.")
@click.option("--raw", multiple=True, metavar="FILE", help="Untagged text that an HMM then learns from, by Baum-Welch.")
@common.workers_option
@common.corpus_options
def train(
    corpora: tuple[str, ...],
    output: str,
    pipeline: bool,
    columns: str | None,
    encoder: str | None,
    fine_tune: bool,
    tokenizer: str | None,
    dev: tuple[str, ...],
    base: str | None,
    raw: tuple[str, ...],
    workers: int,
    **reading: Any,
) -> None:
    """Train a tagger, or a pipeline. A CORPUS is a file, a folder, -, ud:NAME or nltk:NAME."""
    if output == "-":
        raise click.UsageError("a model is written to a file, so -o cannot be -")
    check_output(output, MODEL)
    options = common.take(reading, common.training_options)
    options |= {"encoder": encoder, "fine_tune": fine_tune}
    if tokenizer:
        options["tokenizer"] = tokenizer != "none" and seqbp.tokenizer(tokenizer)
    dev = with_split(dev, "dev")
    if pipeline:
        if base or raw or options.keys() - {"seed", "tokenizer", "encoder", "fine_tune"}:
            raise click.UsageError(
                "of the training options, --pipeline takes only --columns, --tokenizer, --dev, --seed, "
                "--encoder and --fine-tune"
            )
        return _train_pipeline(corpora, output, dev, reading, columns=columns and columns.lower().split(","), **options)
    if columns:
        raise click.UsageError("--columns needs --pipeline; a tagger learns one --column")
    old = seqbp.load(base) if base else None
    if raw and options.get("kind", old.kind if old else "crf") not in ("hmm", "hmt"):
        raise click.UsageError("--raw needs --kind hmm or hmt: a CRF learns nothing from untagged text")
    corpus = seqbp.read_corpus(corpora, like=old, **reading)
    if dev:
        options["dev"] = seqbp.read_corpus(dev, like=corpus, **reading)
    tagger = seqbp.train(corpus, base=old, progress=True, **options)
    if raw:
        untagged = [sentence for name in raw for sentence in _read_raw(name, tagger, reading)]
        tagger = seqbp.baum_welch(untagged, tagger, workers=workers, progress=True)
    tagger.save(output)
    click.echo(common.describe(corpus))
    from seqbp.tagging.tagger import unwrap

    if scheme := unwrap(tagger).model.scheme:
        repaired = tagger.about["repaired"] - (old.about.get("repaired", 0) if old else 0)
        click.echo(f"The tags mark spans ({scheme.name}); ill-formed tags repaired: {repaired:,}.")
    click.echo(printable(f"Saved the {tagger.kind} tagger to {output}."))


def _train_pipeline(corpora: tuple[str, ...], output: str, dev: tuple[str, ...], reading: Any, **options: Any) -> None:
    corpus = seqbp.read_corpus(corpora, like=ANY_TREEBANK, **reading)
    held_out = seqbp.read_corpus(dev, like=ANY_TREEBANK, **reading) if dev else None
    nlp = seqbp.train_pipeline(corpus, dev=held_out, progress=True, **options)
    nlp.save(output)
    click.echo(common.describe(corpus))
    click.echo(printable(f"Saved the pipeline for {', '.join(nlp.columns)} to {output}."))


def _read_raw(name: str, tagger: "seqbp.Tagger", reading: dict[str, Any]) -> list[Sentence]:
    """What was said of the corpus's columns must not make a table of prose, so it holds only for a known suffix."""
    shared = ["encoding", "word_column", "header"] if suffix_of(name) in SUFFIXES else ["encoding"]
    return [record.sentence for record in open_input(name, like=tagger, **{key: reading[key] for key in shared})]
