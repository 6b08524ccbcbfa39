"""Reads a finished job's result."""

from pathlib import Path
from typing import Any

from gcn_runner.files import read_json
from gcn_runner.results.formats import FORMAT, RESULT_FILES


def read_result(folder: Path, task: str) -> dict[str, Any]:
    return read_json(folder / RESULT_FILES[task], FORMAT)
