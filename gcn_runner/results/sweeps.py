"""A sweep's own records: what was asked for, and a ticket for each job that has started.

Jobs may run on other machines and the command may be killed, so the summary is built from these files.
"""

import logging
import shlex
import uuid
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from gcn_runner.errors import UserError
from gcn_runner.files import read_json, write_json
from gcn_runner.results.formats import FORMAT, RESULT_FILES

log = logging.getLogger(__name__)

MANIFEST = "sweep.json"
Record = TypeVar("Record")


@dataclass
class Ticket:
    """A job has either the `folder` of its result or the `cause` of its failure."""

    number: int
    labels: dict[str, str]
    folder: str | None = None
    cause: str | None = None
    traceback: str | None = None
    differences: list[str] | None = None  # from the job that it repeats, under rerun=


@dataclass(frozen=True)
class Sweep:
    folder: Path
    command: str
    task: str
    experiment: str | None
    swept: list[str]
    total: int
    launch: str  # a folder may be used many times, and only the last launch's tickets count

    @classmethod
    def begin(
        cls, folder: Path, command: str, task: str, experiment: str | None, swept: list[str], total: int
    ) -> "Sweep":
        sweep = cls(folder, command, task, experiment, swept, total, uuid.uuid4().hex[:8])
        write_json(folder / MANIFEST, {"format": FORMAT} | {k: v for k, v in vars(sweep).items() if k != "folder"})
        return sweep

    @classmethod
    def open(cls, folder: Path) -> "Sweep":
        if not (folder / MANIFEST).exists():
            raise UserError(f"{folder} is not the folder of a sweep: it has no {MANIFEST}.")
        sweep = _validated(cls, read_json(folder / MANIFEST, FORMAT) | {"folder": folder}, folder / MANIFEST)
        if sweep.task not in RESULT_FILES:
            raise UserError(f"{folder / MANIFEST} is damaged: there is no task {sweep.task!r}.")
        return sweep

    @property
    def resume_command(self) -> str:
        return f"{self.command} {shlex.quote(f'resume={self.folder}')}"

    @property
    def _tickets(self) -> Path:
        return self.folder / ".jobs" / self.launch

    def file(self, ticket: Ticket) -> None:
        write_json(self._tickets / f"{ticket.number}.json", {"format": FORMAT, "ticket": asdict(ticket)})

    def withdraw(self, ticket: Ticket) -> None:
        (self._tickets / f"{ticket.number}.json").unlink()

    def tickets(self) -> list[Ticket]:
        tickets = []
        for path in self._tickets.glob("*.json"):
            try:
                tickets.append(_validated(Ticket, read_json(path, FORMAT).get("ticket"), path))
            except UserError as error:
                log.warning("Left out: %s", error)
        return sorted(tickets, key=lambda ticket: ticket.number)


_adapter: Any = cache(TypeAdapter)


def _validated(kind: type[Record], content: Any, path: Path) -> Record:
    try:
        return _adapter(kind).validate_python(content)
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"])) or "its content"
        raise UserError(f"{path} is damaged: {key} is missing or not valid.") from error
