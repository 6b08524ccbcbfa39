"""What makes two runs the same, and which keys go to a user's filter."""

from functools import partial

import numpy as np
import pytest
from graphs import data
from numpy.testing import assert_allclose

from gcn_runner import train
from gcn_runner.assembly.code import code_of, load_code
from gcn_runner.assembly.inputs import training_graph
from gcn_runner.assembly.models import blueprint_of
from gcn_runner.jobs.idle import warn_of_idle_settings
from gcn_runner.tasks.train import assemble
from gcn_runner.words import compose_settings, dataset_settings

RELEASED = {
    "model=gcn": "a242d5936a3549f5",
    "model=cheb K=3 train=best_val": "d7d7d0a567fa900f",
    "model=spectral": "bd017e077bb54d57",
    "model=appnp": "5c13179113a0d296",
    "model=gpr": "1a4eeb66d12d89b3",
    "model=chebnet2": "b58d5f5f4bdd4e99",
    "model=mlp train.stop=none split=kfold": "b8a17425655579d8",
}


def configuration(*words):
    settings = dataset_settings(["dataset=sbm", "dataset.nodes=100", "device=cpu", *words])
    return assemble(settings, training_graph).configuration


@pytest.mark.parametrize("words", RELEASED)
def test_the_hashes_of_the_first_release_hold(words):
    assert configuration(*words.split()) == RELEASED[words]


def test_a_setting_enters_the_hash_only_when_it_is_not_neutral():
    plain = configuration()
    assert configuration("model.norm=none", "model.skip=none", "train.class_weight=none", "train.views=9") == plain
    others = {configuration(word) for word in ("model.norm=layer", "model.skip=linear", "train.class_weight=balanced")}
    assert len(others - {plain}) == 3


def filter_files(folder, code, yaml):
    (folder / "model").mkdir()
    (folder / "f.py").write_text(code)
    (folder / "model/mine.yaml").write_text(f"filter: f.py:f\n{yaml}")


@pytest.mark.parametrize(
    ("parameters", "yaml", "gain"),
    [
        ("norm, skip=1", "norm: 3\nskip: 2", 6),
        ("norm=5, skip=1", "", 5),
        ("norm='sym', skip=1", "norm: none", 0),
        ("norm=1, skip=1, **more", "norm: 2\nargs: 1\nmodule: x\neta: 4", 2),
    ],
)
def test_a_filter_keeps_its_arguments_whatever_they_are_called(tmp_path, parameters, yaml, gain):
    filter_files(
        tmp_path, f"def f(lam, {parameters}):\n    return 0 if norm == 'none' else norm * skip\n", f"degree: 0\n{yaml}"
    )
    blueprint = blueprint_of(compose_settings(["model=mine"], tmp_path).model, [tmp_path])
    assert blueprint.filter.sample(np.ones(1)) == gain and (blueprint.design.norm, blueprint.design.skip) == (
        "none",
        "none",
    )


def test_a_users_filter_can_be_jacobis_with_a_response_for_each_channel_and_gains(tmp_path):
    code = "import torch\ndef f(lam):\n    return [1, 2 * (1 - lam)]\n"
    code += "def g(eta):\n    return torch.cat([torch.ones(1), eta.tanh()])\n"
    filter_files(tmp_path, code, "degree: 1\ntheta: 1.0\nper_channel: true\ngains: f.py:g\neta: [1.0]\npropagate: last")
    shared = "train=paper train.epochs=9 model.layers=1 model.bias=true model.init=torch model.dropout=0.2"
    shared += " model.filter_dropout=0 model.response_decay=0 model.eta_decay=0 model.norm=none"
    ours = train(data(), *shared.split(), model="mine", config_dir=tmp_path)
    built_in = train(data(), *shared.split(), "model.a=1", "model.b=1", model="jacobi", K=1)
    assert_allclose(ours.probabilities, built_in.probabilities, atol=1e-5)


@pytest.mark.parametrize(
    ("task", "word"),
    [
        *[(task, "train.weight_decay=0") for task in ("describe", "spectrum", "karate", "predict", "report")],
        ("timing", "split=kfold"),
        ("karate", "model.dropout=0"),
        ("train", "train.views=3"),
        ("train", "model.response_lr=0.1"),
        ("train", "model.residual=true"),
        ("train", "tune.trials=3"),
        ("train", "model.args.hidden=3"),
    ],
)
def test_no_task_ignores_a_typed_setting_without_a_word(task, word, caplog):
    warn_of_idle_settings(dataset_settings(["dataset=sbm", word]).model_copy(update={"task": task}))
    assert f"{word} has no effect" in caplog.text and caplog.text.count("no effect") == 1 + (task == "report")


def test_karate_takes_a_typed_width_and_depth(gcn):
    plain, wide = (
        next(gcn("experiment=karate", "train.epochs=2", *words).folder.glob("*/karate.json")).read_text()
        for words in ([], ["model.hidden=8", "model.layers=5"])
    )
    assert plain.partition('"embeddings"')[2][:300] != wide.partition('"embeddings"')[2][:300]


def test_a_users_file_is_not_displaced_by_a_later_built_in_of_its_name(tmp_path):
    (tmp_path / "model").mkdir()
    for name in ("jacobi", "gcn"):
        (tmp_path / f"model/{name}.yaml").write_text("filter: mlp")
    assert [compose_settings([f"model={name}"], tmp_path).model.filter for name in ("jacobi", "gcn")] == ["mlp", "gcn"]


def test_a_filter_that_takes_any_argument_gets_no_inherited_search_space(tmp_path):
    filter_files(tmp_path, "def f(lam, **more):\n    return len(more)\n", "defaults: [mlp, _self_]\ndegree: 0\nt: 1")
    assert blueprint_of(compose_settings(["model=mine"], tmp_path).model, [tmp_path]).filter.sample(np.ones(1)) == 1


def test_the_hash_of_code_covers_the_files_that_it_imports_and_the_arguments_that_are_bound(tmp_path):
    for name, text in {
        "a": "import shared_part\nf = len",
        "b": "from shared_part import *\nf = len",
        "shared_part": "",
    }.items():
        (tmp_path / f"{name}.py").write_text(text)
    before = [load_code("key", f"{name}.py:f", [tmp_path]).hash for name in "ab"]
    (tmp_path / "shared_part.py").write_text("edited = True")
    assert not set(before) & {load_code("key", f"{name}.py:f", [tmp_path]).hash for name in "ab"}
    assert len({code_of(partial(data, nodes)).hash for nodes in (4, 64, 64)}) == 2


def test_gains_may_do_what_a_replay_could_not_repeat(tmp_path):
    code = "import torch\ndef f(lam):\n    return [1, 1 - lam]\n"
    code += "def g(eta):\n    out = torch.tensor([1.0, 0.5])\n    out *= eta / max(eta.tolist())\n    return out\n"
    filter_files(tmp_path, code, "degree: 1\ngains: f.py:g\neta: [1.0, 0.9]")
    ours, plain = (
        train(data(), "train.epochs=9", f"device.kernels={on}", model="mine", config_dir=tmp_path)
        for on in ("true", "false")
    )
    assert_allclose(ours.probabilities, plain.probabilities, atol=1e-4)
