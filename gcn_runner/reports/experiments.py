"""The tables of the `experiment=` presets. They show whatever was run, however the sweep was narrowed."""

from collections.abc import Sequence
from typing import Any

from gcn_runner.reports import published
from gcn_runner.reports.summary import Row, StoredResult, measures_text
from gcn_runner.reports.table import Percent, Table
from gcn_runner.results.statistics import independent, standard_error

SOURCE = "Published figures are from Kipf and Welling (2017)."


def _published(figures: Sequence[Any] | None, dataset: str) -> Any:
    return figures[published.DATASETS.index(dataset)] if figures and dataset in published.DATASETS else None


def _published_share(figures: Sequence[float] | None, dataset: str) -> Percent | None:
    figure = _published(figures, dataset)
    return None if figure is None else Percent(round(figure / 100, 4))


def place(item: Any, order: Sequence[Any]) -> int:
    return order.index(item) if item in order else len(order)


def _dataset_order(name: str) -> tuple[int, str]:
    return place(name, published.DATASETS), name


def _by_dataset(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: _dataset_order(row.labels["dataset"]))


def departures(rows: Sequence[Row], standard: str = "the paper's protocol") -> list[str]:
    """A note on any setting that the user has changed."""
    typed = {key for row in rows for key in row.first["overrides"]}
    keys = sorted(key for key in typed if key.startswith(("train", "tune", "model.", "split.")))
    return [f"Changed from {standard}: {', '.join(keys)}."] if keys else []


def table1(jobs: Sequence[StoredResult]) -> Table:
    results = sorted((job.result for job in jobs), key=lambda r: _dataset_order(r["dataset"]))
    counts = ("self_loops", "isolated", "unlabelled", "classes", "features", "train", "val", "test")
    rows = [
        {key: result[key] for key in ("dataset", "nodes", "edges")}
        | {"published_edges": _published(published.EDGES, result["dataset"])}
        | {key: result[key] for key in counts}
        for result in results
    ]
    why = "Our edges are distinct pairs of different nodes. The published counts are half the entries of the"
    return Table(rows, [why, "files' neighbour lists, which hold some pairs more than once, and self-loops.", SOURCE])


def table2(rows: Sequence[Row]) -> Table:
    blank = dict.fromkeys(("dataset", "method", "runs", "ours", "std_error", "seconds_per_run"))
    blank |= dict.fromkeys(("published", "published_error", "published_seconds", "note"))
    lines = []
    for dataset in dict.fromkeys(row.labels["dataset"] for row in _by_dataset(rows)):
        for method, scores in published.BASELINES.items():
            if figure := _published_share(scores, dataset):
                lines.append(
                    blank
                    | {
                        "dataset": dataset,
                        "method": method,
                        "published": figure,
                        "note": "published, not rerun",
                    }
                )
        for row in sorted((row for row in rows if row.labels["dataset"] == dataset), key=lambda row: row.name):
            split, name = row.first["split"], row.name
            line = blank | {
                "dataset": dataset,
                "method": name,
                "runs": len(row.runs),
                "ours": row.score("test_acc"),
            }
            line["std_error"] = Percent.of(standard_error(independent(row.runs, "test_acc")))
            line |= {
                "seconds_per_run": row.seconds_per_run,
                "note": f"{split['count']} {split['name']} split(s)",
            }
            if (row.first["model"], split["name"]) == ("gcn", "public"):
                line["published"] = _published_share(published.TABLE3["gcn", None], dataset)
                line["published_seconds"] = _published(published.GCN_SECONDS, dataset)
            elif (row.first["model"], split["name"]) == ("gcn", "random"):
                line["published"] = _published_share(published.RANDOM_SPLITS, dataset)
                line["published_error"] = _published_share(published.RANDOM_SPLITS_ERROR, dataset)
            lines.append(line)
    lines.append(blank | {"dataset": "NELL", "note": "not run"})
    notes = ["Random splits are ours, not the paper's, and their standard error is over splits.", SOURCE]
    return Table(lines, [*departures(rows), *notes])


def table3(rows: Sequence[Row]) -> Table:
    lines, order = [], list(published.TABLE3)
    for row in _by_dataset(sorted(rows, key=lambda row: place((row.first["model"], row.first["K"]), order))):
        public = row.first["split"]["name"] == "public"
        figures = published.TABLE3.get((row.first["model"], row.first["K"])) if public else None
        mean, std, figure = (
            row.score("test_acc"),
            row.score("test_acc", "std"),
            _published_share(figures, row.labels["dataset"]),
        )
        verdict = None
        if figure is not None and mean is not None and std is not None:
            verdict = "yes" if published.agrees(100 * mean, 100 * std, row.scored, 100 * figure) else "no"
        lines.append(
            row.labels
            | {"runs": len(row.runs), "ours": mean, "std": std, "median": row.score("test_acc", "median")}
            | {"stopped_early": row.count("stopped_early"), "published": figure, "agrees": verdict}
        )
    verdicts = [line["agrees"] for line in lines if line["agrees"]]
    rule = "within 0.5 points, or three standard errors of the difference"
    return Table(
        lines,
        [f"{verdicts.count('yes')} of {len(verdicts)} cells agree: {rule}.", *departures(rows), SOURCE],
    )


def depth(rows: Sequence[Row]) -> Table:
    lines = []
    for row in _by_dataset(sorted(rows, key=lambda row: (row.model["residual"], row.model["layers"]))):
        line = {key: value for key, value in row.labels.items() if key not in ("model.layers", "model.residual")}
        cells: dict[str, Any] = {
            "residual": "yes" if row.model["residual"] else "no",
            "layers": row.model["layers"],
        }
        for part in ("train", "test"):
            cells[f"{part}_acc"] = row.score(f"{part}_acc")
            cells[f"{part}_error"] = Percent.of(standard_error(independent(row.runs, f"{part}_acc")))
        lines.append(line | cells)
    return Table(lines, ["Means and standard errors over the folds."])


def filters(rows: Sequence[Row]) -> Table:
    lines = [
        row.labels
        | {
            "protocol": row.first["settings"]["train"]["name"],
            "runs": len(row.runs),
            "val_acc": row.score("val_acc"),
        }
        | {"test_acc": row.score("test_acc"), "ci95": row.score("test_acc", "ci95")}
        | {"parameters": row.first["parameters"], "seconds_per_run": row.seconds_per_run}
        for row in _by_dataset(rows)
    ]
    note = f"Ranked by validation {measures_text(rows)}. ci95 is half the 95% interval of the mean test accuracy."
    shown = {key for row in rows if row.measure.test != "test_acc" for key in (row.measure.val, row.measure.test)}
    for line, row in zip(lines, _by_dataset(rows), strict=True):
        line |= {key: row.score(key) for key in sorted(shown, reverse=True)}
    return Table(lines, [note])


def _varied(result: dict[str, Any], jobs: Sequence[StoredResult]) -> dict[str, str]:
    """A job's own value of each typed setting in which the jobs differ."""
    typed = [job.result.get("overrides", {}) for job in jobs]
    keys = sorted({key for own in typed for key in own} - {"dataset.edges", "resume"})
    return {key: result.get("overrides", {}).get(key, "") for key in keys if len({own.get(key) for own in typed}) > 1}


def scaling(jobs: Sequence[StoredResult]) -> Table:
    rows = [
        _varied(r, jobs)
        | {key: r[key] for key in ("dataset", "model", "K", "device", "nodes", "edges", "seconds_per_epoch")}
        | {"ns_per_edge": 1e9 * r["seconds_per_epoch"] / max(1, r["edges"])}
        for r in sorted((job.result for job in jobs), key=lambda result: result["edges"])
    ]
    return Table(rows, ["An epoch is a forward pass, a backward pass and an Adam step, with every node a target."])


def karate(jobs: Sequence[StoredResult]) -> Table:
    rows = [
        _varied(r, jobs)
        | {"dataset": r["dataset"], "first_seed": r["runs"][0]["seed"], "runs": len(r["runs"]), "steps": r["epochs"]}
        | {"acc_mean": Percent(r["acc"]["mean"]), "acc_std": Percent(r["acc"]["std"])}
        for r in (job.result for job in jobs)
    ]
    note = "Accuracy is on the nodes not trained on. The figures show the first row's first seed."
    return Table(rows, [note], csv_only=["acc_std"] * all(row["runs"] == 1 for row in rows))


def spectra(jobs: Sequence[StoredResult]) -> Table:
    rows = [
        {key: job.result[key] for key in ("dataset", "lambda_max", "lambda_max_self_loops")}
        | {
            "labels_mean_frequency": (job.result["labels"] or {}).get("mean_frequency"),
            "folder": job.folder.name,
        }
        for job in jobs
    ]
    return Table(rows)
