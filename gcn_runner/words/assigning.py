"""Gives a composed config the values that were typed."""

from collections.abc import Iterable
from dataclasses import replace

from hydra.core.override_parser.types import Override, OverrideType
from hydra.errors import ConfigCompositionException
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import ConfigAttributeError, ConfigKeyError

from gcn_runner.settings.keys import SPACES
from gcn_runner.words.hydra_private import apply_override, override_of_entry
from gcn_runner.words.mistakes import unknown_key
from gcn_runner.words.shipped import option_keys


def assign(config: DictConfig, overrides: Iterable[Override]) -> None:
    """As Hydra does, but a model's options, its `args` and the entries of a search's space need no `+`."""
    for override in overrides:
        key = override.key_or_group
        value = override.value()
        setting = ".".join(key.split(".")[:2])  # model.args, for model.args.heads
        if key in ("model", *SPACES) and isinstance(value, dict) and not override.is_delete():
            assign(config, [override_of_entry(override, name, entry) for name, entry in value.items()])
        elif setting in SPACES and key != setting:
            _set_entry_of_space(config, setting, override)
        elif override.is_delete() and value is None:
            _delete(config, key)
        elif not override.is_delete() and _needs_no_declaring(config, setting):
            _set(config, forced(override))
        else:
            _set(config, override)


def forced(override: Override) -> Override:
    """As if typed with `++`, which sets a key whether or not it is there."""
    return replace(override, type=OverrideType.FORCE_ADD)


def _needs_no_declaring(config: DictConfig, key: str) -> bool:
    """Whether `key` has a default in the code, so that it is a setting even where no YAML file has it."""
    if key in option_keys():
        return True
    is_users_filter = key.startswith("model.") and ":" in str(OmegaConf.select(config, "model.filter"))
    if not is_users_filter:
        return False
    from gcn_runner.assembly.filters import Declaration

    return key.removeprefix("model.") in Declaration.model_fields


def _set_entry_of_space(config: DictConfig, space_key: str, override: Override) -> None:
    """An entry's name is the key of a setting, dots and all. Its value is replaced, and never merged."""
    if not isinstance(OmegaConf.select(config, space_key), DictConfig):
        OmegaConf.update(config, space_key, {}, merge=False, force_add=True)
    space = OmegaConf.select(config, space_key)
    name = override.key_or_group.removeprefix(f"{space_key}.")
    with open_dict(space):
        if override.is_delete():
            space.pop(name, None)
        else:
            space[name] = override.value()


def _set(config: DictConfig, override: Override) -> None:
    try:
        apply_override(config, override)
    except ConfigCompositionException as error:
        cause = error.__cause__
        if not isinstance(cause, ConfigAttributeError | ConfigKeyError):
            raise
        if isinstance(override.value(), dict) and cause.full_key:  # one entry of the mapping is unknown
            raise unknown_key(cause.full_key) from error
        raise unknown_key(override.key_or_group) from error


def _delete(config: DictConfig, key: str) -> None:
    """Hydra takes a key whose value is null for one that is not there."""
    group, _, name = key.rpartition(".")
    parent = OmegaConf.select(config, group)
    if not isinstance(parent, DictConfig) or name not in parent.keys():  # noqa: SIM118, `in` would resolve it
        raise unknown_key(key)
    with open_dict(parent):
        del parent[name]
