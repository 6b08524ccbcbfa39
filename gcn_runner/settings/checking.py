"""From a tree of values to checked settings, and from those to settings with some changes."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from gcn_runner.errors import UserError
from gcn_runner.settings.keys import Tree, differing, group_of, leaves, with_values
from gcn_runner.settings.messages import first_line, problems, unknown_keys
from gcn_runner.settings.origin import Origin
from gcn_runner.settings.resolvers import Resolved, literal, resolve, texts_in
from gcn_runner.settings.run import Settings


def checked(origin: Origin) -> Settings:
    """The settings that `origin` resolves to."""
    values, known_dataset = _resolved(origin.tree)
    return _validated(values, origin, known_dataset)


def check_what_jobs_share(origin: Origin, swept: Collection[str]) -> None:
    """Refuse a sweep's mistakes before it starts, but for those that the `swept` keys may mend."""
    try:
        Settings.of(_resolved(origin.tree, complete=not swept).values, origin)
    except ValidationError as error:
        for key, sentence in _problems(error, origin.given).items():
            if key not in swept and group_of(key) not in swept:
                raise UserError(sentence) from error


def revised(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """With changes such as `{"model.hidden": 32, "K": 3}`. A value that a YAML file derives from one follows it."""
    changes = leaves(changes)
    before = settings.origin.tree
    after = with_values(before, literal(changes))
    if _is_any_referred_to(changes, after):  # resolving takes as long as a small trial, so it is spared if it can be
        followers = differing(leaves(_resolved(after).values), leaves(_resolved(before).values))
        changes = followers | changes
    values = with_values(settings.model_dump(), changes)
    return _validated(values, replace(settings.origin, tree=after), settings.known_dataset)


def _is_any_referred_to(keys: Collection[str], tree: Tree) -> bool:
    """Whether an interpolation may read one of the keys. It may do so by a relative path, so only names count."""
    interpolations = [text for text in texts_in(tree) if "${" in text]
    names = set(re.findall(r"[\w-]+", " ".join(interpolations)))
    for key in keys:
        within_group = key.removeprefix(f"{group_of(key)}.")
        if names.intersection(within_group.split(".")):
            return True
    return False


def _resolved(tree: Tree, complete: bool = True) -> Resolved:
    try:
        return resolve(tree, complete)
    except OmegaConfBaseException as error:
        raise UserError(first_line(error)) from error


def _validated(values: Tree, origin: Origin, known_dataset: bool | None) -> Settings:
    try:
        return Settings.of(values, origin, known_dataset)
    except ValidationError as error:
        sentences = list(_problems(error, origin.given).values())
        raise UserError(sentences[0]) from error


def _problems(error: ValidationError, typed: Mapping[str, str]) -> dict[str, str]:
    """A sentence for each key that is wrong. An unknown key that nobody typed is an experiment's."""
    sentences = problems(error)
    for key in unknown_keys(error):
        group = group_of(key)
        if key not in typed and group in typed and "experiment" in typed:
            sentences[key] = (
                f"experiment={typed['experiment']} does not go with {group}={typed[group]}: it sets {key}, "
                f"which that {group} lacks.\nLeave out {group}={typed[group]}, or add '~{key}' to drop the setting."
            )
    return sentences
