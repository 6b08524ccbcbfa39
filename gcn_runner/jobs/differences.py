"""Says how a job's result differs from that of the job that it repeats."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gcn_runner.errors import UserError
from gcn_runner.results.measures import measure_of
from gcn_runner.results.stored import read_result

Result = Mapping[str, Any]
CIRCUMSTANCES = ("format", "versions", "device", "threads", "overrides", "seconds")


def differences(before: Path, after: Path, task: str) -> list[str]:
    """A line for each difference in data, versions or scores."""
    try:
        old, new = read_result(before, task), read_result(after, task)
    except FileNotFoundError:
        return [f"It has no result of task={task} to compare with."]
    except UserError as error:
        return [f"Nothing could be compared: {error}"]
    return [*_of_software(old, new), *(_of_training if task == "train" else _of_fields)(old, new)]


def verdict(source: Path, lines: Sequence[str]) -> str:
    if not lines:
        return f"Compared with {source}: the same data, versions and scores."
    return "\n  ".join([f"Compared with {source}:", *lines])


def _of_software(old: Result, new: Result) -> Iterator[str]:
    for name, version in old.get("versions", {}).items():
        if (now := new.get("versions", {}).get(name, version)) != version:
            yield f"The version of {name} differs: {version} then, {now} now."
    if old.get("device", new.get("device")) != new.get("device"):
        yield f"The device differs: {old['device']} then, {new.get('device')} now."


def _of_training(old: Result, new: Result) -> Iterator[str]:
    if old["data"]["hash"] != new["data"]["hash"]:
        counts = [
            _change(key, value, new["data"].get(key, value)) for key, value in old["data"].items() if key != "hash"
        ]
        how = "; ".join(filter(None, counts)) or "its counts are the same, but not its values"
        yield f"The data has changed: {how}."
    if old["split"]["hash"] != new["split"]["hash"]:
        yield "The split has changed."
    if old.get("tuning") and new.get("tuning") and old["tuning"].get("chosen") != new["tuning"].get("chosen"):
        yield "The search chose other settings."
    measure = measure_of(old)
    keys = (measure.val, measure.test)
    if _scores(old, keys) != _scores(new, keys):
        means = [[_percent(result.get(key, {}).get("mean")) for result in (old, new)] for key in keys]
        parts = [
            f"{part} {then} then, {now} now" for part, (then, now) in zip(("validation", "test"), means, strict=True)
        ]
        counts = [_change("runs", len(old["runs"]), len(new["runs"]))]
        yield f"The scores differ in {measure.title}: {'; '.join(filter(None, parts + counts))}."


def _of_fields(old: Result, new: Result) -> Iterator[str]:
    for key, value in old.items():
        if key not in CIRCUMSTANCES and (now := new.get(key, value)) != value:
            yield f"The field {key} differs." if isinstance(value, dict | list) else f"{_change(key, value, now)}."


def _scores(result: Result, keys: Sequence[str]) -> dict[tuple[int, int], list[float | None]]:
    return {(run["split"], run["seed"]): [run.get(key) for key in keys] for run in result["runs"]}


def _change(name: str, then: Any, now: Any) -> str:
    return "" if then == now else f"{name} {then} then, {now} now"


def _percent(score: float | None) -> str:
    return "none" if score is None else f"{score:.2%}"
