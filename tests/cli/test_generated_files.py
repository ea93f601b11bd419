"""Random files of every format: each data row is a token or is reported, and tagging in place changes only tags."""

import csv
import io
import json
import random

import pytest

import seqbp

WORDS = [
    "owl",
    "The",
    "word",
    "tag",
    "#",
    "#tag",
    '"',
    ",",
    ";",
    "'",
    "_",
    "1",
    "2-3",
    "NA",
    "é",
    "猫",
    "<b>",
    "a/b",
    "%",
]
TAGS = ["NOUN", "VERB", "DET", "PUNCT"]
SLOT = "\ue000"  # where a tag goes


def conllu(rng, sentence, _):
    rows = [f"{at}\t{word}\t{word}\t{SLOT}\t_\t_\t0\tdep\t_\tA=b" for at, word in enumerate(sentence, 1)]
    return rng.choice(["", "# text = NOUN\n", "1-2\tx" + "\t_" * 8 + "\n"]) + "\n".join(rows) + "\n\n"


def columns(gaps, numbered=False, ragged=False):
    def render(rng, sentence, _):
        rows = [
            [*[str(at)] * numbered, word, SLOT, *["x"] * rng.randrange(1 + 2 * ragged)]
            for at, word in enumerate(sentence, 1)
        ]
        aside = rng.choice(["", "", "# a remark of some length\n", "-DOCSTART-\n\n", "<s>\n"])
        return aside + "".join(rng.choice(gaps).join(row) + "\n" for row in rows) + rng.choice(["\n", "\n\n", " \n"])

    return render


def comma_separated(separator):
    def render(rng, sentence, number):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, lineterminator="\n", quoting=rng.choice([0, csv.QUOTE_ALL]))
        writer.writerows([["sentence", "word", "tag", "note"]] * (number == 0))
        for word in sentence:
            writer.writerow([number, word, rng.choice([SLOT, f" {SLOT} "]), rng.choice(["", " x ", "a\n\nb", '"'])])
        return text.getvalue()

    return render


def json_lines(rng, sentence, number):
    values = {"id": number, "tokens": sentence, "meta": {"tags": []}, "tags": ["@"] * len(sentence), "score": 7.5}
    line = json.dumps(values, ensure_ascii=rng.random() < 0.5, separators=rng.choice([(",", ":"), (" , ", " : ")]))
    return line.replace("@", SLOT).replace("7.5", "1e400") + rng.choice(["\n", " \n\n"])


def inline(mark):
    return lambda rng, sentence, _: (
        "".join(rng.choice([" ", "\t", "  "]) + word + mark + SLOT for word in sentence) + rng.choice(["\n", " \n\n"])
    )


def penn(rng, sentence, _):
    return "( (S (-NONE- *) " + rng.choice([" ", "\n  "]).join(f"({SLOT} {word})" for word in sentence) + "))\n"


FORMATS = {
    "a.conllu": (conllu, {}),
    "tabs.conll": (columns(["\t"]), {}),
    "spaces.conll": (columns([" ", "   "]), {}),
    "numbered.tsv": (columns(["\t"], numbered=True), {}),
    "ragged.tsv": (columns(["\t"], numbered=True, ragged=True), {"word_column": 2, "column": 3}),
    "ragged.conll": (columns([" "], ragged=True), {"word_column": 1, "column": 2}),
    "commas.csv": (comma_separated(","), {}),
    "semicolons.csv": (comma_separated(";"), {}),
    "a.jsonl": (json_lines, {}),
    "a.slash": (inline("/"), {}),
    "underscore.txt": (inline("_"), {"format": "underscore"}),
    "a.mrg": (penn, {}),
}


@pytest.mark.filterwarnings("ignore:.*no sentence breaks")
@pytest.mark.parametrize("name", FORMATS)
def test_every_row_is_a_token_and_only_tags_change(name, run, tmp_path, monkeypatch):
    monkeypatch.setattr("seqbp.corpus.streams.sources.CHUNK_LENGTH", 900)
    (render, options), path, rng, refused = FORMATS[name], tmp_path / name, random.Random(name), 0
    flags = [
        each
        for key, value in options.items()
        for each in ("--" + key.replace("_", "-").replace("format", "from"), value)
    ]
    for _ in range(40):
        sentences = [rng.choices(WORDS, k=rng.randint(1, 6)) for _ in range(rng.choice([2, 5, 40]))]
        template = rng.choice(["", "\ufeff"]) + "".join(render(rng, each, at) for at, each in enumerate(sentences))
        template = template.replace("\n", rng.choice(["\n", "\r\n"])).replace(SLOT, "\0")
        old = rng.choices(TAGS, k=template.count("\0"))

        def filled(tags, gaps=template.split("\0")):  # noqa: B008
            return "".join(gap + tag for gap, tag in zip(gaps, [*tags, ""])).encode()

        path.write_bytes(filled(old))
        try:
            corpus = seqbp.read_corpus(path, **options)
        except seqbp.SeqbpError as error:
            assert name in str(error)
            refused += 1
            continue
        assert [each.words for each in corpus] == sentences
        assert [tag for each in corpus for tag in each.tags] == old
        run("tag", path, "-o", path, *flags)
        assert path.read_bytes() == filled(tag for each in seqbp.load("en").tag_sents(sentences) for _, tag in each)
    assert refused <= 2
