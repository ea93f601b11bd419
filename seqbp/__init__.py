"""Probabilistic tagging and factor graphs on one message-passing engine.

The public names are listed in __init__.pyi. Each is imported when it is first used, because numba, nltk and scipy are
slow to load.
"""

import re
from importlib import import_module
from pkgutil import get_data

from seqbp import errors  # noqa: F401 (so that `seqbp.errors` needs no import of its own)

__version__ = "0.2.0"

_STUB = get_data(__name__, "__init__.pyi").decode()
_HOMES = {name: module for module, name in re.findall(r"from (\S+) import (\w+) as", _STUB)}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'seqbp' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
