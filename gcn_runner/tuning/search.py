"""One job's search, from its settings to the training of the winner."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

from gcn_runner import __version__
from gcn_runner.assembly.code import Code
from gcn_runner.assembly.models import blueprint_of
from gcn_runner.assembly.training import Training
from gcn_runner.data.graph import Graph
from gcn_runner.errors import UserError
from gcn_runner.files import fingerprint
from gcn_runner.reports.table import Percent, Table
from gcn_runner.results.metrics import Tuning
from gcn_runner.settings.printing import command_of
from gcn_runner.settings.run import Settings
from gcn_runner.tuning import auto
from gcn_runner.tuning.sampling import sample
from gcn_runner.tuning.space import Space, full_key, space_of
from gcn_runner.tuning.trials import Bench, Trial

log = logging.getLogger(__name__)

BUDGETS = {"quick": (24, 1), "full": (100, 3)}  # trials, and the runs of each


@dataclass(frozen=True, eq=False)
class Found:
    """What to train, the record and the table of the search, and what to tell the user of it."""

    training: Training
    tuning: Tuning
    trials: Table
    text: str
    forget: Callable[[], None]  # clears what lets the search resume


@dataclass(frozen=True, eq=False)
class Search:
    base: Training
    read: Callable[[Settings], Graph]
    module: Code | None

    @classmethod
    def of(cls, base: Training, read: Callable[[Settings], Graph], module: Code | None) -> "Search":
        """Refuses now what would make every trial fail."""
        settings = base.settings
        if settings.tune.name == "none":
            raise UserError("model=auto is a search, so it needs tune=quick or tune=full.")
        if not all(len(split.val) for split in base.splits):
            raise UserError("A search chooses on validation nodes, and the split has none. Add some with split.val.")
        if base.blueprint.design.portfolio and "train.monitor" not in settings.given:
            train = settings.train.model_copy(update={"monitor": base.target.search_measure(base.splits).key})
            base = replace(base, settings=settings.model_copy(update={"train": train}))
        search = cls(base, read, module)
        design = base.blueprint.design
        for key, values in space_of(settings, design).items():
            if key == "K" and design.K is None and not design.portfolio:
                raise UserError(f"The search would vary K, and {design.name} has no order. Take K out of the space.")
            for value in values.examples:
                applied = Trial(settings, {key: value}).applied
                blueprint_of(applied.effective_model, settings.config_dirs, module)
        return search

    @cached_property
    def space(self) -> Space:
        design = self.base.blueprint.design
        return {} if design.portfolio else space_of(self.base.settings, design)

    @cached_property
    def identity(self) -> str:
        settings = self.base.settings
        typed = {full_key(key): value for key, value in settings.given.items() if self.base.blueprint.design.portfolio}
        fixed = {key: value for key, value in typed.items() if key.startswith(("K", "model.", "train", "dataset.sc"))}
        space = {key: vars(values) for key, values in self.space.items()}
        how = settings.tune.model_dump(exclude_defaults=True), space, fixed
        return fingerprint(self.base.configuration, self.base.measure.key, how)

    def run(self) -> Found:
        settings, is_auto = self.base.settings, self.base.blueprint.design.portfolio
        journal = settings.cache_dir / "searches" / f"{fingerprint(self.identity, __version__)}.json"
        bench = Bench(self.base, self.read, self.module, journal)
        planned = settings.tune.trials or (
            auto.BUDGETS[settings.tune.name][1] if is_auto else BUDGETS[settings.tune.name][0]
        )
        with bench.opened(planned):
            if is_auto:
                auto.choose(bench)
            else:
                bench.runs = BUDGETS[settings.tune.name][1]
                sample(bench, Trial(settings), self.space, planned - 1, (Trial(settings),))
        if (best := bench.best) is None:
            raise UserError(f"Every trial failed. The first: {bench.trials[0].cause}")
        if failed := [trial.cause for trial in bench.trials if trial.cause]:
            log.warning(
                "%d of %d trials failed, and were passed over. The first: %s", len(failed), len(bench.trials), failed[0]
            )
        if bench.capped:
            log.warning(
                "tune.minutes=%g ended the search after %d trials, so another run may choose otherwise.",
                settings.tune.minutes,
                len(bench.trials),
            )
        training = bench.training(best.applied)
        chosen = {"model": training.settings.model.name, **best.changes} if is_auto else self._values(best)
        tuning = Tuning(settings.tune.name, len(bench.trials), planned, bench.capped, chosen)
        lines = [_leaderboard(bench).text()] if is_auto else []
        lines.append(
            f"The best of {len(bench.trials)} trials has a validation {bench.measure.title} of {best.score:.1%}."
        )
        if settings.dataset.name != "python":
            lines[-1] += f" To train it again:\n  {command_of(best.settings, best.changes)}"
        return Found(self._named(training), tuning, self._table(bench), "\n".join(lines), bench.forget)

    def _named(self, training: Training) -> Training:
        """The winner under the job's own name, and with the words that were really typed."""
        job, settings, blueprint = self.base.settings, training.settings, training.blueprint
        name = {"name": job.model.name}
        settings = settings.model_copy(update={"model": settings.model.model_copy(update=name), "origin": job.origin})
        blueprint = replace(blueprint, design=blueprint.design.model_copy(update=name))
        return replace(training, settings=settings, blueprint=blueprint, search=self.identity)

    def _values(self, trial: Trial) -> dict[str, Any]:
        """Of the settings in the space. Those that a trial leaves are the model's own."""
        design = self.base.blueprint.design
        record: Any = self.base.settings.record() | {"K": design.K}
        record["model"] = design.model_dump() | record["model"]
        defaults = {
            key: reduce(lambda node, name: (node or {}).get(name), key.split("."), record) for key in self.space
        }
        return defaults | dict(trial.changes)

    def _table(self, bench: Bench) -> Table:
        values = [self._values(trial) for trial in bench.trials]
        keys = list(dict.fromkeys(key for own in values for key in own))
        rows = []
        for number, (trial, own) in enumerate(zip(bench.trials, values, strict=True)):
            row = {"trial": number, "model": trial.settings.model.name} | {key: own.get(key) for key in keys}
            row |= {"screened_for": trial.epochs} if trial.label else {}
            rows.append(
                row
                | {bench.measure.val: trial.score, "status": "failed" if trial.cause else "ok", "cause": trial.cause}
            )
        return Table(rows)


def _leaderboard(bench: Bench) -> Table:
    scored = [trial for trial in bench.trials if trial.score is not None]
    best = {trial.label: trial for trial in sorted(scored, key=lambda trial: (trial.epochs is None, trial.score))}
    baselines = bench.base.target.baselines(bench.base.splits[: bench.runs], "val", bench.measure)
    entries = [(label, trial.score or 0.0, "dropped early" if trial.epochs else "") for label, trial in best.items()]
    entries = sorted(entries + [(title, score, "") for title, score in baselines.items()], key=lambda entry: -entry[1])
    column = f"validation {bench.measure.title}"
    return Table([{"model": label, column: Percent(value), "note": note} for label, value, note in entries])
