"""`model=auto`: screen the portfolio briefly, train the best few in full, and refine the winner."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from gcn_runner.settings.checking import checked
from gcn_runner.settings.datasets import InMemory
from gcn_runner.settings.run import Settings
from gcn_runner.tuning import portfolio
from gcn_runner.tuning.sampling import sample
from gcn_runner.tuning.space import full_key, space_of
from gcn_runner.tuning.trials import Bench, Trial

# By the name of the search: the estimated seconds of one core that it may spend, and the most trials.
BUDGETS = {"quick": (400, 22), "full": (4000, 80)}
SCREENED = 0.25  # of a candidate's epochs, in the first round
FINALISTS = 4
LONGEST = 1 / 4  # of the budget, for one trial
SHAPES = ("K", "model.hidden", "model.layers", "train.views")  # refining leaves these, which set a trial's time


def choose(bench: Bench) -> None:
    base = bench.base
    budget = float(BUDGETS[base.settings.tune.name][0])
    dataset = base.settings.dataset
    typed = dataset.scaling != "auto" if isinstance(dataset, InMemory) else "dataset.scaling" in base.settings.given
    scalings = () if typed else portfolio.scalings(base.graph)
    entrants = [_entrant(bench, own, scalings, budget) for own in portfolio.candidates(base.graph, base.splits[0])]
    if sum(_seconds(bench, trial) for trial in entrants) < budget / 25:  # a small graph's scores are the noisiest
        bench.runs = 3
    brief = [replace(trial, epochs=max(1, round(SCREENED * trial.applied.train.epochs))) for trial in entrants]
    screened = [trial for trial in bench.run(_affordable(bench, brief, 0.4 * budget, 2)) if trial.score is not None]

    finalists = [replace(trial, epochs=None) for trial in sorted(screened, key=lambda trial: -(trial.score or 0))]
    # Consistency pays late, so its best candidate goes on whatever its rank. So does the MLP, as the yardstick.
    late = [trial for trial in finalists if trial.applied.train.consistency][:1]
    finalists = list(dict.fromkeys([*finalists[:1], *late, *finalists[1:FINALISTS]]))
    finalists = list(_affordable(bench, finalists, 0.85 * budget - _spent(bench), 1))
    yardstick = [entrants[0]] * all(trial.label != entrants[0].label for trial in finalists)
    list(bench.run([*sorted(finalists, key=lambda trial: -_seconds(bench, trial)), *yardstick]))

    if (best := bench.best) is not None:
        count = int((budget - _spent(bench)) // _seconds(bench, best))
        others = [own for own in scalings if own != best.changes.get("dataset.scaling")][: max(0, count)]
        rescaled = tuple(replace(best, changes={**best.changes, "dataset.scaling": own}) for own in others)
        space = space_of(best.settings, bench.training(best.applied).blueprint.design)
        kept = set(SHAPES) - set(map(full_key, base.settings.tune.space))
        sample(bench, best, {key: own for key, own in space.items() if key not in kept}, count - len(others), rescaled)


def _entrant(bench: Bench, candidate: portfolio.Candidate, scalings: Sequence[str], budget: float) -> Trial:
    job = bench.base.settings
    origin = job.origin.candidates[candidate.label]
    settings = checked(origin).model_copy(update={"dataset": job.dataset, "tune": job.tune})
    named, general = _values(settings), _values(checked(origin.on_unnamed_graph()))
    changes = {key: value for key, value in general.items() if value != named[key]} | dict(candidate.changes)
    changes["train.monitor"] = job.train.monitor
    if scalings:
        changes["dataset.scaling"] = "none" if candidate.raw_counts and scalings[0] == "rows" else scalings[0]
    fixed = {full_key(key) for key in job.given} - {"train.monitor"}
    fixed |= {key for key in changes if key.startswith("train.") and "train" in job.given} - {"train.monitor"}
    trial = Trial(settings, {key: value for key, value in changes.items() if key not in fixed}, candidate.label)
    epochs = trial.applied.train.epochs
    most = max(100, int(epochs * min(1, LONGEST * budget / _seconds(bench, trial))))
    return (
        trial
        if most >= epochs or "train.epochs" in fixed
        else replace(trial, changes={**trial.changes, "train.epochs": most})
    )


def _values(settings: Settings) -> dict[str, Any]:
    record = settings.record()
    return {full_key(f"{group}.{key}"): value for group in ("model", "train") for key, value in record[group].items()}


def _seconds(bench: Bench, trial: Trial) -> float:
    settings = trial.applied
    each = portfolio.epoch_seconds(bench.base.graph, settings.effective_model.divided()[0], settings.train)
    return bench.runs * each * (trial.epochs or settings.train.epochs)


def _spent(bench: Bench) -> float:
    return sum(_seconds(bench, trial) for trial in bench.trials)


def _affordable(bench: Bench, trials: Sequence[Trial], seconds: float, at_least: int) -> Iterator[Trial]:
    for place, trial in enumerate(trials):
        if (cost := _seconds(bench, trial)) <= seconds or place < at_least:
            seconds -= cost
            yield trial
