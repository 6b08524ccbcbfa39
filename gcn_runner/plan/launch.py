"""Carries out a plan: hands its jobs to Hydra's launcher, or its words to a sweeper that samples."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import configure_log
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from gcn_runner.console import LOGGER, log_to_terminal
from gcn_runner.errors import UserError
from gcn_runner.files import write_text
from gcn_runner.interrupts import insisting
from gcn_runner.jobs import sweep as sweeps
from gcn_runner.plan.sweep import Listed, Plan, Sampled
from gcn_runner.reports import defferrard
from gcn_runner.reports.records import PRESETS
from gcn_runner.results.sweeps import Sweep
from gcn_runner.settings.messages import first_line
from gcn_runner.settings.printing import key_of
from gcn_runner.words.grammar import given
from gcn_runner.words.hydra_private import Callbacks
from gcn_runner.words.loader import Loader
from gcn_runner.words.reading import settings_of


def launch(plan: Plan, loader: Loader, arguments: list[str]) -> int:
    """Returns the exit code. `arguments` are all that was typed, which the sweep keeps to show how it resumes."""
    config = plan.config
    placeless = [word for word in arguments if key_of(word) not in ("resume", "hydra.sweep.dir")]
    command = shlex.join(["gcn-run", *placeless])
    with sweeps.reserved(plan.folder):
        sweep = Sweep.begin(plan.folder, command, config.task, plan.experiment, plan.swept, plan.total, config.against)
        if plan.experiment in PRESETS:
            LOGGER.info("%s", PRESETS[plan.experiment].plan(plan.total, config.runs, config.split.get("count")))
        if plan.experiment == defferrard.NAME and isinstance(plan, Listed):
            LOGGER.info("%s", defferrard.forecast([given(job) for job in plan.jobs], config.runs))
        try:
            with _worded_launcher_errors():
                _hand_over(plan, loader, sweep)
        finally:
            exit_code = sweeps.finish(sweep, plan.source)
    return exit_code


def _hand_over(plan: Plan, loader: Loader, sweep: Sweep) -> None:
    """As `Hydra.multirun`, but that would compose every job of a grid before it starts the first."""
    config = plan.config
    configure_log(config.hydra.hydra_logging, config.hydra.verbose)
    callbacks = Callbacks(config)
    callbacks.on_multirun_start(config=config, config_name=config.hydra.job.config_name)
    plugin_arguments: dict[str, Any] = {
        "hydra_context": HydraContext(loader, callbacks),
        "task_function": partial(_run_job, loader, sweep, plan.score_of_failure),
        "config": config,
    }
    match plan:
        case Listed():
            _launch_in_batches(plan, Plugins.instance().instantiate_launcher(**plugin_arguments))
        case Sampled():
            Plugins.instance().instantiate_sweeper(**plugin_arguments).sweep(plan.words)
    callbacks.on_multirun_end(config=config, config_name=config.hydra.job.config_name)


def _launch_in_batches(plan: Listed, launcher: Any) -> None:
    write_text(plan.folder / "multirun.yaml", OmegaConf.to_yaml(plan.config))
    size = plan.config.hydra.sweeper.max_batch_size
    if size is None or size < 1:
        size = plan.total
    for first in range(0, plan.total, size):
        for job in launcher.launch(plan.jobs[first : first + size], initial_job_idx=first):
            _ = job.return_value  # raises what the job did


@contextmanager
def _worded_launcher_errors() -> Iterator[None]:
    """The launchers are extras, so their errors are known by name and not imported."""
    try:
        yield
    except RuntimeError as error:
        if type(error).__module__.startswith("submitit") or '"srun"' in str(error):
            raise UserError(
                f"The launcher failed: {first_line(error)}\nCheck Slurm and the hydra.launcher settings."
            ) from error
        if type(error).__name__ == "TerminatedWorkerError":
            raise UserError(
                "A worker was killed, most likely for want of memory. Lower hydra.launcher.n_jobs."
            ) from error
        raise


def _run_job(loader: Loader, sweep: Sweep, score_of_failure: float, config: DictConfig) -> float:
    """Runs in the command's own process, or in a launcher's worker. Returns the score that a sampler goes by."""
    log_to_terminal()
    hydra = HydraConfig.get()
    labels = {group: hydra.runtime.choices[group] for group in ("dataset", "model")}
    labels |= loader.origin(config, hydra).given
    with insisting():
        score = sweeps.run_job(sweep, hydra.job.num, labels, partial(settings_of, loader, config, hydra))
    return score_of_failure if score is None else score
