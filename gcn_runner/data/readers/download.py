"""Finds a published data set's files or fetches them, and vouches for their bytes."""

import hashlib
import logging
import os
from importlib.resources import files
from pathlib import Path

from gcn_runner.console import progress
from gcn_runner.errors import UserError
from gcn_runner.files import locked, writable
from gcn_runner.settings.datasets import Published

log = logging.getLogger(__name__)

RETRIES = 2


def checksums(name: str) -> dict[str, str]:
    """The pinned SHA-256 of each file of a data set, by the file's name."""
    pinned = {}
    for line in files(__package__).joinpath("pinned.sha256").read_text().splitlines():
        checksum, file = line.split()
        if name in file.split("."):  # as in ind.cora.x or actor.npz
            pinned[file] = checksum
    return pinned


def verified_files(dataset: Published, data_dir: Path) -> dict[str, bytes]:
    """Each file's bytes by its name, all checked against their pinned SHA-256."""
    pinned = checksums(dataset.name)
    folder = _folder_of(dataset.name, data_dir)
    missing = {file: checksum for file, checksum in pinned.items() if not (folder / file).exists()}
    if missing:
        _download(dataset, missing, folder)
    return {file: _verified(folder / file, checksum) for file, checksum in pinned.items()}


def has_files(name: str, data_dir: Path) -> bool:
    """Whether this is a published data set that can be read from the folder with no download."""
    wanted = checksums(name)
    if not wanted:
        return False
    folder = _folder_of(name, data_dir)
    return all(os.path.isfile(folder / file) for file in wanted)  # noqa: PTH113, it passes over a closed folder


def _folder_of(name: str, data_dir: Path) -> Path:
    """The flat folder itself, or a `<Name>/raw` folder under a PyG root, whichever has more of a data set's files."""
    wanted = checksums(name)

    def files_in(folder: Path) -> int:
        return sum(os.path.exists(folder / file) for file in wanted)  # noqa: PTH110, it passes over a closed folder

    candidates = [data_dir, *sorted(data_dir.glob("*/raw")), *sorted(data_dir.glob("*/*/raw"))]
    return max(candidates, key=files_in)


def _verified(path: Path, checksum: str) -> bytes:
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != checksum:
        raise UserError(
            f"{path.name} in {path.parent} is not the published file: its SHA-256 checksum differs, as that of a "
            "truncated file or a saved web page would.\n"
            "Delete it to download it again, replace it with a good copy, or set data_dir= to another folder."
        )
    return content


def _download(dataset: Published, missing: dict[str, str], folder: Path) -> None:
    """Fetch the `missing` files, which are given with their checksums."""
    import pooch

    cure = _ways_without_download(len(missing))
    if not writable(folder):
        first_file = next(iter(missing))
        raise UserError(f"{first_file} is not in {folder}, which is read-only.\n{cure}")
    pooch.get_logger().setLevel(logging.ERROR)
    url = dataset.url.rstrip("/") + "/"
    store = pooch.create(folder, url, registry=missing, retry_if_failed=RETRIES)
    downloader = pooch.HTTPDownloader(timeout=dataset.timeout)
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


def _ways_without_download(missing_files: int) -> str:
    needed = "the ind.* files" if missing_files > 1 else "the file"
    return (
        f"Copy {needed} into that folder, set data_dir= to a folder that has {needed}, "
        "set dataset.url= to a mirror, or use dataset=karate or dataset=sbm, which need no download."
    )
