"""Tables that name their own columns, each as a `Sheet`: Parquet, JSON features, and rows of Python values."""

import csv
import json
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.data.readers.opening import opened
from gcn_runner.data.readers.tables.sheet import BYTES_PER_CELL, Sheet, Slot, trimmed
from gcn_runner.data.readers.tables.text import Text
from gcn_runner.data.wording import Place
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

PARQUET = (".parquet", ".pq")


def numbered(noun: str) -> Place:
    return lambda row: f"{noun} {row + 1}"


def copy_to(slot: Slot, path: Path) -> str:
    with opened(path, slot.role, 2) as file, slot.copy.open("wb") as out:
        shutil.copyfileobj(file, out)
    return str(slot.copy)


def from_query(slot: Slot, path: Path, query: str, where: Place) -> Sheet:
    """The rows of an SQL query. A whole number is written without decimals, so that the id 7.0 is 7."""
    relation = slot.db.sql(query)
    cells = []
    for column, kind in enumerate(map(str, relation.types)):
        text = f"coalesce(#{column + 1}::VARCHAR, '')"
        text = rf"regexp_replace({text}, '\.0$', '')" if kind in ("FLOAT", "DOUBLE") else trimmed(text)
        cells.append(f"{text} AS c{column}")
    slot.db.execute(f"CREATE TABLE {slot.role} AS SELECT {', '.join(cells)} FROM ({query})")
    return Sheet(slot.db, slot.role, path, where, tuple(relation.columns))


def read_parquet(slot: Slot, path: Path) -> Sheet:
    copy = copy_to(slot, path)
    slot.db.execute("SET VARIABLE parquet_file = ?", [copy])
    file = "getvariable('parquet_file')"
    try:
        sizes = f"""SELECT coalesce(sum(row_group_num_rows) FILTER (column_id = 0), 0),
            coalesce(sum({BYTES_PER_CELL} * num_values + total_uncompressed_size), 0) FROM parquet_metadata({file})"""
        ((rows, needed),) = slot.db.execute(sizes).fetchall()
        require_within(rows, "edges" if slot.role == "edges" else "nodes", path)
        require_memory(needed, f"Reading {path}", SMALLER)
        sheet = from_query(slot, path, f"FROM read_parquet({file}, hive_partitioning = false)", numbered("row"))
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:
        reason = str(error).splitlines()[0].replace(copy, path.name)
        raise UserError(f"{path} is damaged, or is not a Parquet file ({reason}).\nSave it again.") from error
    return replace(sheet, names=tuple("" if name.startswith("__index_level_") else name for name in sheet.names))


def read_json_features(slot: Slot, path: Path, encoding: str) -> Sheet:
    wanted = 'It must map each id to a list of numbers, as in {"a": [0, 7], "b": [3]}.'
    try:
        with opened(path, slot.role, 20, encoding) as text:
            pairs = json.loads(text.read().removeprefix("\ufeff"), object_pairs_hook=tuple)  # keeps a repeated id
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not JSON in {encoding} ({error}).\n{wanted}") from error
    if not isinstance(pairs, tuple) or not all(value is None or isinstance(value, list) for _, value in pairs):
        raise UserError(f"{path} is JSON of another shape.\n{wanted}")
    return from_rows(slot, path, ("id", "features"), pairs, numbered("entry"))


def from_rows(slot: Slot, path: Path, names: Sequence[Any], rows: Iterable[Sequence[Any]], where: Place) -> Sheet:
    count = 0
    with slot.copy.open("w", encoding="utf-8", errors="replace", newline="") as out:
        writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_ALL)
        writer.writerow(["header"] * len(names))  # gives the width, though no row follows
        for count, row in enumerate(rows, 1):
            require_within(count, "edges" if slot.role == "edges" else "nodes", path)
            writer.writerow(map(as_cell, row))
    Text(slot, path, ",", count, has_quotes=True).load()
    return Sheet(slot.db, slot.role, path, lambda row: where(row - 1), tuple(map(str, names)), start=1)


def from_edges(
    slot: Slot, path: Path, edges: Iterable[tuple[Any, Any, Mapping[str, Any]]], weight: str | None
) -> Sheet:
    """Edges with attributes. As in networkx, one that lacks the weight that others have weighs 1."""
    edges = list(edges)
    keys = list(dict.fromkeys(key for *_, attributes in edges for key in attributes if key != "id"))
    absent = {key: 1 if str(key).lower() in ("weight", str(weight).lower()) else None for key in keys}
    rows = ((*ends, *(attributes.get(key, absent[key]) for key in keys)) for *ends, attributes in edges)
    return from_rows(slot, path, ["source", "target", *keys], rows, lambda row: f"edge {edges[row][:2]}")


def as_cell(value: Any) -> str:
    """
    >>> [as_cell(value) for value in (None, float("nan"), 7.0, [0.5, 2])]
    ['', '', '7', '[0.5, 2]']
    """
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return f"[{', '.join(as_cell(item) or 'nan' for item in value)}]"
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    return "" if value is None else str(value)
