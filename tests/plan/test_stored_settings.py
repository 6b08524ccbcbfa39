"""The settings that `rerun=` stands for."""

import pytest
import yaml
from command import ROOT

from gcn_runner.errors import UserError
from gcn_runner.files import write_json
from gcn_runner.plan.rerun import RerunLoader
from gcn_runner.results.configs import write_config
from gcn_runner.settings.checking import checked
from gcn_runner.settings.printing import command_of
from gcn_runner.words.reading import settings_of


class Project:
    """A folder of configs with one model, `mine`, and the folder of a run."""

    def __init__(self, folder):
        self.folder = folder
        self.run = folder / "run"
        (folder / "model").mkdir()

    def define(self, text):
        (self.folder / "model/mine.yaml").write_text(text)

    def settings(self, *words, configs=True):
        loader = RerunLoader(self.folder if configs else None)
        config = loader.compose(words)
        return settings_of(loader, config, config.hydra)

    def store(self, *words):
        settings = self.settings(*words)
        write_config(self.run, settings)
        write_json(self.run / "metrics.json", {"format": 1, "overrides": settings.given})
        return settings

    def edit(self, change):
        values = yaml.safe_load((self.run / "config.yaml").read_text())
        change(values)
        (self.run / "config.yaml").write_text(yaml.safe_dump(values))

    def rerun(self, *words, configs=True):
        return self.settings(f"rerun='{self.run}'", *words, configs=configs)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_later_defaults_do_not_alter_a_rerun(project):
    project.define("{filter: cheb, K: 2, hidden: 8, lambda_max: null, space: {train.lr: {low: 1, log: true}}}")
    stored = project.store("model=mine", "dataset=sbm", "split=kfold", "runs=4", "tune=quick", "tune.space.K=[1,2]")
    project.define(
        "{defaults: [{override /train@_global_.train: sgc}], filter: gpr, K: 5, norm: batch, alpha: null,"
        " space: {train.lr: {low: 2, high: 3}, K: [1]}}"
    )
    for again in (project.rerun(), project.rerun(configs=False)):
        assert (again.record(), again.runs, again.tune) == (stored.record(), 4, stored.tune)
    assert project.rerun("model.K=7").effective_model.K == 7


def test_typed_settings_win_and_what_follows_from_them_follows(project):
    project.define("filter: mine.py:f\nK: 2\ndegree: ${K}")
    project.store("model=mine", "K=3", "model.hidden=4", "train.epochs=9")
    again = project.rerun("model=mine", "K=4")
    assert (again.effective_model.K, again.model.degree, again.model.hidden) == (4, 4, 4)
    assert (
        project.rerun("model=gpr").record()
        == project.settings("model=gpr", "K=3", "model.hidden=4", "train.epochs=9").record()
    )


def test_a_search_that_is_repeated_fixes_only_what_was_typed(project):
    stored = project.store("model=appnp", "tune=quick", "train.epochs=9")
    again = project.rerun(configs=False)
    assert again.given.keys() - {"rerun"} == stored.given.keys()
    assert command_of(again, {"K": 2}) == "gcn-run model=appnp train.epochs=9 K=2"


def test_a_repeated_portfolio_has_the_same_candidates(project):
    stored = project.store("model=auto", "dataset=sbm", "dataset.nodes=200", "train.epochs=9", "K=3")
    again = project.rerun()
    assert stored.origin.candidates
    for label, origin in stored.origin.candidates.items():
        assert checked(again.origin.candidates[label]).record() == checked(origin).record()


def test_a_key_that_was_added_with_a_plus_can_be_typed_with_or_without_one(project):
    project.define("filter: mine.py:f")
    project.store("model=mine", "+model.t=1")
    assert project.rerun("model=mine").model.t == 1
    assert project.rerun("model=mine", "+model.t=2").model.t == 2
    assert project.rerun("model=mine", "model.t=3").model.t == 3


@pytest.mark.parametrize(
    "words",
    [
        "model.filter=evil.py:f",
        "model.module=evil:Net",
        "model.module=gcn_runner.nn.baselines:/../evil.py:Net",
        "dataset=pyg dataset.cls=Amazon",
        "+model.gains=evil.py:f",
        "train.loss=evil.py:f",
        "tune.space.filter=[gcn,evil.py:f]",
    ],
)
def test_a_folder_never_chooses_code(project, words):
    stored = project.store(*words.split())
    with pytest.raises(UserError, match="never chooses what code runs"):
        project.rerun()
    assert project.rerun(*words.split()).record() == stored.record()


def test_naming_the_model_again_does_not_silently_drop_a_typed_loss(project):
    project.store("train.loss=mine.py:term")
    with pytest.raises(UserError, match=r"add train\.loss=mine\.py:term\.$"):
        project.rerun("model=gcn")


def test_our_own_modules_need_no_naming(project):
    stored = project.store("model=gat", "model.args.heads=2")
    assert project.rerun().record() == stored.record()


def test_the_first_releases_karate_network_is_the_one_that_it_built(project):
    project.run.mkdir()
    values = yaml.safe_load((ROOT / "tests/samples/format-1/run/config.yaml").read_text())
    (project.run / "karate-config.yaml").write_text(yaml.safe_dump(values | {"task": "karate"}))
    again = project.rerun()
    assert (again.task, again.model.hidden, again.model.layers) == ("karate", 4, 3)


def test_a_folder_chooses_no_address_or_cache_and_its_text_stays_text(project):
    project.store("dataset.url=http://127.0.0.1/x", "cache_dir=elsewhere")
    project.edit(lambda values: values["train"].update(name="${oc.env:HOME}"))
    again = project.rerun()
    plain = project.settings()
    assert again.dataset == plain.dataset
    assert again.cache_dir == plain.cache_dir
    assert again.train.name == "${oc.env:HOME}"


@pytest.mark.parametrize(
    "change",
    [
        lambda values: values.pop("model"),
        lambda values: values.update(hydra={"callbacks": {}}),
        lambda values: values["model"].update({"filter=a:b": 1}),
    ],
)
def test_a_damaged_config_is_named(project, change):
    project.store()
    project.edit(change)
    with pytest.raises(UserError, match=r"config\.yaml is damaged"):
        project.rerun()
