"""Settings that a search changes must be those that typing the changes would give."""

import shlex

import pytest

from gcn_runner.errors import UserError
from gcn_runner.settings.checking import checked, revised
from gcn_runner.settings.printing import command_of, spelled
from gcn_runner.words import compose_settings, dataset_settings
from gcn_runner.words.loader import Loader
from gcn_runner.words.reading import settings_of

MODEL = """
defaults:
  - override /tune@_global_.tune: quick
filter: mine.py:f
K: 2
degree: ${K}
dropout: ${known:0.5,{cora:0.6,cora/random:0.0}}
hidden: ${by:${dataset.name},4,{python:5}}
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "my configs/model").mkdir(parents=True)
    (tmp_path / "my configs/model/mine.yaml").write_text(MODEL)
    return tmp_path / "my configs"


def typed(words, config_dir=None):
    loader = Loader(config_dir)
    config = loader.compose(words)
    return settings_of(loader, config, config.hydra)


def test_known_goes_by_data_set_and_split(mine):
    for words, dropout, known in [
        ("dataset=cora", 0.6, True),
        ("dataset=cora split=random", 0.0, True),
        ("dataset=sbm split=random", 0.5, False),
        ("dataset=cora model.dropout=0.1", 0.1, None),
    ]:
        settings = dataset_settings(["model=mine", *words.split()], mine)
        assert (settings.model.dropout, settings.known_dataset, settings.tune.name) == (dropout, known, "quick")
    settings = compose_settings(["model=mine"], mine)
    assert (settings.model.dropout, settings.model.hidden, settings.known_dataset) == (0.5, 5, False)
    assert "known_dataset" not in settings.model_dump()


def test_options_arguments_and_spaces_need_no_plus():
    words = (
        "model.norm=batch +model.skip=linear model.args.a.b=2 tune.space={K:[1,2],train.lr:[1]} tune.space.train.lr=[2]"
    )
    settings = compose_settings(words.split())
    assert {"norm": "batch", "skip": "linear", "args": {"a": {"b": 2}}}.items() <= settings.model.model_extra.items()
    assert settings.tune.space == {"K": [1, 2], "train.lr": [2]}
    with pytest.raises(UserError, match=r"Did you mean model\.norm\?"):
        compose_settings(["model.nrom=batch"])


def test_revised_is_as_if_typed(mine):
    words = ["model=mine", "dataset=npz", "train.epochs=3"]
    changes = {"model.hidden": 32, "K": 3, "train.lr": 1e-05, "model.args.heads": 4, "dataset.scaling": "none"}
    settings = revised(dataset_settings([*words, "K=1"], mine), changes)
    as_typed = dataset_settings([*words, *(f"{key}={value}" for key, value in changes.items())], mine)
    assert settings.model_dump() == as_typed.model_dump()
    assert settings.model.degree == 3
    with pytest.raises(UserError, match=r"no setting train\.rate"):
        revised(settings, {"train.rate": 1})


AWKWARD = ["007", "Null", "INF", "a, b", "it's", r"a\'b", "é", r"\\host\share\\", "${seed}", r"\${by:a,b,{}}"]


@pytest.mark.parametrize("text", AWKWARD)
def test_text_stays_text(text):
    assert revised(compose_settings([]), {"model.args.x": text, "K": 2}).model.args == {"x": text}
    assert compose_settings([f"model.args.x={spelled(text)}"]).model.args == {"x": text}


@pytest.mark.parametrize("search", ["tune=quick", "model=auto", "experiment=depth tune=quick"])
def test_the_printed_command_keeps_a_column_that_is_named_like_an_interpolation(search):
    job = typed(["dataset=csv", r"dataset.label=\${oc.env:HOME}", *search.split()])
    if job.origin.candidates:
        job = checked(job.origin.candidates["GCN"])
    _, *words = shlex.split(command_of(job, {"train.lr": 0.5}))
    assert typed(words).dataset.label == job.dataset.label == "${oc.env:HOME}"


def test_a_candidate_keeps_what_was_typed():
    def candidate(label, *words):
        return checked(compose_settings(["model=auto", *words]).origin.candidates[label])

    assert candidate("DAGNN", "train.lr=0.3").record() == compose_settings(["model=dagnn", "train.lr=0.3"]).record()
    assert candidate("GCN").train.name == "best_val"
    assert candidate("GCN", "train=sgc").train.name == "sgc"


def test_a_users_filter_takes_the_keys_that_its_file_could_declare(mine):
    assert compose_settings(["model=mine", "model.self_loops=1"], mine).model.self_loops == 1
    with pytest.raises(UserError, match="It goes with model="):
        compose_settings(["model=mlp", "model.self_loops=1"])


def test_the_command_of_a_presets_job_is_one_plain_run(mine):
    job = typed(["experiment=depth", "dataset=sbm", "model=mine", "tune.trials=3", "resume=old"], mine)
    program, flag, folder, *words = shlex.split(command_of(job, {"K": 4}))
    again = typed(words, mine)
    assert (program, flag, folder) == ("gcn-run", "--config-dir", str(mine))
    assert again.record() == revised(job, {"K": 4}).record()
    assert (again.experiment, again.resume, again.tune.name, again.save_weights) == (None, None, "none", False)
