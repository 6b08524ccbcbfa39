"""The features of the nodes, from the columns that have no other role."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gcn_runner import mapped
from gcn_runner.data import features
from gcn_runner.data.advice.spelling import lookalikes
from gcn_runner.data.disk import NO_DISK, Disk
from gcn_runner.data.features import Matrix, Treatment
from gcn_runner.data.graph import identity_features
from gcn_runner.data.readers.tables import columns, screening
from gcn_runner.data.readers.tables.columns import Column, Numbers, Texts, Vectors
from gcn_runner.data.readers.tables.feature_sources import Choice, Source
from gcn_runner.data.readers.tables.nodes import ABSENT
from gcn_runner.data.readers.tables.sheet import folded
from gcn_runner.data.wording import Caution, counted, natural, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv

Numeric = Numbers | Vectors


@dataclass(frozen=True, eq=False)
class NodeFeatures:
    """Reads the features from the node table, which is the first source, and from any feature file."""

    sources: Sequence[Source]
    dataset: Csv
    notes: list[str]

    @property
    def nodes(self) -> int:
        return len(self.sources[0].rows)

    @property
    def disk(self) -> Disk:
        """That of a large source, if there is one."""
        return next((source.sheet.disk for source in self.sources if source.sheet.disk is not NO_DISK), NO_DISK)

    @property
    def choice(self) -> Choice:
        return Choice(self.sources, self.dataset.features)

    def screened(self) -> list[Column]:
        """The columns to train on, in the order of their names and not of the file."""
        categorical = {self.choice.named(name, "categorical").name for name in self.dataset.categorical}
        wanted = categorical | {column.name for column in self.choice.asked_for()}
        chosen = sorted(self.choice.columns(), key=lambda column: (natural(folded(column.name)), column.name))
        _require_distinct_names(chosen)
        self._note_unnamed_columns()
        kept = []
        blank = []
        for column in columns.typed(chosen, self.dataset.decimal, categorical):
            if _is_blank(column):
                blank.append(column.name)
            elif column.name in wanted or self._is_feature(column):
                kept.append(column)
                self._note_lookalikes(column)
        if blank:
            self.notes.append(f"Left out {counted(len(blank), 'blank column')}: {some(blank)}.")
        for source in self._unused_files(kept):
            self.notes.append(Caution(f"No feature comes from {source.sheet.path.name}. {self._way_to_use(source)}"))
        return kept

    def fit(self, kept: Sequence[Column]) -> tuple[Matrix, Treatment]:
        if not kept:
            self.notes.append(features.NO_FEATURES)
            return identity_features(self.nodes), {"kind": "identity"}
        numeric = [column for column in kept if isinstance(column, Numeric)]
        texts = [column for column in kept if isinstance(column, Texts)]
        raw = self._stacked(numeric)
        treatment = features.fit(self._listed_rows(raw, kept), self.dataset.scaling)
        treatment["columns"] = [column.name for column in numeric]
        treatment["categories"] = {column.name: sorted(set(column.texts) - {""}, key=natural) for column in texts}
        forms = {column.name: column.form for column in numeric if isinstance(column, Vectors)}
        if forms:
            treatment["vectors"] = forms
        return self._encoded(raw, numeric, texts, treatment), treatment

    def apply(self, treatment: Treatment) -> Matrix:
        numeric = self._saved_numeric(treatment)
        texts = [columns.texts_of(self._saved(name)) for name in treatment.get("categories", {})]
        for source in self._unused_files([*numeric, *texts]):
            self.notes.append(Caution(f"No feature comes from {source.sheet.path.name}: the model uses none of them."))
        if treatment["kind"] == "identity":
            return identity_features(self.nodes)
        raw = self._stacked(numeric)
        if raw.shape[1] != treatment["width"]:
            raise UserError(
                f"{self.sources[0].sheet.path} has {counted(raw.shape[1], 'feature column')}, and the model was "
                f"trained on {treatment['width']:,}.\nGive the same features in the same order."
            )
        return self._encoded(raw, numeric, texts, treatment)

    def _saved_numeric(self, treatment: Treatment) -> list[Numeric]:
        if treatment["kind"] == "identity":
            return []
        if "columns" in treatment:
            names = treatment["columns"]
            forms = [treatment.get("vectors", {}).get(name) for name in names]
            typed = columns.as_saved([self._saved(name) for name in names], self.dataset.decimal, forms)
        else:  # trained on arrays, which go by position
            typed = columns.typed(self.choice.columns(), self.dataset.decimal)
        return [column for column in typed if isinstance(column, Numeric)]

    def _saved(self, name: str) -> Column:
        column = self.choice.find(name)
        if column is None:
            cure = "The model was trained with it, so add it, or give its dataset.feature_file again."
            raise self.sources[-1].sheet.lacks(f"column {quoted(name)}", cure)
        return column

    def _is_feature(self, column: Column) -> bool:
        reason = screening.why_no_feature(column)
        if reason:
            self.notes.append(
                f"{quoted(column.name)} is not a feature, and is left out: {reason}. "
                f"To use it, set dataset.features=[+{column.name}]."
            )
        return reason is None

    def _note_unnamed_columns(self) -> None:
        for source in self.sources:
            sheet = source.sheet
            for index in filter(sheet.is_unnamed, sheet.columns):
                if index not in source.roles.taken and not sheet.is_empty(index):
                    self.notes.append(f"Column {index + 1} has no name, and is not a feature.")

    def _note_lookalikes(self, column: Column) -> None:
        if isinstance(column, Texts):
            self.notes.extend(lookalikes(sorted(column.texts), f"categories of {quoted(column.name)}"))

    def _unused_files(self, used: Sequence[Column]) -> list[Source]:
        sheets = {column.sheet for column in used}
        return [source for source in self.sources[1:] if source.sheet not in sheets]

    def _way_to_use(self, source: Source) -> str:
        names = [column.name for column in source.free_columns()]
        picks = [word for word in self.dataset.features or () if not word.startswith("-")]
        if not names:
            return "It has no columns besides its ids."
        if len(names) > 8:
            return f"To use it, list its columns in dataset.features: {some(names, 3)}."
        return f"To use it, set dataset.features=[{','.join(picks + names)}]."

    def _listed_rows(self, raw: Matrix, kept: Sequence[Column]) -> Matrix:
        """A node that a table lacks has no say in the treatment."""
        rows_by_sheet = {column.sheet: column.rows for column in kept}
        listed = np.logical_and.reduce([rows != ABSENT for rows in rows_by_sheet.values()])
        if listed.all() or not listed.any():
            return raw
        if isinstance(raw, np.ndarray):
            return self.disk.stacked(block[listed[rows]] for rows, block in mapped.row_blocks(raw))
        return raw[listed]

    def _stacked(self, numeric: Sequence[Numeric]) -> Matrix:
        if not numeric:
            return np.empty((self.nodes, 0))
        if any(map(_is_sparse, numeric)):
            return sp.csr_array(sp.hstack([sp.csr_array(column.matrix) for column in numeric], format="csr"))
        if len(numeric) == 1:
            return numeric[0].matrix
        transposed = (block.T for column in numeric for block in mapped.column_blocks(column.matrix))
        return self.disk.stacked(transposed).T

    def _encoded(self, raw: Matrix, numeric: Sequence[Numeric], texts: Sequence[Texts], treatment: Treatment) -> Matrix:
        def place(feature: int) -> str:
            ends = np.cumsum([column.matrix.shape[1] for column in numeric])
            column = numeric[int((ends > feature).argmax())]
            return f"Column {quoted(column.name)} of {column.sheet.path}"

        for column in numeric:
            if isinstance(column, Vectors):
                holds = "lists which a node has of" if column.sets else "holds the values of"
                self.notes.append(f"{quoted(column.name)} {holds} {counted(column.matrix.shape[1], 'feature')}.")
        self.notes.extend(features.describe(raw, treatment))
        if texts:
            names = some(column.name for column in texts)
            self.notes.append(f"One-hot encoded {counted(len(texts), 'column')}: {names}.")
        one_hot = []
        for text_column, (name, categories) in zip(texts, treatment.get("categories", {}).items(), strict=True):
            one_hot.append(self._one_hot(text_column, name, categories))
        return features.encoded(raw, treatment, place, self.disk, *one_hot)

    def _one_hot(self, column: Texts, name: str, categories: list[str]) -> sp.csr_array:
        """A column for each known category. A blank or a new category is zero in all of them."""
        unseen = sorted(set(column.texts) - {"", *categories})
        if unseen:
            self.notes.append(f"New categories of {quoted(name)} count as blank: {some(unseen)}.")
        positions = {text: position for position, text in enumerate(categories)}
        position_of_node = np.array([positions.get(text, -1) for text in column.texts])[column.codes]
        nodes = np.flatnonzero(position_of_node >= 0)
        ones = np.ones(len(nodes), np.float32)
        return sp.csr_array((ones, (nodes, position_of_node[nodes])), (self.nodes, len(categories)))


def _require_distinct_names(by_name: Sequence[Column]) -> None:
    for column, following in itertools.pairwise(by_name):
        if column.name == following.name:
            raise UserError(f"Both tables have a column {quoted(column.name)}.\nRename or delete one.")


def _is_sparse(column: Column) -> bool:
    return isinstance(column, Vectors) and sp.issparse(column.matrix)


def _is_blank(column: Column) -> bool:
    if not isinstance(column, Numeric) or _is_sparse(column):
        return False
    return all(np.isnan(block).all() for _, block in mapped.row_blocks(column.matrix))
