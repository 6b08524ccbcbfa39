"""Finding, fetching, checking and caching the published graphs. Downloads go to a loopback server."""

import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from command import SCRIPT
from tables import dense, refused

from gcn_runner.data.readers.planetoid import read_planetoid
from gcn_runner.data.sources import load_graph
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Planetoid
from gcn_runner.targets.classification.labels import ClassReader
from gcn_runner.words import dataset_settings


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@contextmanager
def serving(folder, fail_first=0):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if len(asked) <= fail_first:
                self.send_error(503)
            else:
                super().do_GET()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def read(data_dir, cache, name="cora", url="unused", timeout=5):
    return read_planetoid(Planetoid(name=name, url=url, timeout=timeout), data_dir, cache)


def copy_cora(source, target):
    target.mkdir(parents=True)
    for file in source.glob("ind.cora.*"):
        shutil.copyfile(file, target / file.name)
    return target


@pytest.mark.parametrize(
    ("name", "facts", "train"),
    [
        ("cora", (2708, 5278, 0, 0, 1433, 7), 140),
        ("citeseer", (3327, 4552, 124, 15, 3703, 6), 120),
        ("pubmed", (19717, 44324, 3, 0, 500, 3), 60),
    ],
)
def test_the_graphs_match_table_1_and_pyg(planetoid_dir, tmp_path, name, facts, train):
    from torch_geometric.io import read_planetoid_data

    graph = read(planetoid_dir, tmp_path, name)
    theirs = read_planetoid_data(str(planetoid_dir), name)
    (split,) = graph.splits
    known = graph.labels >= 0
    assert tuple(graph.facts[k] for k in ("nodes", "edges", "self_loops", "unlabelled", "features", "classes")) == facts
    assert (len(split.train), len(split.val), len(split.test)) == (train, 500, 1000)
    assert np.array_equal(split.test, theirs.test_mask.nonzero()[:, 0])
    assert known[split.test].all()
    assert np.array_equal(graph.labels[known], theirs.y[known])
    assert graph.adjacency[*theirs.edge_index.numpy()].all()
    assert np.allclose(graph.features.toarray(), theirs.x / theirs.x.sum(1, keepdim=True).clamp(1e-9), atol=1e-6)


def test_a_pyg_root_is_found_and_a_damaged_cache_rebuilt(planetoid_dir, tmp_path):
    copy_cora(planetoid_dir, tmp_path / "root" / "Cora" / "raw")
    first = read(tmp_path / "root", tmp_path / "cache")
    (file,) = (tmp_path / "cache").rglob("*.safetensors")
    for damaged in (b"", file.read_bytes()[:-4] + b"oops"):
        file.write_bytes(damaged)
        assert read(tmp_path / "root", tmp_path / "cache").hash == first.hash


def test_two_processes_download_once_and_retry(planetoid_dir, tmp_path):
    with serving(planetoid_dir, fail_first=1) as (url, asked):
        words = [SCRIPT, "task=describe", f"dataset.url={url}", "data_dir=données brutes"]
        pair = [subprocess.Popen([*words, f"cache_dir={name}"], cwd=tmp_path, stdout=subprocess.PIPE) for name in "ab"]
        assert all(b"2,708 nodes" in process.communicate()[0] for process in pair)
    assert len(asked) == 9 and len(set(asked)) == 8


@pytest.mark.parametrize("file", ["ind.cora.test.index", "ind.cora.allx"])
def test_a_truncated_file_is_named_before_anything_is_unpickled(planetoid_dir, tmp_path, monkeypatch, file):
    folder = copy_cora(planetoid_dir, tmp_path / "data")
    (folder / file).write_bytes((folder / file).read_bytes()[:1000])
    monkeypatch.setattr("pickle.loads", pytest.fail)
    with pytest.raises(UserError, match=f"{file} in {folder}"):
        read(folder, tmp_path / "cache")


def test_a_web_page_in_place_of_data_is_not_kept(tmp_path):
    (tmp_path / "ind.cora.allx").write_text("<html>Sign in</html>")
    with serving(tmp_path) as (url, _), pytest.raises(UserError, match=r"(?s)ind\.cora\.allx.*SHA-256.*dataset=karate"):
        read(tmp_path / "data", tmp_path / "cache", url=url)
    assert not list((tmp_path / "data").glob("ind.*"))


def test_a_silent_server_times_out(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(UserError, match=r"(?s)Timeout.*data_dir="):
        read(tmp_path, tmp_path / "cache", url=f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.1)


def test_a_run_does_not_import_pyg(planetoid_dir, tmp_path):
    words = [sys.executable, "-X", "importtime", "-m", "gcn_runner", "train.epochs=1"]
    imports = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "torch.autograd" in imports and "torch_geometric" not in imports and "matplotlib" not in imports


def named(name, data_dir, cache, saved=None, **changes):
    words = [f"dataset.{key}={value}" for key, value in ({"url": "unused"} | changes).items()]
    dataset = dataset_settings([f"dataset={name}", *words]).dataset
    return load_graph(dataset, data_dir, cache, ClassReader(), saved)


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("minesweeper", (10000, 39402, 7, 2)),
        ("tolokers", (11758, 519000, 10, 2)),
        ("chameleon_filtered", (890, 8854, 2325, 5)),
        ("squirrel_filtered", (2223, 46998, 2089, 5)),
        ("actor", (7600, 26659, 932, 5)),
    ],
)
def test_the_heterophilous_graphs_have_their_published_features_and_splits(graphs_dir, tmp_path, name, facts):
    graph = named(name, graphs_dir / "heterophilous", tmp_path)
    assert (graph.name, *(graph.facts[key] for key in ("nodes", "edges", "features", "classes"))) == (name, *facts)
    with np.load(graphs_dir / "heterophilous" / f"{name}.npz") as arrays:
        x = arrays["node_features"]
        if name == "actor":
            x = x / x.sum(1, keepdims=True).clip(1)
        assert np.allclose(dense(graph.features), x)
        assert [split.val.tolist() for split in graph.splits] == [list(np.flatnonzero(m)) for m in arrays["val_masks"]]


def test_a_heterophilous_graph_is_downloaded_once_and_checked(graphs_dir, tmp_path):
    with serving(graphs_dir) as (url, asked):
        assert [named("minesweeper", tmp_path, tmp_path, url=url).nodes for _ in range(2)] == [10000, 10000]
    assert asked == ["/minesweeper.npz"]
    (tmp_path / "minesweeper.npz").rename(tmp_path / "actor.npz")
    with refused("actor.npz", "checksum"):
        named("actor", tmp_path, tmp_path)


def test_a_built_in_graph_takes_any_scaling_and_a_saved_one_wins(planetoid_dir, cache_dir):
    rows = named("cora", planetoid_dir, cache_dir)
    raw = named("cora", planetoid_dir, cache_dir, scaling="none")
    assert (raw.features.data == 1).all() and np.allclose(rows.features.sum(axis=1), 1)
    assert named("cora", planetoid_dir, cache_dir, raw.treatment).hash == raw.hash != rows.hash
    with refused("trained on 7 features"):
        named("cora", planetoid_dir, cache_dir, {"kind": "none", "width": 7})
