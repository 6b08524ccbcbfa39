"""The real data sets against the published figures."""

import pytest
import scipy.sparse as sp

from gcn_runner.data.readers.planetoid import read_planetoid
from gcn_runner.settings.datasets import Planetoid
from gcn_runner.spectral.decompose import eigenbasis
from gcn_runner.spectral.laplacian import largest_eigenvalue

HALF_A_POINT = 0.5  # fixed, so that a fault which scatters our seeds cannot widen it


@pytest.mark.parametrize(
    ("words", "published"),
    [
        ("dataset=cora", 81.5),
        ("dataset=citeseer", 70.3),
        ("dataset=pubmed", 79.0),
    ],
)
def test_100_seeds_agree_with_table_3(gcn, planetoid_dir, words, published):
    (row,) = gcn("experiment=table3", "model=gcn", "K=3", *words.split()).rows("table3.csv")
    assert 100 * float(row["ours"]) == pytest.approx(published, abs=HALF_A_POINT)
    assert 100 * float(row["published"]) == pytest.approx(published)
    assert (row["runs"], row["agrees"]) == ("100", "yes")


@pytest.mark.parametrize(
    ("words", "least"),
    [
        ("model=spectral runs=4", 80.0),
        ("model=sgc runs=10", 81.0 - 1),
        ("model=gpr runs=6", 83.1 - 1),
    ],
)
def test_other_filters_reach_their_figures(gcn, planetoid_dir, words, least):
    assert 100 * gcn(*words.split()).json()["test_acc"]["mean"] >= least


def test_coras_spectrum(gcn, planetoid_dir):
    result = gcn("task=spectrum", "dataset=Cora").json("spectrum.json")
    assert (result["lambda_max"], result["lambda_max_self_loops"]) == pytest.approx((2, 1.48263), abs=5e-6)
    assert result["eigenvalues"]["multiplicity"] == {"0": 78, "1": 300, "2": 62}
    assert result["eigenvalues"]["distinct"] == 2188


@pytest.mark.parametrize(("name", "tops"), [("citeseer", (2, 1.50221)), ("pubmed", (1.98553, 1.65372))])
def test_spectra_with_the_files_loops_dropped(planetoid_dir, cache_dir, name, tops):
    looped = read_planetoid(Planetoid(name=name, url="unused", timeout=1), planetoid_dir, cache_dir).adjacency
    adjacency = sp.csr_array(looped - sp.diags_array(looped.diagonal()))
    assert [largest_eigenvalue(adjacency, loops) for loops in (0, 1)] == pytest.approx(tops, abs=5e-6)
    if name == "citeseer":
        basis = eigenbasis(adjacency)
        assert [(abs(basis.spectrum - at) < 1e-9).sum() for at in (0, 1, 2)] == [390, 539, 351]
        assert len(basis.frequencies) == 1861


def test_lastfm_trains_and_predicts_far_above_the_baseline(gcn, graphs_dir):
    files = f"dataset.nodes={graphs_dir}/lastfm_asia_target.csv", f"dataset.edges={graphs_dir}/lastfm_asia_edges.csv"
    run = gcn("dataset=csv", *files)
    assert run.json()["test_acc"]["mean"] > 3 * run.json()["majority_acc"]
    assert len(gcn("task=predict", f"source={run.folder}").rows("predictions.csv")) == 7624


def test_minesweeper_uses_its_ten_splits_and_shows_its_imbalance(gcn, graphs_dir):
    run = gcn("dataset=npz", f"dataset.path={graphs_dir}/minesweeper.npz")
    metrics = run.json()
    assert len(metrics["runs"]) == 10 and metrics["majority_acc"] == pytest.approx(0.8)
    assert metrics["test_roc_auc"]["mean"] > 0.6 and metrics["test_f1"]["mean"] < metrics["test_acc"]["mean"]
    assert gcn("task=predict", f"source={run.folder}").json("prediction.json")["test_acc"] == metrics["test_acc"]
