"""Columns that are not what they would be taken for: no feature, a copy of the label, or a label in pieces."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gcn_runner.data.graph import UNLABELLED
from gcn_runner.data.readers.tables.columns import Column, Numbers, Texts
from gcn_runner.data.readers.tables.roles import bare
from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import Caution, some

# Text with more different values than this, most of them used once, names or describes its nodes.
FEW_CATEGORIES = 20
# Among fewer nodes than these, a pattern in a column proves nothing: with a telling name, and without one.
SOME_NODES, MANY_NODES = 8, 32
RANGE_NODES = 200  # among fewer, a good feature may well keep the classes in separate ranges
INDEX_NAME = re.compile(r"unnamed\d+|level\d|index|idx|row(id|n[or]|num|number|index)?|nr?|no|")
ID_WORDS = {"id", "uid", "guid", "uuid", "no", "nr", "num", "number", "key", "code", "idx", "serial"}
TIME_WORDS = {"at", "date", "datetime", "time", "timestamp", "ts", "created", "updated", "joined"}
LABEL_PIECE = re.compile(r"(?i)(labels?|class|target|y)[\W_\d].*")
TRUE, FALSE = ("1", "1.0", "true"), ("0", "0.0", "false", "")


def why_no_feature(column: Column) -> str | None:
    """The end of a sentence, if the column says nothing about its nodes."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower())
    named_as_id = bool(words) and words[-1] in ID_WORDS
    if isinstance(column, Texts):
        used = np.array([text != "" for text in column.texts])[column.codes].sum()
        if column.are_dates:
            return "it holds dates"
        if named_as_id and len(column.texts) >= used >= SOME_NODES:
            return "it is a second id"
        return "most of its texts occur once" if len(column.texts) > max(FEW_CATEGORIES, used / 2) else None
    if not isinstance(column, Numbers):
        return None
    values = column.values[~np.isnan(column.values)]
    if not len(values) or (values != np.floor(values)).any():
        return None
    low, high, name = values.min(), values.max(), bare(column.name)
    if name.startswith("unnamed") and INDEX_NAME.fullmatch(name):
        return "it is a row index"
    if len(values) < SOME_NODES:
        return None
    if 1900_01_01 <= low <= high <= 2099_12_31 and _within(values // 100 % 100, 12) and _within(values % 100, 31):
        return "it holds dates"
    if TIME_WORDS & set(words) and any(4e8 * unit < low <= high < 3e9 * unit for unit in (1, 1e3, 1e9)):
        return "it holds dates"  # since 1970, in seconds or their parts
    if high - low + 1 < len(values) or len(np.unique(values)) < len(values):
        return None
    many = len(values) >= MANY_NODES
    if not named_as_id and high - low + 1 == len(values) and low in (0, 1) and "rank" not in name:
        return "it is a row index" if many or INDEX_NAME.fullmatch(name) else None
    equally_long = low >= 10**6 and len(f"{low:.0f}") == len(f"{high:.0f}")
    return "it is a second id" if named_as_id or name == "index" or (many and equally_long) else None


def _within(values: np.ndarray, most: int) -> bool:
    return bool(((values >= 1) & (values <= most)).all())


def leaks(columns: Sequence[Column], labels: np.ndarray) -> list[str]:
    """A warning that names the features from which the label can be read off."""
    nodes = np.flatnonzero(labels != UNLABELLED)
    if len(nodes) < SOME_NODES or len(np.unique(labels[nodes])) < 2:
        return []
    probe, names = nodes[:: 1 + len(nodes) // 2000], []  # most columns are cleared by a few nodes
    for column in columns:
        if isinstance(column, Numbers | Texts):
            values = column.values if isinstance(column, Numbers) else column.codes
            ordered = isinstance(column, Numbers) and len(nodes) >= RANGE_NODES
            if all(_gives_away(values[part], labels[part], ordered) for part in (probe, nodes)):
                names.append(column.name)
    drops = ",".join(f"-{name}" for name in names[:8])
    warning = Caution(
        f"The label can be read off {some(names)}, as from a copy of it, so the scores will be too good. "
        f"Unless that is known for unlabelled nodes too, set dataset.features=[{drops}]."
    )
    return [warning] if names else []


def _gives_away(values: np.ndarray, labels: np.ndarray, ordered: bool) -> bool:
    """Whether each value has one class, or each class a range of its own, or one class a value of its own."""
    distinct, codes = np.unique(values, return_inverse=True)
    classes = labels.max() + 1
    pairs = np.unique(codes * classes + labels)  # sorted by value
    if len(pairs) == len(distinct):
        in_ranges = ordered and np.count_nonzero(np.diff(pairs % classes)) == len(np.unique(labels)) - 1
        return bool(len(distinct) <= len(values) / 4 or in_ranges)
    if len(distinct) != 2 or len(values) < MANY_NODES:
        return False
    rarer = codes == (np.count_nonzero(codes) < len(codes) / 2)
    return bool(rarer.sum() >= SOME_NODES and np.array_equal(rarer, labels == labels[rarer.argmax()]))


def label_pieces(sheet: Sheet, columns: Sequence[int]) -> Iterator[list[int]]:
    """Groups of 0/1 columns that may be a label with a column for each class, the likeliest first."""
    binary = [c for c in columns if all((row[c] or "").lower() in TRUE + FALSE for row in sheet.top)]
    if len(named := [column for column in binary if LABEL_PIECE.fullmatch(sheet.names[column])]) > 1:
        yield named
    ones = dict(zip(binary, sheet.values([f"lower(coalesce(c{c}, '')) IN {TRUE}" for c in binary]), strict=True))
    for first in binary if sheet.rows >= SOME_NODES else ():
        total, last = ones[first].astype(np.int8), first
        while total.max() == 1 and total.min() == 0 and last + 1 in ones:
            last += 1
            total += ones[last]
        if last > first and (total == 1).all():
            yield list(range(first, last + 1))


def label_candidates(sheet: Sheet, columns: Sequence[int]) -> list[str]:
    """The names of columns with a few values that repeat, as classes do."""
    few = [c for c in columns if 1 < len({row[c] for row in sheet.top}) <= len(sheet.top) / 3]
    return [sheet.title(column) for column in few]
