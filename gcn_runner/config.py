"""From what the user typed, through Hydra, to checked settings."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import platformdirs
import yaml
from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from gcn_runner.errors import UserError
from gcn_runner.settings.messages import problems, suggestion
from gcn_runner.settings.run import Settings

CONF = "gcn_runner.conf"
GROUPS = ("dataset", "model", "train", "split", "device", "experiment")
FOLDERS = ("source", "resume", "data_dir", "cache_dir", "hydra.run.dir", "hydra.sweep.dir")
NAME_LISTS = ("dataset.features", "dataset.categorical", "dataset.unlabelled")
EXTRAS = {"joblib": "joblib", "submitit": "slurm", "optuna": "optuna"}

OmegaConf.register_new_resolver("user_cache", lambda name: str(platformdirs.user_cache_path("gcn-run") / name))
# ${by:${dataset.name},0.1,{pubmed:0.2}} is 0.2 on Pubmed, and 0.1 elsewhere.
OmegaConf.register_new_resolver("by", lambda key, default, exceptions: exceptions.get(key, default))


def parse(word: str) -> Override:
    return OverridesParser.create().parse_overrides([word])[0]


def tidy(word: str) -> str:
    """An override as people type it, in the form that Hydra's grammar needs.

    >>> tidy("dataset=Cora,PubMed"), tidy("source=été, 2"), tidy("dataset.features=[âge,x]")
    ('dataset=cora,pubmed', "source='été, 2'", "dataset.features=['âge','x']")
    """
    key, equals, value = word.partition("=")
    if not equals and not key.startswith("~"):
        raise UserError(f"{word!r} is not a setting. Write key=value, with no spaces around the =.")
    if key in GROUPS or key == "task":
        known = _choices(key) if key in GROUPS else [value.lower()]
        value = ",".join(name.lower() if name.lower() in known else name for name in value.split(","))
    elif not equals or value.startswith(("'", '"')) or value == "null":
        return word
    elif key in FOLDERS or (key.startswith("dataset.") and "," in value and Path(value).expanduser().is_file()):
        value = _quoted(os.path.expanduser(value))  # noqa: PTH111, Path would rewrite an interpolation
    listed = value.startswith("[") and value.endswith("]")
    names = key in NAME_LISTS and not re.search(r"""['"]|\[\s*]|],""", value)  # Hydra would make a number of NaN or 007
    if names or not _parses(f"{key}={value}"):
        items = ",".join(_quoted(item.strip()) for item in (value[1:-1] if listed else value).split(","))
        value = f"[{items}]" if listed else items
    return f"{key}={value}"


def _parses(word: str) -> bool:
    try:
        parse(word)
    except HydraException:
        return False
    return True


def open_swept_groups(overrides: Sequence[str]) -> list[str]:
    """Hydra first tries a swept group's keys on its default choice, which may lack them. Each job checks its own.

    >>> open_swept_groups(["model=appnp,gpr", "model.alpha=0.2", "model.hidden=8"])
    ['model=appnp,gpr', '++model.alpha=0.2', 'model.hidden=8']
    """
    values = {key: value for key, _, value in (word.partition("=") for word in overrides)}
    if values.get("experiment") in _choices("experiment"):
        values = _read(f"experiment/{values['experiment']}.yaml")["hydra"].get("sweeper", {}).get("params", {}) | values
    swept = [group for group in ("dataset", "model", "split") if re.search("[,(]", values.get(group, ""))]
    own = {f"{group}.{key}" for group in swept for keys in _keys(group).values() for key in keys}
    own -= {f"model.{key}" for key in _read("config.yaml")["model"]} if own else set()
    return [f"++{word}" if word.partition("=")[0] in own else word for word in overrides]


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _choices(group: str) -> list[str]:
    return sorted(path.name.removesuffix(".yaml") for path in files(CONF).joinpath(group).iterdir())


def given(hydra: Any) -> dict[str, str]:
    """Each override's key, and its value as text."""
    pairs = (word.partition("=") for word in hydra.overrides.task)
    return {key.lstrip("+~"): value.strip("'\"") for key, _, value in pairs}


def checked(config: DictConfig, hydra: Any, swept: Sequence[str] = ()) -> Settings | None:
    """The settings. None if they fail only where `swept` keys will change them."""
    with worded_errors():
        job = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        values: Any = OmegaConf.to_container(job, resolve=True, throw_on_missing=not swept)
    if isinstance(values.get("model"), dict):
        values["model"]["name"] = values["model"].get("name") or hydra.runtime.choices.get("model")
    folders = [source.path for source in hydra.runtime.config_sources if source.schema == "file"]
    try:
        return Settings(**{**values, "given": given(hydra), "config_dirs": folders})
    except ValidationError as error:
        for key, sentence in problems(error).items():
            if key not in swept and key.partition(".")[0] not in swept:
                raise UserError(sentence) from error
        return None


def compose_settings(words: Sequence[str], config_dir: Path | None = None) -> Settings:
    """The settings for the Python API. A Hydra program that calls this keeps its own state."""
    overrides = [tidy(word) for word in words]
    for key in (word.partition("=")[0].lstrip("+") for word in overrides):
        if re.match(r"(dataset|task|experiment|resume|source|save_weights|hydra)\b", key):
            raise UserError(f"{key} is for the command line. In Python, the graph and output= are arguments.")
    if config_dir:
        overrides.append(f"hydra.searchpath=[{_quoted(f'file://{config_dir.absolute()}')}]")
    callers, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        with worded_errors(), initialize_config_module(CONF, version_base="1.3"):
            config = compose("config", overrides, return_hydra_config=True)
    finally:
        GlobalHydra.instance().hydra = callers
    OmegaConf.set_struct(config, False)
    config.dataset = {"name": "python"}
    settings = checked(config, config.hydra)
    assert settings is not None
    return settings


@contextmanager
def worded_errors() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's complaints into short ones."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise UserError(_wording(error)) from error


def _wording(error: Exception) -> str:
    text = str(error).strip()
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, name = error.missing_cfg_file.rpartition("/")
        if group.startswith("hydra/") and (extras := [e for plugin, e in EXTRAS.items() if plugin in name]):
            return f"That needs the {extras[0]} extra. In the checkout, run: pip install '.[{extras[0]}]'"
        if options := error.options:
            return f"There is no {group} {name!r}.{suggestion(name, options)}\nChoose from {', '.join(options)}."
    if found := re.search(r"Ambiguous value for argument '(.*)'", text):
        return f"{found[1]} has several values. Add -m to sweep over them, or put the value in inner quotes."
    if found := re.search(r"Could not override '([\w./]+)'", text):
        group, _, name = found[1].rpartition(".")
        homes = [f"{group}={choice}" for choice, keys in _keys(group).items() if name in keys]
        if homes:
            return f"{found[1]} is not a setting of the chosen {group}. It goes with {' or '.join(homes)}."
        known = [
            *Settings.model_fields,
            *(f"{g}.{k}" for g in GROUPS[:5] for ks in _keys(g).values() for k in ks),
        ]
        known += [f"model.{key}" for key in _read("config.yaml")["model"]]
        hint = "".join([f" Did you mean {key}?" for key in known if key.endswith(f".{found[1]}")][:1])
        hint = hint or suggestion(found[1], known) or " Add --cfg job to list the settings."
        return f"There is no setting {found[1]}.{hint}"
    if isinstance(error, yaml.YAMLError):
        return "A config file is not valid YAML: " + " ".join(text.split())
    return text.split("\n")[0] or str(error.__cause__).split("\n")[0]


def _keys(group: str) -> dict[str, list[str]]:
    """The keys that each built-in choice of a group sets."""
    return {choice: list(_read(f"{group}/{choice}.yaml")) for choice in _choices(group)} if group in GROUPS else {}


def _read(name: str) -> Any:
    return yaml.safe_load(files(CONF).joinpath(name).read_bytes())
