"""The private DuckDB databases in which tables are read and large lists of edges are sorted."""

from pathlib import Path
from typing import Any

import duckdb

from gcn_runner.machine import cores

# What a database may hold of a large table. It spills the rest.
BASE_MEGABYTES = 500
MEGABYTES_PER_THREAD = 125


def connect(folder: Path) -> duckdb.DuckDBPyConnection:
    """It fetches no extensions, and spills into the `folder`."""
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "disabled_optimizers": "common_subexpressions",  # its time is quadratic in a table's width
        "python_enable_replacements": False,
        "temp_directory": str(folder),
        "threads": cores(),
    }
    db = duckdb.connect(config=config)
    db.execute("SET enable_progress_bar = false")
    return db


def spill_early(db: duckdb.DuckDBPyConnection, columns: int) -> None:
    """By default, DuckDB spills only when it has most of the machine's memory. A thread needs 1 MB for each column."""
    megabytes = BASE_MEGABYTES + cores() * (MEGABYTES_PER_THREAD + columns)
    db.execute(f"SET memory_limit = '{megabytes}MB'")
