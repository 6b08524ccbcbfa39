"""The features of the nodes, from the columns that have no other role."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gcn_runner.data import features
from gcn_runner.data.features import Matrix, Treatment
from gcn_runner.data.graph import identity_features
from gcn_runner.data.readers.tables import columns, screening
from gcn_runner.data.readers.tables.columns import Column, Numbers, Texts, Vectors
from gcn_runner.data.readers.tables.nodes import ABSENT
from gcn_runner.data.readers.tables.roles import NodeRoles
from gcn_runner.data.readers.tables.sheet import Sheet, folded
from gcn_runner.data.spelling import lookalikes
from gcn_runner.data.wording import counted, natural, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Columns


@dataclass(frozen=True, eq=False)
class Source:
    """A sheet that may hold features. `rows` has the row of each node, or `ABSENT`."""

    sheet: Sheet
    roles: NodeRoles
    rows: np.ndarray


@dataclass(frozen=True, eq=False)
class NodeFeatures:
    """Reads the features from the node table, which is the first source, and from any feature file."""

    sources: Sequence[Source]
    dataset: Columns
    decimal: str
    notes: list[str]

    @property
    def nodes(self) -> int:
        return len(self.sources[0].rows)

    def fit(self, labels: np.ndarray) -> tuple[Matrix, Treatment]:
        kept = self._screened()
        self.notes.extend(screening.leaks(kept, labels))
        if not kept:
            self.notes.append(features.NO_FEATURES)
            return identity_features(self.nodes), {"kind": "identity"}
        numeric = [column for column in kept if isinstance(column, Numbers | Vectors)]
        texts = [column for column in kept if isinstance(column, Texts)]
        raw = self._stacked(numeric)
        # A node that a table lacks has no say in the treatment.
        listed = np.logical_and.reduce([s.rows != ABSENT for s in self.sources if s.sheet in {c.sheet for c in kept}])
        treatment = features.fit(raw if listed.all() or not listed.any() else raw[listed], self.dataset.scaling)
        treatment["columns"] = [column.name for column in numeric]
        treatment["categories"] = {column.name: sorted(set(column.texts) - {""}, key=natural) for column in texts}
        if forms := {column.name: column.form for column in numeric if isinstance(column, Vectors)}:
            treatment["vectors"] = forms
        return self._encoded(raw, numeric, texts, treatment), treatment

    def apply(self, treatment: Treatment) -> Matrix:
        if treatment["kind"] == "identity":
            return identity_features(self.nodes)
        if "columns" in treatment:
            forms = [treatment.get("vectors", {}).get(name) for name in treatment["columns"]]
            found = columns.as_saved([self._saved(name) for name in treatment["columns"]], self.decimal, forms)
        else:  # trained on arrays, which go by position
            found = columns.typed(self._chosen(), self.decimal)
        numeric = [column for column in found if isinstance(column, Numbers | Vectors)]
        if (raw := self._stacked(numeric)).shape[1] != treatment["width"]:
            raise UserError(
                f"{self.sources[0].sheet.path} has {counted(raw.shape[1], 'feature column')}, and the model was "
                f"trained on {treatment['width']:,}.\nGive the same features in the same order."
            )
        texts = [columns.texts_of(self._saved(name)) for name in treatment.get("categories", {})]
        return self._encoded(raw, numeric, texts, treatment)

    def _chosen(self) -> list[Column]:
        """The columns that the settings allow, before a look at their cells."""
        picks, adds, drops = map(self._listed, ("", "+", "-"))
        if picks or self.dataset.features == ():
            return [column for key, column in (picks | adds).items() if key not in drops]
        return [
            Column(source.sheet, index, source.rows)
            for source in self.sources
            for taken in [{*source.roles.taken, *source.roles.idle}]
            for index, name in enumerate(source.sheet.names)
            if index not in taken and (source.sheet, index) not in drops
            if name or not source.sheet.has_header  # not the row numbers that pandas and R write
        ]

    def _find(self, name: str) -> tuple[Source, Column] | None:
        found = [(s, Column(s.sheet, at, s.rows)) for s in self.sources if (at := s.sheet.find(name)) is not None]
        return min(found, key=lambda pair: pair[1].index in pair[0].roles.taken, default=None)

    def _saved(self, name: str) -> Column:
        if (found := self._find(name)) is None:
            cure = "The model was trained with it, so add it, or give its dataset.feature_file again."
            raise self.sources[-1].sheet.lacks(f"column {quoted(name)}", cure)
        return found[1]

    def _named(self, name: str, setting: str) -> tuple[Source, Column]:
        if (found := self._find(name)) is None:
            is_file = name.lower().endswith((".csv", ".tsv", ".txt", ".json", ".gz", ".parquet"))
            cure = f"For features in a second file, set dataset.feature_file={name} in its place."
            raise self.sources[0].sheet.lacks(
                f"column {quoted(name)}", cure if is_file else f"Check dataset.{setting}."
            )
        return found

    def _listed(self, sign: str) -> dict[tuple[Sheet, int], Column]:
        """The columns that `dataset.features` lists with this sign before their names."""
        listed = {}
        for word in self.dataset.features or ():
            if sign == (word[0] if word.startswith(("+", "-")) and self._find(word) is None else ""):
                source, column = self._named(word.removeprefix(sign), "features")
                if sign != "-" and (role := source.roles.taken.get(column.index)):
                    raise UserError(
                        f"{quoted(column.name)} is the {role} column, so it cannot be a feature.\n"
                        "Take it out of dataset.features."
                    )
                listed[column.sheet, column.index] = column
        return listed

    def _screened(self) -> list[Column]:
        """The features, in the order of their names and not of the file."""
        forced = {self._named(name, "categorical")[1].name for name in self.dataset.categorical}
        wanted = forced | {column.name for sign in ("", "+") for column in self._listed(sign).values()}
        chosen = sorted(self._chosen(), key=lambda column: (natural(folded(column.name)), column.name))
        for column, other in itertools.pairwise(chosen):
            if column.name == other.name:
                raise UserError(f"Both tables have a column {quoted(column.name)}.\nRename or delete one.")
        for source in self.sources:
            for index, name in enumerate(source.sheet.names if source.sheet.has_header else ()):
                if not name and index not in source.roles.taken and source.sheet.first(f"c{index} <> ''") is not None:
                    self.notes.append(f"Column {index + 1} has no name, and is not a feature.")
        kept, empty = [], []
        for column in columns.typed(chosen, self.decimal, forced):
            if isinstance(column, Numbers | Vectors) and _is_blank(column.values):
                empty.append(column.name)
            elif column.name not in wanted and (reason := screening.why_no_feature(column)):
                self.notes.append(
                    f"{quoted(column.name)} is not a feature, and is left out: {reason}. "
                    f"To use it, set dataset.features=[+{column.name}]."
                )
            else:
                kept.append(column)
                if isinstance(column, Texts):
                    self.notes.extend(lookalikes(sorted(column.texts), f"categories of {quoted(column.name)}"))
        if empty:
            self.notes.append(f"Left out {counted(len(empty), 'blank column')}: {some(empty)}.")
        return kept

    def _stacked(self, numeric: Sequence[Numbers | Vectors]) -> Matrix:
        blocks = [column.values[:, None] if isinstance(column, Numbers) else column.values for column in numeric]
        if any(map(sp.issparse, blocks)):
            return sp.csr_array(sp.hstack([sp.csr_array(block) for block in blocks], format="csr"))
        raw = np.empty((self.nodes, sum(block.shape[1] for block in blocks)), order="F")
        return np.concatenate(blocks, axis=1, out=raw) if blocks else raw

    def _encoded(
        self, raw: Matrix, numeric: Sequence[Numbers | Vectors], texts: Sequence[Texts], treatment: Treatment
    ) -> Matrix:
        def place(index: int) -> str:
            ends = np.cumsum([column.values.shape[1] if isinstance(column, Vectors) else 1 for column in numeric])
            column = numeric[int((ends > index).argmax())]
            return f"Column {quoted(column.name)} of {column.sheet.path}"

        scaled = features.apply(raw, treatment, place)
        for column in numeric:
            if isinstance(column, Vectors):
                held = "lists which a node has of" if column.sets else "holds the values of"
                self.notes.append(f"{quoted(column.name)} {held} {counted(column.values.shape[1], 'feature')}.")
        self.notes.extend(features.describe(raw, treatment))
        if texts:
            self.notes.append(f"One-hot encoded {counted(len(texts), 'column')}: {some(c.name for c in texts)}.")
        saved = zip(texts, treatment.get("categories", {}).items(), strict=True)
        return features.packed(scaled, *(self._one_hot(column, *known) for column, known in saved))

    def _one_hot(self, column: Texts, name: str, known: list[str]) -> sp.csr_array:
        """A column for each known category. A blank or a new category is zero in all of them."""
        positions = {text: position for position, text in enumerate(known)}
        if unseen := sorted(set(column.texts) - {"", *known}):
            self.notes.append(f"New categories of {quoted(name)} count as blank: {some(unseen)}.")
        hot = np.array([positions.get(text, -1) for text in column.texts])[column.codes]
        nodes = np.flatnonzero(hot >= 0)
        return sp.csr_array((np.ones(len(nodes), np.float32), (nodes, hot[nodes])), (len(hot), len(known)))


def _is_blank(values: Matrix) -> bool:
    return isinstance(values, np.ndarray) and bool(np.isnan(values).all())
