"""`task=spectrum`, and the responses that it draws."""

import json

import networkx as nx
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from command import SMALL
from graphs import normalized, path, random_graph, settings
from numpy.testing import assert_allclose

from gcn_runner.assembly.responses import chosen_response
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.response import learned_response
from gcn_runner.spectral import derivation
from gcn_runner.tasks import spectrum
from gcn_runner.tasks.spectrum import prepare
from gcn_runner.words import dataset_settings

LAM = np.linspace(0, 2, 9)


def filter_of(*words):
    return chosen_response(settings(*words)).filter


def test_the_spectrum_of_a_run(gcn):
    run = gcn(*SMALL, "dataset.nodes=400", "model=spectral", "train.epochs=1", "model.response_lr=1e-9")
    done = gcn("task=spectrum", f"source={run.folder}")
    result = done.json("spectrum.json")
    plots = {file.stem for file in done.folder.glob("*.png")}
    assert plots == {"eigenvalues", "labels", "fit", "approximation", "responses", "merging", "learned"}
    assert result["data"]["nodes"] == 400 and "low-pass" in done.out
    assert result["lambda_max_self_loops"] < result["lambda_max"] <= 2
    assert result["growth"]["gcn"][-1] < 1 < 1000 < result["growth"]["single_param"][-1]
    learned = result["learned"]
    assert learned["layers"]["2"]["mean"] == pytest.approx((1 - np.array(learned["lambda"]) / 2) ** 3, abs=1e-6)
    assert result["response"]["trained"]


def test_the_response_of_gcn_keeps_its_sign(gcn):
    learned = learned_response(Checkpoint.open(gcn(*SMALL, "train.epochs=1").folder))
    assert learned["kind"] == "gain"
    assert learned["layers"]["1"]["mean"] == pytest.approx(1 - np.array(learned["lambda"]))


def test_the_chosen_model_is_drawn_on_a_small_graph(gcn):
    done = gcn("task=spectrum", "dataset=karate", "model=heat", "model.t=3", "K=5")
    result = done.json("spectrum.json")
    assert {"fit", "eigenvectors", "impulse", "merging"} <= {file.stem for file in done.folder.glob("*.png")}
    assert "no effect" not in done.err and "fitted at order 5" in done.out

    response = result["response"]
    assert_allclose(response["terms"], [np.exp(-3 * np.array(response["lambda"]))])
    assert list(response["fits"]) == ["1", "2", "4", "5"]
    for order, terms in response["fits"].items():
        assert np.abs(np.subtract(terms, response["terms"])).max() == pytest.approx(response["errors"][order])

    laplacian = nx.normalized_laplacian_matrix(nx.karate_club_graph(), weight=None)
    for vector in result["drawing"]["eigenvectors"]:
        values = np.array(vector["values"])
        assert_allclose(laplacian @ values, vector["lambda"] * values, atol=1e-9)


@pytest.mark.parametrize("model", ["heat", "gcn", "sgc", "wavelets"])
def test_order_k_reaches_k_hops(model):
    impulse = derivation.impulse(filter_of(f"model={model}"), 1e-4, sp.csr_array(path(9)))
    assert impulse["source"] == 8
    assert [step["K"] for step in impulse["steps"]] == [1, 2, 4, 8]
    for step in impulse["steps"]:
        assert step["reach"] == step["K"] == 8 - np.flatnonzero(step["values"])[0]


def test_merging_is_the_cosine_between_the_filtered_classes():
    adjacency = random_graph(30, 6)
    columns = np.tile([[np.nan, np.nan], [1, 0], [0, 1]], (10, 1))
    heat = scipy.linalg.expm(-2 * (np.eye(30) - normalized(adjacency)))
    expected = []
    for passes in range(21):
        first, second = (np.linalg.matrix_power(heat, passes) @ (columns == 1)).T
        expected.append(first @ second / np.linalg.norm(first) / np.linalg.norm(second))
    assert_allclose(derivation.merging(filter_of("model=heat"), 1e-9, sp.csr_array(adjacency), columns), expected, 1e-7)


def test_scalars_are_multiplied_into_the_response_at_their_start():
    assert_allclose(filter_of("model=gpr").sample(LAM), filter_of("model=appnp").sample(LAM))
    assert_allclose(filter_of("model=bernnet").sample(LAM), 1)
    assert_allclose(filter_of("model=spectral").sample(LAM)[:, 0], (1 - LAM / 2) ** 3)
    jacobi = filter_of("model=jacobi", "K=1", "model.a=1", "model.b=1", "model.bound=1")
    assert_allclose(jacobi.sample(LAM)[:, 0], 1 + np.tanh(1) * 2 * (1 - LAM), atol=1e-6)


@pytest.mark.parametrize("model", ["gat", "dagnn", "auto"])
def test_a_model_without_one_filter_has_no_response(model):
    assert chosen_response(settings(f"model={model}")) is None


def test_the_model_is_part_of_the_identity_only_when_it_is_named():
    def identity(*words):
        return prepare(dataset_settings(["dataset=karate", *words])).identity

    assert identity()[1:] == ["auto", None]
    assert repr(identity("model=heat")) != repr(identity("model=heat", "model.t=3"))


@pytest.mark.parametrize(
    ("problem", "cells", "columns"),
    [
        ("classification", ["a", "a", "b", "", "b", "b"], [[1, 0], [1, 0], [0, 1], [0, 1], [0, 1]]),
        ("multilabel", ["a", "a;b", "b", "", "b", "b"], [[1, 0], [1, 1], [0, 1], [0, 1], [0, 1]]),
        ("regression", ["1.5", "2", "-3", "", "7", "8"], [[1.5], [2], [-3], [7], [8]]),
    ],
)
def test_the_labels_mean_frequency_is_their_rayleigh_quotient(problem, cells, columns, tmp_path, monkeypatch):
    """On a path of six nodes, of which the fourth has no label."""
    rows = "".join(f"{node},{node % 2},{cell}\n" for node, cell in enumerate(cells))
    (tmp_path / "nodes.csv").write_text(f"id,x,label\n{rows}")
    (tmp_path / "edges.csv").write_text("source,target\n0,1\n1,2\n2,3\n3,4\n4,5\n")
    files = [f"dataset.{part}={tmp_path / part}.csv" for part in ("nodes", "edges")]
    monkeypatch.setattr(spectrum, "plot_spectrum", lambda folder, result: [])
    prepare(dataset_settings(["dataset=csv", *files, f"problem={problem}"])).run(tmp_path)
    result = json.loads((tmp_path / "spectrum.json").read_text("utf-8"))

    signal = np.insert(columns - np.mean(columns, axis=0), 3, 0, axis=0)
    laplacian = np.eye(6) - normalized(path(6))
    expected = np.vdot(signal, laplacian @ signal) / np.vdot(signal, signal)
    assert result["labels"]["mean_frequency"] == pytest.approx(expected)
    assert (result["merging"] is None) == (problem == "regression")
