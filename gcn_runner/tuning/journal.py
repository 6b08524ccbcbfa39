"""Keeps the results of a search's finished trials, so that it can go on after a kill."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gcn_runner.errors import UserError
from gcn_runner.files import read_json, write_json
from gcn_runner.results.formats import FORMAT

log = logging.getLogger(__name__)


class Verdict(NamedTuple):
    """A trial's mean validation score, or the cause of there being none."""

    score: float | None
    cause: str | None


class Journal:
    """If its file cannot be read or written, only resuming is lost."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._verdicts: dict[str, Verdict] = {}
        with suppress(OSError, UserError, KeyError):
            stored = read_json(path, FORMAT)["trials"]
            self._verdicts = {key: Verdict(*fields) for key, fields in stored.items()}
            log.info("Going on with a search that had finished %d trials.", len(stored))

    def get(self, key: str) -> Verdict | None:
        return self._verdicts.get(key)

    def add(self, key: str, verdict: Verdict) -> None:
        self._verdicts[key] = verdict
        with suppress(OSError):
            write_json(self._path, {"format": FORMAT, "trials": self._verdicts})

    def forget(self) -> None:
        with suppress(OSError):
            self._path.unlink()
