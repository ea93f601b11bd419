import doctest

from tests.samples import ROOT


def test_the_manuals_examples(monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, attempted = doctest.testfile(str(ROOT / "docs/integrations.md"), module_relative=False)
    assert attempted
    assert not failed
