"""The jobs that repeat a stored sweep."""

from collections.abc import Sequence
from pathlib import Path

from gcn_runner.console import LOGGER
from gcn_runner.errors import UserError
from gcn_runner.results.formats import RESULT_FILES
from gcn_runner.results.sweeps import Sweep
from gcn_runner.words.grammar import given, replaced, spelled
from gcn_runner.words.rerunning import StoredJob


def repeated(earlier: Sweep, combinations: Sequence[list[str]]) -> list[list[str]]:
    """The words of each finished job of `earlier`, under each combination of the typed words.

    A key that it swept, typed with values that it had, selects among its jobs.
    """
    stored, typed = _finished(earlier), [given(words) for words in combinations]
    selecting = [
        key
        for key in earlier.swept
        if {values.get(key) for values in typed} <= {labels[key] for _, labels in stored if key in labels}
    ]
    models = ",".join(dict.fromkeys(labels["model"] for _, labels in stored if "model" in labels))
    jobs: dict[tuple[str, ...], None] = {}
    for folder, labels in stored:
        for words, values in zip(combinations, typed, strict=True):
            if all(labels.get(key, "") in (values[key], "") for key in selecting):
                jobs[tuple(replaced(words, [f"rerun={spelled(folder)}"]))] = None
                StoredJob.read(folder, words).require_named(values, models)
    if not jobs:
        raise UserError(f"{earlier.folder} has no finished job to repeat.")
    return [list(words) for words in jobs]


def _finished(sweep: Sweep) -> list[tuple[Path, dict[str, str]]]:
    """Each job's folder and labels. A copy of a sweep may lack its hidden tickets."""
    if not (tickets := sweep.tickets()):
        return [(path.parent, {}) for path in sorted(sweep.folder.glob(f"[!.]*/{RESULT_FILES[sweep.task]}"))]
    found = [(sweep.folder / t.folder, t.labels) for t in tickets if t.folder and (sweep.folder / t.folder).is_dir()]
    if len(found) < sweep.total:
        LOGGER.warning("Only %d of its %d jobs left a result to repeat.", len(found), sweep.total)
    return found
