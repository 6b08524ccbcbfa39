"""`task=spectrum`: a graph's frequencies, and what filters do to them."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.assembly import inputs
from gcn_runner.data.graph import UNLABELLED, Graph
from gcn_runner.files import write_json
from gcn_runner.reports.plots.spectrum import plot_spectrum
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.formats import FORMAT
from gcn_runner.results.response import learned_response
from gcn_runner.settings.run import Settings
from gcn_runner.spectral import survey
from gcn_runner.spectral.decompose import eigenbasis
from gcn_runner.tasks import Job

log = logging.getLogger(__name__)

EXACT_NODES = 5000  # up to here, decomposing takes seconds
SMOOTH = 0.75  # labels whose mean frequency is under this share of the shuffled labels' count as smooth


def prepare(settings: Settings) -> Job:
    checkpoint = Checkpoint.open(settings.source) if settings.source else None
    graph = inputs.any_graph_of(settings, inputs.dataset_after(checkpoint.dataset, settings) if checkpoint else None)
    log.info("%s", inputs.facts_line(graph))
    learned = learned_response(checkpoint) if checkpoint else None
    identity = [graph.hash, settings.model.method, learned]
    return Job(f"{graph.name} spectrum", identity, partial(_run, settings, graph, learned))


def _run(settings: Settings, graph: Graph, learned: dict[str, Any] | None, folder: Path) -> str:
    adjacency, small = graph.adjacency, graph.nodes <= EXACT_NODES
    exact = small or settings.model.method == "exact"
    basis = eigenbasis(adjacency, 0.0, None, settings.cache_dir) if exact else None
    plain = survey.eigenvalues(adjacency, 0.0, basis)
    looped = survey.eigenvalues(adjacency, 1.0, eigenbasis(adjacency, 1.0, None, settings.cache_dir) if small else None)
    result = {
        "format": FORMAT,
        "dataset": graph.name,
        "data": {"hash": graph.hash, **graph.facts},
        "lambda_max": plain["max"],
        "lambda_max_self_loops": looped["max"],
        "bands": survey.BANDS.tolist(),
        "eigenvalues": plain,
        "eigenvalues_self_loops": looped,
        "growth": survey.growth(adjacency),
        "heat_error": survey.heat_errors(basis.frequencies if basis else np.linspace(0, plain["max"], 2001)),
        "labels": None,
        "shuffled_labels": None,
        "learned": learned,
    }
    known = graph.labels != UNLABELLED
    if len(np.unique(graph.labels[known])) > 1:
        shuffled = graph.labels.copy()
        shuffled[known] = np.random.default_rng(0).permutation(shuffled[known])
        result["labels"] = survey.label_energy(adjacency, graph.labels, basis)
        result["shuffled_labels"] = survey.label_energy(adjacency, shuffled, basis)
    plots = plot_spectrum(folder, result)
    write_json(folder / "spectrum.json", result)
    return "\n".join([*_facts(result), f"Plots: {', '.join(plots)}"])


def _facts(result: dict[str, Any]) -> list[str]:
    plain, norms = result["eigenvalues"], result["growth"]
    lines = [f"λmax is {result['lambda_max']:.5f}, and {result['lambda_max_self_loops']:.5f} with self-loops."]
    if plain["exact"]:
        copies = " / ".join(f"{count:,}" for count in plain["multiplicity"].values())
        lines.append(f"{plain['distinct']:,} distinct eigenvalues; 0 / 1 / 2 occur {copies} times.")
    else:
        lines.append("The graph is large, so the distributions are estimates. model.method=exact decomposes it.")
    lines.append(
        f"After {survey.STEPS} passes a unit signal has norm {norms['single_param'][-1]:.3g} under I + S, "
        f"and {norms['gcn'][-1]:.3g} under the renormalized filter."
    )
    errors = result["heat_error"]["5"]
    lines.append(f"Order K misses exp(-5L) by {errors[3]:.2g} at K=3, and by {errors[10]:.2g} at K=10.")
    if result["labels"]:
        own, chance = (result[key]["mean_frequency"] for key in ("labels", "shuffled_labels"))
        if own < SMOOTH * chance:
            verdict = "They are smooth, so a low-pass model such as gcn suits this graph."
        elif result["data"]["unlabelled"] > result["data"]["nodes"] / 4:
            verdict = "Too many nodes have no label for that to say much."
        else:
            verdict = "They are not smooth, so try a learned response too, such as model=cheb or model=gpr."
        lines.append(f"The labels' mean frequency is {own:.2f}, against {chance:.2f} when shuffled. {verdict}")
    return lines
