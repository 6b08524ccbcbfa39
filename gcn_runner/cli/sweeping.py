"""Hands a sweep's jobs to Hydra's launcher, or its words to a sweeper that searches."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import configure_log
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf

from gcn_runner.cli.interrupts import insisting
from gcn_runner.cli.repeating import repeated
from gcn_runner.console import LOGGER, log_to_terminal
from gcn_runner.errors import UserError
from gcn_runner.files import write_text
from gcn_runner.jobs import sweep as sweeps
from gcn_runner.jobs.rerun import require_new_folder
from gcn_runner.reports.records import PRESETS
from gcn_runner.results.sweeps import MANIFEST, Sweep
from gcn_runner.words import grid
from gcn_runner.words.checking import check_what_jobs_share, checked, origin_of
from gcn_runner.words.grammar import given, key_of, parse, replaced
from gcn_runner.words.loader import Loader
from gcn_runner.words.rerunning import rerun_folder

GRID = "hydra._internal.core_plugins.basic_sweeper.BasicSweeper"


def run_sweep(loader: Loader, name: str, words: list[str], command: list[str]) -> int:
    """Returns the exit code."""
    words = grid.without_globs(loader, [*_in_resumed_folder(words), "hydra.mode=MULTIRUN"])
    of_hydra = [word for word in words if parse(word).is_hydra_override()]
    presets = grid.presets(loader, name, words)
    is_grid = grid.hydra_settings(loader, name, words).sweeper._target_ == GRID
    words = grid.opened(loader, name, [word for word in words if word not in of_hydra], presets)
    swept, jobs = grid.swept_keys([*presets, *words]), grid.combinations([*presets, *words]) if is_grid else None
    source, earlier = rerun_folder(words), None
    if source is not None and (source / MANIFEST).exists():
        if jobs is None:
            raise UserError("rerun= repeats the jobs that a sweep ran, so it needs no sweeper. Leave that out.")
        earlier = Sweep.open(source)
        swept, jobs = list(dict.fromkeys([*earlier.swept, *swept])), repeated(earlier, jobs)

    shared = jobs[0] if earlier and jobs else words
    config = loader.load_configuration(name, [*of_hydra, *shared], RunMode.MULTIRUN)
    check_what_jobs_share(origin_of(config, config.hydra), swept)
    if "task" in swept or config.task in ("predict", "report"):
        raise UserError("A sweep does one task, and that cannot be predict or report. Leave out -m.")
    grid.check_choices(loader, name, jobs or [], of_hydra)
    total = _prepare_search(config, swept, given(of_hydra)) if jobs is None else len(jobs)
    folder, experiment = Path(config.hydra.sweep.dir), earlier.experiment if earlier else config.experiment
    require_new_folder(folder, source)
    if config.resume is not None:
        _require_own_command(Sweep.open(folder), experiment, swept, [*presets, *words])

    typed = shlex.join(["gcn-run", *(word for word in command if key_of(word) not in ("resume", "hydra.sweep.dir"))])
    with sweeps.reserved(folder):
        sweep = Sweep.begin(folder, typed, config.task, experiment, swept, total)
        if experiment in PRESETS:
            LOGGER.info("%s", PRESETS[experiment].plan(total, config.runs, config.split.get("count")))
        try:
            with _worded_launcher_errors():
                _launch(loader, config, sweep, words, jobs)
        finally:
            status = sweeps.finish(sweep, source)
    return status


def _in_resumed_folder(words: list[str]) -> list[str]:
    folders = {key: value for key, _, value in (word.partition("=") for word in words)}
    if (resumed := folders.get("resume", "null")) == "null":
        return words
    if folders.get("hydra.sweep.dir", resumed) != resumed:
        LOGGER.warning("hydra.sweep.dir has no effect: a resumed sweep stays in its folder.")
    return replaced(words, [f"hydra.sweep.dir={resumed}"])


def _prepare_search(config: DictConfig, swept: list[str], typed: dict[str, str]) -> int:
    """Returns the number of trials."""
    sweeper = config.hydra.sweeper
    if "direction" in sweeper and "hydra.sweeper.direction" not in typed:
        sweeper.direction = "maximize"  # the plugin's own default would seek the worst model
    if data := [key for key in swept if key.partition(".")[0] in ("dataset", "split") and key != "dataset.scaling"]:
        LOGGER.warning(
            "The search treats %s as a setting to choose, so it will favour the easiest data. To tune on each, "
            "leave out hydra/sweeper and add tune=quick.",
            data[0],
        )
    return sweeper.get("n_trials", 0)


def _require_own_command(earlier: Sweep, experiment: str | None, swept: list[str], words: list[str]) -> None:
    """The stored command may name code, so it is shown and not run."""
    was_more = (earlier.swept and not swept) or earlier.experiment != experiment
    if was_more or set(map(key_of, words)) == {"resume"}:
        raise UserError(f"Add resume= to the sweep's own command:\n{earlier.resume_command}")


def _launch(loader: Loader, config: DictConfig, sweep: Sweep, words: list[str], jobs: list[list[str]] | None) -> None:
    """As `Hydra.multirun`, but that would compose every job of a grid before it starts the first."""
    configure_log(config.hydra.hydra_logging, config.hydra.verbose)
    callbacks, name = Callbacks(config), config.hydra.job.config_name
    callbacks.on_multirun_start(config=config, config_name=name)
    plugin: dict[str, Any] = {
        "hydra_context": HydraContext(loader, callbacks),
        "task_function": partial(_job, sweep),
        "config": config,
    }
    if jobs is None:
        Plugins.instance().instantiate_sweeper(**plugin).sweep(words)
    else:
        write_text(sweep.folder / "multirun.yaml", OmegaConf.to_yaml(config))
        launcher = Plugins.instance().instantiate_launcher(**plugin)
        size = max(config.hydra.sweeper.max_batch_size or 0, 0) or len(jobs)
        for first in range(0, len(jobs), size):
            for job in launcher.launch(jobs[first : first + size], initial_job_idx=first):
                _ = job.return_value  # raises what the job did
    callbacks.on_multirun_end(config=config, config_name=name)


@contextmanager
def _worded_launcher_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).strip().split("\n")[0]
        if type(error).__module__.startswith("submitit") or '"srun"' in str(error):
            raise UserError(f"The launcher failed: {cause}\nCheck Slurm and the hydra.launcher settings.") from error
        if type(error).__name__ == "TerminatedWorkerError":
            raise UserError(
                "A worker was killed, most likely for want of memory. Lower hydra.launcher.n_jobs."
            ) from error
        raise


def _job(sweep: Sweep, config: DictConfig) -> float:
    """Runs in the command's own process, or in a launcher's worker."""
    log_to_terminal()
    hydra = HydraConfig.get()
    origin = origin_of(config, hydra)
    labels = {group: hydra.runtime.choices[group] for group in ("dataset", "model")} | given(origin.words)
    with insisting():
        return sweeps.run_job(sweep, hydra.job.num, labels, partial(checked, origin))
