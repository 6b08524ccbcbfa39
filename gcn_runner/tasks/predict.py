"""`task=predict`: a saved run's answers for every node of its own graph, or of another."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.answers.explaining import Explaining
from gcn_runner.answers.probe import Probe
from gcn_runner.assembly import inputs
from gcn_runner.assembly.inference import Inference, Module, infer, module_for
from gcn_runner.data.graph import Split
from gcn_runner.errors import UserError
from gcn_runner.reports.node_tables import write_node_table
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.record import spreads
from gcn_runner.results.tasks import Prediction
from gcn_runner.settings.run import Settings
from gcn_runner.targets.target import Scores, Target
from gcn_runner.tasks import Job
from gcn_runner.tasks.new_links import PredictingLinks
from gcn_runner.tasks.retesting import retest_text, scored_runs, write_embeddings

log = logging.getLogger(__name__)


def prepare(settings: Settings) -> Job:
    if settings.source is None:
        raise UserError("task=predict needs source=, the folder of a run.")
    checkpoint = Checkpoint.open(settings.source)
    module = module_for(checkpoint, settings)
    for key in ("model", "model.module"):
        if module is None and key in settings.given:
            log.warning("%s has no effect: the model is the saved one.", key)

    dataset = inputs.dataset_after(checkpoint.dataset, settings)
    graph = inputs.graph_of(settings, dataset, checkpoint.treatment, checkpoint.index.problem)
    checkpoint.require_fit(graph)
    target = checkpoint.target_on(graph)
    log.info("%s", target.summary)
    if not inputs.names_a_dataset(settings) and not checkpoint.is_own(graph):
        log.warning("The data has changed since training, so the run's test score does not apply.")
    title = f"{graph.name} {checkpoint.design.name}"
    explaining = None
    if settings.explain is not None:
        explaining = Explaining.of(Probe(checkpoint, target, settings, module), settings.explain)
    if target.items_are_pairs:
        return Job(title, None, PredictingLinks(settings, checkpoint, target, module).run)
    for key in ("top", "pairs"):
        if key in settings.given:
            log.warning("%s has no effect: it goes with a run of problem=links.", key)
    return Job(title, None, Predicting(settings, checkpoint, target, module, explaining).run)


@dataclass(frozen=True, eq=False)
class Predicting:
    settings: Settings
    checkpoint: Checkpoint
    target: Target
    module: Module | None
    explaining: Explaining | None

    def run(self, folder: Path) -> str:
        target = self.target
        inference = infer(self.checkpoint, target, self.settings, self.module)
        lines = self._write_tables(folder, inference)

        runs = scored_runs(target, inference.runs)
        labelled: Scores = {}
        if self.checkpoint.is_own(target.graph):
            lines.append(retest_text(self.checkpoint, target, runs))
        elif len(target.known_items):
            labelled = target.score(inference.outputs[target.known_items], target.known_items)
            lines.append(self._labelled_text(inference, labelled))
        if self.explaining:
            lines += self.explaining.run(folder, inference)

        labelled_scores: dict[str, Any] = {}
        for measure in target.measures:
            labelled_scores[f"labelled_{measure.field}"] = labelled.get(measure.field)
        prediction = Prediction(
            dataset=target.graph.name,
            model=self.checkpoint.design.name,
            nodes=target.graph.nodes,
            **spreads(runs),
            **labelled_scores,
            runs=runs,
        )
        prediction.write(folder)
        return "\n".join(lines)

    def _write_tables(self, folder: Path, inference: Inference) -> list[str]:
        """Returns a line about each."""
        target = self.target
        graph = target.graph
        answers = {"id": graph.node_ids, **target.answers(inference.outputs)}
        truths = {**target.true_answers(), "split": self._parts_of_nodes()}
        write_node_table(folder / "predictions.csv", answers, target.prediction_columns, inference.predictions, truths)
        rows = f"{graph.nodes:,} {graph.row_noun}s"
        lines = [f"Predicted {rows} with the mean of {len(inference.runs)} run(s): predictions.csv"]
        if inference.embeddings is None:
            return lines

        colouring = target.colouring(inference.outputs)
        return [*lines, write_embeddings(folder, answers, inference.embeddings, colouring, inference.runs[0].seed)]

    def _parts_of_nodes(self) -> Sequence[str]:
        """Each node's part in each split, as in `train;test`. It is blank for a node that is in none."""
        count = len(self.target.labels)
        if not self.checkpoint.has_nodes_of(self.target.graph):
            return [""] * count
        parts = np.full((count, len(self.checkpoint.splits)), "", object)
        for number, split in enumerate(self.checkpoint.splits):
            for part, items in split.parts.items():
                parts[items, number] = part
        return [";".join(row) if any(row) else "" for row in parts.tolist()]

    def _labelled_text(self, inference: Inference, scores: Scores) -> str:
        """The scores on another graph's labels, beside the baseline, and with the warnings that a run would give."""
        target = self.target
        items = target.known_items
        breakdown = target.breakdown(inference.outputs[items], items)
        findings = target.findings(self.settings, [Split(items, items[:0], items)], [breakdown])
        for caution in findings.cautions:
            log.warning("%s on %s: %s", self.checkpoint.design.name, target.graph.name, caution)

        phrases = []
        for measure in target.measures:
            score = scores[measure.field]
            if score is not None:
                phrases.append(f"{measure.title} {measure.text(score)}")
        phrases += findings.yardsticks
        return f"On the {len(items):,} with labels, counting any that were trained on: {', '.join(phrases)}"
