import os
import signal
from pathlib import Path

import pytest

import seqbp
from seqbp.cli import main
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
def ewt(data):
    return {split: seqbp.read_corpus(data / f"ud/en_ewt-ud-{split}.conllu") for split in ("train", "dev", "test")}
