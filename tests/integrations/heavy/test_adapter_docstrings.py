import pytest

from seqbp.integrations import sklearn, spacy, torch
from tests.docstrings import ADAPTERS, run_examples, undocumented


@pytest.mark.parametrize("module", ADAPTERS)
def test_examples(module, tmp_path):
    run_examples(module, tmp_path)


@pytest.mark.parametrize("cls", [sklearn.CRF, spacy.Component, torch.CRF])
def test_methods_have_docstrings(cls):
    assert undocumented(cls) == []
