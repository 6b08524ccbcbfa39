"""Where a task looks for the data of a stored run."""

import shutil

import pytest
import yaml
from tables import ROOT, refused

from gcn_runner.assembly.inputs import dataset_after
from gcn_runner.results.moved import dataset_beside
from gcn_runner.words import dataset_settings

BRIEF = ("train.epochs=2", "split.count=1", "device.threads=1")
NOWHERE = "dataset.url=unused"  # a command that looks in the wrong place must fail, and not download
ACTOR = {"name": "actor", "url": "http://127.0.0.1:9/stored", "timeout": 1e9, "scaling": "rows"}


def test_a_stored_run_is_downloaded_from_its_data_sets_own_address():
    shipped = yaml.safe_load((ROOT / "conf" / "dataset" / "minesweeper.yaml").read_text())
    dataset = dataset_after(ACTOR, dataset_settings([]))
    assert (dataset.name, dataset.url, dataset.timeout) == ("actor", shipped["url"], shipped["timeout"])
    assert dataset_after(ACTOR, dataset_settings(["dataset.url=mirror"])).url == "mirror"


def test_a_stored_run_never_chooses_a_folder_for_pyg():
    stored = {"name": "pyg", "cls": "NELL", "args": {"root": "anywhere"}, "scaling": "auto"}
    with refused("Name the data set again"):
        dataset_after(stored, dataset_settings([]))
    assert dataset_after(stored, dataset_settings(["dataset=pyg", "dataset.cls=NELL"])).args == {}


def test_a_typed_data_dir_is_remembered_and_may_move(gcn, graphs_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("GCN_RUNNER_DATA", str(tmp_path / "empty"))
    data = tmp_path / "project" / "data"
    data.mkdir(parents=True)
    shutil.copy(graphs_dir / "heterophilous" / "chameleon_filtered.npz", data)
    gcn("dataset=chameleon_filtered", "data_dir=project/data", "hydra.run.dir=project/run", NOWHERE, *BRIEF)
    assert "890 nodes" in gcn("task=spectrum", "source=project/run", NOWHERE).err

    (tmp_path / "project").rename(tmp_path / "renamed")
    assert len(gcn("task=predict", "source=renamed/run", NOWHERE).rows("predictions.csv")) == 890
    assert "the same data" in gcn("rerun=renamed/run", NOWHERE).out


def test_a_project_that_was_moved_finds_its_tables(gcn, tmp_path):
    shutil.copytree(ROOT / "docs" / "example", tmp_path / "project" / "data")
    tables = ("dataset=csv", "dataset.nodes=project/data/nodes.csv", "dataset.edges=project/data/edges.csv")
    gcn(*tables, "hydra.run.dir=project/outputs/run", *BRIEF)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "project").rename(tmp_path / "elsewhere" / "renamed")

    predicted = gcn("task=predict", "source=elsewhere/renamed/outputs/run")
    assert len(predicted.rows("predictions.csv")) == 150
    assert "moved with the run" in predicted.err and "has changed" not in predicted.err
    repeated = gcn("rerun=elsewhere/renamed/outputs/run")
    assert "the same data, versions and scores" in repeated.out
    assert repeated.err.count("moved with the run") == 1


@pytest.fixture
def project(tmp_path):
    """A run in outputs/run, its tables in data/, and tables of the same names that are nearer to the run."""
    for folder in ("data", "outputs"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "nodes.csv").touch()
        (tmp_path / folder / "edges.csv").touch()
    (tmp_path / "outputs" / "run").mkdir()
    return tmp_path.resolve()


@pytest.mark.parametrize("old_folder", ["/gone/project/data/", "/gone/project/code/../data/", "Q:\\project\\data\\"])
def test_the_longest_end_of_a_stored_path_decides(project, old_folder):
    stored = {"name": "csv", "nodes": old_folder + "nodes.csv", "edges": old_folder + "edges.csv"}
    dataset = dataset_beside(project / "outputs" / "run", stored)
    assert dataset["nodes"] == str(project / "data" / "nodes.csv")
    assert dataset["edges"] == str(project / "data" / "edges.csv")


def test_a_file_that_is_still_in_its_place_is_used(project):
    stored = {"name": "csv", "nodes": str(project / "outputs" / "nodes.csv"), "edges": "/gone/data/edges.csv"}
    dataset = dataset_beside(project / "outputs" / "run", stored)
    assert dataset == stored | {"edges": str(project / "data" / "edges.csv")}


def test_files_that_did_not_move_together_keep_their_stored_paths(project):
    stored = {"name": "csv", "nodes": "/gone/data/nodes.csv", "edges": "/gone/data/roads.csv"}
    assert dataset_beside(project / "outputs" / "run", stored) == stored
