"""Files that are written whole or not at all, and the cache that is built on them."""

import json
import logging
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import xxhash
from filelock import FileLock, Timeout

from gcn_runner.errors import UserError

log = logging.getLogger(__name__)

Arrays = dict[str, np.ndarray]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def staged(folder: Path, last: str, outdates: Sequence[str] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose content moves into `folder` if the block ends without an error.

    The file `last` arrives last, so where it stands, the rest is whole and belongs to it. Older files
    that match a pattern in `outdates` go, even if nothing takes their place.
    """
    stage = folder / f".{uuid.uuid4().hex[:8]}.part"
    stage.mkdir(parents=True)
    try:
        yield stage
        for path in [path for pattern in (last, *outdates) for path in folder.glob(pattern)]:
            path.unlink()
        for path in sorted(stage.iterdir(), key=lambda path: path.name == last):
            path.replace(folder / path.name)
    finally:
        shutil.rmtree(stage)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def write_arrays(path: Path, arrays: Arrays) -> None:
    with replacing(path) as scratch:
        scratch.touch()
        mode = scratch.stat().st_mode  # safetensors would leave the file private to its owner
        safetensors.numpy.save_file({k: np.ascontiguousarray(v) for k, v in arrays.items()}, scratch)
        scratch.chmod(mode)


def read_json(path: Path, newest_format: int) -> dict[str, Any]:
    """Read one of our versioned JSON files, and refuse one from a later release."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        version = int(content["format"])
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged, or gcn-run did not write it ({error!r}).") from error
    if version > newest_format:
        raise UserError(f"{path} has format {version}, from a later gcn-run. Upgrade to open it.")
    return content


def fingerprint(*parts: Any) -> str:
    """A short hash of arrays and JSON values that is the same on every machine."""
    digest = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.str}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            digest.update(json.dumps(part, sort_keys=True).encode())
    return digest.hexdigest()[:16]


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold `path` against other processes. The system lets go of it if this one is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(timeout=2)
    except Timeout:
        log.info("Waiting for another process that is making %s", path)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def writable(folder: Path) -> bool:
    """Whether `folder` exists, or could be made, and takes new files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def cached(path: Path, build: Callable[[], Arrays]) -> Arrays:
    """The arrays in `path`. One process builds them if they are missing or damaged; others wait."""
    if not writable(path.parent):
        if (arrays := _intact(path)) is not None:
            return arrays
        log.warning("Cannot write to %s, so nothing is cached. Set cache_dir= to mend that.", path.parent)
        return build()
    with locked(path):
        if (arrays := _intact(path)) is None:
            for leftover in path.parent.glob(f".{path.name}.*.part"):
                leftover.unlink()
            arrays = build()
            write_arrays(path, {**arrays, "checksum": np.frombuffer(checksum(arrays).encode(), np.uint8)})
        return arrays


def checksum(arrays: Arrays) -> str:
    names = sorted(arrays)
    return fingerprint(names, *(arrays[name] for name in names))


def _intact(path: Path) -> Arrays | None:
    if not path.exists():
        return None
    try:
        arrays = safetensors.numpy.load_file(path)
        if arrays.pop("checksum").tobytes() == checksum(arrays).encode():
            return arrays
    except (safetensors.SafetensorError, KeyError):
        pass
    log.warning("The cached file %s is damaged. Building it again.", path)
    return None
