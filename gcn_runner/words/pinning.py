"""Finds the words that make today's YAML files give some wanted values."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from gcn_runner.words.checking import origin_of
from gcn_runner.words.grammar import given, spelled
from gcn_runner.words.loader import Loader
from gcn_runner.words.resolvers import resolve
from gcn_runner.words.shipped import SETTING_GROUPS, SPACES

Values = Mapping[str, Any]


def flat(values: Values) -> dict[str, Any]:
    """Each value by its key on the command line."""
    return dict(_leaves("", values))


def _leaves(prefix: str, values: Values) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        key = f"{prefix}{name}"
        if isinstance(value, dict) and key in (*SETTING_GROUPS, *SPACES, "model.args", "dataset.args"):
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
    """`words`, and one for each key that was `stated` or would lack its `wanted` value.

    A key that `is_free` keeps the value that the files give it, unless it was stated.
    """

    def values_of(words: Sequence[str]) -> dict[str, Any]:
        config = loader.compose(words, name)
        return flat(resolve(origin_of(config, config.hydra).tree, complete=False)[0])

    def setting(key: str) -> list[str]:
        clear = [f"~{key}"] if isinstance(found.get(key), dict) else []  # or the two would be merged
        return [*clear, f"{'' if key in found and not clear else '++'}{key}={spelled(wanted[key])}"]

    words, wanted, found = list(words), flat(wanted), values_of(words)
    for group in SETTING_GROUPS:
        choice = wanted[f"{group}.name"]
        is_needed = group in stated or (not is_free(group) and found.get(f"{group}.name") != choice)
        if is_needed and group not in given(words) and loader.offers(group, choice):
            words.append(f"{group}={choice}")
            found = values_of(words)
    typed = given(words)
    keys = [key for key in wanted if key not in typed and (not is_free(key) or (key in stated and key in found))]
    if first := [word for key in keys if key in stated for word in setting(key)]:  # others may follow from these
        words += first
        found = values_of(words)
    words += [word for key in keys if key not in stated and found.get(key, ...) != wanted[key] for word in setting(key)]
    return words + [f"~{key}" for key in found if key not in wanted and key not in typed and not is_free(key)]
