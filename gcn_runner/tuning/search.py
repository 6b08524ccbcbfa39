"""One job's search, from its settings to the training of the winner."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from gcn_runner import __version__
from gcn_runner.assembly.code import Code
from gcn_runner.assembly.models import blueprint_of
from gcn_runner.assembly.training import Training
from gcn_runner.errors import UserError
from gcn_runner.files import fingerprint
from gcn_runner.reports.table import Table
from gcn_runner.results.metrics import Tuning
from gcn_runner.settings.checking import revised
from gcn_runner.settings.keys import value_at
from gcn_runner.settings.printing import command_of
from gcn_runner.tuning import auto
from gcn_runner.tuning.journal import Journal
from gcn_runner.tuning.sampling import sample
from gcn_runner.tuning.space import Space, full_key, space_of
from gcn_runner.tuning.tables import leaderboard, trials_table
from gcn_runner.tuning.trials import Bench, Read, Trial

log = logging.getLogger(__name__)


class Budget(NamedTuple):
    trials: int
    runs: int  # of each trial


BUDGETS = {"quick": Budget(24, 1), "full": Budget(100, 3)}
# `full_key` takes these typed keys for the model's, and they must not make the same search another one.
NO_PART_OF_A_SEARCH = ("resume", "rerun", "against")


@dataclass(frozen=True, eq=False)
class Winner:
    """What to train, the record and the table of the search, and what to tell the user of it."""

    training: Training
    tuning: Tuning
    trials: Table
    text: str
    forget: Callable[[], None]  # clears what lets the search resume


@dataclass(frozen=True, eq=False)
class Search:
    """`job` is what would be trained with no search. `read` gives its graph under another scaling."""

    job: Training
    read: Read
    module: Code | None

    @classmethod
    def of(cls, job: Training, read: Read, module: Code | None) -> "Search":
        """Refuses now what would make every trial fail."""
        settings = job.settings
        if settings.tune.name == "none":
            raise UserError("model=auto is a search, so it needs tune=quick or tune=full.")
        if not all(len(split.val) for split in job.splits):
            raise UserError("A search chooses on validation nodes, and the split has none. Add some with split.val.")
        _check_space(job, module)
        if job.blueprint.design.portfolio and "train.monitor" not in settings.given:
            measure = job.target.search_measure(job.splits)
            job = replace(job, settings=revised(settings, {"train.monitor": measure.key}))
        return cls(job, read, module)

    @property
    def is_auto(self) -> bool:
        return self.job.blueprint.design.portfolio

    @cached_property
    def space(self) -> Space:
        """Under `model=auto` it is empty, since each candidate has its own."""
        if self.is_auto:
            return {}
        return space_of(self.job.settings, self.job.blueprint.design)

    @cached_property
    def identity(self) -> str:
        """Stored sweeps resume by this hash, so what goes into it must not change."""
        tune = self.job.settings.tune.model_dump(exclude_defaults=True)
        space = {key: vars(values) for key, values in self.space.items()}
        return fingerprint(self.job.configuration, self.job.measure.key, (tune, space, self._fixed_for_candidates()))

    def _fixed_for_candidates(self) -> dict[str, str]:
        """What was typed for `model=auto`. It holds for each candidate, though the job's own model may ignore it."""
        if not self.is_auto:
            return {}
        given = self.job.settings.given
        typed = {full_key(key): text for key, text in given.items() if key not in NO_PART_OF_A_SEARCH}
        return {key: text for key, text in typed.items() if key.startswith(("K", "model.", "train", "dataset.scaling"))}

    def run(self) -> Winner:
        settings = self.job.settings
        journal = Journal(settings.cache_dir / "searches" / fingerprint(self.identity, __version__))
        budget = auto.BUDGETS[settings.tune.name] if self.is_auto else BUDGETS[settings.tune.name]
        bench = Bench(self.job, self.read, self.module, journal, planned=settings.tune.trials or budget.trials)
        lines = []
        with bench.opened():
            if self.is_auto:
                finalists = auto.Contest(bench).run()
                lines.append(leaderboard(bench, finalists).text())
            else:
                bench.runs = BUDGETS[settings.tune.name].runs
                as_it_stands = Trial(settings)
                sample(bench, as_it_stands, self.space, bench.planned - 1, first=[as_it_stands])

        best = bench.best
        if best is None:
            raise UserError(f"Every trial failed. The first: {bench.trials[0].cause}")
        _warn_of_lost_trials(bench)
        lines.append(_closing_line(bench, best))
        defaults = self._defaults()
        tuning = Tuning(
            name=settings.tune.name,
            trials=len(bench.trials),
            budget=bench.planned,
            capped=bench.capped,
            chosen=self._chosen(best),
        )
        training = self._as_the_jobs_own(bench.training(best.applied))
        return Winner(training, tuning, trials_table(bench, defaults), "\n".join(lines), journal.forget)

    def _defaults(self) -> dict[str, Any]:
        """The model's own values of the settings in the space."""
        design = self.job.blueprint.design
        values = self.job.settings.record()
        values["model"] = design.model_dump() | values["model"]
        values["K"] = design.K
        return {key: value_at(values, key) for key in self.space}

    def _chosen(self, best: Trial) -> dict[str, Any]:
        if self.is_auto:
            return {"model": best.settings.model.name, **best.changes}
        return {**self._defaults(), **best.changes}

    def _as_the_jobs_own(self, winner: Training) -> Training:
        """Under the job's name for its model, and with the words that were really typed."""
        own_name = {"name": self.job.settings.model.name}
        model = winner.settings.model.model_copy(update=own_name)
        settings = winner.settings.model_copy(update={"model": model, "origin": self.job.settings.origin})
        blueprint = replace(winner.blueprint, design=winner.blueprint.design.model_copy(update=own_name))
        return replace(winner, settings=settings, blueprint=blueprint, search=self.identity)


def _check_space(job: Training, module: Code | None) -> None:
    """Each listed value, and each end of a range, has to make a valid model."""
    settings = job.settings
    design = job.blueprint.design
    for key, values in space_of(settings, design).items():
        if key == "K" and not settings.model.has_order and not design.portfolio:
            raise UserError(f"The search would vary K, and {design.name} has no order. Take K out of the space.")
        for value in values.examples:
            blueprint_of(revised(settings, {key: value}).effective_model, settings.config_dirs, module)


def _warn_of_lost_trials(bench: Bench) -> None:
    count = len(bench.trials)
    causes = [trial.cause for trial in bench.trials if trial.cause]
    if causes:
        log.warning("%d of %d trials failed, and were passed over. The first: %s", len(causes), count, causes[0])
    if bench.capped:
        minutes = bench.job.settings.tune.minutes
        log.warning(
            "tune.minutes=%g ended the search after %d trials, so another run may choose otherwise.", minutes, count
        )


def _closing_line(bench: Bench, best: Trial) -> str:
    assert best.score is not None
    measure = bench.measure
    line = f"The best of {len(bench.trials)} trials has a validation {measure.title} of {measure.text(best.score)}."
    if best.settings.dataset.name == "python":
        return line
    return f"{line} To train it again:\n  {command_of(best.settings, best.changes)}"
