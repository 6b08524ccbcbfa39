"""The presets that stand beside later papers' figures."""

import pytest
import yaml
from command import ROOT

from gcn_runner.reports.records import PRESETS


@pytest.mark.parametrize(("name", "runs"), [("records", 180), ("heterophily", 200), ("balanced", 280)])
def test_a_preset_sweeps_what_was_published(name, runs):
    preset = PRESETS[name]
    config = yaml.safe_load((ROOT / f"conf/experiment/{name}.yaml").read_bytes())
    datasets, models = (values.split(",") for values in config["hydra"]["sweeper"]["params"].values())
    assert (datasets, models, set(models)) == (list(preset.datasets), list(preset.figures), set(preset.sources))
    assert all(len(figures.split()) == len(datasets) for figures in preset.figures.values())
    assert preset.plan(len(datasets) * len(models), config.get("runs", 1)).startswith(f"{runs} runs")


@pytest.mark.usefixtures("planetoid_dir")
@pytest.mark.parametrize(("name", "figure", "runs"), [("records", "0.815", "10"), ("balanced", "0.8714", "10")])
def test_a_preset_prints_the_published_figure(gcn, name, figure, runs):
    done = gcn(f"experiment={name}", "dataset=cora", "model=gcn", "train.epochs=2")
    assert [(row["published"], row["runs"]) for row in done.rows(f"{name}.csv")] == [(figure, runs)]
    assert "Changed from the preset: train.epochs" in done.out
