"""`task=spectrum`: a graph's frequencies, and what filters do to them."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.assembly import inputs
from gcn_runner.assembly.responses import ModelResponse, chosen_response, trained_response
from gcn_runner.assembly.signals import require_nodes
from gcn_runner.data.graph import Graph
from gcn_runner.reports.plots.spectrum import plot_spectrum
from gcn_runner.reports.spectrum import spectrum_text
from gcn_runner.results import tasks as records
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.response import learned_response
from gcn_runner.settings.run import Settings
from gcn_runner.spectral import catalog, derivation, survey
from gcn_runner.spectral.decompose import eigenbasis
from gcn_runner.spectral.eigenbasis import Eigenbasis
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.laplacian import computed_lambda_max
from gcn_runner.targets.catalog import target_of
from gcn_runner.targets.target import Target
from gcn_runner.tasks import Job

log = logging.getLogger(__name__)

EXACT_NODES = 5000  # up to here, decomposing takes seconds
DRAWN_NODES = 300  # past this, a drawing of the graph is a tangle
DEFAULT_MODEL = "gcn"


def prepare(settings: Settings) -> Job:
    checkpoint = Checkpoint.open(settings.source) if settings.source else None
    if checkpoint and checkpoint.members:
        log.info("The run is made of several models. This is the response of the best single one.")
        checkpoint = checkpoint.members[0]
    target = _target(settings, checkpoint)
    graph = target.graph
    require_nodes(graph, settings.task)
    log.info("%s", target.summary)
    learned = learned_response(checkpoint) if checkpoint else None
    response = _response(settings, checkpoint)
    identity = [graph.hash, settings.model.method, learned]
    if _names_a_model(settings):
        identity += response.identity if response else [settings.model.name]
    spectrum = Spectrum(settings, graph, _label_columns(target), response, learned)
    return Job(f"{graph.name} spectrum", identity, spectrum.run)


def _target(settings: Settings, checkpoint: Checkpoint | None) -> Target:
    if checkpoint is None:
        return target_of(settings.problem, inputs.any_graph_of(settings))
    problem = checkpoint.index.problem
    dataset = inputs.dataset_after(checkpoint.dataset, settings)
    return target_of(problem, inputs.any_graph_of(settings, dataset, problem))


def _response(settings: Settings, checkpoint: Checkpoint | None) -> ModelResponse | None:
    if checkpoint and not _names_a_model(settings):
        return trained_response(checkpoint)
    response = chosen_response(settings)
    if response is None:
        log.info("%s has no one response, so it is left out of the plots.", settings.model.name)
    return response


def _names_a_model(settings: Settings) -> bool:
    """`model.method` alone does not: it says how the eigenvalues are found."""
    typed = [key for key in settings.given if key.partition(".")[0] in ("model", "K") and key != "model.method"]
    return bool(typed) or settings.model.name != DEFAULT_MODEL


def _label_columns(target: Target) -> np.ndarray | None:
    """None unless the nodes have labels that differ."""
    columns = target.label_columns()
    if columns is None or len(columns) != target.graph.nodes or not survey.centred(columns).any():
        return None
    return columns


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Gathers the content of `spectrum.json`, from which the plots and the closing text are made."""

    settings: Settings
    graph: Graph
    labels: np.ndarray | None
    response: ModelResponse | None
    learned: dict[str, Any] | None

    def run(self, folder: Path) -> str:
        basis = self._basis(self_loops=0.0)
        result = {
            "dataset": self.graph.name,
            "data": {"hash": self.graph.hash, **self.graph.facts},
            **self._of_graph(basis),
            **self._of_labels(basis),
            "learned": self.learned,
            **self._of_model(),
        }
        plots = plot_spectrum(folder, result)
        records.Spectrum.model_validate(result).write(folder)
        return spectrum_text(result, plots)

    def _basis(self, self_loops: float) -> Eigenbasis | None:
        """None where estimates have to do."""
        is_asked_for = self.settings.model.method == "exact" and not self_loops
        if self.graph.nodes > EXACT_NODES and not is_asked_for:
            return None
        return eigenbasis(self.graph.adjacency, self_loops, cache_dir=self.settings.cache_dir)

    def _of_graph(self, basis: Eigenbasis | None) -> dict[str, Any]:
        adjacency = self.graph.adjacency
        plain = survey.eigenvalues(adjacency, 0.0, basis)
        with_loops = survey.eigenvalues(adjacency, 1.0, self._basis(self_loops=1.0))
        frequencies = basis.frequencies if basis else np.linspace(0, plain["max"], 2001)
        return {
            "lambda_max": plain["max"],
            "lambda_max_self_loops": with_loops["max"],
            "bands": survey.BANDS.tolist(),
            "eigenvalues": plain,
            "eigenvalues_self_loops": with_loops,
            "growth": survey.growth(adjacency),
            "heat_error": survey.heat_errors(frequencies),
        }

    def _of_labels(self, basis: Eigenbasis | None) -> dict[str, Any]:
        if self.labels is None:
            return {"labels": None, "shuffled_labels": None}
        labelled = self.graph.labelled
        shuffled = self.labels.copy()
        shuffled[labelled] = np.random.default_rng(0).permutation(shuffled[labelled])
        return {
            "labels": survey.label_energy(self.graph.adjacency, self.labels, basis),
            "shuffled_labels": survey.label_energy(self.graph.adjacency, shuffled, basis),
        }

    def _of_model(self) -> dict[str, Any]:
        """The pictures of the response, and of the graph itself if it is small."""
        result: dict[str, Any] = dict.fromkeys(("response", "merging", "drawing", "impulse"))
        adjacency = self.graph.adjacency
        nodes = derivation.largest_component(adjacency)
        component = adjacency[nodes][:, nodes] if 1 < len(nodes) <= DRAWN_NODES else None
        if component is not None:
            result["drawing"] = {"nodes": nodes.tolist(), **derivation.drawing(component)}
        if self.response is None:
            return result

        filter = self._with_lambda_max(self.response.filter)
        tolerance = self.response.tolerance
        result["response"] = {
            "model": self.response.model,
            "trained": self.response.is_trained,
            "self_loops": filter.self_loops,
            "lambda_max": filter.lambda_max,
            **derivation.response_and_fits(filter, tolerance),
        }
        if component is not None:
            result["impulse"] = derivation.impulse(filter, tolerance, component)
        if self.labels is not None and self.labels.shape[1] > 1:
            compared = {DEFAULT_MODEL: catalog.gcn(), self.response.model: filter}
            result["merging"] = {
                model: derivation.merging(its_filter, tolerance, adjacency, self.labels)
                for model, its_filter in compared.items()
            }
        return result

    def _with_lambda_max(self, filter: Filter) -> Filter:
        if filter.lambda_max is not None:
            return filter
        return replace(filter, lambda_max=computed_lambda_max(self.graph.adjacency, filter.self_loops))
