"""What a search shows of its trials."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gcn_runner.reports.scores import score_cell
from gcn_runner.reports.table import Number, Table
from gcn_runner.tuning.picks import Pick
from gcn_runner.tuning.trials import Bench, Trial


def trials_table(picks: Sequence[Pick], defaults: Mapping[str, Any]) -> Table:
    """A row for each trial of each search. `defaults` are the model's own values of the settings in the space."""
    blanks = dict.fromkeys(defaults)
    for pick in picks:
        for trial in pick.bench.trials:
            blanks |= dict.fromkeys(trial.changes)
    rows = []
    for split, pick in enumerate(picks):
        of_split = {"split": split} if len(picks) > 1 else {}
        rows += [row | of_split for row in _rows_of(pick, blanks | dict(defaults))]
    return Table(rows)


def _rows_of(pick: Pick, unchanged: Mapping[str, Any]) -> list[dict[str, Any]]:
    bench = pick.bench
    rows = []
    for number, trial in enumerate(bench.trials):
        row = {"trial": number, "model": trial.settings.model.name, **unchanged, **trial.changes}
        if trial.label:
            row["screened_for"] = trial.screened_for
        row[bench.measure.val] = trial.score
        row["status"] = "failed" if trial.cause else "ok"
        row["cause"] = trial.cause
        if bench.job.settings.tune.ensemble:
            row["weight"] = pick.weights.get(trial)
        rows.append(row)
    return rows


def members_table(pick: Pick) -> Table:
    measure = pick.bench.measure
    rows = []
    for trial, weight in sorted(pick.weights.items(), key=lambda member: member[1], reverse=True):
        rows.append(
            {
                "member of the ensemble": pick.bench.name_of(trial),
                "weight": Number(weight, f"{weight:.2f}"),
                f"validation {measure.title}": score_cell(measure, trial.score),
            }
        )
    return Table(rows)


def splits_table(picks: Sequence[Pick]) -> Table:
    """What the search of each split chose."""
    rows = []
    for split, pick in enumerate(picks):
        measure = pick.bench.measure
        row = {"split": split, "best trial": pick.bench.name_of(pick.best)}
        row[f"validation {measure.title}"] = score_cell(measure, pick.best.score)
        if pick.bench.job.settings.tune.ensemble:
            row["members"] = len(pick.weights)
        rows.append(row)
    return Table(rows, ["Each split had a search of its own. trials.csv lists them all."])


class Standing(NamedTuple):
    title: str
    score: float
    note: str


def leaderboard(bench: Bench) -> Table:
    """Each candidate's best trial, among the methods that need no training."""
    measure = bench.measure
    standings = []
    for label in dict.fromkeys(trial.label for trial in bench.trials):
        best = bench.best_of(trial for trial in bench.trials if trial.label == label)
        if best is not None and best.score is not None:
            standings.append(Standing(label, best.score, _note(bench, best)))
    baselines = bench.job.target.baselines(bench.splits, "val", measure)
    standings += [Standing(title, score, "") for title, score in baselines.items()]
    standings.sort(key=lambda standing: measure.merit(standing.score), reverse=True)
    rows = []
    for title, score, note in standings:
        rows.append({"model": title, f"validation {measure.title}": score_cell(measure, score), "note": note})
    return Table(rows)


def _note(bench: Bench, trial: Trial) -> str:
    notes = []
    if trial is bench.best:
        notes.append("best alone" if bench.job.settings.tune.ensemble else "chosen")
    if not trial.is_whole:
        notes.append(_why_only_screened(bench, trial.label))
    return "; ".join(notes)


def _why_only_screened(bench: Bench, label: str) -> str:
    whole = [trial for trial in bench.trials if trial.is_whole]
    if any(trial.label == label for trial in whole):
        return "failed in the finals"
    if whole and label not in bench.finalists:
        return "dropped early"
    if bench.capped:
        return "only screened, as tune.minutes ran out"
    return "only screened, as tune.trials ran out"
