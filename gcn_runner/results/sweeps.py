"""A sweep's own records: what was asked for, and a ticket for each job that has started.

Jobs may run on other machines and the command may be killed, so the summary is built from these files.
"""

import shlex
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path

from gcn_runner.errors import UserError
from gcn_runner.files import read_json, write_json
from gcn_runner.results.formats import FORMAT

MANIFEST = "sweep.json"


@dataclass
class Ticket:
    """A job has either the `folder` of its result or the `cause` of its failure."""

    number: int
    labels: dict[str, str]
    folder: str | None = None
    cause: str | None = None
    traceback: str | None = None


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
        manifest = read_json(folder / MANIFEST, FORMAT)
        del manifest["format"]
        return cls(folder, **manifest)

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
        tickets = [Ticket(**read_json(path, FORMAT)["ticket"]) for path in self._tickets.glob("*.json")]
        return sorted(tickets, key=lambda ticket: ticket.number)
