import importlib
import sys
import tomllib

import pytest

from seqbp import SeqbpError
from tests.samples import ROOT, run_python

LIBRARIES = {"dask": "distributed", "sklearn": "sklearn", "spacy": "spacy", "torch": "torch"}


@pytest.mark.parametrize(("extra", "library"), LIBRARIES.items())
def test_a_missing_library_names_its_extra(extra, library, monkeypatch):
    for name in {library, *(name for name in sys.modules if name.startswith(f"{library}."))}:
        monkeypatch.setitem(sys.modules, name, None)
    adapter = "seqbp._support.cluster" if extra == "dask" else f"seqbp.integrations.{extra}"
    monkeypatch.delitem(sys.modules, adapter, raising=False)
    with pytest.raises(SeqbpError, match=rf"needs {library}.*pip install 'seqbp\[{extra}\]'$") as caught:
        importlib.import_module(adapter)
    assert isinstance(caught.value, ImportError)
    assert extra in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


def test_pos_tag_imports_no_other_toolkit():
    code = "import seqbp, sys; seqbp.pos_tag(['Hi'], 'universal'); print(*sys.modules)"
    assert not set(run_python("-c", code, check=True).stdout.split()) & {"nltk", *LIBRARIES.values()}
