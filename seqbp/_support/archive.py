"""The container of a model: a zip file of `header.json` and `.npy` arrays. Nothing in it is ever run.

Kernels do not check bounds, so a `Parts` hands out a value only after checking its type, shape and range.
"""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import IO, Any, NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp.errors import SeqbpError, TooLargeError

FORMAT = "seqbp model"
VERSION = 3
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_COUNT, MAX_WEIGHT = 1e15, 1e4  # in a file
SHARED = "shared/"  # an array whose name starts so belongs to every section, and is written once
_HEADER = "header.json"


class Section(dict[str, Any]):
    """Fields under one name, such as one stage of a pipeline. Its arrays are entries in a folder of that name."""


def _divide(fields: Mapping[str, Any], folder: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """The header for some fields. Their arrays are added to `arrays`."""
    own = ((name, value) for name, value in fields.items() if isinstance(value, np.ndarray))
    arrays |= {name if name.startswith(SHARED) else folder + name: value for name, value in own}
    others = ((name, value) for name, value in fields.items() if not isinstance(value, np.ndarray))
    return {name: _divide(each, f"{folder}{name}/", arrays) if type(each) is Section else each for name, each in others}


def write_archive(file: IO[bytes], fields: Mapping[str, Any], compress: bool) -> None:
    """Arrays become entries, and the rest the header. The same fields give the same bytes: entries carry no date."""
    arrays: dict[str, Array] = {}
    header = _divide(fields, "", arrays)
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(file, "w", method) as archive:
        with archive.open(_HEADER, "w") as entry:
            entry.write(json.dumps({"format": FORMAT, "version": VERSION, **header}).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as entry:
                np.lib.format.write_array(entry, np.ascontiguousarray(array), allow_pickle=False)


def read_archive(file: IO[bytes], name: str) -> "Parts":
    try:
        with zipfile.ZipFile(file) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
            if size > MAX_UNPACKED_BYTES:
                raise TooLargeError(
                    f"{name} would unpack to {size / 2**30:,.1f} GiB, and the limit for a model is "
                    f"{MAX_UNPACKED_BYTES // 2**30} GiB; train it on less text or with fewer tags"
                )
            header = json.loads(archive.read(_HEADER))
            _check_version(header, name)
            entries = [entry for entry in archive.namelist() if entry.endswith(".npy")]
            arrays = {each[:-4]: np.lib.format.read_array(io.BytesIO(archive.read(each)), False) for each in entries}
            return Parts(header, arrays, header["version"])
    except SeqbpError:
        raise
    except Exception as error:  # zipfile, zlib, json and numpy each have their own ways to fail
        raise SeqbpError(f"{name} is not a seqbp model, or is damaged: {' '.join(str(error).split())}") from None


def _check_version(header: Any, name: str) -> None:
    if header["format"] != FORMAT or type(header["version"]) is not int or header["version"] < 1:
        raise ValueError("its header is not a model's")
    if header["version"] > VERSION:
        raise SeqbpError(
            f"{name} has format version {header['version']}, and this seqbp reads up to {VERSION}; upgrade seqbp"
        )


class Parts(NamedTuple):
    header: dict[str, Any]
    arrays: dict[str, Array]
    version: int = VERSION

    def section(self, name: str) -> "Parts":
        folders = f"{name}/", SHARED
        arrays = {key.removeprefix(folders[0]): array for key, array in self.arrays.items() if key.startswith(folders)}
        return Parts(self.value(name, dict), arrays, self.version)

    def value(self, name: str, *kinds: type) -> Any:
        require(name in self.header and type(self.header[name]) in kinds, f"{name} is missing or of the wrong type")
        return self.header[name]

    def positive(self, name: str) -> float:
        value = self.value(name, float)
        require(1e-6 < value < 1e6, f"{name} is out of range")
        return value

    def strings(self, name: str) -> tuple[str, ...]:
        values = self.value(name, list)
        require(set(map(type, values)) <= {str} and len(set(values)) == len(values), f"{name} is not a list of names")
        return tuple(values)

    def array(self, name: str, dtype: Any, shape: tuple[int | None, ...], low: Any = None, high: Any = None) -> Array:
        """None in `shape` is any length. `low` and `high` are inclusive, and may give a bound for each column."""
        require(name in self.arrays, f"{name} is missing")
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape))
        require(fits and np.can_cast(array.dtype, dtype, "equiv"), f"{name} has the wrong shape or type")
        require(low is None or bool(np.all((array >= low) & (array <= high))), f"{name} is out of range")
        return np.ascontiguousarray(array, dtype)


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise SeqbpError(fault)
