"""Fitted and learned filters as a user meets them: what a run says, stores, predicts and refuses."""

import logging
import shutil

import numpy as np
import pytest
from graphs import data
from numpy.testing import assert_allclose

from gcn_runner import UserError, train
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.response import learned_response
from gcn_runner.spectral import decompose

HEAT = "np.exp(-t * lam)"
HEAT_IN_TORCH = "torch.exp(-t * lam)"
LEARNS = "degree: auto\nlearn: [t]"


@pytest.fixture
def mine(tmp_path):
    """Trains the user's response with this formula, whose argument t is 2."""

    def run(formula, declaration, *words, **keywords):
        (tmp_path / "mine/model").mkdir(parents=True, exist_ok=True)
        code = f"import math\nimport numpy as np\nimport torch\n\ndef g(lam, t):\n    return {formula}\n"
        (tmp_path / "mine/g.py").write_text(code)
        (tmp_path / "mine/model/mine.yaml").write_text(f"filter: g.py:g\nt: 2.0\n{declaration}")
        words = "train.epochs=12", "train.stop=none", "device.threads=1", *words
        return train(data(), *words, model="mine", config_dir=tmp_path / "mine", **keywords)

    return run


def another_graph():
    graph = data()
    graph.edge_index = graph.edge_index[:, ::2] // 2 * 2
    return graph


def learned_times(result):
    return [run["learned"]["t"] for run in result.metrics["runs"]]


def test_a_fit_is_recorded_and_trains_like_the_eigenbasis(mine, caplog):
    caplog.set_level(logging.INFO)
    exact = mine(HEAT, "degree: null")
    assert "fit" not in exact.metrics and not exact.metrics["approximate"]

    fitted = mine(HEAT, "degree: null", "model.method=chebyshev")
    assert fitted.metrics["fit"] == {"order": 6, "error": pytest.approx(6.9e-5, rel=0.01)}
    assert fitted.metrics["approximate"] and "order 6" in caplog.text
    assert_allclose(fitted.probabilities, exact.probabilities, atol=1e-3)
    assert_allclose(fitted.predict(another_graph()), exact.predict(another_graph()), atol=1e-3)
    assert_allclose(mine(HEAT, "degree: auto").probabilities, fitted.probabilities, atol=1e-6)


def test_k_or_the_tolerance_sets_the_order(mine, caplog):
    assert mine(HEAT, "degree: auto", K=2).metrics["fit"]["order"] == 2
    assert mine(HEAT, "degree: auto", "model.tolerance=1e-2").metrics["fit"]["order"] == 4
    assert not [record for record in caplog.records if "order" in record.message and record.levelname == "WARNING"]


def test_a_jump_warns_of_its_error_and_where_it_lies(mine, caplog):
    fit = mine("lam < t / 4", "degree: auto").metrics["fit"]
    assert fit == {"order": 50, "error": pytest.approx(0.5, abs=0.02)}
    assert "order 50 is damped" in caplog.text and "at λ = 0.5." in caplog.text


def test_a_spline_is_fitted_and_a_free_response_is_not(caplog):
    words = "train.epochs=2", "model.method=chebyshev"
    assert train(data(), *words, "model.response=spline", model="spectral").metrics["fit"]["order"] == 50
    assert "No order up to 200 meets" in caplog.text
    with pytest.raises(UserError, match="response=spline"):
        train(data(), *words, model="spectral")


@pytest.mark.parametrize("method", ["chebyshev", "exact"])
def test_each_seed_learns_its_own_value_whatever_it_trains_beside(mine, method):
    together = mine(HEAT_IN_TORCH, LEARNS, f"model.method={method}", runs=2)
    alone = mine(HEAT_IN_TORCH, LEARNS, f"model.method={method}", seed=1)
    first, second = learned_times(together)
    assert len({2.0, first, second}) == 3
    assert learned_times(alone) == pytest.approx([second], abs=1e-5)


def test_a_fit_learns_what_the_eigenbasis_learns_and_a_replay_changes_nothing(mine):
    fitted = mine(HEAT_IN_TORCH, LEARNS, "K=12")
    exact = mine(HEAT_IN_TORCH, LEARNS, "model.method=exact")
    unreplayed = mine(HEAT_IN_TORCH, LEARNS, "K=12", "device.kernels=false")
    built_in = train(data(), "train.epochs=12", "train.stop=none", "model.learn=[t]", "K=12", model="heat")
    for other in (exact, unreplayed, built_in):
        assert learned_times(other) == pytest.approx(learned_times(fitted), abs=1e-4)
        assert_allclose(other.probabilities, fitted.probabilities, atol=1e-4)
        assert_allclose(other.predict(another_graph()), fitted.predict(another_graph()), atol=1e-4)


def test_a_response_that_does_not_move_predicts_as_the_fixed_one(mine):
    frozen = mine(HEAT_IN_TORCH, LEARNS, "model.response_lr=1e-12")
    assert learned_times(frozen) == [2.0]
    assert_allclose(frozen.probabilities, mine(HEAT, "degree: auto").probabilities, atol=1e-5)
    assert_allclose(frozen.probabilities, mine(HEAT_IN_TORCH, "degree: auto\nlearn: []").probabilities, atol=1e-5)


@pytest.mark.parametrize("method", ["chebyshev", "exact"])
def test_the_checkpoint_has_each_seeds_response_and_needs_no_code(mine, gcn, method):
    mine(HEAT_IN_TORCH, LEARNS)  # which writes the files
    words = "dataset=karate", "train.epochs=12", "train.stop=none", "model.response_lr=0.1", "K=16", "runs=2"
    run = gcn("--config-dir", "mine", "model=mine", f"model.method={method}", *words)
    shutil.rmtree(gcn.folder / "mine")
    prediction = gcn("task=predict", f"source={run.folder}").json("prediction.json")
    assert prediction["test_acc"] == run.json()["test_acc"]

    learned = learned_response(Checkpoint.open(run.folder))
    times = [entry["learned"]["t"] for entry in run.json()["runs"]]
    responses = np.exp(-np.outer(times, learned["lambda"]))
    assert min(abs(t - 2) for t in times) > 0.1
    assert_allclose(learned["layers"]["1"]["mean"], responses.mean(axis=0), atol=1e-5)
    assert_allclose(learned["layers"]["1"]["std"], responses.std(axis=0), atol=1e-5)
    assert learned["arguments"]["t"]["mean"] == pytest.approx([np.mean(times)])


def test_a_drift_past_the_tolerance_is_reported(mine, caplog):
    steeper_either_way = "torch.exp(-(2 + 5 * (t - 1.99) ** 2) * lam)"
    mine(steeper_either_way, LEARNS, "model.response_lr=0.3", "K=30")
    assert "does not meet" not in caplog.text
    drifted = mine(steeper_either_way, LEARNS, "model.response_lr=0.3")
    assert drifted.metrics["fit"]["order"] == 6 and drifted.metrics["fit"]["error"] > 1e-4
    assert "order 6 does not meet model.tolerance=0.0001" in caplog.text


def test_a_polynomial_learns_its_coefficient_from_zero(mine):
    result = mine("1 - (t - 2) * lam", "degree: 1\nlearn: [t]")
    assert learned_times(result) != [2.0] and not result.metrics["approximate"]


@pytest.mark.parametrize("declaration", ["degree: null", "degree: null\nlearn: [t]"])
def test_a_run_in_the_eigenbasis_predicts_on_a_graph_that_is_too_large_for_one(mine, declaration, monkeypatch, caplog):
    formula = HEAT_IN_TORCH if "learn" in declaration else HEAT
    result = mine(formula, declaration)
    graph = data(120)
    with monkeypatch.context() as patch:
        patch.setattr(decompose, "LARGEST_BLOCK", 5)
        patch.setattr(decompose, "cached", lambda path, compute: compute())
        caplog.set_level(logging.INFO)
        fitted = result.predict(graph)
    assert "order 6" in caplog.text
    assert_allclose(fitted, result.predict(graph), atol=1e-3)


@pytest.mark.parametrize(
    ("formula", "declaration", "message"),
    [
        ("1 / (lam**2 - t)", "degree: auto", "not finite at λ = 1.414"),
        (HEAT, LEARNS, "Write torch.exp for np.exp"),
        ("math.exp(-t) * lam", LEARNS, "No gradient reaches t"),
        ("lam < t", LEARNS, "use torch.sigmoid"),
        (HEAT_IN_TORCH, "degree: auto", r"as in learn: \[t\]"),
        (HEAT_IN_TORCH, "degree: auto\nlearn: [tau]", "model.learn names tau"),
        (HEAT, "degree: fitted", "model.degree"),
    ],
)
def test_mistakes_are_refused_with_the_cure(mine, formula, declaration, message):
    with pytest.raises(UserError, match=message):
        mine(formula, declaration)


def test_a_gradient_that_is_partly_lost_is_reported(mine, caplog):
    mine("t * math.exp(-t) * lam", LEARNS, "train.epochs=1")
    assert "is not the slope" in caplog.text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["model=ppr", "model.alpha=0"], "model.alpha"),
        (["model=wavelets", "model.scales=[]"], "model.scales"),
        (["model=gcn", "model.learn=[self_loops]"], "goes with a function of λ"),
    ],
)
def test_the_librarys_arguments_are_checked(words, message):
    with pytest.raises(UserError, match=message):
        train(data(), *words)


def test_a_users_file_wins_over_the_library(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/heat.yaml").write_text("filter: mlp")
    metrics = train(data(), "train.epochs=1", model="heat", config_dir=tmp_path).metrics
    assert metrics["settings"]["model"]["filter"] == "mlp"
