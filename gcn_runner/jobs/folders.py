"""Tells the folders that processes are writing to from those that they left."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gcn_runner.errors import UserError


def require_new_folder(folder: Path, source: Path | None) -> None:
    """`source` is the folder that `rerun=` names."""
    if source is not None and folder.resolve() == source.resolve():
        raise UserError(f"rerun= writes into a new folder, and leaves {source} as it is. Name another for the output.")


@contextmanager
def occupied(folder: Path) -> Iterator[bool]:
    """Mark `folder` as in use, and yield whether no other job uses it. If none does, clear what killed ones left.

    The mark is a locked file, which the system lets go of however the process ends.
    """
    folder.mkdir(parents=True, exist_ok=True)
    mark = folder / f".{uuid.uuid4().hex[:8]}.busy"
    try:
        with FileLock(mark):
            leftovers = list(folder.glob(".*.part"))  # first, since a job has its mark before it has any of these
            others = [path for path in folder.glob(".*.busy") if path != mark]
            alone = not any(map(_is_held, others))
            if alone:
                _remove([*leftovers, *others])
            yield alone
    finally:
        mark.unlink(missing_ok=True)


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # it may be another user's
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _is_held(mark: Path) -> bool:
    try:
        with FileLock(mark, timeout=0):
            return False
    except (Timeout, PermissionError):
        return True
