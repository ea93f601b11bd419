"""A folder for each release of a treebank. It is made aside and renamed, so it is there whole or not at all."""

import gzip
import logging
import os
import re
import shutil
import tarfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from seqbp._support.progress import track_writes
from seqbp.errors import SeqbpError, TooLargeError

GITHUB = "https://github.com/UniversalDependencies"
SPLIT = r"(?:train|dev|test)(?:-[A-Za-z0-9]{1,20}){0,4}"  # or a part of one, such as train-a-1
READMES, LICENCE = ("README.md", "README.txt"), "LICENSE.txt"
MAX_BYTES = 4 << 30  # unpacked
TIMEOUT = 60  # seconds of silence

_DATA_FILE = re.compile(rf"\w[\w-]{{0,80}}-ud-({SPLIT})\.conllu", re.ASCII)
_BLOCK = 1 << 20
_log = logging.getLogger(__name__)


def folder_of(name: str, release: str) -> Path:
    """Where the treebank is, or will be. The name is the one that its archive unpacks to."""
    import pooch

    root = os.environ.get("SEQBP_UD_CACHE") or pooch.os_cache("seqbp") / "ud"
    return Path(os.path.expanduser(root), f"{name}-r{release}").absolute()  # noqa: PTH111 (no error)


def data_files(folder: Path) -> dict[Path, str]:
    """The CoNLL-U files in name order, each with its split or part."""
    try:
        return {file: found[1] for file in sorted(folder.iterdir()) if (found := _DATA_FILE.fullmatch(file.name))}
    except OSError:
        return {}


def fetch(name: str, release: str, folder: Path) -> None:
    """Fill the folder, from an archive that the user put beside it or else from the network."""
    base = (os.environ.get("SEQBP_UD_URL") or GITHUB).rstrip("/")
    url, by_hand = f"{base}/{name}/archive/refs/tags/r{release}.tar.gz", Path(f"{folder}.tar.gz")
    manual_way = (
        f"To do it by hand, fetch {url} and save it as {by_hand}; or unpack it anywhere, and give its .conllu files"
    )
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".part-", dir=folder.parent, ignore_cleanup_errors=True) as aside:
            archive, draft = Path(aside, "archive"), Path(aside, "files")
            if by_hand.is_file():
                _unpack(by_hand, draft, str(by_hand), "Remove or replace it")
            else:
                _download(url, archive, f"{name} {release}", manual_way)
                _unpack(archive, draft, f"the download of {name} {release}", f"Try again. {manual_way}")
            _publish(draft, folder)
    except OSError as error:
        cause = f"cannot write to the treebank cache {folder.parent}: {error.strerror or error}"
        raise SeqbpError(f"{cause}; set SEQBP_UD_CACHE to another folder") from None


def _download(url: str, archive: Path, label: str, manual_way: str) -> None:
    """Not `pooch.retrieve`, whose advice on hashes can be silenced only for the whole process."""
    import pooch
    import requests

    _log.warning("downloading %s", url)
    try:
        with archive.open("wb") as file, track_writes(file, label) as tracked:
            pooch.HTTPDownloader(chunk_size=1 << 16, timeout=TIMEOUT)(url, tracked, None)
    except (requests.RequestException, ValueError) as error:
        response = getattr(error, "response", None)
        if response is not None and response.status_code == 404:
            raise SeqbpError(
                f"there is no {label} at {url} (404). Check the name, which is as in ud:French-GSD, and that the "
                "treebank is in that release: https://universaldependencies.org lists them"
            ) from None
        raise SeqbpError(f"cannot download {label}: {_first_cause(error)}. {manual_way}") from None


def _first_cause(error: BaseException) -> str:
    """Such as "Connection refused", from under the wrappers of requests and urllib3."""
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = inner
    return getattr(error, "strerror", None) or str(error) or type(error).__name__


def _unpack(archive: Path, draft: Path, what: str, way_out: str) -> None:
    """Copy out the plain files with known names in the top folder. No path or link of the archive's is followed."""
    draft.mkdir()
    size = 0
    try:
        with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as members:
            for member in members:
                if (size := size + member.size) > MAX_BYTES:
                    raise TooLargeError(f"{what} unpacks to over {MAX_BYTES >> 30} GiB; unpack it yourself")
                name = member.name.removeprefix("./").partition("/")[2]
                is_needed = member.isfile() and (name in (*READMES, LICENCE) or _DATA_FILE.fullmatch(name))
                if is_needed and (contents := members.extractfile(member)):
                    with (draft / name).open("wb") as file:
                        shutil.copyfileobj(contents, file, _BLOCK)
                        file.flush()
                        os.fsync(file.fileno())
            while stream.read(_BLOCK):  # gzip's checksum is at the very end
                pass
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SeqbpError(f"{what} is not a whole tar.gz archive ({error}). {way_out}") from None
    if not data_files(draft):
        raise SeqbpError(f"{what} has no files such as xx-ud-train.conllu in its top folder; try another release")


def _publish(draft: Path, folder: Path) -> None:
    try:
        draft.rename(folder)
    except OSError:
        if not folder.exists():
            raise
        if not data_files(folder):  # otherwise another process was first
            raise SeqbpError(f"{folder} is in the way, and holds no treebank that can be read; remove it") from None
