"""A Parquet file, or a folder of them as Spark, Dask and pyarrow write it, as a `Sheet`."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import duckdb

from gcn_runner.data import database
from gcn_runner.data.disk import NO_DISK, Disk
from gcn_runner.data.limits import SMALLER
from gcn_runner.data.readers import opening
from gcn_runner.data.readers.tables import formats, roles
from gcn_runner.data.readers.tables.sheet import BYTES_PER_CELL, BYTES_PER_NUMBER, Sheet, Slot
from gcn_runner.data.wording import natural, some
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

SWELLING = 8  # a table as text takes about so many times the size of its file
SUFFIXES = (".parquet", ".pq")
UNNAMED_INDEX = re.compile(r"__(index_level_\d+|null_dask_index)__")
BLANK_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL")  # the second is how DuckDB 1.4 writes one
# Folders of these table formats also keep the files of rows that were deleted.
VERSION_LOGS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


@dataclass(frozen=True)
class Part:
    """One file of the table.

    Attributes:
        file: An SQL literal for the path of its copy.
        partition: The columns that the names of its folders give, as in `label=red/part-0.parquet`.
    """

    path: Path
    file: str
    partition: dict[str, str]


def is_parquet(path: Path) -> bool:
    return opening.suffix(path) in SUFFIXES or (path.is_dir() and bool(_files_in(path)))


def disk_for(paths: Iterable[Path], disk: Disk) -> Disk:
    """The disk, if the Parquet among these tables may be large once it is read. Any others are read in memory."""
    files = []
    for path in filter(is_parquet, paths):
        files += _files_in(path) if path.is_dir() else [path]
    size = sum(file.stat().st_size for file in files if file.exists())
    return disk if disk.takes(SWELLING * size) else NO_DISK


def read_parquet(slot: Slot, path: Path) -> Sheet:
    parts = _copied_parts(slot, path)
    try:
        disk = _room_for(slot, parts, path)
        _require_one_table(slot, parts, path)
        query = " UNION ALL BY NAME ".join(_query(slot, part) for part in parts)
        sheet = formats.from_query(slot, path, query, formats.numbered("row"))
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:
        reason = str(error).splitlines()[0]
        for part in parts:
            reason = reason.replace(part.file, repr(part.path.name))
        raise UserError(f"{path} is damaged, or is not a Parquet file ({reason}).\nSave it again.") from error
    names = tuple("" if UNNAMED_INDEX.fullmatch(name) else name for name in sheet.names)
    return replace(sheet, names=names, disk=disk)


def _files_in(folder: Path) -> list[Path]:
    """Names that start with _ or . are a writer's own notes."""

    def is_part(file: Path) -> bool:
        is_hidden = any(name.startswith(("_", ".")) and "=" not in name for name in file.relative_to(folder).parts)
        return file.is_file() and opening.suffix(file) in SUFFIXES and not is_hidden

    return sorted(filter(is_part, folder.rglob("*")), key=lambda file: natural(str(file.with_suffix(""))))


def _copied_parts(slot: Slot, path: Path) -> list[Part]:
    if not path.is_dir():
        return [_copied(slot, path, 0, {})]
    if any(next(path.glob(log), None) for log in VERSION_LOGS):
        raise UserError(
            f"{path} is a table with a history, whose files hold old rows too.\nExport it as plain Parquet."
        )
    files = _files_in(path)
    if not files:
        raise UserError(f"{path} is a folder with no Parquet files.\nCheck dataset.{slot.role}.")
    return [_copied(slot, file, number, _partition(file.relative_to(path))) for number, file in enumerate(files)]


def _copied(slot: Slot, path: Path, number: int, partition: dict[str, str]) -> Part:
    copy = slot.copy.with_suffix(f".{number}")
    with opening.opened(path, slot.role, swelling=0) as file:
        copy.touch()
        while content := file.read(opening.BLOCK_BYTES):
            with slot.disk.writing(), copy.open("ab") as out:
                out.write(content)
    return Part(path, _literal(str(copy)), partition)


def _partition(file: Path) -> dict[str, str]:
    """
    >>> _partition(Path("label=New%20York/2020/part-0.parquet"))
    {'label': 'New York'}
    """
    partition = {}
    for folder in file.parent.parts:
        name, sign, value = folder.partition("=")
        if name and sign:
            partition[unquote(name)] = "" if value in BLANK_PARTITIONS else unquote(value)
    return partition


def _room_for(slot: Slot, parts: list[Part], path: Path) -> Disk:
    """A large table spills to the disk that is returned. Any other has to fit in memory."""
    files = ", ".join(part.file for part in parts)
    ((rows, columns, cells, size),) = slot.db.execute(
        f"""SELECT coalesce(sum(row_group_num_rows) FILTER (column_id = 0), 0), count(DISTINCT column_id),
        coalesce(sum(num_values), 0), coalesce(sum(total_uncompressed_size), 0) FROM parquet_metadata([{files}])"""
    ).fetchall()
    slot.require_within(rows, columns, path)
    if slot.disk.takes(BYTES_PER_NUMBER * cells):
        database.spill_early(slot.db, columns=cells // rows)
        return slot.disk
    require_memory(BYTES_PER_CELL * cells + size, f"Reading {path}", SMALLER)
    return NO_DISK


def _require_one_table(slot: Slot, parts: list[Part], path: Path) -> None:
    first = _column_names(slot, parts[0])
    for part in parts[1:]:
        differing = set(first) ^ set(_column_names(slot, part))
        if differing:
            raise UserError(
                f"In {path}, {parts[0].path.name} and {part.path.name} differ in the columns {some(sorted(differing))}."
                f"\nSet dataset.{slot.role} to one file, or to a folder that holds the parts of one table."
            )


def _source(part: Part) -> str:
    return f"read_parquet({part.file}, hive_partitioning = false)"


def _column_names(slot: Slot, part: Part) -> list[str]:
    return slot.db.sql(f"FROM {_source(part)}").columns


def _query(slot: Slot, part: Part) -> str:
    """SQL for a part's rows, with the columns that are stored outside them."""
    names = _column_names(slot, part)
    added = {name: _literal(value) for name, value in part.partition.items() if name not in names}
    if slot.role != "edges" and roles.position(names, "id", roles.AUTO) is None:
        added |= _range_index(slot, part)
    columns = ["*", *(f"{value} AS {_identifier(name)}" for name, value in added.items())]
    return f"SELECT {', '.join(columns)} FROM {_source(part)}"


def _range_index(slot: Slot, part: Part) -> dict[str, str]:
    """The name and the SQL of an index that counts up. pandas stores only a description of it."""
    metadata = slot.db.execute(f"SELECT value FROM parquet_kv_metadata({part.file}) WHERE key = 'pandas'").fetchall()
    try:
        index: Any = json.loads(metadata[0][0])["index_columns"][0]
        start = int(index["start"])
        step = int(index["step"])
        name = str(index["name"] or "__index_level_0__")
    except (LookupError, TypeError, ValueError, RecursionError):  # another writer's file, or another kind of index
        return {}
    return {name: f"{start} + {step} * file_row_number"}


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
