"""Words as people type them."""

import pytest

from gcn_runner.cli.arguments import parse_arguments
from gcn_runner.errors import UserError
from gcn_runner.plan import grid
from gcn_runner.words.grammar import parse, tidy
from gcn_runner.words.loader import Loader
from gcn_runner.words.shipped import choices


@pytest.mark.parametrize("key", ["dataset.nodes", "source", "hydra.sweep.dir", "model.filter"])
@pytest.mark.parametrize("path", [r"\\server\share\nodes.csv", r"C:\data\(old)\a b.csv", "\\\\server\\share\\"])
def test_a_windows_path_keeps_its_backslashes(key, path):
    (job,) = grid.combinations([tidy(f"{key}={path}")])
    assert parse(tidy(f"{key}={path}")).value() == parse(job[0]).value() == path


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("--lr=0.1", "train.lr=0.1"),
        ("--experiment table1", "experiment=table1"),
        ("-K 3", "K=3"),
        ("--weight-decay 0 runs=2", "train.weight_decay=0"),
        ("--resume old", "resume=old"),
        ("--zzz", "--help lists"),
    ],
)
def test_a_flag_that_should_be_a_setting(words, saying):
    with pytest.raises(UserError, match=saying):
        parse_arguments(words.split())


def test_a_choice_that_is_no_name_and_a_sweep_over_nothing():
    with pytest.raises(UserError, match="choose from full, none, quick"):
        Loader().compose(["tune=true"])
    with pytest.raises(UserError, match="has no values"):
        grid.combinations(["K=range(3,1)"])


def test_a_glob_sweeps_over_every_choice():
    words = grid.without_globs(Loader(), [tidy("model=glob(*)"), "K=2"])
    assert grid.combinations(words) == [[f"model={name}", "K=2"] for name in choices("model")]


def test_a_key_of_the_users_own_models_can_be_swept_with_them(tmp_path):
    (tmp_path / "model").mkdir()
    for name in "ab":
        (tmp_path / f"model/{name}.yaml").write_text("t: 1")
    words = grid.opened(Loader(tmp_path), "config", ["model=a,b", "model.t=1,2", "model.hidden=8"], [])
    assert words == ["model=a,b", "++model.t=1,2", "model.hidden=8"]
