"""Files that are written whole or not at all, and the cache that is built on them."""

import json
import logging
import math
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import xxhash
from filelock import BaseFileLock, FileLock, Timeout

from gcn_runner import mapped
from gcn_runner.errors import UserError

log = logging.getLogger(__name__)

Arrays = dict[str, np.ndarray]

STAGE = re.compile(r"\.[0-9a-f]{8}\.part")  # the name of a scratch folder of `staged`


class WriteError(OSError):
    """A file could not be written. The message names it."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure of this block by the name that `path` has once its folder is finished."""
    try:
        yield
    except WriteError:
        raise
    except (OSError, safetensors.SafetensorError) as error:
        final = Path(*(part for part in path.parts if not STAGE.fullmatch(part)))
        cause = getattr(error, "strerror", None) or str(error).rpartition("error: ")[2]
        raise WriteError(f"Cannot write {final}: {cause}. What was there is unchanged.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block ends without an error."""
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.part")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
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
    with writing(folder):
        stage.mkdir(parents=True)
    try:
        yield stage
        for pattern in (last, *outdates):
            for path in list(folder.glob(pattern)):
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
        safetensors.numpy.save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, scratch)
        scratch.chmod(mode)


def read_json(path: Path, newest_format: int) -> dict[str, Any]:
    """Read one of our versioned JSON files, and refuse one from a later release."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        version = int(content["format"])
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UserError(f"{path} is damaged, or gcn-run did not write it ({cause}).") from error
    if version > newest_format:
        raise UserError(f"{path} has format {version}, from a later gcn-run. Upgrade to open it.")
    return content


def fingerprint(*parts: Any) -> str:
    """A short hash of arrays and JSON values that is the same on every machine."""
    digest = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.str}{part.shape}".encode())
            for _, block in mapped.row_blocks(np.atleast_1d(part)):
                digest.update(_bytes_of(block))
        else:
            digest.update(json.dumps(part, sort_keys=True).encode())
    return digest.hexdigest()[:16]


def _bytes_of(array: np.ndarray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


@contextmanager
def locked(path: Path) -> Iterator[bool]:
    """Hold `path` against other processes, and yield True. The system lets go of it if this one is killed.

    Where the lock file cannot be opened (it is private to another user, or the disk is full), yield False.
    """
    lock = FileLock(path.with_name(f".{path.name}.lock"), mode=0o666)  # for every user who shares the folder
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not _acquire(lock):
            log.info("Waiting for another process that is making %s", path)
            while not _acquire(lock):
                pass
    except (OSError, NotImplementedError) as error:
        log.debug("Going on without a lock on %s: %s", path, error)
    try:
        yield lock.is_locked
    finally:
        lock.release()


def _acquire(lock: BaseFileLock) -> bool:
    """Wait for two seconds at most: on Windows, Ctrl-C does not end a wait that has no limit."""
    with suppress(Timeout):
        lock.acquire(timeout=2)
    return lock.is_locked


def writable(folder: Path) -> bool:
    """Whether `folder` exists, or could be made, and takes new files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def cached(path: Path, build: Callable[[], Arrays]) -> Arrays:
    """The arrays in `path`. One process builds them if they are missing or damaged; others wait.

    A cache that is read-only or full costs time, and is no error.
    """
    with locked(path) as alone:
        arrays = _intact(path)
        if arrays is not None:
            return arrays
        arrays = build()
        if alone:
            _remove_leftovers(path)
        try:
            write_arrays(path, {**arrays, "checksum": np.frombuffer(checksum(arrays).encode(), np.uint8)})
        except WriteError:
            log.warning("Cannot write to %s, so nothing is cached. Set cache_dir= to mend that.", path.parent)
        return arrays


def cached_matrix(path: Path, shape: tuple[int, ...], dtype: np.dtype, blocks: Iterable[np.ndarray]) -> np.ndarray:
    """As `cached`, for one matrix that may be larger than memory. Its `blocks` of rows are drawn only if need be.

    The file holds the rows, and then their checksum.
    """
    with locked(path) as alone:
        matrix = intact_matrix(path, shape, dtype)
        if matrix is not None:
            return matrix
        if alone:
            _remove_leftovers(path)
        digest = xxhash.xxh3_128()
        with replacing(path) as scratch, scratch.open("wb") as file:
            for block in blocks:
                content = _bytes_of(block)
                file.write(content)
                digest.update(content)
            file.write(digest.digest())
        with path.open("rb") as file:
            return mapped.array_in(file, shape, dtype)


def intact_matrix(path: Path, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray | None:
    """What `cached_matrix` has written, unless it is missing or damaged."""
    digest = xxhash.xxh3_128()
    try:
        with path.open("rb") as file:
            for span in mapped.spans(math.prod(shape) * dtype.itemsize, item_bytes=1):
                digest.update(file.read(span.stop - span.start))
            if file.read(digest.digest_size + 1) == digest.digest():
                return mapped.array_in(file, shape, dtype)
    except OSError:  # missing, or private to another user
        return None
    log.warning("The cached file %s is damaged. Building it again.", path)
    return None


def unfinished_bytes(path: Path) -> int:
    """What writers have so far written of a file, whether they are at work or were killed."""
    total = 0
    for scratch in _scratch_files(path):
        with suppress(OSError):  # it may have just been finished
            total += scratch.stat().st_size
    return total


def _scratch_files(path: Path) -> Iterator[Path]:
    return path.parent.glob(f".{path.name}.*.part")


def _remove_leftovers(path: Path) -> None:
    """The scratch files of writers that were killed."""
    for leftover in _scratch_files(path):
        with suppress(OSError):  # it may be another user's
            leftover.unlink()


def checksum(arrays: Arrays) -> str:
    names = sorted(arrays)
    return fingerprint(names, *(arrays[name] for name in names))


def _intact(path: Path) -> Arrays | None:
    try:
        arrays = safetensors.numpy.load_file(path)
        if arrays.pop("checksum").tobytes() == checksum(arrays).encode():
            return arrays
    except OSError:  # missing, or private to another user
        return None
    except (safetensors.SafetensorError, KeyError):
        pass
    log.warning("The cached file %s is damaged. Building it again.", path)
    return None
