"""Reads all that one job needs from its words. A search never comes back for more, so its needs are met here."""

from dataclasses import replace
from typing import Any

from omegaconf import DictConfig

from gcn_runner.settings.checking import checked
from gcn_runner.settings.keys import GROUPS, Tree, differing, group_of, leaves, value_at
from gcn_runner.settings.origin import Origin
from gcn_runner.settings.portfolio import Candidate, portfolio_for
from gcn_runner.settings.printing import key_of, spelled
from gcn_runner.settings.resolvers import resolve
from gcn_runner.settings.run import Settings
from gcn_runner.words.grammar import given, replaced
from gcn_runner.words.loader import Loader, tree_of, words_of
from gcn_runner.words.mistakes import worded_errors

NOT_OF_A_PLAIN_RUN = ("tune", "resume", "rerun", "experiment")


def settings_of(loader: Loader, config: DictConfig, hydra: Any) -> Settings:
    """`hydra` is the config's own node of that name."""
    return checked(origin_of(loader, config, hydra))


@worded_errors()
def origin_of(loader: Loader, config: DictConfig, hydra: Any) -> Origin:
    origin = loader.origin(config, hydra)
    if not _searches(origin.tree):
        return origin
    words = words_of(hydra)
    name = hydra.job.config_name
    if not value_at(origin.tree, "model.portfolio"):
        return replace(origin, command=_plain_command(loader, name, words, origin))
    words = [word for word in words if group_of(key_of(word)) != "tune"]
    keeps_train = "train" in origin.given
    candidates = {}
    for candidate in portfolio_for(value_at(origin.tree, "problem.name")).candidates:
        candidates[candidate.label] = _entered(loader, name, words, candidate, keeps_train)
    return replace(origin, candidates=candidates)


def _searches(tree: Tree) -> bool:
    return value_at(tree, "tune.name") not in (None, "none")


def _entered(loader: Loader, name: str | None, words: list[str], candidate: Candidate, keeps_train: bool) -> Origin:
    """The origin of the job that these words would be, with the candidate as its model."""
    choices = [f"model={candidate.model}"]
    if candidate.train and not keeps_train:
        choices.append(f"train={candidate.train}")
    words = replaced(words, choices)
    config = loader.compose(words, name)
    origin = loader.origin(config, config.hydra)
    return replace(origin, command=_plain_command(loader, name, words, origin))


def _plain_command(loader: Loader, name: str | None, words: list[str], origin: Origin) -> tuple[str, ...]:
    """The flags and words of one run with the same settings, which needs no search, experiment or stored folder."""
    words = [word for word in words if group_of(key_of(word)) not in NOT_OF_A_PLAIN_RUN]
    plain_tree = _tree(loader, name, words)
    for group in GROUPS:
        choice = value_at(origin.tree, f"{group}.name")
        if group in NOT_OF_A_PLAIN_RUN or group in given(words) or choice == value_at(plain_tree, f"{group}.name"):
            continue
        if loader.offers(group, choice):
            words.append(f"{group}={choice}")
            plain_tree = _tree(loader, name, words)
    words += _spelled_differences(origin.tree, plain_tree)
    if _searches(plain_tree):
        words.append("tune=none")  # the model's file brings a search of its own
    return (*_flags(name, origin), *map(_without_needless_quotes, words))


def _without_needless_quotes(word: str) -> str:
    """Each folder was put in quotes on its way in, and a shell would need those quoted again."""
    key, _, text = word.partition("=")
    bare = text.strip("'")
    return f"{key}={bare}" if spelled(bare) == bare else word


def _tree(loader: Loader, name: str | None, words: list[str]) -> Tree:
    config = loader.compose(words, name)
    return tree_of(config, config.hydra)


def _spelled_differences(wanted_tree: Tree, plain_tree: Tree) -> list[str]:
    """A word for each value that an experiment or a stored folder set. One that only follows another needs none."""
    wanted = _of_a_plain_run(wanted_tree)
    plain = _of_a_plain_run(plain_tree)
    if wanted == plain:
        return []
    rewritten = differing(wanted, plain)
    changed = differing(leaves(resolve(wanted_tree).values), leaves(resolve(plain_tree, complete=False).values))
    words = []
    for key, value in changed.items():
        if key not in rewritten:
            continue
        if key not in plain:
            words.append(f"++{key}={spelled(value)}")
        elif isinstance(plain[key], dict):
            words += [f"~{key}", f"++{key}={spelled(value)}"]  # or the two would be merged
        else:
            words.append(f"{key}={spelled(value)}")
    return words + [f"~{key}" for key in plain if key not in wanted]


def _of_a_plain_run(tree: Tree) -> dict[str, Any]:
    return {key: value for key, value in leaves(tree).items() if group_of(key) not in NOT_OF_A_PLAIN_RUN}


def _flags(name: str | None, origin: Origin) -> list[str]:
    flags = []
    if origin.config_dirs:
        flags += ["--config-dir", str(origin.config_dirs[0])]
    if name not in (None, "config"):
        flags += ["--config-name", str(name)]
    return flags
