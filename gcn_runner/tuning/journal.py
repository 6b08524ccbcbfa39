"""Keeps the results of a search's finished trials, so that it can go on after a kill."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from gcn_runner.files import fingerprint, write_arrays

log = logging.getLogger(__name__)


class Verdict(NamedTuple):
    """A trial's mean validation score, and its validation outputs. One that diverged has neither."""

    score: float | None = None
    outputs: np.ndarray | None = None


class Journal:
    """A folder with a file for each trial. If those cannot be read or written, only resuming is lost."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with suppress(OSError):
            if finished := list(folder.glob("*.safetensors")):
                log.info("Going on with a search that had finished %d trials.", len(finished))

    def get(self, key: str) -> Verdict | None:
        try:
            arrays = safetensors.numpy.load_file(self._path(key))
        except (OSError, safetensors.SafetensorError):
            return None
        if "score" not in arrays:
            return Verdict()
        return Verdict(arrays["score"].item(), arrays["outputs"])

    def add(self, key: str, verdict: Verdict) -> None:
        arrays = {name: np.asarray(value) for name, value in verdict._asdict().items() if value is not None}
        with suppress(OSError):
            write_arrays(self._path(key), arrays)

    def forget(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, key: str) -> Path:
        return self._folder / f"{fingerprint(key)}.safetensors"
