"""Makes the plan of a sweep, and refuses its mistakes before any job has run."""

import math
from dataclasses import dataclass
from pathlib import Path

from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from gcn_runner.console import LOGGER
from gcn_runner.errors import UserError
from gcn_runner.jobs.folders import require_new_folder
from gcn_runner.plan import grid
from gcn_runner.plan.rerun import repeated_jobs, rerun_folder
from gcn_runner.results.sweeps import MANIFEST, Sweep
from gcn_runner.settings.checking import check_what_jobs_share
from gcn_runner.settings.keys import group_of
from gcn_runner.settings.printing import key_of
from gcn_runner.settings.problem import Problem
from gcn_runner.settings.resolvers import literal
from gcn_runner.targets.catalog import measures_of
from gcn_runner.targets.measure import Measure
from gcn_runner.words.grammar import given, parse, replaced, text_of
from gcn_runner.words.hydra_private import is_grid_sweeper
from gcn_runner.words.loader import Loader


@dataclass(frozen=True)
class Plan:
    """What a sweep is going to do.

    Attributes:
        config: What its jobs share, with Hydra's own settings.
        swept: The keys that tell its jobs apart.
        total: The number of its jobs.
        source: The folder that it repeats, under `rerun=`.
    """

    config: DictConfig
    swept: list[str]
    total: int
    experiment: str | None
    source: Path | None

    @property
    def folder(self) -> Path:
        return Path(self.config.hydra.sweep.dir)

    @property
    def score_of_failure(self) -> float:
        """What a sweeper is told of a job that has no score. It is worse than any, and NaN would crash Optuna's."""
        minimizes = "minimize" in str(self.config.hydra.sweeper.get("direction"))
        return math.inf if minimizes else -math.inf


@dataclass(frozen=True)
class Listed(Plan):
    """The words of every job are known at the start."""

    jobs: list[list[str]]


@dataclass(frozen=True)
class Sampled(Plan):
    """A sweeper plugin draws each job from the words, by the scores of the jobs before it."""

    words: list[str]


@dataclass(frozen=True)
class Command:
    """A sweep's words: Hydra's own, those of the experiment's file, and the others that were typed."""

    loader: Loader
    name: str
    of_hydra: list[str]
    presets: list[str]
    typed: list[str]

    @property
    def words(self) -> list[str]:
        return [*self.presets, *self.typed]

    def shared_config(self, words: list[str], swept: list[str]) -> DictConfig:
        config = self.loader.load_configuration(self.name, [*self.of_hydra, *words], RunMode.MULTIRUN)
        check_what_jobs_share(self.loader.origin(config, config.hydra), swept)
        if "task" in swept or config.task in ("predict", "report"):
            raise UserError("A sweep does one task, and that cannot be predict or report. Leave out -m.")
        return config


def is_sweep(loader: Loader, name: str, words: list[str]) -> bool:
    """Whether these words ask for a sweep even without `-m`."""
    if given(words).get("resume", "null") != "null":
        return True
    source = rerun_folder(words)
    if source is not None:
        return (source / MANIFEST).exists()
    return grid.hydra_settings(loader, name, words).mode == RunMode.MULTIRUN


def make_plan(loader: Loader, name: str, words: list[str]) -> Plan:
    """`name` is that of the main YAML file."""
    words = grid.without_globs(loader, [*_in_resumed_folder(words), "hydra.mode=MULTIRUN"])
    hydra = grid.hydra_settings(loader, name, words)
    presets = grid.preset_words(loader, hydra)
    of_hydra = [word for word in words if parse(word).is_hydra_override()]
    typed = grid.opened(loader, name, [word for word in words if word not in of_hydra], presets)
    command = Command(loader, name, of_hydra, presets, typed)

    source = rerun_folder(typed)
    plan: Plan
    if source is not None and (source / MANIFEST).exists():
        if not is_grid_sweeper(hydra.sweeper):
            raise UserError("rerun= repeats the jobs that a sweep ran, so it needs no sweeper. Leave that out.")
        plan = _plan_of_repeats(command, Sweep.open(source))
    elif is_grid_sweeper(hydra.sweeper):
        plan = _plan_of_grid(command, source)
    else:
        plan = _plan_of_sampler(command, source)

    require_new_folder(plan.folder, source)
    if plan.config.resume is not None:
        _require_own_command(plan, command)
    return plan


def _plan_of_grid(command: Command, source: Path | None) -> Listed:
    from gcn_runner.reports import defferrard  # one job is spared the imports of a sweep's tables

    swept = grid.swept_keys(command.words)
    jobs = grid.combinations(command.words)
    config = command.shared_config(command.typed, swept)
    if config.experiment == defferrard.NAME:  # its table is no whole grid
        jobs = [job for job in jobs if defferrard.is_wanted(given(job))] or jobs
    grid.check_choices(command.loader, command.name, jobs, command.of_hydra)
    return Listed(config, swept, len(jobs), config.experiment, source, jobs)


def _plan_of_repeats(command: Command, stored: Sweep) -> Listed:
    swept = list(dict.fromkeys([*stored.swept, *grid.swept_keys(command.words)]))
    jobs = repeated_jobs(stored, grid.combinations(command.words))
    config = command.shared_config(jobs[0], swept)
    if "against" not in given(command.words):
        config.against = literal(stored.against)
    grid.check_choices(command.loader, command.name, jobs, command.of_hydra)
    return Listed(config, swept, len(jobs), stored.experiment, stored.folder, jobs)


def _plan_of_sampler(command: Command, source: Path | None) -> Sampled:
    swept = grid.swept_keys(command.words)
    config = command.shared_config(command.typed, swept)
    sweeper = config.hydra.sweeper
    if "direction" in sweeper and "hydra.sweeper.direction" not in given(command.of_hydra):
        sweeper.direction = "maximize" if _measure_of(config).higher_is_better else "minimize"
    _warn_of_choosing_data(swept)
    return Sampled(config, swept, sweeper.get("n_trials", 0), config.experiment, source, command.typed)


def _measure_of(config: DictConfig) -> Measure:
    """The one that is monitored, or else the problem's default."""
    measures = measures_of(OmegaConf.select(config, "problem.name", default=Problem().name))
    by_key = {measure.key: measure for measure in measures}
    return by_key.get(config.train.monitor, measures[0])


def _warn_of_choosing_data(swept: list[str]) -> None:
    of_data = [key for key in swept if group_of(key) in ("dataset", "split") and key != "dataset.scaling"]
    if of_data:
        LOGGER.warning(
            "The search treats %s as a setting to choose, so it will favour the easiest data. To tune on each, "
            "leave out hydra/sweeper and add tune=quick.",
            of_data[0],
        )


def _in_resumed_folder(words: list[str]) -> list[str]:
    texts = {key_of(word): text_of(word) for word in words}
    resumed = texts.get("resume", "null")
    if resumed == "null":
        return words
    if texts.get("hydra.sweep.dir", resumed) != resumed:
        LOGGER.warning("hydra.sweep.dir has no effect: a resumed sweep stays in its folder.")
    return replaced(words, [f"hydra.sweep.dir={resumed}"])


def _require_own_command(plan: Plan, command: Command) -> None:
    """Refuse a `resume=` that plainly lacks the rest of its command. That may name code, so it is shown and not run."""
    stored = Sweep.open(plan.folder)
    stands_alone = {key_of(word) for word in command.words} == {"resume"}
    lacks_the_sweep = bool(stored.swept) and not plan.swept
    if stands_alone or lacks_the_sweep or stored.experiment != plan.experiment:
        raise UserError(f"Add resume= to the sweep's own command:\n{stored.resume_command}")
