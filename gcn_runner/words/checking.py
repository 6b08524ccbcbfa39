"""From a composed config to checked settings."""

from collections.abc import Collection
from typing import Any

from omegaconf import DictConfig, OmegaConf
from pydantic import ValidationError

from gcn_runner.errors import UserError
from gcn_runner.settings.messages import problems, unknown_keys
from gcn_runner.settings.run import Origin, Settings
from gcn_runner.words.grammar import given
from gcn_runner.words.mistakes import worded_errors
from gcn_runner.words.resolvers import resolve


def origin_of(config: DictConfig, hydra: Any) -> Origin:
    """`hydra` is the config's own node of that name, which Hydra takes out before a job sees it."""
    tree: Any = OmegaConf.to_container(config)
    tree.pop("hydra", None)
    if isinstance(tree.get("model"), dict):
        tree["model"]["name"] = tree["model"].get("name") or hydra.runtime.choices.get("model")
    sources = [(source.provider, f"{source.schema}://{source.path}") for source in hydra.runtime.config_sources]
    return Origin(words=tuple(hydra.overrides.task), tree=tree, sources=tuple(sources), name=hydra.job.config_name)


def checked(origin: Origin) -> Settings:
    try:
        return _settings(origin, complete=True)
    except ValidationError as error:
        raise UserError(next(iter(_problems(error, origin).values()))) from error


def check_what_jobs_share(origin: Origin, swept: Collection[str]) -> None:
    """Refuse a sweep's mistakes before it starts, but for those that the `swept` keys may mend."""
    try:
        _settings(origin, complete=not swept)
    except ValidationError as error:
        for key, sentence in _problems(error, origin).items():
            if key not in swept and key.partition(".")[0] not in swept:
                raise UserError(sentence) from error


def _settings(origin: Origin, complete: bool) -> Settings:
    with worded_errors():
        values, known = resolve(origin.tree, complete)
    folders = [address.removeprefix("file://") for _, address in origin.sources if address.startswith("file://")]
    how = {"given": given(origin.words), "config_dirs": folders, "known_dataset": known, "origin": origin}
    return Settings.model_validate(values | how)


def _problems(error: ValidationError, origin: Origin) -> dict[str, str]:
    found, typed = problems(error), given(origin.words)
    for key in unknown_keys(error):
        group = key.partition(".")[0]
        if key not in typed and group in typed and "experiment" in typed:
            found[key] = (
                f"experiment={typed['experiment']} does not go with {group}={typed[group]}: it sets {key}, "
                f"which that {group} lacks.\nLeave out {group}={typed[group]}, or add '~{key}' to drop the setting."
            )
    return found
