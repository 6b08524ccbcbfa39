"""Says how a job's result differs from that of the job that it repeats."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gcn_runner.errors import UserError
from gcn_runner.results.metrics import Metrics
from gcn_runner.results.stored import read_result
from gcn_runner.targets.measure import Measure

Content = Mapping[str, Any]
CIRCUMSTANCES = ("format", "versions", "device", "threads", "overrides", "seconds")


def differences(before: Path, after: Path, task: str) -> list[str]:
    """A line for each difference in data, versions or scores."""
    try:
        old, new = read_result(before, task), read_result(after, task)
    except FileNotFoundError:
        return [f"It has no result of task={task} to compare with."]
    except UserError as error:
        return [f"Nothing could be compared: {error}"]
    of_software = _of_software(old.content(), new.content())
    if isinstance(old, Metrics) and isinstance(new, Metrics):
        return [*of_software, *_of_training(old, new)]
    return [*of_software, *_of_fields(old.content(), new.content())]


def verdict(source: Path, lines: Sequence[str]) -> str:
    if not lines:
        return f"Compared with {source}: the same data, versions and scores."
    return "\n  ".join([f"Compared with {source}:", *lines])


def _of_software(old: Content, new: Content) -> Iterator[str]:
    for name, version in old.get("versions", {}).items():
        if (now := new.get("versions", {}).get(name, version)) != version:
            yield f"The version of {name} differs: {version} then, {now} now."
    if old.get("device", new.get("device")) != new.get("device"):
        yield f"The device differs: {old['device']} then, {new.get('device')} now."


def _of_training(old: Metrics, new: Metrics) -> Iterator[str]:
    if old.data.hash != new.data.hash:
        counts = [
            _change(key, count, new.data.undeclared.get(key, count)) for key, count in old.data.undeclared.items()
        ]
        how = "; ".join(filter(None, counts)) or "its counts are the same, but not its values"
        yield f"The data has changed: {how}."
    if old.split.hash != new.split.hash:
        yield "The split has changed."
    if old.tuning and new.tuning and old.tuning.chosen != new.tuning.chosen:
        yield "The search chose other settings."
    measure = old.ranked_by
    if _scores(old, measure) != _scores(new, measure):
        changes = []
        for part, score in (("validation", measure.val), ("test", measure.test)):
            then = _score_text(measure, old.spread(score).mean)
            now = _score_text(measure, new.spread(score).mean)
            changes.append(f"{part} {then} then, {now} now")
        changes.append(_change("runs", len(old.runs), len(new.runs)))
        yield f"The scores differ in {measure.title}: {'; '.join(filter(None, changes))}."


def _of_fields(old: Content, new: Content) -> Iterator[str]:
    for key, value in old.items():
        if key not in CIRCUMSTANCES and (now := new.get(key, value)) != value:
            yield f"The field {key} differs." if isinstance(value, dict | list) else f"{_change(key, value, now)}."


def _scores(metrics: Metrics, measure: Measure) -> dict[tuple[int, int], list[float | None]]:
    return {(run.split, run.seed): [run.score(measure.val), run.score(measure.test)] for run in metrics.runs}


def _change(name: str, then: Any, now: Any) -> str:
    return "" if then == now else f"{name} {then} then, {now} now"


def _score_text(measure: Measure, score: float | None) -> str:
    """With more digits than elsewhere, so that a small change shows."""
    if score is None:
        return "none"
    return f"{score:.2%}" if measure.percent else f"{score:.6g}"
