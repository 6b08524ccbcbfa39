"""Scales raw features. `fit` chooses a treatment and writes it down; `apply` carries out what is written.

Training and prediction share `apply`, so a graph read with its own saved treatment comes out the same.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import divide_rows, identity_features
from gcn_runner.data.limits import LARGEST_VALUE, SMALLER
from gcn_runner.data.wording import Place, counted
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

Matrix: TypeAlias = sp.csr_array | np.ndarray
Treatment = Mapping[str, Any]

SCALINGS = ("auto", "rows", "standard", "none")
MOSTLY_ZERO = 0.25  # the largest share of non-zero values that counts as sparse
NEARLY_ALL = 0.9  # a column that is non-zero this often is a measurement, not a word
NO_FEATURES = "There are no features, so each node gets a one-hot identity feature."


def fit(raw: Matrix, scaling: str) -> dict[str, Any]:
    """The treatment for `[nodes, width]` numbers, in which NaN is a blank."""
    if scaling not in SCALINGS:
        raise UserError(f"There is no scaling {scaling!r}. Choose from {', '.join(SCALINGS)}.")
    if scaling == "auto":
        scaling = "rows" if _like_word_counts(raw) else "standard"
    return {"kind": scaling, "width": raw.shape[1], **(_moments(raw) if scaling == "standard" else {})}


def apply(raw: Matrix, treatment: Treatment, column: Place) -> Matrix:
    """The scaled numbers, in float32. A blank becomes 0, which is the mean of a centred column."""
    require_memory(32 * _stored(raw).size, "Scaling the features", SMALLER)
    if treatment["kind"] == "rows":
        counts = sp.csr_array(raw, dtype=np.float64, copy=True)
        if (negative := counts.data < 0).any():
            entry = negative.argmax()
            raise UserError(
                f"{column(int(counts.indices[entry]))} holds {counts.data[entry]:g}, but rows are divided "
                "by their sums, as counts.\nMend the value, or train with dataset.scaling=standard."
            )
        np.nan_to_num(counts.data, copy=False)
        return divide_rows(counts)
    mean = np.array(treatment.get("mean", np.zeros(raw.shape[1])))
    scale = np.array(treatment.get("scale", np.ones(raw.shape[1])))
    if isinstance(raw, np.ndarray):
        scaled = raw - mean
        scaled /= scale
    else:
        scaled = sp.csr_array(raw - sp.csr_array(np.ones((raw.shape[0], 1))) @ sp.csr_array(mean[None]))
        scaled.data /= scale[scaled.indices]
    values = _stored(scaled)
    values[np.isnan(values)] = 0
    np.clip(values, -LARGEST_VALUE, LARGEST_VALUE, out=values)
    return scaled.astype(np.float32)


def packed(*blocks: Matrix) -> Matrix:
    """Blocks side by side: sparse if mostly zero and dense otherwise, whichever form they came in."""
    cells = sum(block.shape[0] * block.shape[1] for block in blocks)
    if sum(np.count_nonzero(_stored(block)) for block in blocks) > MOSTLY_ZERO * cells:
        dense = [block if isinstance(block, np.ndarray) else block.toarray() for block in blocks]
        return np.ascontiguousarray(np.hstack(dense)) + np.float32(0)  # -0.0 would hash unlike 0.0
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
    return divide_rows(words) if treatment["kind"] == "rows" else packed(apply(words, treatment, str)), treatment


def of_another_kind(treatment: Treatment, name: str, has: str) -> UserError:
    width = treatment["width"] + len(treatment.get("categories", {}))
    return UserError(
        f"The model was trained on {counted(width, 'feature')} of another kind, and {name} has {has}.\n"
        "Predict on a graph with the same features."
    )


def describe(raw: Matrix, treatment: Treatment) -> list[str]:
    """Notes that state the treatment."""
    width = raw.shape[1]
    if treatment["kind"] == "rows":
        done = "each row divided by its sum, as suits word counts"
    elif treatment["kind"] == "none":
        done = "used as they are"
    else:
        centred = np.array(treatment["mean"]) != 0
        divided = ~centred & (np.array(treatment["scale"]) != 1)
        counts = {
            "standardized to mean 0 and variance 1": centred.sum(),
            "scaled without centring": divided.sum(),
            "used unchanged": (~centred & ~divided).sum(),
        }
        done = ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count)
    notes = [f"{counted(width, 'numeric feature')}: {done}."] if width else []
    if blanks := int(np.isnan(_stored(raw)).sum()):
        filling = "the column's mean" if treatment["kind"] == "standard" else "0"
        notes.append(f"Filled {counted(blanks, 'blank feature value')} with {filling}.")
    return notes


def too_large(values: np.ndarray) -> np.ndarray:
    return np.abs(values) > np.float64(LARGEST_VALUE)


def require_finite(raw: Matrix, what: str) -> None:
    if too_large(_stored(raw)).any():
        entries = sp.coo_array(raw)
        entry = too_large(entries.data).argmax()
        raise UserError(
            f"{what}[{entries.row[entry]}, {entries.col[entry]}] is {entries.data[entry]:g}.\n"
            f"A feature must lie within ±{LARGEST_VALUE:g}, or be NaN if it is not known."
        )


def _stored(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def _column_counts(raw: Matrix, flags: np.ndarray) -> np.ndarray:
    """How many of each column's stored values are flagged."""
    if isinstance(raw, np.ndarray):
        return flags.sum(axis=0)
    return np.bincount(raw.indices[flags], minlength=raw.shape[1])


def _like_word_counts(raw: Matrix) -> bool:
    values = _stored(raw)
    if not values.size or not (values >= 0).all():
        return False
    shares = _column_counts(raw, values != 0) / raw.shape[0]
    sparse = shares.mean() <= MOSTLY_ZERO and shares.max() < NEARLY_ALL
    return bool(sparse and (values.max() <= 1 or (values == np.floor(values)).all()))


def _moments(raw: Matrix) -> dict[str, list[float]]:
    """What to subtract from each column, and what to divide it by.

    Centring would fill a mostly-zero column, so such a column is only divided by its largest size.
    """
    values = _stored(raw)
    busy = _column_counts(raw, values != 0) > MOSTLY_ZERO * raw.shape[0]
    binary = _column_counts(raw, (values != 0) & (values != 1)) == 0
    centred = (busy & ~binary) | (_column_counts(raw, np.isnan(values)) > 0)
    largest = abs(raw).max(axis=0)
    scale = np.array(largest if isinstance(raw, np.ndarray) else largest.toarray(), np.float64).ravel()
    mean = np.zeros(raw.shape[1])
    by_column = raw if isinstance(raw, np.ndarray) else raw.tocsc()
    for index in np.flatnonzero(centred):
        part = by_column[:, index : index + 1]
        column = (part if isinstance(part, np.ndarray) else part.toarray()).astype(np.float64).ravel()
        known = column[~np.isnan(column)]
        if len(known) and known.min() < known.max():
            mean[index], scale[index] = known.mean(), known.std()
        else:  # rounding would leave a constant column a tiny deviation to divide by
            mean[index], scale[index] = known[0] if len(known) else 0, 1
    return {"mean": mean.tolist(), "scale": np.where(scale > 0, scale, 1).tolist()}
