"""One job's search, from its settings to the training of the winner."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from gcn_runner import __version__
from gcn_runner.answers.verdict import Yardstick
from gcn_runner.assembly.code import Code
from gcn_runner.assembly.ensembling import Ensembling, Member
from gcn_runner.assembly.models import blueprint_of
from gcn_runner.assembly.training import Training
from gcn_runner.errors import UserError
from gcn_runner.files import fingerprint
from gcn_runner.reports.table import Table
from gcn_runner.results.metrics import Chosen, Tuning
from gcn_runner.settings.checking import revised
from gcn_runner.settings.keys import value_at
from gcn_runner.settings.printing import command_of
from gcn_runner.tuning import auto
from gcn_runner.tuning.entrants import field_for
from gcn_runner.tuning.journal import Journal
from gcn_runner.tuning.picks import Pick
from gcn_runner.tuning.sampling import sample
from gcn_runner.tuning.space import Space, full_key, space_of
from gcn_runner.tuning.tables import leaderboard, members_table, splits_table, trials_table
from gcn_runner.tuning.trials import Bench, Read, Trial

log = logging.getLogger(__name__)


class Budget(NamedTuple):
    trials: int
    runs: int  # of each trial


BUDGETS = {"quick": Budget(24, 1), "full": Budget(100, 3)}
# `full_key` takes these typed keys for the model's, and they must not make the same search another one.
NO_PART_OF_A_SEARCH = ("resume", "rerun", "against")
ONE_SEARCH_FOR_ALL = (
    "One search served all splits, and may have validated on what another split tests. "
    "tune.each_split=true gives each its own."
)


@dataclass(frozen=True, eq=False)
class Winner:
    """What to train, the record and the table of the search, and what to tell the user of it.

    `without_graph` is the best of the models that ignore the edges, if the search had any.
    """

    training: Training
    tuning: Tuning
    trials: Table
    text: str
    forget: Callable[[], None]  # clears what lets the search resume
    without_graph: Yardstick | None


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
        """Stored sweeps resume by this hash, so what goes into it must not change. An ensemble's adds its members."""
        tune = self.job.settings.tune.model_dump(exclude={"ensemble"}, exclude_defaults=True)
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
        job = self.job
        journal = Journal(job.settings.cache_dir / "searches" / fingerprint(self.identity, __version__))
        searched = [job]
        if job.settings.tune.each_split:
            searched = [replace(job, splits=[split]) for split in job.splits]
        picks = [self._pick(training, journal) for training in searched]
        members = [member for pick in picks for member in pick.members]
        return Winner(
            training=self._as_the_jobs_own(self._training_of(members)),
            tuning=self._record(picks),
            trials=trials_table(picks, self._defaults()),
            text=self._text(picks),
            forget=journal.forget,
            without_graph=self._without_graph(picks),
        )

    def _pick(self, job: Training, journal: Journal) -> Pick:
        """Run one search, for the splits of this `job`."""
        tune = job.settings.tune
        field = field_for(job) if self.is_auto else None
        trials = auto.most_trials(job, field) if field else BUDGETS[tune.name].trials
        bench = Bench(job, self.read, self.module, journal, planned=tune.trials or trials)
        with bench.opened():
            if field:
                auto.Contest(bench).run(field)
            else:
                bench.runs = BUDGETS[tune.name].runs
                as_it_stands = Trial(job.settings)
                sample(bench, as_it_stands, self.space, bench.planned - 1, first=[as_it_stands])
        pick = Pick.of(bench)
        _warn_of_lost_trials(bench)
        return pick

    def _training_of(self, members: Sequence[Member]) -> Training:
        if len(members) == 1:
            return members[0].training
        return Ensembling.of(self.job, members)

    def _without_graph(self, picks: Sequence[Pick]) -> Yardstick | None:
        members = []
        for pick in picks:
            if pick.without_graph is None:
                return None
            members.append(Member(pick.bench.training(pick.without_graph.applied), weight=1.0))
        return Yardstick(_title_without_graph(picks), self._training_of(members))

    def _record(self, picks: Sequence[Pick]) -> Tuning:
        tune = self.job.settings.tune
        choices = []
        for pick in picks:
            choice: dict[str, Any] = {"chosen": self._chosen(pick.best)}
            if tune.ensemble:
                choice["ensemble"] = pick.weights_by_name
            choices.append(choice)
        fields = choices[0]
        if len(picks) > 1:
            fields = fields | {"splits": [Chosen(**choice) for choice in choices]}
        bench = picks[0].bench
        capped = any(pick.bench.capped for pick in picks)
        return Tuning(name=tune.name, trials=len(bench.trials), budget=bench.planned, capped=capped, **fields)

    def _text(self, picks: Sequence[Pick]) -> str:
        if len(picks) > 1:
            return splits_table(picks).text()
        (pick,) = picks
        lines = []
        if self.is_auto:
            lines.append(leaderboard(pick.bench).text())
        if len(pick.weights) > 1:
            lines.append(f"\n{members_table(pick).text()}")
        if len(self.job.splits) > 1:
            lines.append(ONE_SEARCH_FOR_ALL)
        lines.append(_closing_line(pick))
        return "\n".join(lines)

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
        if key == "dataset.scaling" and settings.tune.each_split:
            raise UserError("With tune.each_split, all splits share one dataset.scaling. Sweep over it with -m.")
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


def _title_without_graph(picks: Sequence[Pick]) -> str:
    """As in "MLP", or "MLP or trees" where the splits differ."""
    trials = [pick.without_graph for pick in picks if pick.without_graph]
    return " or ".join(sorted({trial.label.partition(",")[0] for trial in trials}))


def _closing_line(pick: Pick) -> str:
    best = pick.best
    assert best.score is not None
    measure = pick.bench.measure
    count = len(pick.bench.trials)
    line = f"The best of {count} trials has a validation {measure.title} of {measure.text(best.score)}."
    if best.settings.dataset.name == "python":
        return line
    how = "alone" if len(pick.weights) > 1 else "again"
    return f"{line} To train it {how}:\n  {command_of(best.settings, best.changes)}"
