"""One module for each `task=`, whose `prepare(settings)` returns a Job."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gcn_runner.files import fingerprint


@dataclass(frozen=True)
class Job:
    """Work that is ready to start.

    Attributes:
        title: What to call it in messages.
        identity: JSON values that decide the result. Jobs with equal ones are the same job.
        run: Fills a folder, and returns what to tell the user. That folder is a stage, which is thrown away if the job
            does not finish.
    """

    title: str
    identity: Any
    run: Callable[[Path], str]

    @property
    def folder_name(self) -> str:
        return f"{re.sub(r'[^A-Za-z0-9_]+', '-', self.title).strip('-')[:60]}-{fingerprint(self.identity)[:10]}"
