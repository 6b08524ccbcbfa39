"""Does what a command asks for: shows something, runs a job, or starts a sweep."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hydra import version
from hydra._internal.hydra import Hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from gcn_runner.cli.arguments import parse_arguments
from gcn_runner.cli.interrupts import insisting
from gcn_runner.console import LOGGER, log_to_terminal, printable
from gcn_runner.jobs import job as jobs
from gcn_runner.results.stored import read_result
from gcn_runner.results.sweeps import MANIFEST
from gcn_runner.words import grid, resolvers
from gcn_runner.words.checking import checked, origin_of
from gcn_runner.words.grammar import given
from gcn_runner.words.loader import Loader
from gcn_runner.words.mistakes import worded_errors
from gcn_runner.words.rerunning import RerunLoader, rerun_folder
from gcn_runner.words.shipped import CONF


def run(words: list[str]) -> int:
    """Returns the exit code."""
    log_to_terminal()
    with _exit_on_mistakes():
        parser, arguments = parse_arguments(words)
        hydra, loader = _start_hydra(arguments)
        if _showed(hydra, parser, arguments):
            return 0
        if not _is_sweep(loader, arguments):
            return hydra.run(arguments.config_name, _job, arguments.overrides).return_value
        from gcn_runner.cli.sweeping import run_sweep

        return run_sweep(loader, arguments.config_name, arguments.overrides, words)


@contextmanager
def _exit_on_mistakes() -> Iterator[None]:
    try:
        with worded_errors():
            yield
    except jobs.MISTAKES as error:
        LOGGER.error("%s", jobs.cause_of(error))
        sys.exit(2)


def _start_hydra(arguments: Namespace) -> tuple[Hydra, Loader]:
    """The process is ours, so Hydra's global state is too."""
    version.setbase("1.3")
    resolvers.register(prefix="")  # for --resolve, and for Hydra's own settings
    main = arguments.config_path or f"pkg://{CONF}"
    loader = RerunLoader.over(arguments.config_dir, main if "://" in main else str(Path(main).absolute()))
    hydra = Hydra("gcn-run", loader)
    GlobalHydra.instance().initialize(hydra)
    return hydra, loader


def _showed(hydra: Hydra, parser: ArgumentParser, arguments: Namespace) -> bool:
    name, words = arguments.config_name, arguments.overrides
    if arguments.help:
        hydra.app_help(name, parser, arguments)
    elif arguments.hydra_help:
        hydra.hydra_help(name, parser, arguments)
    elif arguments.cfg:
        hydra.show_cfg(name, words, arguments.cfg, arguments.package, arguments.resolve)
    elif arguments.shell_completion:
        hydra.shell_completion(name, words)
    elif arguments.info:
        hydra.show_info(arguments.info, name, words)
    else:
        return False
    return True


def _is_sweep(loader: Loader, arguments: Namespace) -> bool:
    if arguments.multirun or given(arguments.overrides).get("resume", "null") != "null":
        return True
    if (folder := rerun_folder(arguments.overrides)) is not None:
        return (folder / MANIFEST).exists()
    return grid.hydra_settings(loader, arguments.config_name, arguments.overrides).mode == RunMode.MULTIRUN


def _job(config: DictConfig) -> int:
    hydra = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)
    try:
        with _exit_on_mistakes(), insisting():  # here, or Hydra would add a line of its own
            settings = checked(origin_of(config, hydra))
            print(printable(f"{jobs.run(settings, folder)}\nOutput: {hydra.run.dir}"))
    finally:
        with suppress(OSError):
            folder.rmdir()  # Hydra made it, and a mistake leaves it empty
    all_diverged = settings.task == "train" and read_result(folder, "train")["test_acc"]["mean"] is None
    return int(all_diverged)
