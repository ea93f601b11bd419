"""Every example in the README and the manual runs, and prints what it shows."""

import doctest
import re
import shlex
import shutil

import pytest

import seqbp
from seqbp.cli import cli, main
from tests.samples import ROOT, SAMPLE, entity_corpus

# The adapters' page needs their libraries, so it runs with their tests.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/integrations.md"})]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "corpora", tmp_path / "corpora")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@every_page
def test_python_examples(page, folder):
    assert "```python" not in page.read_text("utf-8"), "an example must be a ```pycon doctest"
    result = doctest.testfile(
        str(page), module_relative=False, optionflags=doctest.NORMALIZE_WHITESPACE, encoding="utf-8"
    )
    assert not result.failed


def commands(page):
    """Each command alone, but for a recipe's, which need those before them."""
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    lines = [[line for line in block.splitlines() if line.startswith("seqbp ")] for block in blocks]
    return list(map("\n".join, lines)) if page.name == "recipes.md" else [line for block in lines for line in block]


@pytest.mark.parametrize("command", [command for page in PAGES for command in commands(page)])
def test_commands(command, folder, sample_taggers, request):
    if "nltk:" in command:
        request.getfixturevalue("data")
    for name in re.findall(r"\S+-ud-\S+", command):
        shutil.copy(request.getfixturevalue("data") / "ud" / name, name)
    for name in "train", "dev", "test", "corpus", "in":
        shutil.copy(SAMPLE, f"{name}.conllu")
    for name in "in", "raw":
        (folder / f"{name}.txt").write_text("Ann Lee saw York. It was late.")
    shutil.copytree(folder, "texts", ignore=lambda _, names: set(names) - {"in.txt", "raw.txt"})
    for name, kind in ("my", "crf"), ("old", "hmm1"), ("new", "hmm2"):
        sample_taggers[kind].save(f"{name}.seqbp")
    seqbp.train(entity_corpus(count=20), "hmm").save("ner.seqbp")
    for line in command.splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0


@every_page
def test_no_example_that_runs_downloads_a_treebank(page):
    examples = [each.source for each in doctest.DocTestParser().get_examples(page.read_text("utf-8"))]
    assert not [each for each in examples + commands(page) if re.search(r"\bud:", each)], "use a ```console block"


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_reference_names_everything():
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    options = {option for command in cli.commands.values() for each in command.params for option in each.opts}
    names = [*seqbp.__all__, *cli.commands, *(option for option in options if option.startswith("--"))]
    assert [name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", text)] == []
