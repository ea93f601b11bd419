"""The HTML report, read back as a reader's browser would read it."""

import json
import os
import shutil
import subprocess
from collections import Counter
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import numpy as np
import pytest
from pytest import approx

import seqbp
from seqbp.cli import main
from seqbp.evaluation.audit import suspects
from seqbp.evaluation.report import write_report
from seqbp.evaluation.significance import compare, confidence_intervals
from tests.samples import SAMPLE, entity_corpus, pairs

MARKUP = '"><script>document.title=1</script>&amp;{{7*7}}'


def parse(html):
    builder, parser = TreeBuilder(), HTMLParser()

    def start(tag, attributes):
        builder.start(tag, dict(attributes))
        if tag in ("meta", "br"):
            builder.end(tag)

    parser.handle_starttag, parser.handle_endtag = start, builder.end
    parser.handle_data = builder.data
    parser.feed(html[html.index("<html") :].strip())
    return builder.close()


def part(page, name):
    return page.find(f".//*[@id='{name}']")


def text(element):
    return " ".join("".join(element.itertext()).split())


def rows(element):
    return [list(map(text, row)) for row in element.iter("tr")]


def matrix(page):
    (_, *columns), *body = rows(part(page, "confusions"))
    return {(gold, tag): int(count) for gold, *counts in body for tag, count in zip(columns, counts) if count}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def report(path):
    def write(*results, **options):
        write_report(path, *results, **options)
        return parse(path.read_text("utf-8"))

    return write


@pytest.fixture(scope="module")
def result(sample, sample_taggers):
    return seqbp.evaluate(sample_taggers["crf"], sample[160:])


@pytest.fixture(scope="module")
def marked_up():
    """A result in which a word, a tag and the file's name are all markup."""
    tagger = seqbp.train([[(MARKUP, MARKUP), ("b", "B")]] * 3, kind="hmm")
    source = seqbp.corpus.Source(MARKUP, [1, 2, 3])
    return seqbp.evaluate(tagger, [seqbp.Sentence([MARKUP, "b", MARKUP], ["B", "B", "B"], source=source)])


def test_the_page_holds_the_figures(report, result, sample, sample_taggers):
    page, accuracy = report(result), confidence_intervals(result)["accuracy"]
    assert f"accuracy{result.accuracy:.2%}{accuracy.low:.2%} to {accuracy.high:.2%}" in text(part(page, "figures"))
    tagged = zip(sample[160:], sample_taggers["crf"].tag_sents(sample[160:]))
    assert matrix(page) == Counter((gold, tag) for both in tagged for (_, gold), (_, tag) in zip(*both))
    noun = result.per_tag["NOUN"]
    expected = ["NOUN", str(noun.support), f"{noun.precision:.2%}", f"{noun.recall:.2%}", f"{noun.f1:.2%}", ""]
    assert expected in rows(part(page, "by-tag")) and part(page, "by-span") is None
    worst, (context, gold, _, tag, _, place) = suspects(result.predictions)[0], rows(part(page, "errors"))[1]
    assert context == f"{worst.before} {worst.word} {worst.after}".strip()
    assert (gold, tag, place) == (worst.tag, worst.suggestion, f"sample.conllu:{worst.line}")


def test_the_charts_put_their_points_in_the_right_places(report, result):
    page, scored = report(result), result.predictions.scored
    right, top = scored.likeliest == scored.gold, scored.confidence >= 14 / 15
    dot = part(page, "reliability").findall(".//circle")[-1]
    place = float(dot.get("cx")) / 420, 1 - float(dot.get("cy")) / 280
    assert place == approx((scored.confidence[top].mean(), right[top].mean()), abs=1e-3)
    chart = part(page, "coverage")
    floor, dot = float(chart.findall(".//text")[1].text.rstrip("%")) / 100, chart.findall(".//circle")[-1]
    place = float(dot.get("cx")) / 420, 1 - (1 - floor) * float(dot.get("cy")) / 280
    assert place == approx((1, right.mean()), abs=1e-3)


def test_the_page_is_repeatable_and_self_contained(report, path, result):
    page, first = report(result), path.read_bytes()
    report(result)
    assert path.read_bytes() == first and b"url(" not in first and b"@import" not in first
    assert not any(each.tag == "script" or {"src", "href"} & set(each.attrib) for each in page.iter())


def assert_markup_is_text(page):
    assert page.find(".//script") is None
    assert text(page.find(".//title")) == text(page.find(".//mark")) == text(page.find(".//header//bdi")) == MARKUP
    assert part(page, "confusions").find(".//td[@title]").get("title") == f"B tagged as {MARKUP}"
    assert part(page, "errors").find(".//td[@title]").get("title") == MARKUP


def test_users_text_stays_text(report, marked_up):
    assert_markup_is_text(report(marked_up, marked_up, names=[MARKUP, "not Unicode: \udcff"], title=MARKUP))


def test_a_browser_reads_the_page_alike(report, path, marked_up, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    written = report(marked_up, names=[MARKUP], title=MARKUP)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)  # it will not start as root otherwise
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", path.as_uri()]
    page = parse(subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout)
    assert_markup_is_text(page)
    assert rows(page) == rows(written) and len(page.findall(".//svg")) == 2


def test_two_tags_and_no_errors(report):
    corpus = [pairs("a/A b/B")] * 3
    perfect = seqbp.evaluate(seqbp.train(corpus, kind="hmm"), corpus[:1])
    page = report(perfect)
    assert "accuracy100.00%100.00% to 100.00%" in text(page) and "unknown-word" not in text(page)
    assert matrix(page) == {("A", "A"): 1, ("B", "B"): 1} and "None:" in text(part(page, "errors"))
    assert "not significant at the 5% level (p = 1)" in text(report(perfect, perfect))


def test_hundreds_of_tags_are_pooled_without_losing_an_error(report, path):
    corpus = [[(f"w{tag}", f"T{tag}") for tag in range(start, start + 10)] for start in range(0, 450, 10)]
    rng = np.random.default_rng(0)
    noisy = [[(word, tag if rng.random() < 0.7 else f"T{rng.integers(450)}") for word, tag in each] for each in corpus]
    result = seqbp.evaluate(seqbp.train(corpus * 2, kind="hmm", order=1), noisy)
    page = report(result)
    errors = sum(count for (gold, tag), count in matrix(page).items() if gold != tag or tag == "(others)")
    assert errors == round(450 * (1 - result.accuracy)) > 100
    assert len(rows(part(page, "confusions"))) == 52 and len(rows(part(page, "by-tag"))) == 451
    assert path.stat().st_size < 300_000


def test_cross_validated_spans(report):
    validation = seqbp.cross_validate(entity_corpus(), 3, kind="hmm")
    page = report(validation)
    assert f"3 folds: {validation.folds[0].accuracy:.2%}," in text(page)
    assert f"span F1{validation.pooled.span_f1:.2%}" in text(page)
    f1 = {label: f"{scores.f1:.2%}" for label, scores in validation.pooled.per_span.items()}
    assert {row[0]: row[4] for row in rows(part(page, "by-span"))[1:]} == f1


def test_bad_arguments_leave_files_alone(path, result, sample_taggers, tmp_path):
    corpus = shutil.copy(SAMPLE, tmp_path)
    with pytest.raises(seqbp.SeqbpError, match="not a seqbp report"):
        write_report(corpus, seqbp.evaluate(sample_taggers["hmm1"], corpus))
    path.write_text("old")
    with pytest.raises(seqbp.SeqbpError, match="one name for each result"):
        write_report(path, result, result, names="ab")
    assert path.read_text() == "old"


def test_the_command_compares_two_models(path, sample, sample_taggers, tmp_path, capsys):
    taggers, models = [seqbp.train(sample[:5], kind="hmm"), sample_taggers["crf"]], [tmp_path / "a", tmp_path / "b"]
    for tagger, model in zip(taggers, models):
        tagger.save(model)
    results = [seqbp.evaluate(tagger, sample) for tagger in taggers]
    expected, command = compare(*results), list(map(str, ["evaluate", SAMPLE, "-m", models[0], "-m", models[1]]))
    assert main([*command, "--json", "--report", str(path)]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "models": [{"model": str(model)} | each.as_dict() for model, each in zip(models, results)],
        "comparison": expected.as_dict(),
    }
    assert main([*command, "--precision", "0.5"]) == 0
    for said in capsys.readouterr().out, text(parse(path.read_text("utf-8"))):
        assert f"{models[1]} is significantly more accurate than {models[0]} (p = {expected.p_value:.3g})" in said
        assert f"{100 * (results[1].accuracy - results[0].accuracy):+.2f}" in said


def test_the_command_reports_on_cross_validation(path, capsys):
    assert main(["evaluate", str(SAMPLE), "--folds", "2", "--kind", "hmm", "--json", "--report", str(path)]) == 0
    first, second = json.loads(capsys.readouterr().out)["fold_accuracies"]
    assert f"2 folds: {first:.2%}, {second:.2%}." in text(parse(path.read_text("utf-8")))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("data/corpus --report data/corpus", "not a seqbp report"),
        ("data --report data/corpus", "not a seqbp report"),
        ("data -m en -m model --report ./model", "not a seqbp report"),
        ("absent --report absent/report.html", "the folder absent does not exist"),
        ("data --report -", "needs a file name"),
        ("data -m en -m en -m en", "not 3"),
        ("data -m en -m en-ptb", "for en-ptb: most of the corpus's tags"),
    ],
)
def test_the_command_names_a_mistake(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "model").write_text("old")
    shutil.copy(SAMPLE, "data/corpus")
    assert main(["evaluate", *arguments.split()]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and (tmp_path / "model").read_text() == "old"
    assert (tmp_path / "data/corpus").read_bytes() == SAMPLE.read_bytes()
