"""Which columns have a part to play: an id, a label, a split, or the ends and the weight of an edge."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from gcn_runner.data.readers.tables.cells import is_number
from gcn_runner.data.readers.tables.sheet import Sheet, folded, index_of
from gcn_runner.data.wording import quoted

AUTO = "auto"
_END = "(node|vertex|user)?(id)?"
# By setting, best first. They are matched in lower case, without spaces and punctuation.
USUAL_NAMES = {
    "id": ("id", "nodeid", "node", "vertex(id)?", "name"),
    "label": ("labels?", "class", "target", "y"),
    "split": ("split",),
    "source": (f"(source|src|from|start){_END}", f"{_END}(1|a)|u"),
    "target": (f"(target|tgt|dst|dest|destination|to|end){_END}", f"{_END}(2|b)|v"),
    "weight": ("(edge)?weights?",),
}
EDGE_INDEX = re.compile(r"|unnamed\d+|edge(id|no|number)")  # the names of columns that number the edges
PART_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("", "none", "na", "n/a", "unused", "unlabelled", "unlabeled"), ""),
}
MASK_NAME = re.compile(rf"(is|in|mask|split|set)?({'|'.join(filter(PART_NAMES.get, PART_NAMES))})(masks?|set)?(\d*)")
TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "x", "1", "1.0", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "f", "no", "n", "", "0", "0.0", "falsch", "faux"), False),
}

# One split: a column of train, val and test, or a column of true and false for each part.
SplitColumns = int | dict[str, int]


@dataclass(frozen=True)
class NodeRoles:
    """The columns of a node table that are not features.

    Attributes:
        idle: A label or splits that the settings pass over. They do not become features for that.
    """

    id: int
    label: int | None = None
    splits: Sequence[SplitColumns] = ()
    idle: Collection[int] = ()

    @property
    def taken(self) -> dict[int, str]:
        label = {} if self.label is None else {self.label: "label"}
        return {self.id: "id", **label, **dict.fromkeys(_flat(self.splits), "split")}


def bare(name: str | None) -> str:
    return re.sub(r"[\W_]", "", folded(name or ""))


def position(cells: Sequence[str | None], setting: str, name: str) -> int | None:
    """Which of a row's cells is the name of this column."""
    if name != AUTO:
        return index_of(name, cells)
    names = list(map(bare, cells))
    for pattern in map(re.compile, USUAL_NAMES[setting]):
        for index, cell in enumerate(names):
            if cell and not cell.isdigit() and pattern.fullmatch(cell):
                return index
    return None


def optional(sheet: Sheet, setting: str, name: str | None) -> int | None:
    if name is None:
        return None
    return position(sheet.names, setting, name) if name == AUTO else sheet.find(name)


def required(sheet: Sheet, setting: str, name: str) -> int:
    if (column := optional(sheet, setting, name)) is None:
        what = f"{setting} column" if name == AUTO else f"column {quoted(name)}"
        raise sheet.lacks(what, f"Set dataset.{setting} to one of them.")
    return column


def if_named(sheet: Sheet, setting: str, name: str | None) -> int | None:
    """A column that may be missing, unless the user named it."""
    return optional(sheet, setting, name) if name is None or name == AUTO else required(sheet, setting, name)


def id_column(sheet: Sheet, name: str) -> int:
    """Without a header, the id comes first."""
    return 0 if name == AUTO and not sheet.has_header else required(sheet, "id", name)


def node_roles(
    sheet: Sheet, id: int, label: str | None, split: str | None, features: Collection[int | None], lenient: bool
) -> NodeRoles:
    """The label and the splits. None is found among known `features`, and if `lenient`, a named one may be absent."""
    find = optional if lenient else if_named
    found = find(sheet, "label", label or AUTO)
    if found is None and label in (AUTO, None) and not sheet.has_header:
        found = _unnamed_label(sheet, id)
    if found in features and (lenient or label is None):  # a feature named "y" must not pass for absent labels
        found = None
    if found == id:
        raise sheet.lacks("label column besides its ids", "Set dataset.id and dataset.label to different ones.")
    free = [column for column in range(len(sheet.names)) if column not in (id, found) and column not in features]
    named = find(sheet, "split", split or AUTO)
    part_columns: list[SplitColumns] = [c for c in free if c == named or _holds_parts(sheet, c)]
    masks = _masks(sheet, free)
    if split is None:
        splits: Sequence[SplitColumns] = []
    elif split == AUTO:
        splits = [named] if named is not None and named not in free else part_columns or masks
    else:
        splits = [] if named is None else [named]
    idle = {*_flat([*part_columns, *masks]), *([found] if label is None and found is not None else [])}
    return NodeRoles(id, None if label is None else found, splits, idle - set(_flat(splits)))


def _unnamed_label(sheet: Sheet, id: int) -> int | None:
    """The only column of words if there is just one, and else the last."""
    others = [column for column in range(len(sheet.names)) if column != id and not _holds_parts(sheet, column)]
    wordy = [c for c in others if all(re.match(r"[^\W\d]|$", row[c] or "") for row in sheet.top)]
    wordy = [c for c in wordy if any(row[c] and not is_number(row[c] or "") for row in sheet.top)]
    return wordy[0] if len(wordy) == 1 else others[-1] if others else None


def _holds_parts(sheet: Sheet, column: int) -> bool:
    """Whether a column was meant as a split. A few other words are slips, which reading it will name."""
    if sum(folded(row[column] or "") in PART_NAMES for row in sheet.top) <= len(sheet.top) / 2:
        return False
    names, codes = sheet.distinct(column)
    parts = [PART_NAMES.get(folded(name)) for name in names]
    strays = np.array([part is None for part in parts])[codes].mean()
    return "train" in parts and ("val" in parts or "test" in parts) and strays < 0.1


def _masks(sheet: Sheet, columns: Sequence[int]) -> list[SplitColumns]:
    """Columns such as train_mask, or is_test_3 for one of several splits. A lone `train` may be a feature."""
    splits: dict[str, dict[str, int]] = {}
    for column in columns:
        found = MASK_NAME.fullmatch(bare(sheet.names[column]))
        if found and all(folded(text) in TRUTHS for text in sheet.distinct(column)[0]):
            splits.setdefault(found[4], {})[PART_NAMES[found[2]]] = column
    return [
        parts
        for parts in splits.values()
        if "train" in parts and (len(parts) > 1 or bare(sheet.names[parts["train"]]) not in PART_NAMES)
    ]


def _flat(splits: Sequence[SplitColumns]) -> list[int]:
    return [column for split in splits for column in ([split] if isinstance(split, int) else split.values())]
