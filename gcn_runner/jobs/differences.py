"""Says how a job's result differs from that of the job that it repeats."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gcn_runner.errors import UserError
from gcn_runner.results.metrics import Metrics, Tuning
from gcn_runner.results.stored import read_result
from gcn_runner.targets.measure import Measure

Content = Mapping[str, Any]  # of a result file

CIRCUMSTANCES = ("format", "versions", "device", "threads", "overrides", "seconds")  # the fields that are no findings


def differences(before: Path, after: Path, task: str) -> list[str]:
    """A line for each difference in data, versions or scores."""
    try:
        old = read_result(before, task)
        new = read_result(after, task)
    except FileNotFoundError:
        return [f"It has no result of task={task} to compare with."]
    except UserError as error:
        return [f"Nothing could be compared: {error}"]
    lines = list(_of_software(old.content(), new.content()))
    if isinstance(old, Metrics) and isinstance(new, Metrics):
        return [*lines, *_of_data(old, new), *_of_search(old, new), *_of_scores(old, new)]
    return [*lines, *_of_fields(old.content(), new.content())]


def verdict(source: Path, lines: Sequence[str]) -> str:
    if not lines:
        return f"Compared with {source}: the same data, versions and scores."
    return "\n  ".join([f"Compared with {source}:", *lines])


def _of_software(old: Content, new: Content) -> Iterator[str]:
    for library, change in _changes(old.get("versions", {}), new.get("versions", {})).items():
        yield f"The version of {library} differs: {change}."
    if "device" in old and old["device"] != new.get("device"):
        yield f"The device differs: {_then_and_now(old['device'], new.get('device'))}."


def _of_data(old: Metrics, new: Metrics) -> Iterator[str]:
    if old.data.hash != new.data.hash:
        counts = [f"{name} {change}" for name, change in _changes(old.data.undeclared, new.data.undeclared).items()]
        how = "; ".join(counts) or "its counts are the same, but not its values"
        yield f"The data has changed: {how}."
    if old.split.hash != new.split.hash:
        yield "The split has changed."


def _of_search(old: Metrics, new: Metrics) -> Iterator[str]:
    if old.tuning is None or new.tuning is None or _choices(old.tuning) == _choices(new.tuning):
        return
    if "optuna" not in old.versions:
        yield "The search chose other settings. They depend on the version of optuna, which that run did not record."
    elif old.versions["optuna"] != new.versions.get("optuna"):
        yield "The search chose other settings, as each version of optuna proposes other trials."
    else:
        yield "The search chose other settings."


def _choices(tuning: Tuning) -> dict[str, Any]:
    return tuning.model_dump(include={"chosen", "ensemble", "splits"})


def _of_scores(old: Metrics, new: Metrics) -> Iterator[str]:
    measure = old.ranked_by
    if _scores_by_run(old, measure) == _scores_by_run(new, measure):
        return
    parts = []
    for part, score in (("validation", measure.val), ("test", measure.test)):
        then = _precisely(measure, old.spread(score).mean)
        now = _precisely(measure, new.spread(score).mean)
        parts.append(f"{part} {_then_and_now(then, now)}")
    if len(old.runs) != len(new.runs):
        parts.append(f"runs {_then_and_now(len(old.runs), len(new.runs))}")
    yield f"The scores differ in {measure.title}: {'; '.join(parts)}."


def _of_fields(old: Content, new: Content) -> Iterator[str]:
    for name, change in _changes(old, new).items():
        if name in CIRCUMSTANCES:
            continue
        if isinstance(old[name], dict | list):
            yield f"The field {name} differs."
        else:
            yield f"{name} {change}."


def _scores_by_run(metrics: Metrics, measure: Measure) -> dict[tuple[int, int], list[float | None]]:
    return {(run.split, run.seed): [run.score(measure.val), run.score(measure.test)] for run in metrics.runs}


def _changes(old: Content, new: Content) -> dict[str, str]:
    """How each value that both have has changed, if it has."""
    return {name: _then_and_now(value, new[name]) for name, value in old.items() if new.get(name, value) != value}


def _then_and_now(then: Any, now: Any) -> str:
    return f"{then} then, {now} now"


def _precisely(measure: Measure, score: float | None) -> str:
    """With more digits than a table has, since the two may be close."""
    if score is None:
        return "none"
    return f"{score:.2%}" if measure.percent else f"{score:.6g}"
