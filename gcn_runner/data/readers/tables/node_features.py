"""The feature columns of a node table: which they are, what they hold, and their treatment."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gcn_runner.data import features
from gcn_runner.data.features import Matrix, Treatment
from gcn_runner.data.graph import identity_features
from gcn_runner.data.labels import lookalikes
from gcn_runner.data.limits import LARGEST_VALUE
from gcn_runner.data.readers.tables import cells
from gcn_runner.data.readers.tables.sheet import Sheet, folded
from gcn_runner.data.wording import counted, natural, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv

# Text with more different values than this, most of them used once, names or describes its nodes.
FEW_CATEGORIES = 20

Categories = tuple[list[str], np.ndarray]


@dataclass(frozen=True, eq=False)
class NodeFeatures:
    """Reads the features.

    Attributes:
        taken: The columns that are not features, with the setting that claims each.
        order: The row of each node.
    """

    table: Sheet
    dataset: Csv
    taken: dict[int, str]
    order: np.ndarray
    notes: list[str]

    def fit(self) -> tuple[Matrix, Treatment]:
        numbers, categories = self._sorted_by_kind()
        if not numbers and not categories:
            self.notes.append(features.NO_FEATURES)
            return identity_features(len(self.order)), {"kind": "identity"}
        raw = self._stacked(list(numbers.values()))
        known = {name: sorted(set(values) - {""}, key=natural) for name, (values, _) in categories.items()}
        treatment = {**features.fit(raw, self.dataset.scaling), "columns": list(numbers), "categories": known}
        return self._encoded(raw, list(numbers), categories, treatment), treatment

    def apply(self, treatment: Treatment) -> Matrix:
        if treatment["kind"] == "identity":
            return identity_features(len(self.order))
        if "columns" in treatment:
            columns = [self._saved(name) for name in treatment["columns"]]
        elif len(columns := self._chosen()) != treatment["width"]:  # trained on arrays, which go by position
            raise UserError(
                f"{self.table.path} has {counted(len(columns), 'feature column')}, and the model was "
                f"trained on {treatment['width']:,}.\nGive the same features in the same order."
            )
        parsed = cells.numbers(self.table, columns, self.dataset.decimal)
        raw = self._stacked([self._checked(column, *next(parsed)) for column in columns])
        categories = {name: self.table.distinct(self._saved(name)) for name in treatment.get("categories", {})}
        return self._encoded(raw, [self.table.title(column) for column in columns], categories, treatment)

    def _saved(self, name: str) -> int:
        if (column := self.table.find(name)) is None:
            raise self.table.lacks(f"column {quoted(name)}", "The model was trained with it, so add it.")
        return column

    def _named(self, name: str, setting: str) -> int:
        if (column := self.table.find(name)) is None:
            raise self.table.lacks(f"column {quoted(name)}", f"Check dataset.{setting}.")
        return column

    def _picks_and_drops(self) -> tuple[list[int], set[int]]:
        picks, drops = [], set()
        for name in self.dataset.features or ():
            if name.startswith("-") and self.table.find(name) is None:
                drops.add(self._named(name[1:], "features"))
            elif (column := self._named(name, "features")) in self.taken:
                raise UserError(
                    f"{quoted(name)} is the {self.taken[column]} column, so it cannot be a feature.\n"
                    "Take it out of dataset.features."
                )
            else:
                picks.append(column)
        return list(dict.fromkeys(picks)), drops

    def _chosen(self) -> list[int]:
        picks, drops = self._picks_and_drops()
        if picks or self.dataset.features == ():
            return [column for column in picks if column not in drops]
        if self.dataset.split is None and (unused := self.table.find("split")) is not None:
            drops.add(unused)  # a split that is switched off does not become a feature
        others = [c for c in range(len(self.table.names)) if c not in self.taken and c not in drops]
        for column in others:  # such as the row numbers that pandas and R write
            if not self.table.names[column] and self.table.first(f"c{column} <> ''") is not None:
                self.notes.append(f"Column {column + 1} has no name, and is not a feature.")
        return [column for column in others if self.table.names[column]]

    def _sorted_by_kind(self) -> tuple[dict[str, np.ndarray], dict[str, Categories]]:
        """The columns of numbers and of categories, in the order of their names and not of the file."""
        table, picks = self.table, self._picks_and_drops()[0]
        forced = {self._named(name, "categorical") for name in self.dataset.categorical}
        numbers, categories, empty = {}, {}, []
        chosen = sorted(self._chosen(), key=lambda c: (natural(folded(table.title(c))), table.title(c)))
        parsed = cells.numbers(table, [c for c in chosen if c not in forced], self.dataset.decimal)
        for column in chosen:
            name = table.title(column)
            if column not in forced:
                values, unread = next(parsed)
                if not unread.any() and np.isnan(values).all():
                    empty.append(name)
                    continue
                if not unread.any() or cells.mostly_numbers(table, column):
                    numbers[name] = self._checked(column, values, unread)
                    continue
            texts, codes = table.distinct(column)
            used = int(np.array([text != "" for text in texts])[codes].sum())
            if column in forced or column in picks or len(texts) <= max(FEW_CATEGORIES, used / 2):
                categories[name] = texts, codes
                self.notes.extend(lookalikes(sorted(texts), f"categories of {quoted(name)}"))
            else:
                self.notes.append(
                    f"{quoted(name)} is not a feature: most of its texts occur once. "
                    "To use it, add it to dataset.categorical."
                )
        if empty:
            self.notes.append(f"Left out {counted(len(empty), 'blank column')}: {some(empty)}.")
        return numbers, categories

    def _checked(self, column: int, values: np.ndarray, unread: np.ndarray) -> np.ndarray:
        if (bad := unread | features.too_large(values)).any():
            row = int(bad.argmax())
            text = self.table.cell(row, column)
            problem = "is not a number" if unread[row] else f"is not within ±{LARGEST_VALUE:g}"
            raise UserError(
                f"{self.table.place(row)}: {quoted(text)} in column {quoted(self.table.title(column))} "
                f"{problem}.\nMend or blank the cell, or train with the column in dataset.categorical or "
                f"dropped by dataset.features.{cells.separator_hint(text)}"
            )
        return values

    def _stacked(self, columns: list[np.ndarray]) -> np.ndarray:
        raw = np.empty((len(self.order), len(columns)), order="F")
        for index, values in enumerate(columns):
            raw[:, index] = values[self.order]
        return raw

    def _encoded(
        self, raw: np.ndarray, names: list[str], categories: dict[str, Categories], treatment: Treatment
    ) -> Matrix:
        scaled = features.apply(raw, treatment, lambda index: f"Column {quoted(names[index])} of {self.table.path}")
        self.notes.extend(features.describe(raw, treatment))
        if categories:
            self.notes.append(f"One-hot encoded {counted(len(categories), 'column')}: {some(categories)}.")
        blocks = [self._one_hot(name, *found, treatment["categories"][name]) for name, found in categories.items()]
        return features.packed(scaled, *blocks)

    def _one_hot(self, name: str, texts: list[str], codes: np.ndarray, known: list[str]) -> sp.csr_array:
        """A column for each known category. A blank or a new category is zero in all of them."""
        positions = {text: position for position, text in enumerate(known)}
        if unseen := sorted(set(texts) - {"", *known}):
            self.notes.append(f"New categories of {quoted(name)} count as blank: {some(unseen)}.")
        hot = np.array([positions.get(text, -1) for text in texts])[codes[self.order]]
        nodes = np.flatnonzero(hot >= 0)
        return sp.csr_array((np.ones(len(nodes), np.float32), (nodes, hot[nodes])), (len(hot), len(known)))
