"""What the readers of the several kinds of label share: how a cell lists labels, and the way to another problem."""

import re
from collections.abc import Sequence

AS_CLASSES = "If they are classes, set problem=classification."
AS_NUMBERS = "To predict numbers, add problem=regression."
AS_SEVERAL = "To give a node several labels, add problem=multilabel."
AS_LINKS = "To predict links, which needs no labels, add problem=links."
MOST_LISTED = 8
BRACKETED = re.compile(r"\[[^]]*\]|\{[^}]*\}|\([^)]*\)")
# As spreadsheets and other programs write "not known".
LIKE_NO_LABEL = {"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?", "-", "-1", "-1.0"}


def label_setting(columns: Sequence[str]) -> str:
    """The setting that names these label columns.

    >>> label_setting(["a", "b"])
    'dataset.label=[a,b]'
    """
    names = list(columns[:MOST_LISTED])
    if len(columns) > MOST_LISTED:
        names.append("...")
    return f"dataset.label=[{','.join(names)}]"


def doubt_blank_words(names: Sequence[str], noun: str) -> list[str]:
    """A note for each name that may mean that the label is not known."""
    return [
        f"The label {name!r} is {noun}. If it means no label, add it to dataset.unlabelled."
        for name in names
        if name.lower() in LIKE_NO_LABEL
    ]
