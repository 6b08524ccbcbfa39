"""Sorts what was typed into flags and words."""

from argparse import ArgumentParser, Namespace
from itertools import zip_longest
from pathlib import Path

from gcn_runner.errors import UserError
from gcn_runner.words.grammar import tidy
from gcn_runner.words.hydra_private import flags_of, get_args_parser
from gcn_runner.words.mistakes import meant_key

PICKLE_FLAG = "--experimental-rerun"


def parse_arguments(typed: list[str]) -> tuple[ArgumentParser, Namespace]:
    """Hydra's parser, and what it makes of the command. The words are in `overrides`."""
    parser = get_args_parser()
    _refuse_unknown_flags(typed, [flag for flag in flags_of(parser) if flag != PICKLE_FLAG])
    arguments = parser.parse_intermixed_args(typed)
    arguments.overrides = [tidy(word) for word in arguments.overrides]
    modes = [mode for mode in (arguments.run, arguments.multirun, arguments.cfg, arguments.info) if mode]
    if len(modes) > 1:
        raise UserError("Use only one of --run, --multirun, --cfg and --info.")
    if arguments.resolve and not (arguments.cfg or arguments.help):
        raise UserError("--resolve goes with --cfg job.")
    if arguments.config_dir is not None:
        arguments.config_dir = Path(arguments.config_dir).expanduser()
        _refuse_hidden_config(arguments.config_dir, arguments.config_name)
    arguments.config_name = arguments.config_name or "config"
    return parser, arguments


def _refuse_unknown_flags(typed: list[str], flags: list[str]) -> None:
    """argparse would refuse them too, but without saying which setting was meant."""
    for argument, following in zip_longest(typed, typed[1:], fillvalue=""):
        name, equals, value = argument.partition("=")
        if not name.startswith("-") or any(flag.startswith(name) for flag in flags):
            continue
        if not equals and not following.startswith("-") and "=" not in following:
            value = following
        raise _unknown_flag(name, value)


def _unknown_flag(flag: str, value: str) -> UserError:
    if flag == PICKLE_FLAG:
        return UserError(f"{flag} would load a pickle, which gcn-run never does. Use rerun=<folder> instead.")
    complaint = f"There is no flag {flag}. Settings are typed as key=value"
    key = meant_key(flag.lstrip("-").replace("-", "_"))
    if key is None:
        return UserError(f"{complaint}, and --help lists the flags.")
    return UserError(f"{complaint}: did you mean {key}={value or '...'}?")


def _refuse_hidden_config(folder: Path, name: str | None) -> None:
    """Hydra finds our own config.yaml first, and would pass over the folder's in silence."""
    if name not in (None, "config", "config.yaml") or not (folder / "config.yaml").is_file():
        return
    if (folder / "run.log").is_file() or (folder / "metrics.json").is_file():
        raise UserError(f"{folder} is the folder of a run, not of configs. To repeat it: gcn-run rerun={folder}")
    if name is not None:
        raise UserError(f"gcn-run's own config.yaml hides {folder / 'config.yaml'}. Give yours another name.")
