"""`task=predict` for links: each node's best new ones, or the scores of the pairs in a file."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gcn_runner.assembly.linking import Linker, require_searchable, retests
from gcn_runner.data.pairs import codes_of
from gcn_runner.data.wording import counted
from gcn_runner.predictors.interface import Module
from gcn_runner.reports.node_tables import write_node_table
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.record import spreads
from gcn_runner.results.tasks import Prediction
from gcn_runner.settings.run import Settings
from gcn_runner.targets.links.shortlist import ScoredPairs
from gcn_runner.targets.target import Target
from gcn_runner.tasks.retesting import retest_text, scored_runs, write_embeddings

log = logging.getLogger(__name__)


class PredictingLinks:
    def __init__(self, settings: Settings, checkpoint: Checkpoint, target: Target, module: Module | None) -> None:
        self._settings = settings
        self._checkpoint = checkpoint
        self._target = target
        self._module = module
        self._ids = target.graph.node_ids
        self._listed = None if settings.pairs is None else self._read(settings.pairs)
        if settings.pairs is None and settings.top:
            require_searchable(target.graph.nodes)

    def _read(self, path: Path) -> np.ndarray:
        from gcn_runner.data.readers.tables.pair_file import read_pairs  # imports DuckDB

        notes: list[str] = []
        ends = read_pairs(path, self._ids, self._checkpoint.dataset.get("encoding", "utf-8"), notes)
        for note in notes:
            log.info("%s", note)
        return ends

    def run(self, folder: Path) -> str:
        checkpoint = self._checkpoint
        target = self._target
        linker = Linker(checkpoint, target, self._settings, self._module)
        lines = self._write_links(folder / "predictions.csv", linker)
        if self._settings.embeddings:
            lines.append(write_embeddings(folder, {"id": self._ids}, linker.embeddings(), None, linker.runs[0].seed))

        runs = scored_runs(target, retests(checkpoint, target, self._settings, self._module))
        if checkpoint.is_own(target.graph):
            lines.append(f"{retest_text(checkpoint, target, runs)}, with the held-out edges hidden again")
        graph = target.graph
        Prediction(
            dataset=graph.name, model=checkpoint.design.name, nodes=graph.nodes, **spreads(runs), runs=runs
        ).write(folder)
        return "\n".join(lines)

    def _write_links(self, path: Path, linker: Linker) -> list[str]:
        """Returns a line about them, if any were asked for."""
        top = self._settings.top
        nodes = linker.graph.nodes
        if self._listed is not None:
            scored = linker.scored(*self._listed)
            is_edge = self._target.truth(codes_of(scored.sources, scored.targets, nodes))
            self._write(path, scored, {"known": ["yes" if known else "no" for known in is_edge]})
            what = f"Scored {counted(len(is_edge), 'pair')}"
        elif top:
            scored = linker.best(top)
            self._write(path, scored, {"rank": [str(rank) for rank in scored.ranks]})
            what = f"Found the best {counted(top, 'new link')} for each of {nodes:,} nodes"
        else:
            return []
        return [f"{what}, with all known edges and the mean of {counted(len(linker.runs), 'run')}: {path.name}"]

    def _write(self, path: Path, scored: ScoredPairs, further_columns: dict[str, Sequence[str]]) -> None:
        ends = {
            "source": [self._ids[node] for node in scored.sources],
            "target": [self._ids[node] for node in scored.targets],
        }
        numbers = np.column_stack([scored.scores, scored.logits])
        write_node_table(path, ends, ["score", "logit"], numbers, further_columns)
