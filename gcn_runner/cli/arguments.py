"""Sorts what was typed into flags and settings."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hydra._internal.utils import get_args_parser

from gcn_runner.errors import UserError
from gcn_runner.words.grammar import tidy
from gcn_runner.words.mistakes import meant_key

PICKLE = "--experimental-rerun"


def parse_arguments(words: list[str]) -> tuple[ArgumentParser, Namespace]:
    parser = get_args_parser()
    flags = [flag for flag in parser._option_string_actions if flag != PICKLE]
    for word, after in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if name.startswith("-") and not any(flag.startswith(name) for flag in flags):
            raise _unknown_flag(name, value if equals else "" if after.startswith("-") or "=" in after else after)
    arguments = parser.parse_intermixed_args(words)
    arguments.overrides = [tidy(word) for word in arguments.overrides]
    arguments.config_dir = arguments.config_dir and Path(arguments.config_dir).expanduser()
    if sum(map(bool, (arguments.run, arguments.multirun, arguments.cfg, arguments.info))) > 1:
        raise UserError("Use only one of --run, --multirun, --cfg and --info.")
    if arguments.resolve and not (arguments.cfg or arguments.help):
        raise UserError("--resolve goes with --cfg job.")
    _refuse_hidden_config(arguments.config_dir, arguments.config_name)
    arguments.config_name = arguments.config_name or "config"
    return parser, arguments


def _unknown_flag(flag: str, value: str) -> UserError:
    if flag == PICKLE:
        return UserError(f"{flag} would load a pickle, which gcn-run never does. Use rerun=<folder> instead.")
    if key := meant_key(flag.lstrip("-").replace("-", "_")):
        return UserError(
            f"There is no flag {flag}. Settings are typed as key=value: did you mean {key}={value or '...'}?"
        )
    return UserError(f"There is no flag {flag}. Settings are typed as key=value, and --help lists the flags.")


def _refuse_hidden_config(folder: Path | None, name: str | None) -> None:
    """Hydra finds our own config.yaml first, and would pass over the folder's in silence."""
    if folder is None or name not in (None, "config", "config.yaml") or not (folder / "config.yaml").is_file():
        return
    if (folder / "run.log").is_file() or (folder / "metrics.json").is_file():
        raise UserError(f"{folder} is the folder of a run, not of configs. To repeat it: gcn-run rerun={folder}")
    if name is not None:
        raise UserError(f"gcn-run's own config.yaml hides {folder / 'config.yaml'}. Give yours another name.")
