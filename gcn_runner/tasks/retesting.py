"""What `task=predict` writes and says for any problem: the runs' test scores as they are now, and embeddings."""

import logging
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from gcn_runner.assembly.inference import Retest
from gcn_runner.errors import UserError
from gcn_runner.reports.node_tables import Texts, write_node_table
from gcn_runner.reports.scores import spread_text
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.metrics import Metrics
from gcn_runner.results.record import ScoredRun, observations
from gcn_runner.results.statistics import summarise
from gcn_runner.targets.measure import Measure
from gcn_runner.targets.target import Colouring, Target

log = logging.getLogger(__name__)

ROUNDING = 0.005  # of a score: on another device, or in another chunk, a close call may go the other way


def scored_runs(target: Target, retests: Iterable[Retest]) -> list[ScoredRun]:
    runs = []
    for run in retests:
        scores = {measure.test: run.scores.get(measure.field) for measure in target.measures}
        runs.append(ScoredRun(seed=run.seed, split=run.split, **scores))
    return runs


def retest_text(checkpoint: Checkpoint, target: Target, runs: Sequence[ScoredRun]) -> str:
    """The test score as it comes out now. It warns where that is not what the run stored."""
    for measure in target.measures:
        stored = _stored_score(checkpoint, measure)
        now = summarise(observations(runs, measure.test)).mean
        if stored is None or now is None or math.isclose(stored, now, rel_tol=ROUNDING, abs_tol=1e-6):
            continue
        log.warning(
            "The saved weights give a test %s of %s, and the run reported %s. So these are not the "
            "predictions that it scored: the model has state or code that its checkpoint does not hold.",
            measure.title,
            measure.text(now),
            measure.text(stored),
        )
        break
    measure = target.measures[0]
    spread = summarise(observations(runs, measure.test))
    return f"Test {measure.title} {spread_text(measure, spread)}"


def _stored_score(checkpoint: Checkpoint, measure: Measure) -> float | None:
    """A checkpoint serves without the `metrics.json` beside it."""
    try:
        return Metrics.read(checkpoint.folder).spread(measure.test).mean
    except (FileNotFoundError, UserError):
        return None


def write_embeddings(folder: Path, names: Texts, embeddings: np.ndarray, colouring: Colouring | None, seed: int) -> str:
    """`names` are the columns that come first. Returns a line about the files."""
    from gcn_runner.reports.plots.embeddings import plot_embeddings  # matplotlib is slow to load

    channels = [f"h{channel}" for channel in range(embeddings.shape[1])]
    write_node_table(folder / "embeddings.csv", names, channels, embeddings, {})
    plot_embeddings(folder / "embeddings.png", embeddings, colouring)
    return f"Embeddings of seed {seed}: embeddings.csv, embeddings.png"
