"""Graphs in MATLAB's .mat files, which SciPy reads."""

import math
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy.sparse as sp
from scipy.io.matlab import MatReadError, loadmat, whosmat

from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.data.readers.arrays import RawGraph
from gcn_runner.data.readers.named_arrays import Arrays, raw_graph
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory


def raw_mat(path: Path, file: IO[bytes], label: str | None) -> RawGraph:
    try:
        return raw_graph(_Variables(path, file), label)
    except UserError:
        raise
    except (NotImplementedError, MatReadError, zlib.error, OSError, ValueError, TypeError, IndexError) as error:
        problem = "is in MATLAB's format 7.3" if isinstance(error, NotImplementedError) else f"is damaged ({error})"
        raise UserError(f"{path} {problem}.\nSave it again in MATLAB with save(..., '-v7').") from error


class _Variables(Arrays):
    first = 1

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.file, self.headers = file, {key: (shape, kind) for key, shape, kind in whosmat(file)}
        super().__init__(path, list(self.headers))

    def shape(self, key: str) -> tuple[int, ...]:
        return self.headers[key][0]

    def load(self, key: str) -> Any:
        shape, kind = self.headers[key]
        if kind in ("sparse", "logical"):  # a logical matrix may be sparse
            require_within(shape[-1], "nodes", self.path)
        else:
            require_memory(32 * math.prod(shape), f"{key} in {self.path}", SMALLER)
        values = loadmat(self.file, variable_names=[key])[key]
        if sp.issparse(values):
            values.check_format(full_check=True)
            return values
        if kind == "cell":  # of texts
            values = np.array(["".join(map(str, np.ravel(cell))) for cell in values.ravel()])
        return values.ravel() if values.ndim == 2 and 1 in values.shape and key.lower() != "edges" else values
