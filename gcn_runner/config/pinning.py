"""Finds the words that make today's YAML files give some wanted values."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from gcn_runner.config.checking import origin_of
from gcn_runner.config.loader import Loader
from gcn_runner.config.resolvers import resolve
from gcn_runner.config.shipped import SETTING_GROUPS
from gcn_runner.config.words import given, spelled

Values = Mapping[str, Any]


def flat(values: Values) -> dict[str, Any]:
    """Each value by its key on the command line."""
    return dict(_leaves("", values))


def _leaves(prefix: str, values: Values) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        key = f"{prefix}{name}"
        if isinstance(value, dict) and key in (*SETTING_GROUPS, "model.args", "dataset.args", "tune.space"):
            yield from _leaves(f"{key}.", value)
        else:
            yield key, value


def pinned(
    loader: Loader,
    name: str | None,
    words: Sequence[str],
    wanted: Values,
    is_free: Callable[[str], bool],
    stated: Collection[str] = (),
) -> list[str]:
    """`words`, and one for each key that is in `stated` or would lack its `wanted` value, unless it `is_free`."""

    def values_of(words: Sequence[str]) -> dict[str, Any]:
        config = loader.compose(words, name)
        return flat(resolve(origin_of(config, config.hydra).tree, complete=False)[0])

    def word(key: str) -> str:
        return f"{'' if key in found or key.startswith('tune.space') else '++'}{key}={spelled(wanted[key])}"

    words, wanted, found = list(words), flat(wanted), values_of(words)
    for group in SETTING_GROUPS:
        choice = wanted.get(f"{group}.name")
        is_open = group not in given(words) and not is_free(group)
        if is_open and (group in stated or found.get(f"{group}.name") != choice) and loader.offers(group, choice):
            words.append(f"{group}={choice}")
            found = values_of(words)
    typed = given(words)
    keys = [key for key in wanted if key not in typed and not is_free(key)]
    if first := [word(key) for key in keys if key in stated]:  # others may follow from these
        words += first
        found = values_of(words)
    words += [word(key) for key in keys if key not in stated and found.get(key, ...) != wanted[key]]
    return words + [f"~{key}" for key in found if key not in wanted and key not in typed and not is_free(key)]
