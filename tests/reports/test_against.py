"""`against=` through the command."""

import pytest
import scipy.stats
from command import SMALL, rows

SWEEP = ("-m", *SMALL, "model=gcn,mlp", "runs=5", "hydra.sweep.dir=study")


def test_against_changes_the_table_and_no_job(gcn):
    first = gcn(*SWEEP, "against=mlp")
    assert "against mlp" in first.out and "no effect" not in first.err
    scores = {}
    for row in first.rows():
        runs = first.json(f"{row['folder']}/metrics.json")["runs"]
        scores[row["model"]] = [run["test_acc"] for run in runs]
    p_value = scipy.stats.ttest_rel(scores["gcn"], scores["mlp"]).pvalue
    corrected = {row["model"]: row["sbm_p_holm"] for row in first.rows("table.csv")}
    assert float(corrected["gcn"]) == pytest.approx(p_value) and corrected["mlp"] == ""

    assert "against mlp" in gcn("task=report", "source=study").out
    report = gcn("task=report", "source=study", "against=gcn")
    assert "against gcn" in (report.folder / "table.md").read_text("utf-8") and "no effect" not in report.err
    gcn.refuses("task=report", "source=study", "against=gnc", saying="There are gcn, mlp")

    mistyped = gcn(*SWEEP, "against=gnc", "resume=study", code=1)
    assert mistyped.err.count("already done") == 2 and "against=gnc names no model" in mistyped.err
    assert len(rows(gcn.folder / "study/table.csv")) == 2


def test_a_single_run_has_nothing_to_test_against(gcn):
    assert "against=mlp has no effect" in gcn(*SMALL, "against=mlp").err
