"""Where a reader puts what is too large for memory. Nothing that it puts there outlives its use."""

import logging
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from filelock import FileLock

from gcn_runner import mapped
from gcn_runner.data.limits import SMALLER
from gcn_runner.errors import UserError
from gcn_runner.files import locked, writable
from gcn_runner.machine import GB, require_memory

log = logging.getLogger(__name__)

COPIES = 3  # of an array are on disk at once, while it is checked and converted
OWNER = "owner.lock"


@dataclass(frozen=True)
class Disk:
    """A folder for scratch files. Without one, everything stays in memory."""

    folder: Path | None = None

    @classmethod
    def in_cache(cls, cache_dir: Path) -> "Disk":
        """The system's folder for temporary files will not do, since it often lies in memory."""
        return cls(cache_dir / "scratch")

    def takes(self, size: int) -> bool:
        """Whether an array of so many bytes goes here. Results are the same either way."""
        if self.folder is None or size <= mapped.LARGE:
            return False
        if writable(self.folder) and shutil.disk_usage(self.folder).free > COPIES * size:
            return True
        log.warning(
            "%s cannot take %.1f GB of scratch files, so they stay in memory. Set cache_dir= to mend that.",
            self.folder,
            COPIES * size / GB,
        )
        return False

    def stacked(self, blocks: Iterable[np.ndarray]) -> np.ndarray:
        """The blocks, one below another: mapped if they are large and there is room, and else in memory."""
        spool = Spool(self)
        for block in blocks:
            spool.append(block)
        return spool.array()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Around a write to a scratch file, so that its failure is not taken for a fault of the user's file."""
        try:
            yield
        except OSError as error:
            place = self.folder or tempfile.gettempdir()
            raise UserError(f"Cannot write scratch files in {place}: {error.strerror}.\n{self.cure}") from error

    @property
    def cure(self) -> str:
        """For a lack of room."""
        setting = "cache_dir=" if self.folder else "TMPDIR"
        return f"Free some of that disk, or set {setting} to a folder on a larger one."

    @contextmanager
    def workroom(self) -> Iterator[Path]:
        """A private folder, for files that need a name. Those that killed processes have left are cleared first."""
        if self.folder is None or not writable(self.folder):
            with tempfile.TemporaryDirectory(prefix="gcn-run-") as name:
                yield Path(name)
            return
        with locked(self.folder / "rooms"):  # so that none is cleared before its owner has locked it
            _clear_abandoned(self.folder)
            room = Path(tempfile.mkdtemp(dir=self.folder))
            owner = FileLock(room / OWNER)
            owner.acquire()
        try:
            yield room
        finally:
            owner.release()
            shutil.rmtree(room, ignore_errors=True)


NO_DISK = Disk()


def _clear_abandoned(folder: Path) -> None:
    for lock_file in folder.glob(f"*/{OWNER}"):
        with suppress(OSError):  # its owner is at work, or is another user
            with FileLock(lock_file, timeout=0):
                pass
            shutil.rmtree(lock_file.parent)


class Spool:
    """Gathers blocks of rows into one array. Once they are large, they move to a file with no name."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._blocks: list[np.ndarray] = []  # those that are not in the file
        self._template = np.empty(0)  # no rows, of the blocks' shape and type
        self._rows = 0
        self._size = 0
        self._file: IO[bytes] | None = None

    def append(self, block: np.ndarray) -> None:
        self._blocks.append(block)
        self._template = np.empty((0, *block.shape[1:]), block.dtype)
        self._rows += len(block)
        self._size += block.nbytes
        if self._size <= mapped.LARGE:
            return
        if self._file is None and not self._disk.takes(self._size):
            self._disk = NO_DISK  # so that it is not asked again
            require_memory(self._size, "Reading the graph", SMALLER)
            return
        with self._disk.writing():
            self._file = self._file or tempfile.TemporaryFile(dir=self._disk.folder)  # noqa: SIM115, `array` closes it
            for waiting in self._blocks:
                self._file.write(np.ascontiguousarray(waiting).data)
            self._file.flush()
        self._blocks.clear()

    def array(self) -> np.ndarray:
        """All the rows. Call it once, after at least one `append`."""
        if self._file is None:
            return np.concatenate(self._blocks)
        with self._file:
            return mapped.array_in(self._file, (self._rows, *self._template.shape[1:]), self._template.dtype)
