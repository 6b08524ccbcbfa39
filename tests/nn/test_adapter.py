"""The user's own torch module, through the command."""

import shutil

import pytest
from command import ROOT, SMALL

MINE = (*SMALL, "--config-dir", "mine", "model=mynet")


@pytest.fixture
def mine(gcn):
    return shutil.copytree(ROOT / "docs/example", gcn.folder / "mine")


def test_it_sweeps_resumes_and_predicts_only_when_named_again(gcn, mine):
    words = "-m", *MINE, "model.args.hidden=4,8", "runs=2"
    sweep = gcn(*words, "hydra.sweep.dir=sweep")
    assert sorted(row["model.args.hidden"] for row in sweep.rows()) == ["4", "8"]
    assert gcn(*words, "resume=sweep").err.count("already done") == 2

    row = next(row for row in sweep.rows() if row["model.args.hidden"] == "4")
    source = f"source=sweep/{row['folder']}"
    gcn.refuses("task=predict", source, saying="Name the model again")
    predicted = gcn("task=predict", source, "--config-dir", "mine", "model=mynet")
    assert predicted.json("prediction.json")["test_acc"]["mean"] == pytest.approx(float(row["test_acc_mean"]))
    assert "warning" not in predicted.err

    (mine / "net.py").write_text((mine / "net.py").read_text().replace("+ self.own", "- self.own"))
    assert "already done" not in gcn(*words, "resume=sweep").err


def test_in_one_sweep_each_model_has_its_own_layers(gcn, mine):
    net = "import torch\ndef make(in_channels, out_channels):\n    from layers import Net\n"
    net += "    return Net(in_channels, out_channels, hidden=4)\n"
    layers = (mine / "net.py").read_text()
    for name, source in {
        "graph": layers,
        "no_graph": layers.replace("edge_index, edge_weight)", "edge_index[:, :0])"),
    }.items():
        (mine / name).mkdir()
        (mine / name / "net.py").write_text(net)
        (mine / name / "layers.py").write_text(source)
        (mine / f"model/{name}.yaml").write_text(f"module: {name}/net.py:make")

    def scores(models):
        rows = gcn("-m", *SMALL, "--config-dir", "mine", f"model={models}").rows()
        return {row["model"]: row["test_acc_mean"] for row in rows}

    together = scores("graph,no_graph")
    assert together["no_graph"] == scores("no_graph")["no_graph"] != together["graph"]


def test_an_error_in_it_shows_its_own_traceback(gcn, mine):
    (mine / "net.py").write_text((mine / "net.py").read_text().replace("self.own(x))", "self.own(x) + 1 // 0)"))
    process = gcn.start(*MINE)
    said = process.communicate()[1]
    assert process.returncode == 1 and 'net.py", line' in said and "ZeroDivisionError" in said


@pytest.mark.parametrize("model", ["gat", "sage"])
def test_shipped_modules_predict_without_being_named(gcn, model):
    run = gcn(*SMALL, f"model={model}", "train.epochs=5")
    assert gcn("task=predict", f"source={run.folder}").json("prediction.json")["test_acc"] == run.json()["test_acc"]


@pytest.mark.parametrize("train", ["paper", "consistency"])
def test_sparse_inputs_give_what_dense_ones_give(gcn, mine, train):
    words = (*MINE, f"train={train}", "train.epochs=6")
    dense = gcn(*words)
    sparse = gcn(*words, "model.sparse=[features,adjacency]")
    losses = [[float(row["val_loss"]) for row in done.rows("history.csv")] for done in (dense, sparse)]
    assert losses[1] == pytest.approx(losses[0], rel=1e-4)
    assert "does not give back" not in sparse.err


def test_a_module_that_cannot_take_a_sparse_input_is_told_why_it_may_fail(gcn, mine):
    (mine / "net.py").write_text((mine / "net.py").read_text().replace("self.own(x))", "self.own(x.flip(1)))"))
    process = gcn.start(*MINE, "model.sparse=[features]")
    assert "may not take what model.sparse gives it" in process.communicate()[1]
