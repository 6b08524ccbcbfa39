"""What a search shows of its trials."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from gcn_runner.reports.scores import score_cell
from gcn_runner.reports.table import Table
from gcn_runner.tuning.trials import Bench, Trial


def trials_table(bench: Bench, defaults: Mapping[str, Any]) -> Table:
    """A row for each trial. `defaults` are the model's own values of the settings in the space."""
    keys = dict.fromkeys(defaults)
    for trial in bench.trials:
        keys |= dict.fromkeys(trial.changes)
    rows = []
    for number, trial in enumerate(bench.trials):
        row = {"trial": number, "model": trial.settings.model.name, **keys, **defaults, **trial.changes}
        if trial.label:
            row["screened_for"] = trial.screened_for
        row[bench.measure.val] = trial.score
        row["status"] = "failed" if trial.cause else "ok"
        row["cause"] = trial.cause
        rows.append(row)
    return Table(rows)


class Standing(NamedTuple):
    title: str
    score: float
    note: str


def leaderboard(bench: Bench, finalists: Collection[str]) -> Table:
    """Each candidate's best trial, among the methods that need no training. `finalists` are labels."""
    measure = bench.measure
    standings = []
    for label in dict.fromkeys(trial.label for trial in bench.trials):
        best = bench.best_of(trial for trial in bench.trials if trial.label == label)
        if best is not None and best.score is not None:
            standings.append(Standing(label, best.score, _note(bench, best, finalists)))
    baselines = bench.job.target.baselines(bench.job.splits[: bench.runs], "val", measure)
    standings += [Standing(title, score, "") for title, score in baselines.items()]
    standings.sort(key=lambda standing: measure.merit(standing.score), reverse=True)
    rows = []
    for title, score, note in standings:
        rows.append({"model": title, f"validation {measure.title}": score_cell(measure, score), "note": note})
    return Table(rows)


def _note(bench: Bench, trial: Trial, finalists: Collection[str]) -> str:
    notes = []
    if trial is bench.best:
        notes.append("chosen")
    if not trial.is_whole:
        notes.append(_why_only_screened(bench, trial.label, finalists))
    return "; ".join(notes)


def _why_only_screened(bench: Bench, label: str, finalists: Collection[str]) -> str:
    whole = [trial for trial in bench.trials if trial.is_whole]
    if any(trial.label == label for trial in whole):
        return "failed in the finals"
    if whole and label not in finalists:
        return "dropped early"
    if bench.capped:
        return "only screened, as tune.minutes ran out"
    return "only screened, as tune.trials ran out"
