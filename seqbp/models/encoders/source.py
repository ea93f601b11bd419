"""Finding a pretrained encoder's files, in a folder or on the Hugging Face Hub, and checking them."""

import hashlib
import logging
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from seqbp._support.archive import Parts, require
from seqbp._support.extras import needs_extra
from seqbp._support.printing import printable
from seqbp.errors import SeqbpError

EXTRA = "encoders"
FILES = CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"  # no other is read
COPIES = "SEQBP_ENCODERS"  # an environment variable: folders to try before the place that a model file names
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_WAY_OUT = f"an encoder needs {', '.join(FILES)}, which transformers' save_pretrained writes"
_log = logging.getLogger(__name__)


class Source(NamedTuple):
    name: str  # on the Hub, or a folder's absolute path
    revision: str | None  # the Hub's commit; None for a folder
    checksum: str

    @staticmethod
    def find(name: Any) -> tuple["Source", Path]:
        """The encoder that a user names, and its folder."""
        if not isinstance(name, str | os.PathLike) or not os.fspath(name):
            raise SeqbpError(f"encoder is a name on the Hugging Face Hub or a folder, not {name!r}")
        if isinstance(name, str) and _HUB_NAME.fullmatch(name) and not Path(name).is_dir():
            folder = _from_hub(name, None)
            return Source(name, folder.name, _checksum(folder)), folder
        folder = Path(name).expanduser().absolute()
        return Source(str(folder), None, _checksum(folder)), folder

    def folder(self) -> Path:
        """Where the very files are that a model was trained with."""
        for copy in filter(None, os.environ.get(COPIES, "").split(os.pathsep)):
            if _checksum(Path(copy)) == self.checksum:
                return Path(copy)
        try:
            folder = _from_hub(self.name, self.revision) if self.revision else Path(self.name)
            if (found := _checksum(folder)) != self.checksum:
                raise SeqbpError(
                    f"the encoder in {printable(folder)} is not the one that this model was trained with: "
                    f"its checksum is {found[:12]}, not {self.checksum[:12]}"
                )
        except SeqbpError as error:
            raise type(error)(f"{error}; if you have a copy of the model's encoder, name it in {COPIES}") from None
        return folder

    def saved(self) -> dict[str, Any]:
        return {f"encoder_{name}": value for name, value in self._asdict().items()}

    @staticmethod
    def load(parts: Parts) -> "Source":
        name, revision = parts.value("encoder_name", str), parts.value("encoder_revision", str, type(None))
        is_on_hub = _HUB_NAME.fullmatch(name) and re.fullmatch("[0-9a-f]{40}", revision or "")
        require(revision is None or bool(is_on_hub), "its encoder's name or revision is malformed")
        return Source(name, revision, parts.value("encoder_checksum", str))


def _from_hub(name: str, revision: str | None) -> Path:
    """The folder in the Hub's cache. The network is used only if a file is missing there."""
    with needs_extra(EXTRA):
        from huggingface_hub import hf_hub_download

    def fetch(**options: bool) -> Path:
        folder = Path(hf_hub_download(name, CONFIG, revision=revision, **options)).parent
        for file in TOKENIZER, WEIGHTS:
            hf_hub_download(name, file, revision=folder.name, **options)
        return folder

    with suppress(OSError, ValueError):
        return fetch(local_files_only=True)
    _log.warning("downloading the encoder %s from the Hugging Face Hub", name)
    try:
        return fetch()
    except Exception as error:  # the Hub's client and its HTTP library each have their own ways to fail
        raise SeqbpError(f"cannot download the encoder {name} ({first_line(error)}); {_WAY_OUT}") from None


def _checksum(folder: Path) -> str:
    """SHA-256 of the files' own digests, end to end."""
    total = hashlib.sha256()
    for path in (folder / name for name in FILES):
        try:
            if not path.is_file():
                fault = f"has no {path.name}; {_WAY_OUT}" if folder.is_dir() else "is not a folder"
                raise SeqbpError(f"the encoder {printable(folder)} {fault}")
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise SeqbpError(f"cannot read {printable(path)}: {error.strerror}") from None
    return total.hexdigest()


def first_line(error: Exception) -> str:
    return printable(str(error).strip().partition("\n")[0] or type(error).__name__)
