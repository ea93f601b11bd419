"""`seqbp rank`."""

import json
from typing import Any

import click

import seqbp
from seqbp.cli import common
from seqbp.corpus import open_input
from seqbp.corpus.streams.options import Options


@click.command(cls=common.Command)
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@common.model_option
@common.top_option
@click.option("--per-word", is_flag=True, help="Divide each sentence's entropy by its length.")
@common.json_option
@common.reading_options
@common.tokenizer_options
def rank(files: tuple[str, ...], model: str, top: int, per_word: bool, as_json: bool, **reading: Any) -> None:
    """List the sentences that a tagger is least sure of: the ones to annotate next."""
    tagger, cutting = common.load_tagger(model, reading["column"]), common.take(reading, common.tokenizer_options)
    tagger, options = common.with_tokenizer(tagger, Options(encoding=reading["encoding"]), **cutting)
    records = open_input(files, like=tagger, multiwords=options.multiwords, **reading)
    sentences = (record.sentence for record in records)
    found: list[dict[str, Any]] = []
    for number, entropy, sentence in seqbp.most_uncertain(tagger, sentences, top or None, per_word=per_word):
        place = sentence.source.locate() if sentence.source else ""
        found.append({"place": place, "sentence": number, "entropy": entropy, "tokens": list(sentence.words)})
    if as_json:
        click.echo(json.dumps(found, indent=2))
    else:
        rows = [(each["place"], " ".join(each["tokens"]), f"{each['entropy']:.3f}") for each in found]
        common.print_table("The most uncertain sentences", ("place", "sentence", "nats"), rows, 2)
