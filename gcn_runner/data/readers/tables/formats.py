"""Tables that name their own columns, each as a `Sheet`: SQL queries, data frames, JSON features and Python rows."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.data.limits import DEEPEST_NESTING
from gcn_runner.data.readers.opening import opened
from gcn_runner.data.readers.tables.sheet import Sheet, Slot, trimmed
from gcn_runner.data.wording import Place, quoted
from gcn_runner.errors import UserError

BATCH_CELLS = 1_000_000  # so many wait in Python at a time
JSON_SWELLING = 20  # parsed JSON takes so many times its size
JSON_FORM = 'It must map each id to a list of numbers, as in {"a": [0, 7], "b": [3]}.'

Batch = Sequence[np.ndarray]  # some rows of a table, as an array for each column


def numbered(noun: str) -> Place:
    return lambda row: f"{noun} {row + 1}"


def from_query(slot: Slot, path: Path, query: str, where: Place) -> Sheet:
    """The rows of an SQL query."""
    slot.db.execute(f"CREATE TABLE {slot.role} AS {_as_text(slot, query)}")
    return Sheet(slot.db, slot.role, path, where, tuple(slot.db.sql(query).columns))


def _as_text(slot: Slot, query: str) -> str:
    """SQL for a query's cells as text. A whole number is written without decimals, so that the id 7.0 is 7."""
    cells = []
    for column, kind in enumerate(slot.db.sql(query).types):
        text = f"coalesce(#{column + 1}::VARCHAR, '')"
        if str(kind) in ("FLOAT", "DOUBLE"):
            cells.append(rf"regexp_replace({text}, '\.0$', '') AS c{column}")
        else:
            cells.append(f"{trimmed(text)} AS c{column}")
    return f"SELECT {', '.join(cells)} FROM ({query})"


def from_frame(slot: Slot, path: Path, frame: Any) -> Sheet:
    """A pandas data frame, without its index."""
    slot.require_within(len(frame), len(frame.columns), path)
    if not len(frame.columns):
        raise UserError(f"There are no columns in {path}.\nIt needs a column for each end of an edge.")
    columns = [_frame_column(column) for _, column in frame.items()]
    return _from_batches(slot, path, frame.columns, [columns], lambda row: f"iloc[{row}]")


def _frame_column(column: Any) -> np.ndarray:
    """DuckDB reads plain numbers in place. All else is spelled as Python spells it, so that True stays 'True'."""
    is_plain = isinstance(column.dtype, np.dtype)
    if is_plain and column.dtype.kind in "iu":
        return column.to_numpy(np.dtype(column.dtype.name))  # in this machine's byte order
    if is_plain and column.dtype.kind == "f":
        return column.to_numpy(np.float64)
    return _cells(column.astype(object).where(column.notna(), None))


def from_rows(slot: Slot, path: Path, names: Sequence[Any], rows: Iterable[Sequence[Any]], where: Place) -> Sheet:
    """Rows of Python values, each with a value for each name."""
    slot.require_within(0, len(names), path)
    return _from_batches(slot, path, names, _batches(iter(rows), len(names)), where)


def no_nodes(slot: Slot, path: Path) -> Sheet:
    """The empty node table of a graph that has only edges."""
    return from_rows(slot, path, ["id"], [], numbered("row"))


def _batches(rows: Iterator[Sequence[Any]], width: int) -> Iterator[Batch]:
    while batch := list(itertools.islice(rows, 1 + BATCH_CELLS // width)):
        yield [_cells(column) for column in zip(*batch, strict=True)]


def _cells(values: Iterable[Any]) -> np.ndarray:
    return np.array([as_cell(value) for value in values], object)


def _from_batches(slot: Slot, path: Path, names: Sequence[Any], batches: Iterable[Batch], where: Place) -> Sheet:
    columns = [f"c{column}" for column in range(len(names))]
    types = ", ".join(f"{column} VARCHAR" for column in columns)
    slot.db.execute(f"CREATE TABLE {slot.role} ({types})")
    rows = 0
    for batch in batches:
        rows += len(batch[0])
        slot.require_within(rows, len(columns), path)
        slot.db.register("batch", dict(zip(columns, batch, strict=True)))
        slot.db.execute(f"INSERT INTO {slot.role} {_as_text(slot, 'FROM batch')}")
        slot.db.unregister("batch")
    where = _drop_blank_rows(slot, columns, where)
    return Sheet(slot.db, slot.role, path, where, tuple(map(str, names)))


def _drop_blank_rows(slot: Slot, columns: Sequence[str], where: Place) -> Place:
    """A frame that was read from a spreadsheet has them. Returns the places of the rows that stay."""
    is_blank = f"CASE WHEN c0 = '' THEN concat({', '.join(columns)}) = '' ELSE false END"
    if not slot.db.execute(f"SELECT 1 FROM {slot.role} WHERE {is_blank} LIMIT 1").fetchall():
        return where
    kept = slot.db.execute(f"SELECT rowid FROM {slot.role} WHERE NOT {is_blank}").fetchnumpy()["rowid"]
    slot.db.execute(f"CREATE OR REPLACE TABLE {slot.role} AS FROM {slot.role} WHERE NOT {is_blank}")
    return lambda row: where(int(kept[row]))


def from_edges(
    slot: Slot, path: Path, edges: Iterable[tuple[Any, Any, Mapping[str, Any]]], weight: str | None
) -> Sheet:
    """Edges with attributes. As in networkx, one that lacks the weight that others have weighs 1."""
    edges = list(edges)
    keys = dict.fromkeys(key for _, _, attributes in edges for key in attributes if key != "id")
    weight_names = ("weight", str(weight).lower())
    defaults = {key: 1 for key in keys if str(key).lower() in weight_names}

    def row_of(source: Any, target: Any, attributes: Mapping[str, Any]) -> list[Any]:
        return [source, target, *(attributes.get(key, defaults.get(key)) for key in keys)]

    rows = itertools.starmap(row_of, edges)
    return from_rows(slot, path, ["source", "target", *keys], rows, lambda row: f"edge {edges[row][:2]}")


def as_cell(value: Any, depth: int = 0) -> str:
    """
    >>> [as_cell(value) for value in (None, float("nan"), 7.0, [0.5, 2])]
    ['', '', '7', '[0.5, 2]']
    """
    if type(value) is str and value.isascii():  # most cells are
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None:
        return ""
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    if not isinstance(value, list | tuple):
        return str(value).encode(errors="replace").decode()  # DuckDB refuses half of a surrogate pair
    if depth == DEEPEST_NESTING:
        raise UserError(f"A value is past the limit of {DEEPEST_NESTING} lists within each other.\nFlatten it.")
    items = ", ".join(as_cell(item, depth + 1) or "nan" for item in value)
    return f"[{items}]"


def read_json_features(slot: Slot, path: Path, encoding: str) -> Sheet:
    try:
        with opened(path, slot.role, JSON_SWELLING, encoding) as file:
            entries = json.loads(file.read().removeprefix("\ufeff"), object_pairs_hook=tuple)  # keeps a repeated id
    except UserError:
        raise
    except RecursionError as error:
        raise UserError(f"{path} has lists within lists.\n{JSON_FORM}") from error
    except (UnicodeError, LookupError) as error:
        raise UserError(f"{path} is not {encoding} text.\nSave it in UTF-8, or set dataset.encoding.") from error
    except ValueError as error:
        raise UserError(f"{path} is not JSON ({error}).\n{JSON_FORM}") from error
    if not isinstance(entries, tuple):
        raise UserError(f"{path} is JSON of another shape.\n{JSON_FORM}")
    for name, value in entries:
        if not _is_flat_list(value):
            raise UserError(f"{path} is JSON of another shape: {quoted(name)} has no flat list.\n{JSON_FORM}")
    return from_rows(slot, path, ("id", "features"), entries, numbered("entry"))


def _is_flat_list(value: Any) -> bool:
    if value is None:
        return True
    return isinstance(value, list) and {list, tuple}.isdisjoint(map(type, value))
