"""The presets that set our scores beside those of later papers, and the figures that those published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gcn_runner.data.wording import counted
from gcn_runner.reports.experiments import departures, place
from gcn_runner.reports.rows import Row, grouped
from gcn_runner.reports.scores import plus_minus, scale_of, score_cell
from gcn_runner.reports.table import Number, Table

DAGGER = "†"
SECOND_HAND = f"{DAGGER} was read in another work that quotes the paper."
NO_FIGURE = "-"
USUAL_MEASURE = "acc"  # of the published figures
OTHER_MEASURES = {"minesweeper": "auc", "tolokers": "auc"}


class Figure(NamedTuple):
    """A published score, as a share."""

    mean: float
    spread: float | None
    second_hand: bool

    @classmethod
    def parse(cls, text: str) -> "Figure":
        """
        >>> Figure.parse("83.0±0.7†")
        Figure(mean=0.83, spread=0.007, second_hand=True)
        """
        mean, _, spread = text.removesuffix(DAGGER).partition("±")
        return cls(_share(mean), _share(spread) if spread else None, text.endswith(DAGGER))


def _share(percentage: str) -> float:
    return round(float(percentage) / 100, 4)


@dataclass(frozen=True)
class Records:
    """Published test scores under one protocol.

    Attributes:
        datasets: The order of each model's figures.
        figures: By model, in percent and as printed: `mean±spread`, with † if second-hand, or `-` for none.
        sources: By model, where its figures are from, and how that model differs from ours.
        split: The figures hold for this kind of split alone.
        splits: How many of them there are.
        statistic: The field of our `Spread` that matches the published ±, and `spread_note` says what both are.
    """

    datasets: Sequence[str]
    figures: Mapping[str, str]
    sources: Mapping[str, str]
    split: str
    splits: int
    statistic: str
    spread_note: str
    decimals: int

    def plan(self, jobs: int, runs: int, splits: int | None = None) -> str:
        """What to say before starting `jobs` jobs, each of `runs` seeds on `splits` splits.

        >>> PRESETS["balanced"].plan(28, 1)
        '280 runs: 28 jobs × 10 splits × 1 seed'
        """
        splits = splits or self.splits
        factors = [counted(jobs, "job"), counted(splits, "split"), counted(runs, "seed")]
        return f"{counted(jobs * splits * runs, 'run')}: {' × '.join(factors)}"

    def figure(self, model: str, dataset: str) -> Figure | None:
        if model not in self.figures or dataset not in self.datasets:
            return None
        text = self.figures[model].split()[self.datasets.index(dataset)]
        return None if text == NO_FIGURE else Figure.parse(text)

    def table(self, rows: Sequence[Row]) -> Table:
        def order(row: Row) -> tuple[int, str, int]:
            return place(row.dataset, self.datasets), row.dataset, place(row.model, list(self.figures))

        lines = [self._line(row) for row in sorted(rows, key=order)]
        unit = ", in percent" if all(row.measure.percent for row in rows) else ""
        notes = [f"Test scores{unit}. {self.spread_note}", *departures(rows, "the preset"), *self._citations(rows)]
        return Table(lines, notes, csv_only=[self.statistic, "published_spread", "second_hand"])

    def _figure_beside(self, row: Row) -> Figure | None:
        """There is none unless the row's split and measure are the paper's."""
        has_papers_measure = row.measure.key == OTHER_MEASURES.get(row.dataset, USUAL_MEASURE)
        if row.metrics.split.name != self.split or not has_papers_measure:
            return None
        return self.figure(row.model, row.dataset)

    def _line(self, row: Row) -> dict[str, Any]:
        measure = row.measure
        mean = row.test.mean
        spread = getattr(row.test, self.statistic)
        line: dict[str, Any] = {
            **row.labels,
            "protocol": row.metrics.settings["train"]["name"],
            "measure": measure.title,
            "runs": row.scored,
            "ours": None,
            self.statistic: score_cell(measure, spread),
            **dict.fromkeys(["published", "published_spread", "second_hand", "difference"]),
        }
        if mean is None:
            return line
        line["ours"] = Number(mean, plus_minus(measure, mean, spread, self.decimals))
        if figure := self._figure_beside(row):
            text = plus_minus(measure, figure.mean, figure.spread, self.decimals)
            difference = mean - figure.mean
            line["published"] = Number(figure.mean, text + DAGGER if figure.second_hand else text)
            line["published_spread"] = figure.spread
            line["second_hand"] = "yes" if figure.second_hand else "no"
            line["difference"] = Number(difference, f"{scale_of(measure) * difference:+.{self.decimals}f}")
        return line

    def _citations(self, rows: Sequence[Row]) -> list[str]:
        """A note for each source that a figure in the table is from."""
        quoted = {row.model for row in rows if self._figure_beside(row)}
        cited = [model for model in self.sources if model in quoted]
        by_source = grouped(cited, self.sources.__getitem__)
        notes = [f"Published {', '.join(models)}: {source}" for source, models in by_source.items()]
        if any(DAGGER in self.figures[model] + self.sources[model] for model in cited):
            notes.append(SECOND_HAND)
        return notes


PLATONOV = "Platonov et al. (2023)"
PRESETS = {
    "records": Records(
        datasets=("cora", "citeseer", "pubmed"),
        figures={
            "gcn": "81.5 70.3 79.0",
            "appnp": "83.3±0.5 71.8±0.4 80.1±0.2",
            "gat": "83.0±0.7† 72.5±0.7† 79.0±0.3†",
            "dagnn": "84.4±0.5 73.3±0.6 80.5±0.5",
            "gcn2": "85.5 73.4 80.3",
            "grand": "85.4±0.4 75.4±0.4 82.7±0.6",
        },
        sources={
            "gcn": "Kipf and Welling (2017), 100 runs.",
            "appnp": "Liu et al. (2020), 100 runs.",
            "gat": "Veličković et al. (2018).",
            "dagnn": "Liu et al. (2020), 100 runs.",
            "gcn2": "Chen et al. (2020), in their code's README.",
            "grand": "Feng et al. (2020), 100 runs; the ± is †.",
        },
        split="public",
        splits=1,
        statistic="std",
        spread_note="Each ± is a standard deviation over runs.",
        decimals=1,
    ),
    "heterophily": Records(
        datasets=("minesweeper", "tolokers", "chameleon_filtered", "squirrel_filtered"),
        figures={
            "mlp": "50.89±1.39 72.95±1.06 - -",
            "gcn": "89.75±0.52 83.64±0.67 40.89±4.12† 39.47±1.47†",
            "gpr": "86.24±0.61† 72.94±0.97† 39.93±3.30† 38.95±1.99†",
            "jacobi": "89.66±0.40† 68.66±0.65† 39.00±4.20† 29.71±1.66†",
            "tuned_gcn": "97.86±0.24 - 46.29±3.40 45.01±1.63",
        },
        sources={
            "mlp": f"{PLATONOV}'s ResNet, another architecture: 512 wide, with skips and layer norm.",
            "gcn": f"{PLATONOV}, another architecture: 512 wide, with skips, layer norm and an MLP in each block.",
            "gpr": f"{PLATONOV}, with the model's own architecture.",
            "jacobi": f"{PLATONOV}, with the model's own architecture.",
            "tuned_gcn": "Luo et al. (2024); on minesweeper, over the first 3 splits only.",
        },
        split="public",
        splits=10,
        statistic="std",
        spread_note="Each ± is a standard deviation over runs, on the stored splits.",
        decimals=2,
    ),
    "balanced": Records(
        datasets=("cora", "citeseer", "pubmed", "actor"),
        figures={
            "mlp": "76.96±0.95† 76.58±0.88† 85.94±0.22† 40.19±0.56†",
            "gcn": "87.14±1.01† 79.86±0.67† 86.74±0.27† 33.23±1.16†",
            "appnp": "88.14±0.73† 80.47±0.74† 88.12±0.31† 39.66±0.55†",
            "gpr": "88.57±0.69† 80.12±0.83† 88.46±0.33† 39.92±0.67†",
            "bernnet": "88.52±0.95† 80.09±0.79† 88.48±0.41† 41.79±1.01†",
            "chebnet2": "88.71±0.93† 80.53† 88.93† -",
            "jacobi": "88.98† 80.78† 89.62† 41.17†",
        },
        sources=dict.fromkeys(("mlp", "gcn", "appnp"), "He et al. (2021), who stop training as train=balanced does.")
        | dict.fromkeys(("gpr", "bernnet"), "He et al. (2021).")
        | {"chebnet2": "He et al. (2022).", "jacobi": "Wang and Zhang (2022), on other splits of the same sizes."},
        split="balanced",
        splits=10,
        statistic="ci95",
        spread_note="Each ± is half a 95% interval of the mean: ours by Student's t, the published ones by bootstrap.",
        decimals=2,
    ),
}
