"""The table of models by data sets, and the summary behind it."""

import csv
import io
import re
import shutil
import subprocess
from pathlib import PurePath

import numpy as np
import pytest
import scipy.stats
from fabricated import add_routing, job

from gcn_runner.reports.comparison import comparison_table
from gcn_runner.reports.records import PRESETS
from gcn_runner.reports.rows import rank
from gcn_runner.reports.study import study_table
from gcn_runner.reports.summary import summary_table
from gcn_runner.results.sweeps import Ticket


def study(*jobs, failures=(), swept=(), against=None):
    return study_table(rank(jobs, failures, swept), against)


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
    ranking = rank(jobs)
    summary = summary_table(ranking)
    assert [row["val_roc_auc_mean"] for row in summary.rows] == [0.7, 0.6, 0.5]
    assert "val_roc_auc_mean" in summary.text() and "val_f1_mean" not in summary.text()
    assert [row["difference"] for row in comparison_table(ranking.rows).rows] == pytest.approx([-0.3, 0.105])


def test_marks_and_ranks_agree_with_scipy():
    rng = np.random.default_rng(1)
    models = ["a", "b", "c", "d"]
    scores = 0.8 + np.array([0, 0.003, 0.02, 0.022])[:, None] + rng.normal(0, 0.01, (5, 4, 6))
    scores[0, 1] = scores[0, 0][::-1]
    table = by_model(study(*(job(f"g{i}", m, 0.5, scores[i, j]) for i in range(5) for j, m in enumerate(models))))
    ranks = scipy.stats.rankdata(-scores.mean(2).round(12), axis=1).mean(0)
    assert [float(table[model]["mean_rank"]) for model in models] == pytest.approx(ranks)
    assert list(table) == [models[j] for j in np.argsort(ranks, kind="stable")]
    seen = set()
    for i, j in np.ndindex(5, 4):
        best = scores[i].mean(1).argmax()
        mark = "best"
        if j != best:
            mark = "tied" if scipy.stats.ttest_rel(scores[i, best], scores[i, j]).pvalue > 0.05 else ""
        assert table[models[j]][f"g{i}_mark"] == mark
        seen.add(mark)
    assert seen == {"best", "tied", ""}


def test_one_run_has_no_deviation_and_no_test():
    jobs = [job("g", "gcn", 0.7, [0.8]), job("g", "mlp", 0.5, [0.6])]
    assert "**80.0** |" in study(*jobs).markdown() and "too few runs shared" in study(*jobs).notes[-1]
    assert by_model(study(*jobs))["gcn"]["g_std"] == ""
    assert by_model(summary_table(rank(jobs)))["gcn"]["test_acc_std"] == ""


def test_notes_say_where_cells_differ():
    alike = [job(dataset, "gcn", 0.7, [0.8, 0.7]) for dataset in "gh"]
    assert "differ" not in study(*alike).text()
    tuning = {"trials": 3, "budget": 20, "capped": True, "name": "quick", "chosen": {}}
    other = job(
        "g", "gpr", 0.7, [0.8, 0.7, 0.9], split="random", groups={"train": {"name": "best_loss"}}, tuning=tuning
    )
    table = study(*alike, other, failures=[Ticket(3, {"dataset": "h", "model": "gpr"}, cause="No memory.")])
    notes = "\n".join(table.notes)
    assert "runs: 2 (gcn); 3 (gpr)." in notes and "split: 1 public split (gcn); 1 random split (gpr)." in notes
    assert "3 of 20 trials, cut short by tune.minutes (gpr); no search (gcn)" in notes
    assert "protocol: best_loss" in notes and "for gpr on h." in notes
    assert [(row["h"], row["mean_rank"]) for row in table.rows if row["model"] == "gpr"] == [(None, 1)]


def test_validation_never_chooses_among_splits_or_measures():
    jobs = [job("g", "gcn", 0.7, [0.8], split=name, typed={"split": name}) for name in ("public", "random")]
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
    assert {row.name for row in rank(jobs, [], [swept]).rows} == set(names)


def test_tuned_rows_are_named_by_their_model():
    def tuned(model):
        tuning = {"trials": 5, "budget": 5, "name": "quick", "chosen": {"model.hidden": 64, "K": 4}}
        return job("g", model, 0.7, [0.8], settings={"hidden": 64, "K": 4}, typed={}, tuning=tuning)

    assert [row.name for row in rank([tuned("gpr"), tuned("auto")]).rows] == ["auto", "gpr"]
    plain = job("g", "gpr", 0.6, [0.8], settings={"hidden": 64, "K": 4}, typed={})
    assert [row.name for row in rank([tuned("gpr"), plain], [], ["tune"]).rows] == [
        "gpr tune=quick",
        "gpr K=4 tune=none",
    ]


def test_a_published_figure_stands_only_beside_its_own_protocol():
    jobs = [
        job("minesweeper", "gpr", 0.9, [0.87, 0.88], "auc"),
        job("tolokers", "gpr", 0.9, [0.78, 0.79], "acc"),
        job("chameleon_filtered", "gpr", 0.4, [0.4, 0.42], split="random"),
        job("squirrel_filtered", "mlp", 0.4, [0.4, 0.42]),
    ]
    table = PRESETS["heterophily"].table(rank(jobs).rows)
    assert [row["published"] for row in table.rows] == [0.8624, None, None, None]
    assert table.text().split("\n")[1].split()[-7:] == ["87.50", "±", "0.71", "86.24", "±", "0.61†", "+1.26"]
    assert "ResNet" not in table.text() and "† was read in another work" in table.text()
    (row,) = PRESETS["balanced"].table(rank([job("cora", "gcn", 0.9, [0.87, 0.88, 0.9], split="balanced")]).rows).rows
    assert row["ci95"] == pytest.approx(scipy.stats.t.ppf(0.975, 2) * scipy.stats.sem([0.87, 0.88, 0.9]))


def test_the_summary_keeps_its_columns_in_their_order():
    header = summary_table(rank([job("g", "gcn", 0.7, [0.8])])).csv().splitlines()[0]
    assert header == (
        "dataset,model,K,runs,val_acc_mean,test_acc_mean,test_acc_std,status,test_acc_median,test_acc_ci95,"
        "test_f1_mean,stopped_early,diverged,folder,cause,test_f1_std,val_f1_mean,val_roc_auc_mean,"
        "test_roc_auc_mean,test_roc_auc_std,measure"
    )


def test_a_measure_where_lower_is_better_ranks_and_compares_that_way(monkeypatch):
    add_routing(monkeypatch)
    jobs = [
        job("roads", "far", 250.0, [260.0, 262.0, 264.5], "km"),
        job("roads", "near", 12.0, [10.0, 12.0, 14.0], "km", {"hidden": 8}),
        job("roads", "near", 30.0, [1.0, 2.0, 3.0], "km", {"hidden": 64}),
        job("roads", "lost", 0.0, [None, None], "km"),
    ]
    ranking = rank(jobs)
    summary = summary_table(ranking)
    assert [row["val_distance_mean"] for row in summary.rows] == [12, 30, 250, None]
    assert [row["status"] for row in summary.rows] == ["ok", "ok", "ok", "failed"]

    table = study_table(ranking)
    assert [(row["model"], row["mean_rank"]) for row in table.rows] == [("near", 1), ("far", 2)]
    assert "**12.00 ± 2.00**" in table.text() and " 262.17 ± 2.25" in table.text()
    assert "Lower is better for distance" in table.text()

    comparisons = comparison_table(ranking.rows)
    assert [row["verdict"] for row in comparisons.rows] == ["best is worse", "best is better"]
    assert comparisons.rows[0]["difference"] == pytest.approx(10)
    assert by_model(study_table(ranking, "far"))["near"]["roads_verdict"] == "better"
    for text in (summary.text(), summary.csv(), table.text(), comparisons.text()):
        assert not re.search(r"acc|percent|\.\d+%", text)


def test_each_problem_keeps_its_own_measure_in_one_report(monkeypatch):
    add_routing(monkeypatch)
    jobs = [job("g", "gcn", 0.7, [0.8]), job("g", "mlp", 0.6, [0.5])]
    jobs += [job("roads", "gcn", 9.0, [9.0], "km"), job("roads", "mlp", 3.0, [4.0], "km")]
    table = study(*jobs)
    assert [row["g"].text for row in table.rows if row["g"].bold] == ["80.0"]
    assert [row["roads (distance)"].text for row in table.rows if row["roads (distance)"].bold] == ["4.000"]
    assert "with accuracy in percent" in table.notes[0]
    assert {"test_acc_mean", "test_distance_mean"} < set(summary_table(rank(jobs)).text().split())


def holm_by_its_steps(p_values, level):
    """Those that Holm's procedure rejects: from the smallest up, for as long as p ≤ level / (tests left)."""
    rejected = []
    for model in sorted(p_values, key=p_values.get):
        if p_values[model] > level / (len(p_values) - len(rejected)):
            break
        rejected.append(model)
    return rejected


def test_against_agrees_with_scipy_and_with_holms_steps():
    rng = np.random.default_rng(0)
    gains = {"mine": 0, "a": -0.03, "b": -0.012, "c": 0.012, "d": 0.03, "e": 0}
    scores = {f"g{i}": {model: rng.normal(0.8 + gain, 0.01, 6) for model, gain in gains.items()} for i in range(6)}
    jobs = [job(dataset, model, 0.5, scores[dataset][model]) for dataset in scores for model in gains]
    table = study(*jobs, against="mine")
    lines = {row["model"]: row for row in table.rows}

    lost_to_the_correction = 0
    for dataset, runs in scores.items():
        p_values = {model: scipy.stats.ttest_rel(runs[model], runs["mine"]).pvalue for model in "abcde"}
        assert lines["mine"][f"{dataset}_verdict"] == "reference"
        for model, p_value in p_values.items():
            line = lines[model]
            difference = (runs[model] - runs["mine"]).mean()
            assert (line[f"{dataset}_p"], line[f"{dataset}_difference"]) == pytest.approx((p_value, difference))
            # A corrected p-value is the lowest level at which the procedure rejects.
            corrected = line[f"{dataset}_p_holm"]
            assert corrected == 1 or model in holm_by_its_steps(p_values, corrected * 1.001)
            assert model not in holm_by_its_steps(p_values, corrected * 0.999)

            differs = model in holm_by_its_steps(p_values, 0.05)
            direction = "better" if difference > 0 else "worse"
            assert line[f"{dataset}_verdict"] == (direction if differs else "no clear difference")
            assert line[dataset].text.startswith("≠") == differs
            lost_to_the_correction += p_value < 0.05 and not differs
    assert lost_to_the_correction and "Holm's correction" in table.latex() and "≈" not in table.text()


def test_against_says_what_it_could_not_test():
    jobs = [
        job("g", "mine", 0.7, [0.8, 0.81, 0.82]),
        job("g", "same", 0.7, [0.8, 0.81, 0.82]),
        job("g", "poor", 0.7, [0.5, 0.52, 0.52]),
        job("g", "once", 0.7, [0.9]),
        job("h", "poor", 0.7, [0.5, 0.6]),
    ]
    notes = study(*jobs, against="mine").notes
    assert "g, against mine. Worse: poor. No clear difference: same. Too few shared runs to test: once." in notes
    assert "h: mine has no score, so nothing is tested." in notes


def test_with_several_splits_each_counts_once():
    scores = np.random.default_rng(0).normal([[[0.8]], [[0.81]]], 0.01, (2, 4, 3))  # [models, splits, seeds]
    jobs = []
    for model, by_split in zip("ab", scores, strict=True):
        runs = [run.model_dump() for run in job("g", model, 0.5, by_split.ravel()).metrics.runs]
        runs = [run | {"split": number // 3, "seed": number % 3} for number, run in enumerate(runs)]
        jobs.append(job("g", model, 0.5, [], runs=runs))
    p_value = float(by_model(study(*jobs, against="a"))["b"]["g_p"])
    assert p_value == pytest.approx(scipy.stats.ttest_rel(*scores.mean(axis=2)).pvalue)


@pytest.mark.parametrize(
    ("key", "values", "others", "names"),
    [
        ("hidden", [8, 64], [], ["gpr model.hidden=8", "gpr model.hidden=64"]),
        ("hidden", [8, 64], ["gcn"], ["gpr", "gcn"]),
        ("residual", [True, False], ["gcn"], ["gpr model.residual=true", "gpr model.residual=false", "gcn"]),
        ("response_lr", [0.01, 0], ["gcn"], ["gpr model.response_lr=0.01", "gpr model.response_lr=0", "gcn"]),
    ],
)
def test_an_ablation_keeps_a_line_for_each_variant(key, values, others, names):
    jobs = []
    for dataset in "gh":
        jobs += [job(dataset, "gpr", 0.5, [0.9, 0.8], settings={key: values[0]})]
        jobs += [job(dataset, "gpr", 0.6, [0.7, 0.6], settings={key: values[1]})]
        jobs += [job(dataset, model, 0.5, [0.3, 0.4]) for model in others]
    table = study(*jobs, swept=[f"model.{key}"], against="gpr")
    assert [row["model"] for row in table.rows] == names
    reference = next(row for row in table.rows if row["g_verdict"] == "reference")
    assert reference["g"] == reference["h"] == pytest.approx(0.65)  # the best on validation, and not on test


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["/d/cats/target.csv", "/d/dogs/target.csv", "/d/owls/target.csv"], ["cats", "dogs", "owls"]),
        (["/d/2023/raw/roads.csv", "/d/2024/raw/roads.csv"], ["2023/roads", "2024/roads"]),
        (["/d/cats/target.csv"], ["target"]),
    ],
)
def test_data_sets_of_one_name_are_told_apart_by_their_folders(files, names):
    jobs = []
    for file in files:
        place = {"groups": {"dataset": {"nodes": file}}, "data": {"hash": file}}
        jobs += [job(PurePath(file).stem, model, 0.7, [0.8], **place) for model in ("gcn", "mlp")]
    assert study(*jobs).text().splitlines()[0].split() == ["model", *names, "mean_rank"]


def test_latex_has_booktabs_rules_and_words_for_headings():
    ranking = rank([job("my_graph", model, 0.7, [0.8, 0.7]) for model in ("gcn", "mlp")])
    headings = []
    for table in (study_table(ranking), summary_table(ranking), comparison_table(ranking.rows)):
        _, top_rule, header, middle_rule, *_ = table.latex().splitlines()
        assert (top_rule, middle_rule) == (r"\toprule", r"\midrule")
        headings.append([cell.strip(" \\") for cell in header.split("&")])
    assert headings[0] == ["Model", r"my\_graph", "Mean rank"]
    assert headings[1][4:7] == ["Validation accuracy", "Test accuracy", "Deviation"]


HOSTILE = [job("50%_#1 $x$", name, 0.5, [0.8, s]) for name, s in ((r"=\hline{&}^~", 0.9), ("[a]*b*|<i>", 0.7))]


def test_a_users_names_stay_text():
    table = study(*HOSTILE)
    assert r"| \[a\]\*b\*\|\<i\> |" in table.markdown() and r"'=\hline{&}^~" in by_model(table)
    assert [table.latex().count(rule) for rule in (r"\toprule", r"\midrule", r"\bottomrule", r"\hline")] == [1, 1, 1, 0]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(tmp_path):
    records = PRESETS["records"].table(rank([job("cora", "gat", 0.8, [0.8, 0.83])]).rows)
    body = study(*HOSTILE).latex() + records.latex() + summary_table(rank(HOSTILE, [], [])).latex()
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + body + r"\end{document}"
    (tmp_path / "page.tex").write_text(page, "utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "page"], cwd=tmp_path, input=b"", capture_output=True)
    assert done.returncode == 0, done.stdout
