"""The table of models by data sets, and the summary behind it."""

import csv
import io
import shutil
import subprocess

import numpy as np
import pytest
import scipy.stats
from fabricated import job

from gcn_runner.reports.comparison import comparison_table
from gcn_runner.reports.records import PRESETS
from gcn_runner.reports.study import study_table
from gcn_runner.reports.summary import rank, summary_table
from gcn_runner.results.sweeps import Ticket


def study(*jobs, failures=(), swept=()):
    return study_table(rank(jobs, failures, swept))


def by_model(table):
    return {row["model"]: row for row in csv.DictReader(io.StringIO(table.csv()))}


def test_a_cell_is_the_best_on_validation_in_the_data_sets_measure():
    jobs = [
        job("mines", "gcn", 0.7, [0.60, 0.62], "auc", {"hidden": 8}),
        job("mines", "gcn", 0.6, [0.90, 0.92], "auc", {"hidden": 64}),
        job("mines", "mlp", 0.5, [0.50, 0.51], "auc"),
    ]
    cell = by_model(study(*jobs))["gcn"]
    assert float(cell["mines (ROC-AUC)"]) == pytest.approx(0.61)
    assert float(cell["mines (ROC-AUC)_std"]) == pytest.approx(np.std([0.60, 0.62], ddof=1))
    assert "**61.0 ± 1.4**" in study(*jobs).markdown()
    summary = summary_table(ranked := rank(jobs, [], []))
    assert [row["val_roc_auc_mean"] for row in summary.rows] == [0.7, 0.6, 0.5]
    assert "val_roc_auc_mean" in summary.text() and "val_f1_mean" not in summary.text()
    assert [row["difference"] for row in comparison_table(ranked).rows] == pytest.approx([-0.3, 0.105])


def test_marks_and_ranks_agree_with_scipy():
    rng, models = np.random.default_rng(1), ["a", "b", "c", "d"]
    scores = 0.8 + np.array([0, 0.003, 0.02, 0.022])[:, None] + rng.normal(0, 0.01, (5, 4, 6))
    scores[0, 1] = scores[0, 0][::-1]
    table = by_model(study(*(job(f"g{i}", m, 0.5, scores[i, j]) for i in range(5) for j, m in enumerate(models))))
    ranks = scipy.stats.rankdata(-scores.mean(2).round(12), axis=1).mean(0)
    assert [float(table[model]["mean_rank"]) for model in models] == pytest.approx(ranks)
    assert list(table) == [models[j] for j in np.argsort(ranks, kind="stable")]
    seen = set()
    for i, j in np.ndindex(5, 4):
        best = scores[i].mean(1).argmax()
        mark = "best" if j == best else "tied" * bool(scipy.stats.ttest_rel(scores[i, best], scores[i, j])[1] > 0.05)
        assert table[models[j]][f"g{i}_mark"] == mark
        seen.add(mark)
    assert seen == {"best", "tied", ""}


def test_one_run_has_no_deviation_and_no_test():
    jobs = [job("g", "gcn", 0.7, [0.8]), job("g", "mlp", 0.5, [0.6])]
    assert "**80.0** |" in study(*jobs).markdown() and "too few runs shared" in study(*jobs).notes[-1]
    assert (
        by_model(study(*jobs))["gcn"]["g_std"]
        == by_model(summary_table(rank(jobs, [], [])))["gcn"]["test_acc_std"]
        == ""
    )


def test_notes_say_where_cells_differ():
    alike = [job(dataset, "gcn", 0.7, [0.8, 0.7]) for dataset in "gh"]
    assert "differ" not in study(*alike).text()
    tuning = {"trials": 3, "budget": 20, "capped": True, "name": "quick", "chosen": {}}
    other = job("g", "gpr", 0.7, [0.8, 0.7, 0.9], split="random", tuning=tuning)
    other.result["settings"]["train"] |= {"name": "best_loss"}
    table = study(*alike, other, failures=[Ticket(3, {"dataset": "h", "model": "gpr"}, cause="No memory.")])
    notes = "\n".join(table.notes)
    assert "runs: 2 (gcn); 3 (gpr)." in notes and "split: 1 public split (gcn); 1 random split (gpr)." in notes
    assert "3 of 20 trials, cut short by tune.minutes (gpr); no search (gcn)" in notes
    assert "protocol: best_loss" in notes and "for gpr on h." in notes
    assert [(row["h"], row["mean_rank"]) for row in table.rows if row["model"] == "gpr"] == [(None, 1)]


def test_validation_never_chooses_among_splits_or_measures():
    jobs = [job("g", "gcn", 0.7, [0.8], split=name, typed={"split": name}) for name in ("public", "random")]
    for own in jobs:
        own.result["settings"]["split"]["name"] = own.result["split"]["name"]
    table = study(*jobs, job("g", "gcn", 0.9, [0.5], "f1"), swept=["split"])
    assert sum(key.endswith("_mark") for key in table.rows[0]) == 3 and "g split=random" in table.rows[0]


@pytest.mark.parametrize(
    ("swept", "texts", "settings", "names"),
    [
        (
            "model",
            ["{hidden:8,dropout:0.1}", "{hidden:16,dropout:0.5}"],
            [{"hidden": 8, "dropout": 0.1}, {"hidden": 16, "dropout": 0.5}],
            ["gcn model.hidden=8 model.dropout=0.1", "gcn model.hidden=16 model.dropout=0.5"],
        ),
        (
            "model.args.heads",
            ["1", "2"],
            [{"args": {"heads": 1}}, {"args": {"heads": 2}}],
            ["gcn model.args.heads=1", "gcn model.args.heads=2"],
        ),
    ],
)
def test_rows_show_every_key_that_was_swept(swept, texts, settings, names):
    jobs = [job("g", "gcn", 0.7, [0.8], settings=s, typed={swept: t}) for s, t in zip(settings, texts, strict=True)]
    assert {row.name for row in rank(jobs, [], [swept])} == set(names)


def test_tuned_rows_are_named_by_their_model():
    def tuned(model):
        tuning = {"trials": 5, "budget": 5, "name": "quick", "chosen": {"model.hidden": 64, "K": 4}}
        return job("g", model, 0.7, [0.8], settings={"hidden": 64, "K": 4}, typed={}, tuning=tuning)

    assert [row.name for row in rank([tuned("gpr"), tuned("auto")], [], [])] == ["auto", "gpr"]
    plain = job("g", "gpr", 0.6, [0.8], settings={"hidden": 64, "K": 4}, typed={})
    assert [row.name for row in rank([tuned("gpr"), plain], [], ["tune"])] == ["gpr tune=quick", "gpr K=4 tune=none"]


def test_a_published_figure_stands_only_beside_its_own_protocol():
    jobs = [
        job("minesweeper", "gpr", 0.9, [0.87, 0.88], "auc"),
        job("tolokers", "gpr", 0.9, [0.78, 0.79], "acc"),
        job("chameleon_filtered", "gpr", 0.4, [0.4, 0.42], split="random"),
        job("squirrel_filtered", "mlp", 0.4, [0.4, 0.42]),
    ]
    table = PRESETS["heterophily"].table(rank(jobs, [], []))
    assert [row["published"] for row in table.rows] == [0.8624, None, None, None]
    assert table.text().split("\n")[1].split()[-7:] == ["87.50", "±", "0.71", "86.24", "±", "0.61†", "+1.26"]
    assert "ResNet" not in table.text() and "† was read in another work" in table.text()
    (row,) = (
        PRESETS["balanced"].table(rank([job("cora", "gcn", 0.9, [0.87, 0.88, 0.9], split="balanced")], [], [])).rows
    )
    assert row["ours"].spread == pytest.approx(scipy.stats.t.ppf(0.975, 2) * scipy.stats.sem([0.87, 0.88, 0.9]))


HOSTILE = [job("50%_#1 $x$", name, 0.5, [0.8, s]) for name, s in ((r"=\hline{&}^~", 0.9), ("[a]*b*|<i>", 0.7))]


def test_a_users_names_stay_text():
    table = study(*HOSTILE)
    assert r"| \[a\]\*b\*\|\<i\> |" in table.markdown() and r"'=\hline{&}^~" in by_model(table)
    assert [table.latex().count(rule) for rule in (r"\toprule", r"\midrule", r"\bottomrule", r"\hline")] == [1, 1, 1, 0]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(tmp_path):
    records = PRESETS["records"].table(rank([job("cora", "gat", 0.8, [0.8, 0.83])], [], []))
    body = study(*HOSTILE).latex() + records.latex() + summary_table(rank(HOSTILE, [], [])).latex()
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + body + r"\end{document}"
    (tmp_path / "page.tex").write_text(page, "utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "page"], cwd=tmp_path, input=b"", capture_output=True)
    assert done.returncode == 0, done.stdout
