"""Checkpoints, predictions, the spectrum task, a user's own filter, and training from Python."""

import shutil

import pytest
from command import EXAMPLE, ROOT, SMALL, rows
from graphs import data

import gcn_runner
from gcn_runner.reports.table import Table

NODES, EDGES = ((ROOT / "docs" / "example" / name).read_text() for name in ("nodes.csv", "edges.csv"))


def tables(gcn, nodes, edges):
    for name, text in (("nodes", nodes), ("edges", edges)):
        (gcn.folder / f"{name}.csv").write_text(text)
    return "dataset=csv", "dataset.nodes=nodes.csv", "dataset.edges=edges.csv"


def chances(row):
    return [float(value) for key, value in row.items() if key.startswith("p_")]


@pytest.mark.parametrize(
    "words", ["model=cheb split=kfold", "model=spectral", "model=spectral model.response=spline", "model=jacobi"]
)
def test_a_moved_run_reproduces_its_test_score(gcn, words):
    run = gcn(*EXAMPLE, *words.split(), "runs=2", "train.epochs=30")
    metrics = run.json()
    done = gcn("task=predict", f"source={shutil.move(run.folder, gcn.folder / 'moved')}")
    assert done.json("prediction.json")["test_acc"] == metrics["test_acc"]
    predicted = done.rows("predictions.csv")
    assert list(predicted[0]) == ["id", "label", *(f"p_{name}" for name in metrics["per_class"]), "true_label", "split"]
    assert {row["id"] for row in predicted} == {row["id"] for row in rows(ROOT / "docs/example/nodes.csv")}
    for row in predicted:
        assert sum(chances(row)) == pytest.approx(1, abs=1e-5) and float(row[f"p_{row['label']}"]) == max(chances(row))


def test_a_grown_graph_gets_the_saved_preprocessing(gcn):
    run = gcn(*tables(gcn, NODES.replace("label", "trade", 1), EDGES), "dataset.label=trade", "train.epochs=30")
    before = {row["id"]: chances(row) for row in gcn("task=predict", f"source={run.folder}").rows("predictions.csv")}
    grown = NODES.replace("label", "trade", 1) + "a-giant,,900000,9000,50,lava\nits-port,,1,1,1,rock\n"
    done = gcn("task=predict", f"source={run.folder}", *tables(gcn, grown, EDGES + "a-giant,its-port\n"))
    after = {row["id"]: chances(row) for row in done.rows("predictions.csv")}
    assert len(after) == 152 and all(after[name] == pytest.approx(own, abs=1e-5) for name, own in before.items())
    assert "has changed" in gcn("task=predict", f"source={run.folder}").err


@pytest.mark.parametrize(
    ("words", "reason"), [("dataset.features=[]", "identity features"), ("model=spectral", "free spectral")]
)
def test_models_tied_to_a_graph_refuse_another(gcn, words, reason):
    run = gcn(*EXAMPLE, words, "train.epochs=3")
    gcn.refuses("task=predict", f"source={run.folder}", *tables(gcn, NODES, EDGES + "town-1,town-2\n"), saying=reason)


def test_a_label_that_looks_like_a_number_can_mean_unknown(gcn):
    done = gcn("task=describe", *tables(gcn, NODES.replace("mining", "NaN"), EDGES), "dataset.unlabelled=[NaN]")
    assert done.json("description.json")["classes"] == 2


def test_a_mirror_does_not_change_a_saved_runs_data_set(gcn):
    done = gcn("task=predict", f"source={gcn(*SMALL).folder}", "dataset.timeout=30")
    assert done.json("prediction.json")["dataset"] == "sbm"


def test_a_damaged_checkpoint_is_named(gcn):
    file = gcn(*SMALL).folder / "weights-0.safetensors"
    file.write_bytes(file.read_bytes()[:-4] + b"oops")
    gcn.refuses("task=predict", f"source={file.parent}", saying="weights-0.safetensors is missing or damaged")


def test_users_text_stays_text(gcn):
    ids, classes = ["=1+1", "007", "7", "NA", *(f"p-{i}" for i in range(16))], ["=cmd()", "_[bold]$x^$&"]
    nodes = "id,label,x\n" + "".join(f"{name},{classes[i % 2]},{i % 2 - 0.5}\n" for i, name in enumerate(ids))
    run = gcn(*tables(gcn, nodes, "007,NA\n"), "train.stop=none")
    assert classes[1] in run.out and "ROC-AUC 100.0%" in run.out and "majority class 50.0%" in run.out
    done = gcn("task=predict", f"source={run.folder}", "embeddings=true")
    labels = {row["id"]: row["label"] for row in done.rows("predictions.csv")}
    assert (labels["'=1+1"], labels["007"], labels["7"], labels["NA"]) == ("'=cmd()", classes[1]) * 2
    assert len(done.rows("embeddings.csv")[0]) == 2 + 16 and (done.folder / "embeddings.png").exists()

    table = Table([{"name": "[b]_a&b|$c$\x1b\n<i>"}])
    assert r"| \[b\]\_a\&b\|\$c\$\\x1b \<i\> |" in table.markdown() and "\x1b" not in table.text()
    assert r"{[}b{]}\_a\&b\textbar{}\$c\$\textbackslash{}x1b \textless{}i\textgreater{} \\" in table.latex()


@pytest.fixture
def own(gcn):
    folder = gcn.folder / "mine"
    (folder / "model").mkdir(parents=True)
    (folder / "f.py").write_text("def power(lam, K, step=1.0):\n    return (1 - step * lam) ** K\n")
    (folder / "model" / "Power.yaml").write_text("filter: f.py:power\nK: 1\ndegree: ${K}\nself_loops: 1\nstep: 1.0\n")
    return *SMALL, "--config-dir", "mine", "model=Power"


def test_a_users_filter_equals_the_built_in_and_its_checkpoint_needs_no_code(gcn, own):
    run = gcn(*own)
    assert run.json()["model"] == "Power" and run.json()["runs"] == gcn(*SMALL).json()["runs"]
    gcn.refuses(*own, "K=3", "model.degree=2", saying="not a polynomial of degree 2")
    gcn.refuses(*own, "K=3", "model.degree=4", saying="has degree 3, not 4")
    gcn.refuses(*own, "+model.stepp=1", saying="stepp")
    shutil.rmtree(gcn.folder / "mine")
    assert gcn("task=predict", f"source={run.folder}").json("prediction.json")["test_acc"] == run.json()["test_acc"]


def test_python_gets_the_warnings_and_the_notes(tmp_path, caplog):
    gcn_runner.train(data(), "train.epochs=1", K=3, output=tmp_path)
    assert "K=3 has no effect" in caplog.text and "standardized" in (tmp_path / "run.log").read_text()


def test_training_from_python(tmp_path, monkeypatch):
    from hydra import initialize
    from hydra.core.global_hydra import GlobalHydra

    monkeypatch.chdir(tmp_path)
    with initialize(version_base="1.3"):
        callers = GlobalHydra.instance().hydra
        result = gcn_runner.train(data(), "train.epochs=40", model="cheb", K=1, runs=2)
        assert GlobalHydra.instance().hydra is callers
    assert (result.metrics["K"], len(result.metrics["runs"]), result.classes) == (1, 2, ("0", "1", "2"))
    assert (result.probabilities.argmax(1) == data().y.numpy()).mean() > 0.9 and not list(tmp_path.iterdir())
    with pytest.raises(gcn_runner.UserError, match="runs=0"):
        gcn_runner.train(data(), runs=0)


def test_a_graphml_file_trains_resumes_and_predicts_under_its_own_ids(gcn):
    import networkx as nx

    nx.write_graphml(nx.relabel_nodes(nx.karate_club_graph(), "member {}".format), gcn.folder / "club.graphml")
    words = "-m", "dataset=file", "dataset.path=club.graphml", "dataset.label=club", "train.epochs=3"
    (row,) = gcn(*words, "hydra.sweep.dir=sweep").rows()
    assert "already done" in gcn(*words, "resume=sweep").err
    predicted = gcn("task=predict", f"source=sweep/{row['folder']}").rows("predictions.csv")
    assert {own["id"] for own in predicted} == {f"member {i}" for i in range(34)}
