"""Does what a command asks for: shows something, runs one job, or plans a sweep and launches it."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from hydra import version
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from gcn_runner.cli.arguments import parse_arguments
from gcn_runner.console import LOGGER, log_to_terminal, printable
from gcn_runner.interrupts import insisting
from gcn_runner.jobs import job as jobs
from gcn_runner.plan.rerun import RerunLoader
from gcn_runner.plan.sweep import is_sweep, make_plan
from gcn_runner.settings import resolvers
from gcn_runner.words.hydra_private import Hydra
from gcn_runner.words.loader import OUR_CONFIGS, Loader
from gcn_runner.words.mistakes import worded_errors
from gcn_runner.words.reading import settings_of


def run(typed: list[str]) -> int:
    """Returns the exit code."""
    log_to_terminal()
    with _exit_on_mistakes():
        parser, arguments = parse_arguments(typed)
        loader = RerunLoader(arguments.config_dir, _main_address(arguments.config_path))
        hydra = _start_hydra(loader)
        if _show_if_asked(hydra, parser, arguments):
            return jobs.SUCCEEDED
        name = arguments.config_name
        words = arguments.overrides
        if not arguments.multirun and not is_sweep(loader, name, words):
            return hydra.run(name, partial(_run_job, loader), words).return_value
        from gcn_runner.plan.launch import launch  # one job is spared the imports of a sweep's tables and plots

        return launch(make_plan(loader, name, words), loader, typed)


@contextmanager
def _exit_on_mistakes() -> Iterator[None]:
    try:
        with worded_errors():
            yield
    except jobs.MISTAKES as error:
        LOGGER.error("%s", jobs.cause_of(error))
        sys.exit(jobs.REFUSED)


def _main_address(config_path: str | None) -> str:
    """Where the main YAML file is. `--config-path` is a folder, or an address such as `pkg://name`."""
    if not config_path:
        return OUR_CONFIGS
    if "://" in config_path:
        return config_path
    return str(Path(config_path).absolute())


def _start_hydra(loader: Loader) -> Hydra:
    """The process is ours, so Hydra's global state is too."""
    version.setbase("1.3")
    resolvers.register(prefix="")  # for --resolve, and for Hydra's own settings
    hydra = Hydra("gcn-run", loader)
    GlobalHydra.instance().initialize(hydra)
    return hydra


def _show_if_asked(hydra: Hydra, parser: ArgumentParser, arguments: Namespace) -> bool:
    """Returns whether a flag asked to be shown something, and so for no job."""
    name = arguments.config_name
    words = arguments.overrides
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


def _run_job(loader: Loader, config: DictConfig) -> int:
    """Returns the exit code."""
    hydra = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)
    try:
        with _exit_on_mistakes(), insisting():  # here, or Hydra would add a line of its own
            settings = settings_of(loader, config, hydra)
            closing_text = jobs.run(settings, folder)
            print(printable(f"{closing_text}\nOutput: {hydra.run.dir}"))
    finally:
        with suppress(OSError):
            folder.rmdir()  # Hydra made it, and a mistake leaves it empty
    return jobs.exit_code(folder, settings.task)
