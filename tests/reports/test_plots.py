"""What the plots of a sweep and of a report draw, and what a report does with damaged runs."""

import json
import shutil
from itertools import combinations

import numpy as np
import pytest
import scipy.stats
from fabricated import SAMPLE, add_routing, job
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.figure import Figure

from gcn_runner.reports.plots.colours import colour, palette_of
from gcn_runner.reports.plots.embeddings import plot_embeddings
from gcn_runner.reports.plots.learning import plot_responses
from gcn_runner.reports.plots.sweeps import plot_numbers, plot_ranking
from gcn_runner.reports.rows import rank
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.response import learned_response
from gcn_runner.targets.target import Colouring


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
    plot_numbers(tmp_path, rank(jobs, [], ["K", "model.bias"]).rows)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["by-K.pdf", "by-K.png"]
    test = figures[0].axes[1]
    lines = {line.get_label(): (line.get_color(), *line.get_xydata().round(6).T.tolist()) for line in test.lines}
    assert lines == {"cheb": (colour("cheb"), [2, 10], [81, 71]), "gcn": (colour("gcn"), [2, 10], [61, 61])}
    top = test.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx(scipy.stats.ttest_1samp([80, 82], 0).confidence_interval().high)


def test_responses_share_a_plot_and_a_colour_does_not_go_by_rank(tmp_path, figures):
    for first, second in (("mine", "gpr"), ("gpr", "mine")):
        plot_responses(tmp_path / "r.png", rank([job("g", first, 0.9, [0.8]), job("g", second, 0.5, [0.8])]).rows)
    one, other = ({line.get_label(): line.get_color() for line in f.axes[0].lines} for f in figures[::2])
    assert one == other and len(set(one.values())) == 2
    mean = learned_response(Checkpoint.open(SAMPLE))["layers"]["2"]["mean"]
    assert figures[0].axes[0].lines[0].get_ydata() * max(mean) == pytest.approx(mean)


def test_bands_stay_in_the_range_of_a_share(tmp_path, figures):
    jobs = [job("g", "cheb", 0.5, [0.1, 0.9], settings={"K": order}) for order in (2, 3)]
    plot_numbers(tmp_path, rank(jobs, [], ["K"]).rows)
    heights = figures[0].axes[1].collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == (0, 100)


def test_a_measure_where_lower_is_better_is_drawn_in_its_own_units(tmp_path, figures, monkeypatch):
    add_routing(monkeypatch)
    rows = rank([job("roads", "far", 250.0, [260.0, 262.0], "km"), job("roads", "near", 3.0, [1.0, 7.0], "km")]).rows
    plot_ranking(tmp_path / "summary.png", rows)
    (axes,) = figures[0].axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["near", "far"]
    assert axes.get_xlabel() == "Mean distance, with its 95% interval"
    *_, test_intervals, test_means = axes.collections
    assert test_means.get_offsets()[:, 0].tolist() == [4, 261]
    interval = scipy.stats.ttest_1samp([1, 7], 0).confidence_interval()
    assert interval.low < 0 and test_intervals.get_segments()[0][:, 0] == pytest.approx([0, interval.high])


def test_users_models_get_colours_far_from_each_other_and_from_the_built_in_ones():
    palette = palette_of(["gcn", "mlp", "gpr", *(f"mine{number}" for number in range(6))])
    assert palette["gcn"] == colour("gcn")
    colours = np.array([to_rgb(name) for name in palette.values()])
    assert min(np.linalg.norm(one - other) for one, other in combinations(colours, 2)) > 0.3


def test_embeddings_are_coloured_by_groups_by_numbers_or_not_at_all(tmp_path, figures):
    hidden = np.random.default_rng(0).normal(size=(5, 3))
    plot_embeddings(tmp_path / "e.png", hidden, Colouring("True label", np.array([1, 1, 0, -1, 1]), ["a", "b"]))
    plot_embeddings(tmp_path / "e.png", hidden, Colouring("Price", np.array([3, np.nan, 1, 2, 9])))
    plot_embeddings(tmp_path / "e.png", hidden, None)
    by_group, by_number, plain = figures[::2]

    assert [text.get_text() for text in by_group.legends[0].texts] == ["a", "b", "(unknown)"]
    fills = [tuple(fill) for fill in by_group.axes[0].collections[1].get_facecolors()]
    assert (fills.count(to_rgba("C0")), fills.count(to_rgba("C1"))) == (1, 3)
    points, colour_bar = by_number.axes
    assert sorted(points.collections[1].get_array()) == [1, 2, 3, 9] and colour_bar.get_ylabel() == "Price"
    assert len(plain.axes[0].collections[0].get_offsets()) == 5 and not plain.legends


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
