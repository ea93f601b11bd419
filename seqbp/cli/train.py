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
@click.option("--teacher", metavar="MODEL", help="A better model, which labels --raw for this one to learn from too.")
@click.option("--raw", multiple=True, metavar="TEXT", help="Untagged text, for a --teacher or for an HMM's Baum-Welch.")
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
    teacher: str | None,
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
    if teacher and not raw:
        raise click.UsageError("--teacher needs --raw text to label")
    if pipeline:
        if base or (raw and not teacher) or options.keys() - {"seed", "tokenizer", "encoder", "fine_tune"}:
            raise click.UsageError(
                "of the training options, --pipeline takes only --columns, --tokenizer, --dev, --seed, "
                "--encoder, --fine-tune, and --teacher with --raw"
            )
        if teacher:
            options |= {"teacher": seqbp.pipeline(teacher), "raw": _raw_files(raw, reading)}
        return _train_pipeline(corpora, output, dev, reading, columns=columns and columns.lower().split(","), **options)
    if columns:
        raise click.UsageError("--columns needs --pipeline; a tagger learns one --column")
    old = seqbp.load(base) if base else None
    if raw and not teacher and options.get("kind", old.kind if old else "crf") not in ("hmm", "hmt"):
        raise click.UsageError("--raw needs --kind hmm or hmt, or a --teacher: a CRF learns only from tags")
    corpus = seqbp.read_corpus(corpora, like=old, tokenizer=options.get("tokenizer") or None, **reading)
    if dev:
        options["dev"] = seqbp.read_corpus(dev, like=corpus, **reading)
    if teacher:
        options |= {"teacher": common.load_tagger(teacher, corpus.column), "raw": _raw_files(raw, reading)}
    tagger = seqbp.train(corpus, base=old, progress=True, **options)
    if raw and not teacher:
        untagged = [sentence for name in raw for sentence in _read_raw(name, tagger, reading)]
        tagger = seqbp.baum_welch(untagged, tagger, workers=workers, progress=True)
    tagger.save(output)
    click.echo(common.describe(corpus))
    if teacher:
        _report_teaching(tagger)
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
    if "teacher" in options:
        _report_teaching(nlp)
    click.echo(printable(f"Saved the pipeline for {', '.join(nlp.columns)} to {output}."))


def _report_teaching(student: "seqbp.Tagger | seqbp.Pipeline") -> None:
    click.echo(f"The teacher labelled {student.about['raw_tokens']:,} tokens of raw text.")


def _raw_files(names: tuple[str, ...], reading: dict[str, Any]) -> list[Any]:
    from seqbp.tagging.unlabelled import RawFile

    return [RawFile(name, _raw_reading(name, reading)) for name in names]


def _read_raw(name: str, tagger: "seqbp.Tagger", reading: dict[str, Any]) -> list[Sentence]:
    return [record.sentence for record in open_input(name, like=tagger, **_raw_reading(name, reading))]


def _raw_reading(name: str, reading: dict[str, Any]) -> dict[str, Any]:
    """What was said of the corpus's columns must not make a table of prose, so it holds only for a known suffix."""
    shared = ["encoding", "word_column", "header"] if suffix_of(name) in SUFFIXES else ["encoding"]
    return {key: reading[key] for key in shared}
