"""Scales raw features. `fit` chooses a treatment and writes it down; `apply` carries out what is written.

Training and prediction share `apply`, so a graph read with its own saved treatment comes out the same.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from gcn_runner import mapped
from gcn_runner.data.disk import Disk
from gcn_runner.data.graph import Graph, divide_rows, identity_features
from gcn_runner.data.limits import LARGEST_VALUE, SMALLER
from gcn_runner.data.wording import Place, counted
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory
from gcn_runner.settings.datasets import SCALINGS

Matrix: TypeAlias = sp.csr_array | np.ndarray
Treatment = Mapping[str, Any]

BYTES_PER_VALUE = 32  # while it is scaled
MOSTLY_ZERO = 0.25  # the largest share of non-zero values that counts as sparse
NEARLY_ALL = 0.9  # a column that is non-zero this often is a measurement, not a word
NO_FEATURES = "There are no features, so each node gets a one-hot identity feature."


def fit(raw: Matrix, scaling: str) -> dict[str, Any]:
    """The treatment for `[nodes, width]` numbers, in which NaN is a blank."""
    if scaling not in SCALINGS:
        raise UserError(f"There is no scaling {scaling!r}. Choose from {', '.join(SCALINGS)}.")
    if scaling == "auto":
        scaling = "rows" if _like_word_counts(raw) else "standard"
    treatment = {"kind": scaling, "width": raw.shape[1]}
    if scaling == "standard":
        means, scales = zip(*map(_moments, mapped.column_blocks(raw)), strict=True)
        treatment["mean"] = np.concatenate(means).tolist()
        treatment["scale"] = np.concatenate(scales).tolist()
    return treatment


def encoded(raw: Matrix, treatment: Treatment, column: Place, disk: Disk, *others: sp.csr_array) -> Matrix:
    """The scaled numbers, with `others` beside them, as `packed` gives them. Mapped ones go a block at a time."""
    if not mapped.is_mapped(raw):
        return packed(apply(raw, treatment, column), *others)
    nodes = raw.shape[0]
    width = sum(block.shape[1] for block in (raw, *others))

    def blocks_by_rows() -> Iterator[list[Matrix]]:
        for rows in mapped.spans(nodes, raw.itemsize * width):
            yield [apply(raw[rows], treatment, column), *(other[rows] for other in others)]
            mapped.release(raw)

    if sum(map(_non_zero, blocks_by_rows())) > MOSTLY_ZERO * nodes * width:
        return disk.stacked(map(_dense_beside, blocks_by_rows()))
    return sp.csr_array(sp.vstack([_sparse_beside(blocks) for blocks in blocks_by_rows()], format="csr"))


def apply(raw: Matrix, treatment: Treatment, column: Place) -> Matrix:
    """The scaled `[nodes, width]` numbers, in float32. A blank becomes 0, which is the mean of a centred column."""
    require_memory(BYTES_PER_VALUE * _stored(raw).size, "Scaling the features", SMALLER)
    if treatment["kind"] == "rows":
        return _row_shares(raw, column)
    mean = np.array(treatment.get("mean", np.zeros(raw.shape[1])))
    scale = np.array(treatment.get("scale", np.ones(raw.shape[1])))
    return _standardized(raw, mean, scale)


def _row_shares(raw: Matrix, column: Place) -> sp.csr_array:
    """X_ij / Σ_k X_ik."""
    counts = sp.csr_array(raw, dtype=np.float64, copy=True)
    negative = counts.data < 0
    if negative.any():
        entry = negative.argmax()
        raise UserError(
            f"{column(int(counts.indices[entry]))} holds {counts.data[entry]:g}, but rows are divided "
            "by their sums, as counts.\nMend the value, or train with dataset.scaling=standard."
        )
    np.nan_to_num(counts.data, copy=False)
    return divide_rows(counts)


def _standardized(raw: Matrix, mean: np.ndarray, scale: np.ndarray) -> Matrix:
    """(X_ij − mean_j) / scale_j. A sparse column whose mean is given as 0 stays sparse."""
    if isinstance(raw, np.ndarray):
        scaled = raw - mean
        scaled /= scale
    else:
        ones = sp.csr_array(np.ones((raw.shape[0], 1)))
        scaled = sp.csr_array(raw - ones @ sp.csr_array(mean[None]))
        scaled.data /= scale[scaled.indices]
    values = _stored(scaled)
    values[np.isnan(values)] = 0
    np.clip(values, -LARGEST_VALUE, LARGEST_VALUE, out=values)
    return scaled.astype(np.float32)


def can_rescale(graph: Graph, wanted: Graph) -> bool:
    """Whether `rescaled` can make the features of `wanted`, which is the same graph under any scaling."""
    scalings = (graph.treatment.get("kind"), wanted.treatment.get("kind"))
    return scalings[0] == scalings[1] or scalings == ("none", "rows")


def rescaled(graph: Graph, treatment: Treatment) -> Graph:
    """With another treatment of its numbers, which have to be unscaled. Its categories come after them, and stay."""
    if treatment["kind"] == graph.treatment["kind"]:
        return graph
    width = treatment["width"]
    numbers = apply(graph.features[:, :width], treatment, lambda column: f"Feature {column} of {graph.name}")
    return replace(graph, features=packed(numbers, graph.features[:, width:]), treatment=treatment)


def packed(*blocks: Matrix) -> Matrix:
    """Blocks side by side: sparse if mostly zero and dense otherwise, whichever form they came in."""
    cells = sum(block.shape[0] * block.shape[1] for block in blocks)
    if _non_zero(blocks) > MOSTLY_ZERO * cells:
        return _dense_beside(blocks)
    return _sparse_beside(blocks)


def _non_zero(blocks: Sequence[Matrix]) -> int:
    return sum(int(np.count_nonzero(_stored(block))) for block in blocks)


def _dense_beside(blocks: Sequence[Matrix]) -> np.ndarray:
    dense = np.ascontiguousarray(np.hstack([_dense(block) for block in blocks]))
    return dense + np.float32(0)  # -0.0 would hash unlike 0.0


def _sparse_beside(blocks: Sequence[Matrix]) -> sp.csr_array:
    matrix = sp.csr_array(sp.hstack([sp.csr_array(block) for block in blocks], format="csr"))
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def of_word_counts(words: sp.csr_array, name: str, scaling: str, saved: Treatment | None) -> tuple[Matrix, Treatment]:
    """The features of a built-in graph, and their treatment. Divided by their sums, they always stay sparse."""
    treatment = saved or fit(words, scaling)
    if treatment["kind"] == "identity":
        return identity_features(words.shape[0]), treatment
    if "columns" in treatment or treatment["width"] != words.shape[1]:
        raise of_another_kind(treatment, name, f"{words.shape[1]:,} word counts")
    if treatment["kind"] == "rows":
        return divide_rows(words), treatment
    return packed(apply(words, treatment, str)), treatment


def of_another_kind(treatment: Treatment, name: str, has: str) -> UserError:
    width = treatment["width"] + len(treatment.get("categories", {}))
    return UserError(
        f"The model was trained on {counted(width, 'feature')} of another kind, and {name} has {has}.\n"
        "Predict on a graph with the same features."
    )


def describe(raw: Matrix, treatment: Treatment) -> list[str]:
    """Notes that state the treatment."""
    notes = []
    if raw.shape[1]:
        notes.append(f"{counted(raw.shape[1], 'numeric feature')}: {_in_words(treatment)}.")
    blanks = sum(int(np.isnan(block).sum()) for _, block in mapped.row_blocks(_stored(raw)))
    if blanks:
        filling = "the column's mean" if treatment["kind"] == "standard" else "0"
        notes.append(f"Filled {counted(blanks, 'blank feature value')} with {filling}.")
    return notes


def _in_words(treatment: Treatment) -> str:
    if treatment["kind"] == "rows":
        return "each row divided by its sum, as suits word counts"
    if treatment["kind"] == "none":
        return "used as they are"
    centred = np.array(treatment["mean"]) != 0
    divided = ~centred & (np.array(treatment["scale"]) != 1)
    counts = {
        "standardized to mean 0 and variance 1": centred.sum(),
        "scaled without centring": divided.sum(),
        "used unchanged": (~centred & ~divided).sum(),
    }
    return ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count)


def too_large(values: np.ndarray) -> np.ndarray:
    return np.abs(values) > np.float64(LARGEST_VALUE)


def require_finite(raw: Matrix, what: str) -> None:
    for span, block in mapped.row_blocks(_stored(raw)):
        is_bad = too_large(block)
        if not is_bad.any():
            continue
        if isinstance(raw, np.ndarray):
            row, column = np.argwhere(is_bad)[0] + [span.start, 0]
        else:
            entry = span.start + is_bad.argmax()
            row = np.searchsorted(raw.indptr, entry, "right") - 1
            column = raw.indices[entry]
        raise UserError(
            f"{what}[{row}, {column}] is {raw[row, column]:g}.\n"
            f"A feature must lie within ±{LARGEST_VALUE:g}, or be NaN if it is not known."
        )


def _stored(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def _dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _column_counts(raw: Matrix, flags: np.ndarray) -> np.ndarray:
    """How many of each column's stored values are flagged."""
    if isinstance(raw, np.ndarray):
        return flags.sum(axis=0)
    return np.bincount(raw.indices[flags], minlength=raw.shape[1])


def _like_word_counts(raw: Matrix) -> bool:
    if not _stored(raw).size:
        return False
    counts = []
    are_fractions = True
    are_whole = True
    for block in mapped.column_blocks(raw):
        values = _stored(block)
        if not (values >= 0).all():
            return False
        counts.append(_column_counts(block, values != 0))
        are_fractions = are_fractions and values.max() <= 1
        are_whole = are_whole and bool((values == np.floor(values)).all())
    shares = np.concatenate(counts) / raw.shape[0]
    if shares.mean() > MOSTLY_ZERO or shares.max() >= NEARLY_ALL:
        return False
    return bool(are_fractions or are_whole)


def _moments(raw: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """What to subtract from each column, and what to divide it by.

    Centring would fill a mostly-zero column, so such a column is only divided by its largest size.
    """
    values = _stored(raw)
    filled = _column_counts(raw, values != 0) > MOSTLY_ZERO * raw.shape[0]
    binary = _column_counts(raw, (values != 0) & (values != 1)) == 0
    has_blanks = _column_counts(raw, np.isnan(values)) > 0
    centred = (filled & ~binary) | has_blanks

    mean = np.zeros(raw.shape[1])
    scale = _dense(abs(raw).max(axis=0)).astype(np.float64).ravel()
    by_column = raw if isinstance(raw, np.ndarray) else raw.tocsc()
    for index in np.flatnonzero(centred):
        column = _dense(by_column[:, index : index + 1]).astype(np.float64).ravel()
        mean[index], scale[index] = _mean_and_deviation(column[~np.isnan(column)])
    return mean, np.where(scale > 0, scale, 1)


def _mean_and_deviation(values: np.ndarray) -> tuple[float, float]:
    if not len(values):
        return 0, 1
    if values.min() == values.max():  # rounding would leave a constant column a tiny deviation to divide by
        return values[0], 1
    return values.mean(), values.std()
