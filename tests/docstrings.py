"""Checks of docstrings, which the light suite and the adapters' suite share."""

import contextlib
import doctest
import inspect
import shutil
from functools import cached_property
from importlib import import_module

import numpy as np

import seqbp
from tests.samples import ROOT

ADAPTERS = [f"seqbp.integrations.{name}" for name in ("sklearn", "spacy", "torch")]  # they need large libraries
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("seqbp/**/*.py"))
    if b">>> " in path.read_bytes()
]


def run_examples(name, folder):
    """An example sees `seqbp`, `np`, its module's names and a copy of corpora/."""
    module = import_module(name)
    shutil.copytree(ROOT / "corpora", folder / "corpora")
    with contextlib.chdir(folder):
        failed, attempted = doctest.testmod(
            module, extraglobs={"seqbp": seqbp, "np": np}, verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE
        )
    assert not failed
    assert attempted == inspect.getsource(module).count(">>> "), "doctest does not find some of the examples"


def methods(cls):
    """The public methods and properties that seqbp gives a class, as functions by name."""
    found = {}
    for base in (base for base in reversed(cls.__mro__) if base.__module__.startswith("seqbp.")):
        for name, member in vars(base).items():
            if isinstance(member, property | cached_property):
                member = member.fget if isinstance(member, property) else member.func
            member = getattr(member, "__func__", member)
            if inspect.isfunction(member) and (name == "__call__" or not name.startswith("_")):
                found[name] = member
    return found


def undocumented(cls):
    """`help()` shows a method's inherited docstring, so that counts."""
    return [name for name in methods(cls) if not inspect.getdoc(getattr(cls, name))]
