"""Says what is wrong with a command, in its own terms."""

from collections.abc import Iterator
from contextlib import contextmanager

import yaml
from hydra.errors import HydraException, MissingConfigException
from omegaconf.errors import OmegaConfBaseException

from gcn_runner.errors import UserError
from gcn_runner.settings.messages import closest, first_line, suggestion
from gcn_runner.words.shipped import all_keys, names_by_choice

EXTRA_OF_PLUGIN = {"joblib": "joblib", "submitit": "slurm", "optuna": "optuna"}


def meant_key(key: str) -> str | None:
    """The key that ends as `key` does, or else one that is spelled much like it.

    >>> meant_key("epochs"), meant_key("model.hiden"), meant_key("nrom.x")
    ('train.epochs', 'model.hidden', None)
    """
    known_keys = all_keys()
    for known_key in known_keys:
        if known_key == key or known_key.endswith(f".{key}"):
            return known_key
    return closest(key, known_keys)


def unknown_key(key: str) -> UserError:
    group, _, name = key.rpartition(".")
    homes = [f"{group}={choice}" for choice, names in names_by_choice(group).items() if name in names]
    if homes:
        return UserError(f"{key} is not a setting of the chosen {group}. It goes with {' or '.join(homes)}.")
    meant = meant_key(key)
    if meant and meant != key:
        return UserError(f"There is no setting {key}. Did you mean {meant}?")
    return UserError(f"There is no setting {key}. Add --cfg job to list the settings.")


@contextmanager
def worded_errors() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's complaints into short ones."""
    try:
        yield
    except MissingConfigException as error:
        raise UserError(_missing_choice(error)) from error
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(first_line(error)) from error
    except yaml.YAMLError as error:
        raise UserError("A config file is not valid YAML: " + " ".join(str(error).split())) from error


def _missing_choice(error: MissingConfigException) -> str:
    if not error.missing_cfg_file:
        return first_line(error)
    group, _, name = error.missing_cfg_file.rpartition("/")
    for plugin, extra in EXTRA_OF_PLUGIN.items():
        if group.startswith("hydra/") and plugin in name:
            return f"That needs the {extra} extra. In the checkout, run: pip install '.[{extra}]'"
    if not error.options:
        return first_line(error)
    return f"There is no {group} {name!r}.{suggestion(name, error.options)}\nChoose from {', '.join(error.options)}."
