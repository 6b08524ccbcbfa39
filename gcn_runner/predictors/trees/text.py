"""A forest in LightGBM's text format.

LightGBM trusts the text that it reads, and follows a wrong index out of its arrays. So a stored text never reaches it.
We read the numbers, check that they make trees, and write them out again.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gcn_runner.errors import UserError

END = "end of trees"


class Tree(NamedTuple):
    """Cut i sends a row to `left_child[i]` if its column `split_feature[i]` is at most `threshold[i]`.

    Cut 0 is the root. A child c is cut c or, if it is negative, leaf -c - 1. The fields have LightGBM's names.
    """

    split_feature: list[int]
    threshold: list[float]
    left_child: list[int]
    right_child: list[int]
    leaf_value: list[float]

    def is_sound(self, columns: int) -> bool:
        """Whether every row ends in a leaf. It does if each leaf and each cut but the root has exactly one parent."""
        cuts = len(self.leaf_value) - 1
        of_cuts = (self.split_feature, self.threshold, self.left_child, self.right_child)
        if any(len(values) != cuts for values in of_cuts):
            return False
        if cuts == 0:
            return True
        all_but_the_root = [*range(-len(self.leaf_value), 0), *range(1, cuts)]
        if sorted(self.left_child + self.right_child) != all_but_the_root:
            return False
        return min(self.split_feature) >= 0 and max(self.split_feature) < columns


def trees_in(text: str, columns: int, outputs: int) -> list[Tree]:
    """Round by round, and within a round one for each output."""
    before_end, end, _ = text.partition(END)
    _, *blocks = before_end.split("\nTree=")
    try:
        trees = [_tree_in(block) for block in blocks]
    except (KeyError, ValueError) as error:
        raise _damaged() from error
    has_whole_rounds = len(trees) > 0 and len(trees) % outputs == 0
    if not end or not has_whole_rounds or not all(tree.is_sound(columns) for tree in trees):
        raise _damaged()
    return trees


def _tree_in(block: str) -> Tree:
    words = {}
    for line in block.splitlines():
        key, _, values = line.partition("=")
        if key in Tree._fields:
            words[key] = values.split()
    return Tree(
        split_feature=list(map(int, words["split_feature"])),
        threshold=list(map(float, words["threshold"])),
        left_child=list(map(int, words["left_child"])),
        right_child=list(map(int, words["right_child"])),
        leaf_value=list(map(float, words["leaf_value"])),
    )


def _damaged() -> UserError:
    return UserError("The stored trees are damaged, or are for other features. Restore the run, or train again.")


def text_of(trees: Sequence[Tree], columns: int, outputs: int) -> str:
    """It has only what predicting needs."""
    lines = [
        "tree",
        "version=v4",
        f"num_class={outputs}",
        f"num_tree_per_iteration={outputs}",
        "label_index=0",
        f"max_feature_idx={columns - 1}",
        "feature_names=" + " ".join(f"c{column}" for column in range(columns)),
        "feature_infos=" + " ".join(["none"] * columns),
    ]
    for number, tree in enumerate(trees):
        lines += ["", f"Tree={number}", f"num_leaves={len(tree.leaf_value)}", "num_cat=0"]
        for key, values in tree._asdict().items():
            lines.append(f"{key}={' '.join(map(str, values))}")
    return "\n".join([*lines, "", END, ""])
