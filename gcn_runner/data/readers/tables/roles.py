"""Which columns have a part to play: an id, a label, a split, or the ends and the weight of an edge."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gcn_runner.data.readers.tables.cells import is_number
from gcn_runner.data.readers.tables.sheet import Row, Sheet, folded, index_of
from gcn_runner.data.wording import natural, quoted
from gcn_runner.settings.datasets import Columns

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
EDGE_INDEX = re.compile(r"|unnamed\d+|edge(id|no|number)")
PART_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("", "none", "na", "n/a", "unused", "unlabelled", "unlabeled"), ""),
}
_PART_WORDS = "|".join(word for word, part in PART_NAMES.items() if part)
MASK_NAME = re.compile(rf"(is|in|mask|split|set)?(?P<part>{_PART_WORDS})(masks?|set)?(?P<split>\d*)")
TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "x", "1", "1.0", "wahr", "vrai"), True),
    **dict.fromkeys(("false", "f", "no", "n", "", "0", "0.0", "falsch", "faux"), False),
}
MOST_SLIPS = 0.1  # the share of a split column's cells that may name no part

# One split: a column of train, val and test, or a column of true and false for each part.
SplitColumns = int | dict[str, int]


@dataclass(frozen=True)
class NodeRoles:
    """The columns of a node table that are not features.

    Attributes:
        idle: Labels or splits that are passed over. They do not become features for that.
    """

    id: int
    labels: Sequence[int] = ()
    splits: Sequence[SplitColumns] = ()
    idle: Collection[int] = ()

    @property
    def taken(self) -> dict[int, str]:
        """The role of each column that has one."""
        return {self.id: "id"} | dict.fromkeys(self.labels, "label") | dict.fromkeys(_columns_of(self.splits), "split")

    @property
    def set_aside(self) -> set[int]:
        return {*self.taken, *self.idle}

    def without_labels(self) -> "NodeRoles":
        """The roles for a problem that reads no labels, and so no split of the nodes."""
        return NodeRoles(self.id, idle=self.set_aside - {self.id})


def bare(name: str | None) -> str:
    return re.sub(r"[\W_]", "", folded(name or ""))


def numbers_the_edges(name: str) -> bool:
    return EDGE_INDEX.fullmatch(bare(name)) is not None


def is_numbered_header(row: Row) -> bool:
    """Whether a row is 0, 1, 2 and so on, as pandas names columns that have no names."""
    cells = [cell for cell in row if cell is not None]
    return len(cells) > 1 and cells == [str(column) for column in range(len(cells))]


def label_names(setting: str | Sequence[str] | None) -> list[str]:
    """What `dataset.label` lists."""
    if isinstance(setting, str):
        return [setting]
    return list(setting or ())


def position(cells: Row, setting: str, name: str) -> int | None:
    """Which of a row's cells is the name of this column."""
    if name != AUTO:
        return index_of(name, cells)
    names = [bare(cell) for cell in cells]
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
    column = optional(sheet, setting, name)
    if column is None:
        what = f"{setting} column" if name == AUTO else f"column {quoted(name)}"
        raise sheet.lacks(what, f"Set dataset.{setting} to one of them.")
    return column


def if_named(sheet: Sheet, setting: str, name: str | None) -> int | None:
    """A column that may be missing, unless the user named it."""
    if name is None or name == AUTO:
        return optional(sheet, setting, name)
    return required(sheet, setting, name)


def id_column(sheet: Sheet, name: str) -> int:
    """Without a header, the id comes first. Without a usual name, it is the index."""
    if name == AUTO and not sheet.has_header:
        return 0
    if name == AUTO and optional(sheet, "id", AUTO) is None:
        index = index_column(sheet)
        if index is not None and not _has_rival(sheet, index):
            return index
    return required(sheet, "id", name)


def index_column(sheet: Sheet) -> int | None:
    """The one filled column that has no name, as pandas and R write an index."""
    unnamed = [column for column in sheet.columns if sheet.is_unnamed(column) and not sheet.is_empty(column)]
    return unnamed[0] if len(unnamed) == 1 else None


def _has_rival(sheet: Sheet, index: int) -> bool:
    """Whether another column holds most of the index's values. The edges could then go by either."""
    for column in sheet.columns:
        if column != index and len(set(sheet.top_of(column))) == len(sheet.top):
            query = f"SELECT avg((c{column} IN (SELECT c{index} FROM {sheet.data}))::INT) > 0.5 FROM {sheet.data}"
            if sheet.scalar(query):
                return True
    return False


def node_roles(sheet: Sheet, id: int, dataset: Columns, features: Collection[int], lenient: bool) -> NodeRoles:
    """The labels and the splits. None is sought among known `features`, and if `lenient`, a named one may be absent."""
    names = label_names(dataset.label)
    columns_by_name = [_label_columns(sheet, id, name, lenient) for name in names or [AUTO]]
    labels = list(dict.fromkeys(column for columns in columns_by_name for column in columns))
    if lenient or not names:  # a feature named "y" must not pass for absent labels
        labels = [column for column in labels if column not in features]
    if id in labels:
        raise sheet.lacks("label column besides its ids", "Set dataset.id and dataset.label to different ones.")

    free = [column for column in sheet.columns if column != id and column not in labels and column not in features]
    splits, idle = _split_columns(sheet, free, dataset.split, lenient)
    node_roles = NodeRoles(id, labels, splits, idle)
    if not names or not all(columns_by_name):
        return replace(node_roles, labels=(), idle={*idle, *labels})
    return node_roles


def _label_columns(sheet: Sheet, id: int, name: str, lenient: bool) -> list[int]:
    """The columns that one name in `dataset.label` stands for. A name that ends in * stands for all that start so."""
    if name.endswith("*") and sheet.find(name) is None:
        start = folded(name.removesuffix("*"))
        matches = [column for column in sheet.columns if column != id and folded(sheet.title(column)).startswith(start)]
        if matches:
            return sorted(matches, key=lambda column: natural(sheet.title(column)))
    column = optional(sheet, "label", name) if lenient else if_named(sheet, "label", name)
    if column is None and name == AUTO and not sheet.has_header:
        column = _unnamed_label(sheet, id)
    return [] if column is None else [column]


def _unnamed_label(sheet: Sheet, id: int) -> int | None:
    """The only column of words if there is just one, and else the last."""
    others = [column for column in sheet.columns if column != id and not _holds_parts(sheet, column)]
    wordy = [column for column in others if _holds_words(sheet, column)]
    if len(wordy) == 1:
        return wordy[0]
    return others[-1] if others else None


def _holds_words(sheet: Sheet, column: int) -> bool:
    cells = [cell for cell in sheet.top_of(column) if cell]
    return all(re.match(r"[^\W\d]", cell) for cell in cells) and not all(map(is_number, cells))


def _split_columns(
    sheet: Sheet, free: Sequence[int], name: str | None, lenient: bool
) -> tuple[list[SplitColumns], set[int]]:
    """The splits that `dataset.split` asks for, and the columns of those that it passes over."""
    find = optional if lenient else if_named
    named = find(sheet, "split", name or AUTO)
    part_columns: list[SplitColumns] = [column for column in free if column == named or _holds_parts(sheet, column)]
    masks = _masks(sheet, free)
    splits: list[SplitColumns] = []
    if name == AUTO and (named is None or named in free):
        splits = part_columns or masks
    elif name is not None and named is not None:
        splits = [named]
    return splits, set(_columns_of(part_columns + masks)) - set(_columns_of(splits))


def _holds_parts(sheet: Sheet, column: int) -> bool:
    """Whether a column was meant as a split. A few other words are slips, which reading it will name."""
    if sum(folded(cell) in PART_NAMES for cell in sheet.top_of(column)) <= len(sheet.top) / 2:
        return False
    texts, codes = sheet.distinct(column)
    parts = [PART_NAMES.get(folded(text)) for text in texts]
    slips = np.array([part is None for part in parts])[codes]
    return "train" in parts and ("val" in parts or "test" in parts) and slips.mean() < MOST_SLIPS


def _masks(sheet: Sheet, columns: Sequence[int]) -> list[SplitColumns]:
    """Columns such as train_mask, or is_test_3 for one of several splits."""
    splits: dict[str, dict[str, int]] = {}
    for column in columns:
        name = MASK_NAME.fullmatch(bare(sheet.names[column]))
        if name and _holds_truths(sheet, column):
            splits.setdefault(name["split"], {})[PART_NAMES[name["part"]]] = column
    return [masks for masks in splits.values() if _is_split(sheet, masks)]


def _holds_truths(sheet: Sheet, column: int) -> bool:
    texts, _ = sheet.distinct(column)
    return all(folded(text) in TRUTHS for text in texts)


def _is_split(sheet: Sheet, masks: dict[str, int]) -> bool:
    """A lone column named `train` may be a feature."""
    if "train" not in masks:
        return False
    return len(masks) > 1 or bare(sheet.names[masks["train"]]) not in PART_NAMES


def _columns_of(splits: Sequence[SplitColumns]) -> list[int]:
    columns: list[int] = []
    for split in splits:
        columns += [split] if isinstance(split, int) else split.values()
    return columns
