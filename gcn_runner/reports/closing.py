"""What the user is told at the end of a run."""

from typing import Any

from gcn_runner.reports.cautions import OWN_DATA
from gcn_runner.reports.table import Percent, Table
from gcn_runner.results.measures import MEASURES, measure_of
from gcn_runner.results.statistics import spread_text

MOST_CLASSES_SHOWN = 20


def closing_text(result: dict[str, Any]) -> str:
    count, test = len(result["runs"]), result["test_acc"]
    order = "" if result["K"] is None else f" K={result['K']}"
    rank = f", approximate (the {result['rank']} lowest frequencies)" if result["approximate"] else ""
    head = f"{result['model']}{order} on {result['dataset']}{rank}, {count} run{'s' * (count > 1)}"
    if test["mean"] is None:
        return f"{head}: no score, because training diverged"
    lines = [f"{head}: test accuracy {spread_text(test)}" + f" (median {test['median']:.1%})" * (count > 2)]
    names = {"val_acc": "validation accuracy", "test_f1": "test macro-F1", "test_roc_auc": "ROC-AUC"}
    if (measure := measure_of(result)) != MEASURES["acc"]:
        names[measure.val] = f"validation {measure.title}"
    others = [f"{name} {spread_text(result[key])}" for key, name in names.items() if result[key]["mean"] is not None]
    lines.append("  " + ", ".join([*others, f"majority class {result['majority_acc']:.1%}"]))
    if result["settings"]["dataset"]["name"] in OWN_DATA and len(result["per_class"]) <= MOST_CLASSES_SHOWN:
        rows = [
            {"class": name, "test nodes": round(own["test_nodes"])}
            | {key: Percent(own[key]) for key in ("precision", "recall", "f1")}
            for name, own in result["per_class"].items()
        ]
        lines += [f"  {line}" for line in Table(rows).text().split("\n")]
    return "\n".join([*lines, f"Trained in {result['seconds']['train']:.1f} s on {result['device']}."])
