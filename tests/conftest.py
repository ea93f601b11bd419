import os
from pathlib import Path

import pytest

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
