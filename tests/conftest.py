import os
import signal
from pathlib import Path

import pytest

import seqbp
from seqbp.cli import main
from tests import toy_language
from tests.samples import KINDS, SAMPLE

for name in "FORCE_COLOR", "TTY_COMPATIBLE":  # these make rich take captured output for a terminal
    os.environ.pop(name, None)
# A background job ignores Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
DATA = os.environ.get("SEQBP_DATA")
if DATA:
    os.environ["NLTK_DATA"] = str(Path(DATA, "nltk_data").resolve())


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and networks. Without it a test skips, or fails where data is required."""
    if DATA and Path(DATA).is_dir():
        return Path(DATA).resolve()
    if os.environ.get("SEQBP_REQUIRE_DATA"):
        pytest.fail("SEQBP_DATA does not name the data folder")
    pytest.skip("set SEQBP_DATA to the folder of real corpora and networks")


@pytest.fixture
def run(capsysbinary):
    """Run a command, and give its output or, if it is meant to fail, its message."""

    def call(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        out, err = capsysbinary.readouterr()
        return (err if status else out).decode()

    return call


@pytest.fixture(scope="session")
def sample():
    return seqbp.read_corpus(SAMPLE)


@pytest.fixture(scope="session")
def sample_taggers(sample):
    """One tagger of each kind, trained on the first 160 sample sentences."""
    return {name: seqbp.train(sample[:160], **options) for name, options in KINDS.items()}


@pytest.fixture(scope="session", params=KINDS)
def tagger(request, sample_taggers):
    return sample_taggers[request.param]


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A folder with the toy language's train.conllu and test.conllu, and the pipeline nlp.seqbp."""
    folder = tmp_path_factory.mktemp("toy")
    for name, count, seed in ("train", 150, 0), ("test", 80, 1):
        (folder / f"{name}.conllu").write_text(toy_language.treebank(count, seed), "utf-8")
    seqbp.train_pipeline(folder / "train.conllu").save(folder / "nlp.seqbp")
    return folder


@pytest.fixture(scope="session")
def toy_nlp(toy):
    return seqbp.pipeline(toy / "nlp.seqbp")


@pytest.fixture(scope="session")
def toy_gold(toy):
    return seqbp.read_corpus(toy / "test.conllu")


@pytest.fixture(scope="session")
def ewt(data):
    return {split: seqbp.read_corpus(data / f"ud/en_ewt-ud-{split}.conllu") for split in ("train", "dev", "test")}
