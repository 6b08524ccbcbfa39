"""A Matrix Market file as a `Sheet` with a row for each edge."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.io import mminfo, mmread

from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.data.readers.tables import formats
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import Sheet, Slot
from gcn_runner.data.readers.tables.text import line_batches
from gcn_runner.data.wording import quoted
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

BYTES_PER_ENTRY = 200
WHOLE = r"[-+]?\d++(?:\.0*+)?"
REAL = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[ed][-+]?\d++)?|[-+]?(?:inf|infinity|nan)"
FORTRAN_EXPONENT = re.compile(r"[dD](?<=[\d.].)(?=[-+]?\d)")  # a search is quicker if the letter comes first


def read_matrix_market(slot: Slot, path: Path, ids: Ids, notes: list[str]) -> Sheet:
    """A matrix has no ids. Its rows stand for the ids 1, 2, ... or 0, 1, ..., or else for the node table's rows."""
    _copy_checked(slot, path)
    matrix = _matrix(slot.copy, path)
    size = matrix.shape[0]
    first = 0 if ids.among(["0"]) else 1
    if all(name.isdecimal() and int(name) < size + first for name in ids.names):
        query = f"SELECT i + {first}, j + {first}, weight FROM matrix"
        notes.append(f"The rows of {path.name} are the ids {first} to {size + first - 1}.")
    elif size == len(ids.names):
        ranks = "(SELECT key, row_number() OVER (ORDER BY row) - 1 AS rank FROM ids)"
        query = f"SELECT a.key, b.key, weight FROM matrix JOIN {ranks} a ON a.rank = i JOIN {ranks} b ON b.rank = j"
        notes.append(f"The rows of {path.name} are the nodes in the order of {ids.sheet.path.name}.")
    else:
        raise UserError(
            f"{path} has {size:,} rows, and {ids.sheet.path.name} has {len(ids.names):,} nodes.\n"
            f"Give the node table a row for each row of the matrix, or ids from 1 to {size}."
        )
    slot.db.register("matrix", {"i": matrix.row, "j": matrix.col, "weight": matrix.data.astype(np.float64)})
    sheet = formats.from_query(slot, path, query, lambda row: "an entry")
    slot.db.unregister("matrix")
    return replace(sheet, names=("source", "target", "weight"))


def _copy_checked(slot: Slot, path: Path) -> None:
    """SciPy reads a number up to the first character that it does not expect, so 2,5 would be 2, and 2.5D+02 2.5."""
    banner = ""
    lines_before = 0
    with slot.copy.open("w", encoding="latin-1", newline="") as out:
        for lines in line_batches(slot, path, "latin-1"):  # any byte may stand in a comment
            banner = banner or lines[0].lower()
            text = "".join(lines)
            bad_line = _bad_line(banner).search(text)
            if bad_line and banner.startswith("%%matrixmarket"):
                line = lines_before + text.count("\n", 0, bad_line.start()) + 1
                kind = "whole numbers, as its first line says" if "integer" in banner else "numbers such as 2.5e3"
                raise UserError(f"{path}, line {line}: {quoted(bad_line[0])} cannot be read.\nIt must hold {kind}.")
            out.write(FORTRAN_EXPONENT.sub("e", text).replace(" +", " "))  # SciPy refuses a plus sign
            lines_before += len(lines)


def _bad_line(banner: str) -> re.Pattern[str]:
    """Finds a line that is neither a comment nor only numbers."""
    number = WHOLE if "integer" in banner else REAL
    numbers = rf"(?:[ \t]*+(?:{number})(?=\s|$))*+[ \t]*$"
    return re.compile(rf"^(?![ \t]*%|{numbers}).+", re.MULTILINE | re.IGNORECASE)


def _matrix(copy: Path, path: Path) -> sp.coo_array:
    try:
        height, width, entries, _, field, _ = mminfo(str(copy))
        require_within(height, "nodes", path)
        require_within(entries, "edges", path)
        require_memory(BYTES_PER_ENTRY * entries, f"Reading {path}", SMALLER)
        if height != width or field == "complex":
            raise UserError(f"{path} is a {field} matrix of {height:,} × {width:,}.\nIt must be square, and real.")
        return sp.coo_array(mmread(str(copy)))
    except UserError:
        raise
    except (ValueError, OverflowError) as error:
        raise UserError(f"{path} is not a Matrix Market file: {error}\nSave it with scipy.io.mmwrite.") from error
