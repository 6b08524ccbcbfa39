"""Graphs in the text files that Octave's `save` writes by default.

Each variable is a block of header lines and then values. The members of a cell array or a struct follow it as blocks
of their own.

    # name: X
    # type: matrix
    # rows: 2
    # columns: 3
     1 0 2.5
     0 4 1
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.data.readers.array_file import ArrayFile
from gcn_runner.data.readers.arrays import RawGraph
from gcn_runner.data.readers.matlab import BYTES_PER_NUMBER, as_vector
from gcn_runner.data.readers.named_arrays import raw_graph
from gcn_runner.data.readers.opening import bounded_lines
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

SWELLING = 30  # a line of one digit becomes a Python string
SAVE_AGAIN = 'Save it again in Octave with save("-v7", ...).'
HEADER = re.compile(r"[#%] (?P<key>[a-z]+): (?P<value>.*)")
COMMENT_SIGNS = ("#", "%")
# Types, without a "global " before them.
DENSE = re.compile(r"(float |u?int\d+ )?(scalar|matrix)|bool( matrix)?|null_matrix")
SPARSE = ("sparse matrix", "sparse bool matrix")
DIAGONAL = ("diagonal matrix", "float diagonal matrix")
RANGES = ("range", "double_range")
STRINGS = ("string", "sq_string", "null_string", "null_sq_string")
STRUCTS = ("struct", "scalar struct", "class")


def is_text(file: IO[bytes]) -> bool:
    """Octave's text starts with a comment, which no binary .mat file does."""
    first_byte = file.read(1)
    file.seek(0)
    return first_byte.decode("latin-1") in COMMENT_SIGNS


def raw_octave(path: Path, text: IO[str], label: str | None, adjacency: str) -> RawGraph:
    try:
        variables = _top_level(_blocks(bounded_lines(text, path)))
        return raw_graph(_OctaveFile(path, variables), label, adjacency)
    except UserError:
        raise
    except (ValueError, LookupError, ArithmeticError, RecursionError) as error:
        raise UserError(f"{path} cannot be read as Octave's text ({error}).\n{SAVE_AGAIN}") from error


@dataclass(eq=False)
class _Variable:
    headers: dict[str, str] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    members: list["_Variable"] = field(default_factory=list)

    @property
    def type(self) -> str:
        return self.headers["type"].removeprefix("global ")

    @property
    def shape(self) -> tuple[int, ...]:
        if "ndims" in self.headers:  # the sizes are then on the first line
            return tuple(int(size) for size in self.lines[0].split())
        if "rows" in self.headers:
            return int(self.headers["rows"]), int(self.headers["columns"])
        if self.type in RANGES:
            start, limit, step = _numbers(self.lines).tolist()
            return 1, max(0, math.floor((limit - start) / step) + 1)
        if self.type in STRINGS:
            return (len(self.lines),)
        return 1, 1

    @property
    def member_count(self) -> int:
        if self.type == "cell":
            return math.prod(self.shape)
        if self.type in STRUCTS:
            return int(self.headers["length"])
        return 0


def _blocks(lines: Iterator[str]) -> Iterator[_Variable]:
    block = None
    for line in lines:
        header = HEADER.match(line)
        if header and header["key"] == "name":
            if block is not None:
                yield block
            block = _Variable()
        if block is None:
            continue
        if header:
            block.headers[header["key"]] = header["value"].strip()
        elif line.strip() and (block.type in STRINGS or not line.startswith(COMMENT_SIGNS)):
            block.lines.append(line.rstrip("\n"))
    if block is not None:
        yield block


def _top_level(blocks: Iterator[_Variable]) -> dict[str, _Variable]:
    variables = {}
    for block in blocks:
        _take_members(block, blocks)
        variables[block.headers["name"]] = block
    return variables


def _take_members(variable: _Variable, blocks: Iterator[_Variable]) -> None:
    for _ in range(variable.member_count):
        member = next(blocks, None)
        if member is None:
            raise ValueError(f"it ends inside {variable.headers['name']}")
        _take_members(member, blocks)
        variable.members.append(member)


class _OctaveFile(ArrayFile):
    counts_from_one = True

    def __init__(self, path: Path, variables: dict[str, _Variable]) -> None:
        super().__init__(path, variables)
        self._variables = variables

    def shape(self, key: str) -> tuple[int, ...]:
        return self._variables[key].shape

    def load(self, key: str) -> Any:
        variable = self._variables[key]
        if variable.type in SPARSE + DIAGONAL:
            require_within(max(variable.shape), "nodes", self.path)
            return _sparse(variable)
        if variable.type in STRINGS:
            return np.array(variable.lines, str)
        if variable.type == "cell":
            return np.array(["".join(member.lines) for member in variable.members], str)
        if variable.type in RANGES or DENSE.fullmatch(variable.type):
            require_memory(BYTES_PER_NUMBER * math.prod(variable.shape), f"{key} in {self.path}", SMALLER)
            return as_vector(key, _dense(variable))
        raise UserError(f"{key} in {self.path} is of the type {variable.type}.\nSave it as a matrix of real numbers.")


def _dense(variable: _Variable) -> np.ndarray:
    if variable.type in RANGES:
        start, _, step = _numbers(variable.lines)
        _, count = variable.shape
        return start + step * np.arange(count)
    if "ndims" in variable.headers:  # one number to a line, a column at a time
        return _numbers(variable.lines[1:]).reshape(variable.shape, order="F")
    return _numbers(variable.lines).reshape(variable.shape)


def _sparse(variable: _Variable) -> sp.csc_array:
    numbers = _numbers(variable.lines)
    if variable.type in DIAGONAL:
        return sp.diags_array(numbers, shape=variable.shape, format="csc")
    rows, columns, values = numbers.reshape(int(variable.headers["nnz"]), 3).T
    positions = (rows.astype(np.int64) - 1, columns.astype(np.int64) - 1)
    return sp.csc_array((values, positions), shape=variable.shape)


def _numbers(lines: list[str]) -> np.ndarray:
    """NA is Octave's missing value."""
    return np.array(" ".join(lines).replace("NA", "NaN").split(), np.float64)
