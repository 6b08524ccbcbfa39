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
    """A sweep's folder, and what its `sweep.json` says.

    Attributes:
        swept: The keys that had several values.
        total: How many jobs it planned.
        launch: Names this use of the folder. It may be used many times, and only the last launch's tickets count.
        against: The model that its table tests the others against, if any.
    """

    folder: Path
    command: str
    task: str
    experiment: str | None
    swept: list[str]
    total: int
    launch: str
    against: str | None = None

    @classmethod
    def begin(
        cls,
        folder: Path,
        command: str,
        task: str,
        experiment: str | None,
        swept: list[str],
        total: int,
        against: str | None = None,
    ) -> "Sweep":
        launch = uuid.uuid4().hex[:8]
        sweep = cls(folder, command, task, experiment, swept, total, launch, against)
        manifest = {"format": FORMAT, **asdict(sweep)}
        del manifest["folder"]  # it may be moved
        write_json(folder / MANIFEST, manifest)
        return sweep

    @classmethod
    def open(cls, folder: Path) -> "Sweep":
        path = folder / MANIFEST
        if not path.exists():
            raise UserError(f"{folder} is not the folder of a sweep: it has no {MANIFEST}.")
        sweep = _validated(cls, read_json(path, FORMAT) | {"folder": folder}, path)
        if sweep.task not in RESULT_FILES:
            raise UserError(f"{path} is damaged: there is no task {sweep.task!r}.")
        return sweep

    @property
    def resume_command(self) -> str:
        resume = shlex.quote(f"resume={self.folder}")
        return f"{self.command} {resume}"

    @property
    def _ticket_folder(self) -> Path:
        return self.folder / ".jobs" / self.launch

    def file(self, ticket: Ticket) -> None:
        """Store the ticket, in place of any with its number."""
        write_json(self._ticket_folder / f"{ticket.number}.json", {"format": FORMAT, "ticket": asdict(ticket)})

    def withdraw(self, ticket: Ticket) -> None:
        (self._ticket_folder / f"{ticket.number}.json").unlink()

    def tickets(self) -> list[Ticket]:
        tickets = []
        for path in self._ticket_folder.glob("*.json"):
            try:
                content = read_json(path, FORMAT).get("ticket")
                tickets.append(_validated(Ticket, content, path))
            except UserError as error:
                log.warning("Left out: %s", error)
        return sorted(tickets, key=lambda ticket: ticket.number)


_adapter: Any = cache(TypeAdapter)  # building one takes far longer than using it


def _validated(kind: type[Record], content: Any, path: Path) -> Record:
    try:
        return _adapter(kind).validate_python(content)
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"])) or "its content"
        raise UserError(f"{path} is damaged: {key} is missing or not valid.") from error
