"""What the plots of a sweep and of a report draw, and what a report does with damaged runs."""

import json
import shutil

import pytest
import scipy.stats
from fabricated import SAMPLE, job
from matplotlib.figure import Figure

from gcn_runner.reports.plots.colours import colour
from gcn_runner.reports.plots.learning import plot_responses
from gcn_runner.reports.plots.sweeps import plot_numbers
from gcn_runner.reports.summary import rank
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.response import learned_response


@pytest.fixture
def figures(monkeypatch):
    """Those that were saved, without the cost of rendering them."""
    saved = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, path, **_: saved.append(figure) or path.touch())
    return saved


def test_a_swept_number_gets_a_line_and_a_band_for_each_model(tmp_path, figures):
    jobs = [job("g", "gcn", 0.9, [0.6, 0.62])]
    for order, score in ((10, 0.7), (2, 0.8)):
        jobs.append(job("g", "cheb", 0.7, [score, score + 0.02], settings={"K": order, "bias": True}))
        jobs.append(job("g", "cheb", 0.6, [0.99, 0.98], settings={"K": order, "bias": False}))
    (tmp_path / "by-train.lr.png").touch()
    plot_numbers(tmp_path, rank(jobs, [], ["K", "model.bias"]))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["by-K.pdf", "by-K.png"]
    test = figures[0].axes[1]
    lines = {line.get_label(): (line.get_color(), *line.get_xydata().round(6).T.tolist()) for line in test.lines}
    assert lines == {"cheb": (colour("cheb"), [2, 10], [81, 71]), "gcn": (colour("gcn"), [2, 10], [61, 61])}
    top = test.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx(scipy.stats.ttest_1samp([80, 82], 0).confidence_interval().high)


def test_responses_share_a_plot_and_a_colour_does_not_go_by_rank(tmp_path, figures):
    for first, second in (("mine", "gpr"), ("gpr", "mine")):
        plot_responses(tmp_path / "r.png", rank([job("g", first, 0.9, [0.8]), job("g", second, 0.5, [0.8])], [], []))
    one, other = ({line.get_label(): line.get_color() for line in f.axes[0].lines} for f in figures[::2])
    assert one == other and len(set(one.values())) == 2
    mean = learned_response(Checkpoint.open(SAMPLE))["layers"]["2"]["mean"]
    assert figures[0].axes[0].lines[0].get_ydata() * max(mean) == pytest.approx(mean)


def test_a_report_names_each_damaged_file_and_goes_on(gcn):
    for name in ("whole", "history.csv", "metrics.json", "checkpoint.json", "weights-0.safetensors"):
        run = shutil.copytree(SAMPLE, gcn.folder / "runs" / name)
        metrics = json.loads((run / "metrics.json").read_bytes())
        (run / "metrics.json").write_text(json.dumps(metrics | {"configuration": name}))
        if name != "whole":
            (run / name).write_text('{"format": 1}')
    (gcn.folder / "runs/sweep.json").write_text('{"format": 1')
    done = gcn("task=report", "source=runs")
    assert len(done.rows()) == 4 and done.err.count("damaged") == 5
    for stem in ("summary", "curves", "learned-responses"):
        assert (done.folder / f"{stem}.pdf").read_bytes().startswith(b"%PDF") and (done.folder / f"{stem}.png").exists()
    assert [row["model"] for row in done.rows("table.csv")] == ["cheb"]
