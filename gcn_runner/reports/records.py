"""The presets that set our scores beside those of later papers, and the figures that those published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gcn_runner.reports.experiments import departures, place
from gcn_runner.reports.summary import Row
from gcn_runner.reports.table import Percent, Score, Table
from gcn_runner.results.measures import MEASURES

SECOND_HAND = "† was read in another work that quotes the paper."
BY_AUC = ("minesweeper", "tolokers")


@dataclass(frozen=True)
class Records:
    """Published test scores under one protocol.

    Attributes:
        datasets: The order of each model's figures.
        figures: By model, in percent and as printed: `mean±spread`, with † if second-hand, or `-` for none.
        sources: By model, where its figures are from, and how that model differs from ours.
        split: The figures hold for this kind of split alone.
        splits: How many of them there are.
        spread: The statistic of ours that matches the published ±, and `spread_note` says what both are.
    """

    datasets: Sequence[str]
    figures: Mapping[str, str]
    sources: Mapping[str, str]
    split: str
    splits: int
    spread: str
    spread_note: str
    digits: int

    def plan(self, jobs: int, runs: int, splits: int | None = None) -> str:
        """What to say before starting `jobs` jobs, each of `runs` seeds on `splits` splits.

        >>> PRESETS["balanced"].plan(28, 1)
        '280 runs: 28 jobs × 10 splits × 1 seed'
        """
        counts = {"job": jobs, "split": splits or self.splits, "seed": runs}
        total = jobs * counts["split"] * runs
        return f"{total:,} run{'s' * (total > 1)}: " + " × ".join(f"{n} {w}{'s' * (n > 1)}" for w, n in counts.items())

    def published(self, row: Row) -> Score | None:
        """The figure for this row's model and data set, if the split and the measure are the paper's."""
        model, dataset = row.labels["model"], row.labels["dataset"]
        alike = (
            row.first["split"]["name"] == self.split and row.measure == MEASURES["auc" if dataset in BY_AUC else "acc"]
        )
        text = dict(zip(self.datasets, self.figures.get(model, "").split(), strict=False)).get(dataset, "-")
        if text == "-" or not alike:
            return None
        mean, *spread = (round(float(number) / 100, 4) for number in text.rstrip("†").split("±"))
        return Score(mean, *spread[:1], digits=self.digits, after="†" * text.endswith("†"))

    def table(self, rows: Sequence[Row]) -> Table:
        def order(row: Row) -> tuple[int, str, int]:
            dataset = row.labels["dataset"]
            return place(dataset, self.datasets), dataset, place(row.labels["model"], list(self.figures))

        lines, cited = [], set()
        for row in sorted(rows, key=order):
            spread, figure = row.score(row.measure.test, self.spread), self.published(row)
            ours = Score(row.test or 0, spread, digits=self.digits)
            cited |= set() if figure is None else {row.labels["model"]}
            lines.append(
                row.labels
                | {"protocol": row.first["settings"]["train"]["name"], "measure": row.measure.title}
                | {"runs": row.scored, "ours": ours, self.spread: spread}
                | {"published": figure, "published_spread": figure and Percent.of(figure.spread)}
                | {"second_hand": figure and ("yes" if figure.after else "no")}
                | {"difference": figure and Score(ours - figure, digits=self.digits, before="+" * (ours >= figure))}
            )
        notes = [f"Test scores, in percent. {self.spread_note}", *departures(rows, "the preset")]
        for source in dict.fromkeys(self.sources.values()):
            if models := [model for model, own in self.sources.items() if own == source and model in cited]:
                notes.append(f"Published {', '.join(models)}: {source}")
        notes += [SECOND_HAND] * any("†" in "".join(self.figures[model] + self.sources[model]) for model in cited)
        return Table(lines, notes, [self.spread, "published_spread", "second_hand"], booktabs=True)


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
        spread="std",
        spread_note="Each ± is a standard deviation over runs.",
        digits=1,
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
        spread="std",
        spread_note="Each ± is a standard deviation over runs, on the stored splits.",
        digits=2,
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
        spread="ci95",
        spread_note="Each ± is half a 95% interval of the mean: ours by Student's t, the published ones by bootstrap.",
        digits=2,
    ),
}
