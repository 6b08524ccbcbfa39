"""Finds a published data set's files or fetches them, and vouches for their bytes."""

import gzip
import hashlib
import io
import logging
import os
import re
import zlib
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from gcn_runner.console import progress
from gcn_runner.errors import UserError
from gcn_runner.files import locked, writable
from gcn_runner.settings.datasets import Published

log = logging.getLogger(__name__)

RETRIES = 2
PACKED = ("mnist",)  # these are published as .gz files, and their checksums are of the unpacked bytes
MOST_UNPACKED = 2**26  # bytes, which is more than any of those files has


def checksums(name: str) -> dict[str, str]:
    """The pinned SHA-256 of each file of a data set, by the file's name."""
    pinned = {}
    for line in files(__package__).joinpath("pinned.sha256").read_text().splitlines():
        checksum, file = line.split()
        if name in re.split("[./]", file):  # as in ind.cora.x, actor.npz or mnist/t10k-images-idx3-ubyte
            pinned[file.rpartition("/")[2]] = checksum
    return pinned


def verified_files(dataset: Published, data_dir: Path) -> dict[str, bytes]:
    """Each file's bytes by its name, all checked against their pinned SHA-256."""
    pinned = checksums(dataset.name)
    folder = _folder_of(dataset.name, data_dir)
    missing = {file: checksum for file, checksum in pinned.items() if not _copy_in(folder, file)}
    if missing:
        _download(dataset, missing, folder)
    return {file: _verified(_copy_in(folder, file) or folder / file, checksum) for file, checksum in pinned.items()}


def has_files(name: str, data_dir: Path) -> bool:
    """Whether this is a published data set that can be read from the folder with no download."""
    wanted = checksums(name)
    if not wanted:
        return False
    folder = _folder_of(name, data_dir)
    return all(_copy_in(folder, file) for file in wanted)


def _copy_in(folder: Path, file: str) -> Path | None:
    """The file itself, or a packed copy of it."""
    for path in (folder / file, folder / f"{file}.gz"):
        if os.path.isfile(path):  # noqa: PTH113, it passes over a closed folder
            return path
    return None


def _folder_of(name: str, data_dir: Path) -> Path:
    """Whichever has most of a data set's files: `data_dir`, its folder `name`, or one of PyG's `<Name>/raw`."""
    wanted = checksums(name)

    def files_in(folder: Path) -> int:
        return sum(_copy_in(folder, file) is not None for file in wanted)

    candidates = [data_dir, data_dir / name, *sorted(data_dir.glob("*/raw")), *sorted(data_dir.glob("*/*/raw"))]
    return max(candidates, key=files_in)


def _verified(path: Path, checksum: str) -> bytes:
    content = _unpacked(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if hashlib.sha256(content).hexdigest() != checksum:
        raise UserError(
            f"{path.name} in {path.parent} is not the published file: its SHA-256 checksum differs, as that of a "
            "truncated file or a saved web page would.\n"
            "Delete it to download it again, replace it with a good copy, or set data_dir= to another folder."
        )
    return content


def _unpacked(packed: bytes) -> bytes:
    """Of a damaged file there are no bytes, and so it fails its checksum."""
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(packed)).read(MOST_UNPACKED)
    except (gzip.BadGzipFile, zlib.error, EOFError):
        return b""


def _unpacking(download: Callable[..., None]) -> Callable[..., None]:
    """A downloader for pooch, which fetches the .gz of a file and leaves the file."""

    def download_unpacked(url: str, destination: str, store: object) -> None:
        packed = io.BytesIO()
        download(f"{url}.gz", packed, store)
        Path(destination).write_bytes(_unpacked(packed.getvalue()))

    return download_unpacked


def _download(dataset: Published, missing: dict[str, str], folder: Path) -> None:
    """Fetch the `missing` files, which are given with their checksums."""
    import pooch

    cure = _ways_without_download(list(missing))
    if not writable(folder):
        first_file = next(iter(missing))
        raise UserError(f"{first_file} is not in {folder}, which is read-only.\n{cure}")
    pooch.get_logger().setLevel(logging.ERROR)
    url = dataset.url.rstrip("/") + "/"
    store = pooch.create(folder, url, registry=missing, retry_if_failed=RETRIES)
    downloader = pooch.HTTPDownloader(timeout=dataset.timeout)
    if dataset.name in PACKED:
        downloader = _unpacking(downloader)
    with locked(folder / dataset.name), progress(f"Downloading {dataset.name}", len(missing)) as advance:
        log.info("Downloading %s from %s to %s", dataset.name, url, folder)
        for file in missing:
            try:
                store.fetch(file, downloader=downloader)
            except (OSError, ValueError) as error:
                cause = type(error).__name__ if isinstance(error, OSError) else "wrong SHA-256 checksum"
                raise UserError(
                    f"{file} is not in {folder}, and the download from {url} failed ({cause}).\n{cure}"
                ) from error
            advance(1)


def _ways_without_download(missing: list[str]) -> str:
    if len(missing) == 1:
        needed = "the file"
    elif missing[0].startswith("ind."):
        needed = "the ind.* files"
    else:
        needed = "the files"
    return (
        f"Copy {needed} into that folder, set data_dir= to a folder that has {needed}, "
        "set dataset.url= to a mirror, or use dataset=karate or dataset=sbm, which need no download."
    )
