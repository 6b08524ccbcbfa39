"""Finds a published data set's files or fetches them, and vouches for their bytes."""

import hashlib
import logging
from importlib.resources import files
from pathlib import Path

from gcn_runner.console import progress
from gcn_runner.errors import UserError
from gcn_runner.files import locked, writable
from gcn_runner.settings.datasets import Published

log = logging.getLogger(__name__)

RETRIES = 2


def checksums(name: str) -> dict[str, str]:
    """The pinned SHA-256 of each file of a data set."""
    lines = files(__package__).joinpath("pinned.sha256").read_text().splitlines()
    return {file: digest for digest, file in map(str.split, lines) if name in file.split(".")}


def verified_files(dataset: Published, data_dir: Path) -> dict[str, bytes]:
    """Each file's bytes by its name, all checked against their pinned SHA-256."""
    pinned = checksums(dataset.name)
    folder = _folder(list(pinned), data_dir)
    if missing := [file for file in pinned if not (folder / file).exists()]:
        _download(dataset, {file: pinned[file] for file in missing}, folder)
    contents = {file: (folder / file).read_bytes() for file in pinned}
    for file, content in contents.items():
        if hashlib.sha256(content).hexdigest() != pinned[file]:
            raise UserError(
                f"{file} in {folder} is not the published file: its SHA-256 checksum differs, as that of a "
                "truncated file or a saved web page would.\n"
                "Delete it to download it again, replace it with a good copy, or set data_dir= to another folder."
            )
    return contents


def _folder(wanted: list[str], data_dir: Path) -> Path:
    """The flat folder itself, or the `<Name>/raw` folder under a PyG root, whichever has more files."""
    under_root = [raw for pattern in ("*/raw", "*/*/raw") for raw in sorted(data_dir.glob(pattern))]
    return max([data_dir, *under_root], key=lambda folder: sum(any(folder.glob(file)) for file in wanted))


def _download(dataset: Published, pinned: dict[str, str], folder: Path) -> None:
    import pooch

    needed = "the ind.* files" if len(pinned) > 1 else "the file"
    ways_out = (
        f"Copy {needed} into that folder, set data_dir= to a folder that has {needed}, "
        "set dataset.url= to a mirror, or use dataset=karate or dataset=sbm, which need no download."
    )
    if not writable(folder):
        raise UserError(f"{next(iter(pinned))} is not in {folder}, which is read-only.\n{ways_out}")
    pooch.get_logger().setLevel(logging.ERROR)
    url = dataset.url.rstrip("/") + "/"
    store = pooch.create(folder, url, registry=pinned, retry_if_failed=RETRIES)
    with locked(folder / dataset.name), progress(f"Downloading {dataset.name}", len(pinned)) as advance:
        log.info("Downloading %s from %s to %s", dataset.name, url, folder)
        for file in pinned:
            try:
                store.fetch(file, downloader=pooch.HTTPDownloader(timeout=dataset.timeout))
            except (OSError, ValueError) as error:
                cause = type(error).__name__ if isinstance(error, OSError) else "wrong SHA-256 checksum"
                raise UserError(
                    f"{file} is not in {folder}, and the download from {url} failed ({cause}).\n{ways_out}"
                ) from error
            advance(1)
