"""`model=auto`: screen the candidates briefly, train the best few in full, and refine the winner."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gcn_runner.assembly.training import Training
from gcn_runner.tuning.entrants import Field, has_fixed_epochs, open_scalings
from gcn_runner.tuning.sampling import sample
from gcn_runner.tuning.space import full_key, space_of
from gcn_runner.tuning.trials import Bench, Trial


class Budget(NamedTuple):
    seconds: float  # of one core, as estimated
    trials: int


BUDGETS = {"quick": Budget(400, 22), "full": Budget(4000, 80)}

# Shares of the budget's seconds. Refining gets what the first two rounds leave.
SCREENING_SHARE = 0.4
SCREENING_AND_FINALS_SHARE = 0.85
LONGEST_TRIAL_SHARE = 0.25
SMALL_GRAPH_SHARE = 0.04  # a graph is small if all its candidates train in full for less than this

RUNS_ON_A_SMALL_GRAPH = 3  # its scores are the noisiest
FEWEST_EPOCHS = 100  # a long trial is not cut to under these
SCREENED_EPOCHS = 0.25  # the share of its epochs that a candidate is screened for
FEWEST_SCREENED = 2
FINALISTS = 4
SHAPES = ("K", "model.hidden", "model.layers", "train.views")  # refining leaves these, which set a trial's time


def most_trials(job: Training, field: Field) -> int:
    return BUDGETS[job.settings.tune.name].trials + len(field.guests)


class Contest:
    """The three rounds, on one bench."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._budget = BUDGETS[bench.job.settings.tune.name].seconds

    def run(self, field: Field) -> None:
        """The trials are left on the bench."""
        entrants = [self._shortened(trial) for trial in field.entrants]
        if self._total_seconds(entrants) < SMALL_GRAPH_SHARE * self._budget:
            self._bench.runs = RUNS_ON_A_SMALL_GRAPH
        yardsticks = [trial for trial in entrants if trial.ignores_graph]

        ranking = self._screen(entrants)
        self._hold_finals(ranking, yardsticks)
        self._admit_guests(field.guests)
        winner = self._bench.best
        if winner is not None:
            self._refine(winner)

    def _screen(self, entrants: list[Trial]) -> list[Trial]:
        """Train each for a part of its epochs. Returns those that got a score, the best first."""
        glimpses = []
        for trial in entrants:
            epochs = max(1, round(SCREENED_EPOCHS * self._bench.epochs_of(trial)))
            glimpses.append(replace(trial, screened_for=epochs))
        glimpses = self._affordable(glimpses, SCREENING_SHARE * self._budget, at_least=FEWEST_SCREENED)
        scored = [trial for trial in self._bench.run(glimpses) if trial.score is not None]
        return sorted(scored, key=self._bench.merit, reverse=True)

    def _hold_finals(self, ranking: list[Trial], yardsticks: list[Trial]) -> None:
        """Train the best few in full, and the yardsticks whatever their rank."""
        ranking = [trial.whole() for trial in ranking]
        # Consistency pays late, so its best candidate goes on whatever its rank, second only to the leader.
        consistent = [trial for trial in ranking if trial.applied.train.consistency]
        wanted = list(dict.fromkeys([*ranking[:1], *consistent[:1], *ranking[1:FINALISTS]]))
        seconds = SCREENING_AND_FINALS_SHARE * self._budget - self._total_seconds(self._bench.trials)
        finalists = self._affordable(wanted, seconds, at_least=1)
        finalists.sort(key=self._bench.seconds_of, reverse=True)  # so that they end at about the same time
        labels = {trial.label for trial in finalists}
        finalists += [trial for trial in yardsticks if trial.label not in labels]
        self._bench.finalists += [trial.label for trial in finalists]
        list(self._bench.run(finalists))

    def _admit_guests(self, guests: list[Trial]) -> None:
        """They come on top of the budget, so that they take nothing from the networks."""
        trials = [self._shortened(trial) for trial in guests]
        self._budget += self._total_seconds(trials)
        list(self._bench.run(trials))

    def _refine(self, winner: Trial) -> None:
        """Spend what is left on the other scalings of the features, and then on the winner's space."""
        job = self._bench.job
        seconds = self._budget - self._total_seconds(self._bench.trials)
        count = max(0, int(seconds // self._bench.seconds_of(winner)))
        scalings = [scaling for scaling in open_scalings(job) if scaling != winner.changes.get("dataset.scaling")]
        rescaled = [winner.changed({"dataset.scaling": scaling}) for scaling in scalings[:count]]

        space = space_of(winner.settings, self._bench.training(winner.applied).blueprint.design)
        left_alone = set(SHAPES) - {full_key(key) for key in job.settings.tune.space}
        space = {key: values for key, values in space.items() if key not in left_alone}
        sample(self._bench, winner, space, count - len(rescaled), first=rescaled)

    def _shortened(self, trial: Trial) -> Trial:
        """With fewer epochs, if it would take too much of the budget."""
        epochs = self._bench.epochs_of(trial)
        affordable_share = min(1, LONGEST_TRIAL_SHARE * self._budget / self._bench.seconds_of(trial))
        fewer = max(FEWEST_EPOCHS, int(epochs * affordable_share))
        if fewer >= epochs or has_fixed_epochs(trial, self._bench.job.settings):
            return trial
        return trial.changed({"train.epochs": fewer})

    def _affordable(self, trials: Sequence[Trial], seconds: float, at_least: int) -> list[Trial]:
        """The first few, and each later one that still fits into `seconds`."""
        chosen = []
        for place, trial in enumerate(trials):
            cost = self._bench.seconds_of(trial)
            if place < at_least or cost <= seconds:
                chosen.append(trial)
                seconds -= cost
        return chosen

    def _total_seconds(self, trials: Sequence[Trial]) -> float:
        return sum(self._bench.seconds_of(trial) for trial in trials)
