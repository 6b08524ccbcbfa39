"""A graph's features as the user knows them: by column, and in their own units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import Graph

DIGITS = 6  # that are left of a value after scaling it in float32, and back


@dataclass(frozen=True, eq=False)
class FeatureColumns:
    """A column of categories has a feature for each. Any other column is one feature. Identity features are none."""

    graph: Graph

    @property
    def _categories(self) -> dict[str, list[str]]:
        return self.graph.treatment.get("categories", {})

    @cached_property
    def _numeric_names(self) -> list[str]:
        treatment = self.graph.treatment
        if treatment["kind"] == "identity":
            return []
        if "columns" not in treatment:
            return [f"feature {position}" for position in range(treatment["width"])]
        names = []
        for name in treatment["columns"]:
            vector = treatment.get("vectors", {}).get(name)
            if vector:
                names += [f"{name}[{position}]" for position in range(vector["width"])]
            else:
                names.append(name)
        return names

    @cached_property
    def names(self) -> list[str]:
        return [*self._numeric_names, *self._categories]

    @cached_property
    def of_feature(self) -> np.ndarray:
        """`[features]`: the column that each comes from."""
        widths = [1] * len(self._numeric_names) + [len(categories) for categories in self._categories.values()]
        return np.repeat(np.arange(len(widths)), widths)

    def features_in(self, columns: np.ndarray) -> np.ndarray:
        """`[features]`, bool."""
        return np.isin(self.of_feature, columns)

    def row(self, node: int) -> np.ndarray:
        """`[features]`, as the model reads them."""
        return sp.csr_array(self.graph.features[[node]]).toarray()[0]

    def cell(self, node: int, column: int) -> str:
        """What the node's row held in this column, as far as its features still tell."""
        values = self.row(node)[self.of_feature == column]
        if column >= len(self._numeric_names):
            categories = self._categories[self.names[column]]
            return categories[values.argmax()] if values.any() else ""

        treatment = self.graph.treatment
        value = float(values[0])
        if treatment["kind"] == "rows":  # the sum that it was divided by is lost
            return "present" if value else "absent"
        if treatment["kind"] == "standard":
            scale, mean = treatment["scale"][column], treatment["mean"][column]
            decimals = DIGITS - 1 - int(np.log10(scale))
            value = round(value * scale + mean, decimals) + 0.0  # which turns -0.0 into 0.0
        return np.format_float_positional(value, DIGITS, fractional=False, trim="-")
