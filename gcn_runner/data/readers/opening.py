"""What a file's suffix says that it is, and what can be refused before it is read."""

import gzip
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

WHOLE = "Read it with dataset=file dataset.path={path}."
TABLES = "Give it beside the other table: dataset=csv dataset.nodes=NODES dataset.edges=EDGES."
TO_CSV = "Save the nodes and the edges as a CSV file each"
TO_NPZ = "Save edges, features and labels together with numpy.savez, for dataset=file."
LONGEST_TEXT = 2_000_000  # characters in a line, a word or a value
BLOCK_BYTES = 1 << 24


class Kind(NamedTuple):
    """What files with some suffixes are, and the way to have one read."""

    suffixes: str
    title: str
    cure: str


KINDS = (
    Kind(".graphml", "GraphML", WHOLE),
    Kind(".gml", "GML", WHOLE),
    Kind(".gexf", "GEXF", WHOLE),
    Kind(".mat", "a MATLAB file", WHOLE),
    Kind(".npz", "a NumPy archive", WHOLE),
    Kind(".mtx", "a Matrix Market file", "Give it as dataset.edges, with dataset=csv and a table as dataset.nodes."),
    Kind(".parquet .pq", "a Parquet table", TABLES),
    Kind(".xlsx .xlsm .xlsb .xls", "an Excel workbook", f"{TO_CSV}: File, Save As, CSV UTF-8, for each sheet."),
    Kind(".ods .numbers", "a spreadsheet", f"{TO_CSV}."),
    Kind(
        ".json .jsonl .ndjson",
        "JSON",
        "A whole graph in networkx's node-link form is read with dataset=file dataset.path={path}. "
        "Convert a list of records with pandas.read_json(...).to_csv(..., index=False). "
        "JSON from id to a list of numbers can be dataset.feature_file.",
    ),
    Kind(
        ".pkl .pickle .gpickle .pt .pth .joblib",
        "a pickle, which could run code",
        "If you trust it, load it in Python and pass the graph to gcn_runner.train.",
    ),
    Kind(".npy", "one NumPy array", TO_NPZ),
    Kind(".h5 .hdf5 .h5ad", "an HDF5 file", TO_NPZ),
    Kind(".feather .arrow", "an Arrow table", "Save it as Parquet or CSV."),
    Kind(".rds .rdata .dta .sav", "a statistics package's file", f"{TO_CSV}."),
    Kind(".sqlite .db .duckdb", "a database", f"{TO_CSV}."),
    Kind(".net .paj .dot .gv .gephi .cys", "another graph program's file", "Export it as GraphML, for dataset=file."),
    Kind(".zip .tar .tgz .7z .rar .bz2 .xz .zst", "an archive", "Unpack it first. Only .gz is read as it is."),
)


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def plain(path: Path) -> Path:
    """The path without .gz."""
    return path.with_suffix("") if is_packed(path) else path


def suffix(path: Path) -> str:
    """
    >>> suffix(Path("edges.MTX.gz"))
    '.mtx'
    """
    return plain(path).suffix.lower()


def refuse_other_kinds(path: Path, setting: str, accepted: Collection[str] = ()) -> None:
    """Refuse a file of a known kind, unless its suffix is among the `accepted` ones."""
    if suffix(path) in accepted:
        return
    for kind in KINDS:
        if suffix(path) in kind.suffixes.split():
            cure = kind.cure.format(path=path)
            raise UserError(f"{path} is {kind.title}, and dataset.{setting} does not take one.\n{cure}")


@contextmanager
def opened(path: Path, setting: str, swelling: float, encoding: str | None = None) -> Iterator[IO[Any]]:
    """The unpacked bytes or, with an encoding, the text. Reading takes `swelling` times their size in memory."""
    with streamed(path, setting, encoding) as file:
        for size in _sizes(path):
            require_within(size, "bytes", path)
            require_memory(swelling * size, f"Reading {path}", SMALLER)
        yield file


@contextmanager
def streamed(path: Path, setting: str, encoding: str | None = None) -> Iterator[IO[Any]]:
    """As `opened`, for a caller that checks the limits as it reads. So a .gz file is unpacked only once."""
    opener: Any = gzip.open if is_packed(path) else open
    mode = "rt" if encoding else "rb"
    try:
        require_within(path.stat().st_size, "bytes", path)
        with opener(path, mode, encoding=encoding) as file:
            yield file
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"{path} is damaged, or is not a .gz file ({error}).\nCopy or pack it again.") from error
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.\nCheck dataset.{setting}.") from error


def _sizes(path: Path) -> Iterator[int]:
    """Ever closer lower bounds on the unpacked size. A .gz file records its own only up to 4 GB."""
    yield path.stat().st_size
    if is_packed(path):
        with gzip.open(path) as file:
            while file.read(BLOCK_BYTES):
                yield file.tell()


def bounded_lines(text: IO[str], path: Path) -> Iterator[str]:
    """Each line. One that is too long is refused before the rest of it is in memory."""
    number = 0
    while line := text.readline(LONGEST_TEXT + 1):
        number += 1
        if len(line) > LONGEST_TEXT and not line.endswith("\n"):
            raise UserError(f"{path}, line {number}: it is past the limit of {LONGEST_TEXT:,} characters.")
        yield line
