"""`seqbp rank`."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click

import seqbp
from seqbp._support.files import check_writable, has_contents, not_replaced, suffix_of
from seqbp.cli import common
from seqbp.cli.tagging.request import Request
from seqbp.corpus import OUTPUT_FORMATS, Corpus, Sentence, open_input
from seqbp.corpus.formats.detection import SUFFIXES
from seqbp.corpus.sentence import trusted_sentence
from seqbp.corpus.streams.entries import Entry
from seqbp.corpus.streams.options import Options
from seqbp.corpus.writing import corpus_text


@click.command(cls=common.Command)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@common.model_option
@common.top_option
@click.option("--per-word", is_flag=True, help="Divide each sentence's entropy by its length.")
@click.option("--labelled", multiple=True, metavar="CORPUS", help="Leave out the sentences that this corpus has.")
@click.option("-o", "--output", metavar="FILE", help="Write the sentences here, with the model's tags to correct.")
@click.option("--to", type=click.Choice(OUTPUT_FORMATS), help="The format for that.  [default: by -o]")
@common.json_option
@common.document_options
@common.reading_options
@common.tokenizer_options
def rank(
    files: tuple[str, ...],
    model: str,
    top: int,
    per_word: bool,
    labelled: tuple[str, ...],
    output: str | None,
    to: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Find the sentences that a tagger is least sure of: the ones to annotate next."""
    cutting, documents = common.take(reading, common.tokenizer_options), common.take(reading, common.document_options)
    to = _output_format(output, to, as_json)
    tagger = common.load_tagger(model, reading["column"])
    tagger, options = common.with_tokenizer(tagger, Options(encoding=reading["encoding"]), **cutting)
    done = seqbp.read_corpus(labelled, like=tagger, encoding=options.encoding) if labelled else Corpus() if to else None
    bad = common.BadDocuments()
    if any(documents.values()):
        request = Request(files, model, "-", None, 1, False, **documents)
        sentences = _of_documents(request, replace(options, format=reading["format"], tagging=True), bad)
    else:
        sentences = (each.sentence for each in open_input(files, like=tagger, multiwords=options.multiwords, **reading))
    ranked = seqbp.most_uncertain(tagger, sentences, top or None, per_word=per_word, labelled=done)
    if to:
        _write(tagger, [each.sentence for each in ranked], output or "-", to)
    else:
        _show(ranked, as_json)
    bad.check()


def _output_format(output: str | None, to: str | None, as_json: bool) -> str | None:
    """An output never replaces a file, since that may hold a person's corrections."""
    if as_json and (output or to):
        raise click.UsageError("--json lists the sentences, and -o and --to write them tagged; choose one")
    if output not in (None, "-"):
        check_writable(str(output))
        if has_contents(str(output)):
            raise not_replaced(str(output), "it may hold corrections")
    if output and (to := to or SUFFIXES.get(suffix_of(output))) not in OUTPUT_FORMATS:
        raise click.UsageError(f"cannot tell a format from the name {output}; choose one with --to")
    return to


def _of_documents(request: Request, options: Options, bad: common.BadDocuments) -> Iterator[Sentence]:
    from seqbp.cli.tagging.documents import Input

    for part in Input(request, options, bad.report).parts():
        yield from (each.sentence for each in part.read(options.tokenizer) if isinstance(each, Entry))


def _write(tagger: "seqbp.Tagger", sentences: list[Sentence], output: str, format: str) -> None:
    """Each sentence has the columns that the tagger reads too, so that `train` finds them."""
    from seqbp.tagging.tagger import unwrap

    tagged = (
        trusted_sentence(each, tags=[tag for _, tag in own])
        for each, own in zip(sentences, tagger.tag_sents(sentences))
    )
    scorers = getattr(unwrap(tagger).model, "scorers", ())
    inputs = [
        name for each in scorers[:1] for name in each.inputs.columns if all(name in own.columns for own in sentences)
    ]
    common.write_output([corpus_text(Corpus(tagged, tagger.column), format, inputs)], output, None)
    if output != "-":
        common.note(f"Wrote {len(sentences):,} sentences to {output}, with the model's tags to correct.")


def _show(ranked: list[Any], as_json: bool) -> None:
    found: list[dict[str, Any]] = []
    for number, entropy, sentence in ranked:
        place = sentence.source.locate() if sentence.source else ""
        found.append({"place": place, "sentence": number, "entropy": entropy, "tokens": list(sentence.words)})
    if as_json:
        click.echo(json.dumps(found, indent=2))
    else:
        rows = [(each["place"], " ".join(each["tokens"]), f"{each['entropy']:.3f}") for each in found]
        common.print_table("The most uncertain sentences", ("place", "sentence", "nats"), rows, 2)
