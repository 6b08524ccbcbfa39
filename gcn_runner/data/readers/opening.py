"""What a file's suffix says that it is, and what can be refused before it is read."""

import gzip
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

WHOLE = "Read it with dataset=file dataset.path={path}."
TABLES = "Give it beside the other table: dataset=csv dataset.nodes=NODES dataset.edges=EDGES."
TO_CSV = "Save the nodes and the edges as a CSV file each"
# By suffixes: what such a file is, and the way to have it read.
KINDS = {
    ".graphml": ("GraphML", WHOLE),
    ".gml": ("GML", WHOLE),
    ".gexf": ("GEXF", WHOLE),
    ".mat": ("a MATLAB file", WHOLE),
    ".npz": ("a NumPy archive", WHOLE),
    ".mtx": ("a Matrix Market file", "Give it as dataset.edges, with dataset=csv and a table as dataset.nodes."),
    ".parquet .pq": ("a Parquet table", TABLES),
    ".xlsx .xlsm .xlsb .xls": ("an Excel workbook", f"{TO_CSV}: File, Save As, CSV UTF-8, for each sheet."),
    ".ods .numbers": ("a spreadsheet", f"{TO_CSV}."),
    ".json .jsonl .ndjson": (
        "JSON",
        "Convert a list of records with pandas.read_json(...).to_csv(..., index=False). "
        "JSON from id to a list of numbers can be dataset.feature_file.",
    ),
    ".pkl .pickle .gpickle .pt .pth .joblib": (
        "a pickle, which could run code",
        "If you trust it, load it in Python and pass the graph to gcn_runner.train.",
    ),
    ".npy": ("one NumPy array", "Save edges, features and labels together with numpy.savez, for dataset=file."),
    ".h5 .hdf5 .h5ad": ("an HDF5 file", "Save edges, features and labels with numpy.savez, for dataset=file."),
    ".feather .arrow": ("an Arrow table", "Save it as Parquet or CSV."),
    ".rds .rdata .dta .sav": ("a statistics package's file", f"{TO_CSV}."),
    ".sqlite .db .duckdb": ("a database", f"{TO_CSV}."),
    ".net .paj .dot .gv .gephi .cys": ("another graph program's file", "Export it as GraphML, for dataset=file."),
    ".zip .tar .tgz .7z .rar .bz2 .xz .zst": ("an archive", "Unpack it first. Only .gz is read as it is."),
}


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def plain(path: Path) -> Path:
    return path.with_suffix("") if is_packed(path) else path


def suffix(path: Path) -> str:
    """
    >>> suffix(Path("edges.MTX.gz"))
    '.mtx'
    """
    return plain(path).suffix.lower()


def refuse_other_kinds(path: Path, setting: str, read: Collection[str] = ()) -> None:
    """Refuse a file of a known kind, unless its suffix is among those that are `read`."""
    for suffixes, (kind, cure) in KINDS.items():
        if suffix(path) in suffixes.split() and suffix(path) not in read:
            raise UserError(f"{path} is {kind}, and dataset.{setting} does not take one.\n{cure.format(path=path)}")


@contextmanager
def opened(path: Path, setting: str, swelling: float, encoding: str | None = None) -> Iterator[IO[Any]]:
    """The unpacked bytes or, with an encoding, the text. Reading takes `swelling` times their size in memory."""
    opener: Any = gzip.open if is_packed(path) else open
    try:
        for size in _sizes(path):
            require_within(size, "bytes", path)
            require_memory(swelling * size, f"Reading {path}", SMALLER)
        with opener(path, "rt" if encoding else "rb", encoding=encoding) as file:
            yield file
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"{path} is damaged, or is not a .gz file ({error}).\nCopy or pack it again.") from error
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.\nCheck dataset.{setting}.") from error


def _sizes(path: Path) -> Iterator[int]:
    """Ever closer bounds on the unpacked size. A .gz file records its own only up to 4 GB."""
    yield path.stat().st_size
    if is_packed(path):
        with gzip.open(path) as file:
            while file.read(1 << 24):
                yield file.tell()
