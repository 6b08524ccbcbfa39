"""Says what is wrong with a command, in its own terms."""

from collections.abc import Iterator
from contextlib import contextmanager

import yaml
from hydra.errors import HydraException, MissingConfigException
from omegaconf.errors import OmegaConfBaseException

from gcn_runner.errors import UserError
from gcn_runner.settings.messages import closest, suggestion
from gcn_runner.words.shipped import all_keys, keys_by_choice

EXTRAS = {"joblib": "joblib", "submitit": "slurm", "optuna": "optuna"}


def meant_key(key: str) -> str | None:
    """
    >>> meant_key("epochs"), meant_key("model.hiden"), meant_key("nrom.x")
    ('train.epochs', 'model.hidden', None)
    """
    known = all_keys()
    return next((other for other in known if f".{other}".endswith(f".{key}")), None) or closest(key, known)


def unknown_key(key: str) -> UserError:
    group, _, name = key.rpartition(".")
    if homes := [f"{group}={choice}" for choice, keys in keys_by_choice(group).items() if name in keys]:
        return UserError(f"{key} is not a setting of the chosen {group}. It goes with {' or '.join(homes)}.")
    meant = meant_key(key)
    hint = f"Did you mean {meant}?" if meant and meant != key else "Add --cfg job to list the settings."
    return UserError(f"There is no setting {key}. {hint}")


@contextmanager
def worded_errors() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's complaints into short ones."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        first_line = str(error).strip().split("\n")[0] or str(error.__cause__).split("\n")[0]
        raise UserError(_missing_choice(error) or first_line) from error
    except yaml.YAMLError as error:
        raise UserError("A config file is not valid YAML: " + " ".join(str(error).split())) from error


def _missing_choice(error: Exception) -> str | None:
    if not isinstance(error, MissingConfigException) or not error.missing_cfg_file:
        return None
    group, _, name = error.missing_cfg_file.rpartition("/")
    if group.startswith("hydra/") and (extras := [extra for plugin, extra in EXTRAS.items() if plugin in name]):
        return f"That needs the {extras[0]} extra. In the checkout, run: pip install '.[{extras[0]}]'"
    if options := error.options:
        return f"There is no {group} {name!r}.{suggestion(name, options)}\nChoose from {', '.join(options)}."
    return None
