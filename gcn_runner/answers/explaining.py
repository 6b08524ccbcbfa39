"""`task=predict explain=[...]`: finds the nodes, asks the model, and writes the files."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gcn_runner.answers.explanation import Inquiry
from gcn_runner.answers.importance import importance_of
from gcn_runner.answers.probe import Probe
from gcn_runner.assembly.inference import Inference
from gcn_runner.console import progress
from gcn_runner.data.graph import Graph
from gcn_runner.data.signals import Signals
from gcn_runner.data.wording import quoted, some
from gcn_runner.errors import UserError
from gcn_runner.files import write_text
from gcn_runner.predictors.interface import Advance
from gcn_runner.reports.explanations import explanation_text, explanations_table, importance_table, importance_text

MOST_NODES = 50
MOST_OUTPUTS = 4  # of one node
IDS_AS_EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Explaining:
    probe: Probe
    nodes: list[int]

    @classmethod
    def of(cls, probe: Probe, ids: Sequence[str]) -> "Explaining":
        """Refuses now what cannot be explained."""
        target = probe.target
        if isinstance(probe.graph, Signals):
            raise UserError("explain= explains a node by its neighbours, and this run predicts whole signals.")
        if target.items_are_pairs:
            raise UserError(
                f"explain= explains what is predicted of a node, and this run predicts {target.problem.name}."
            )
        if len(ids) > MOST_NODES:
            raise UserError(f"explain= takes at most {MOST_NODES} nodes, and has {len(ids):,}. Name fewer at a time.")
        return cls(probe, _nodes_named(probe.graph, ids))

    def run(self, folder: Path, inference: Inference) -> list[str]:
        """Returns what to tell the user."""
        with progress("Explaining", len(self.nodes) + 1) as advance:
            lines = self._explain_nodes(folder, inference, advance)
            lines.append(self._rank_columns(folder))
        if len(self.probe.runs) < len(inference.runs):
            lines.append(f"Only the first {len(self.probe.runs)} of the {len(inference.runs)} runs were asked.")
        return lines

    def _explain_nodes(self, folder: Path, inference: Inference, advance: Advance) -> list[str]:
        from gcn_runner.reports.plots.explanations import plot_explanation

        if not self.nodes:
            return []
        explanations = []
        for number, node in enumerate(self.nodes, start=1):
            outputs = self.probe.target.outputs_to_explain(inference.outputs[node])[:MOST_OUTPUTS]
            inquiries = [Inquiry(self.probe, node, output, inference.predictions[:, output]) for output in outputs]
            of_node = [inquiry.explanation() for inquiry in inquiries]
            plot_explanation(folder / f"explanation-{number}.png", of_node)
            explanations += of_node
            advance(1)
        write_text(folder / "explanations.csv", explanations_table(explanations).csv())
        opening = "An effect is how much a cause raises the prediction: explanations.csv, explanation-1.png"
        if len(self.nodes) > 1:
            opening += f" to explanation-{len(self.nodes)}.png"
        return [opening, *map(explanation_text, explanations)]

    def _rank_columns(self, folder: Path) -> str:
        from gcn_runner.reports.plots.explanations import plot_importance

        if not self.probe.columns.names:
            return "The graph has no feature columns to rank."
        importance = importance_of(self.probe)
        if importance is None:
            return "The columns are not ranked, since there are no labelled nodes to validate on."
        measure = self.probe.target.measures[0]
        write_text(folder / "importance.csv", importance_table(importance, measure).csv())
        if importance.has_costs:
            plot_importance(folder / "importance.png", importance, measure)
        return importance_text(importance, measure)


def _nodes_named(graph: Graph, ids: Sequence[str]) -> list[int]:
    """An accent matches however it is encoded, as it does when the tables are read."""
    node_of = {unicodedata.normalize("NFC", name): node for node, name in enumerate(graph.node_ids)}
    nodes = []
    for name in dict.fromkeys(ids):
        node = node_of.get(unicodedata.normalize("NFC", name))
        if node is None:
            examples = some(graph.node_ids, IDS_AS_EXAMPLES)
            raise UserError(
                f"explain= names {quoted(name)}, and {graph.name} has no such node.\nIts ids are {examples}."
            )
        nodes.append(node)
    return nodes
