"""Which candidates `model=auto` tries on a graph, and with what settings. Its statistics decide, and never its name."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import scipy.sparse as sp

from gcn_runner.assembly.models import backend_of
from gcn_runner.assembly.training import Training
from gcn_runner.data.graph import Graph
from gcn_runner.settings.checking import checked
from gcn_runner.settings.datasets import InMemory, Scaling
from gcn_runner.settings.keys import differing, group_of
from gcn_runner.settings.portfolio import Candidate, portfolio_for
from gcn_runner.settings.run import Settings
from gcn_runner.tuning.estimates import whole_graph_bytes
from gcn_runner.tuning.space import full_key
from gcn_runner.tuning.trials import AT_ONCE, Trial

log = logging.getLogger(__name__)

FEW_LABELS = 0.2  # the share of training nodes under which the others are worth a loss of their own


class Field(NamedTuple):
    """The `entrants` compete. The `guests` are candidates that only an ensemble asks for."""

    entrants: list[Trial]
    guests: list[Trial]


def field_for(job: Training) -> Field:
    """A trial for each candidate that suits the job's graph."""
    portfolio = portfolio_for(job.settings.problem.name)
    scalings = open_scalings(job)

    def trials(candidates: Sequence[Candidate]) -> list[Trial]:
        return [_entrant(job.settings, candidate, scalings) for candidate in candidates]

    if portfolio.in_batches and not _fits_whole(job):
        log.info(
            "%s is too large to train on whole, so the search is among models that train in batches.", job.graph.name
        )
        return Field(trials(portfolio.in_batches), guests=[])
    has_few_labels = len(job.splits[0].train) < FEW_LABELS * job.graph.nodes
    candidates = portfolio.always + (portfolio.for_few_labels if has_few_labels else portfolio.for_many_labels)
    guests = portfolio.for_ensembles if job.settings.tune.ensemble else ()
    return Field(trials(candidates), trials(guests))


def _fits_whole(job: Training) -> bool:
    """Whether there is room for a plain GCN in each of the trials that run at once."""
    backend = backend_of(job.settings)
    return min(backend.threads, AT_ONCE) * whole_graph_bytes(job.target) <= backend.free_memory()


def open_scalings(job: Training) -> tuple[Scaling, ...]:
    """The values of `dataset.scaling` that are worth trying, the usual one first. None, if the user chose one."""
    dataset = job.settings.dataset
    if isinstance(dataset, InMemory):
        is_chosen = dataset.scaling != "auto"
    else:
        is_chosen = "dataset.scaling" in job.settings.given
    if is_chosen:
        return ()
    scalings = _scalings_for(job.graph)
    combines_trials = job.settings.tune.ensemble or job.settings.tune.each_split
    if combines_trials and "standard" in scalings:  # a stored run could not make the others' features from its own
        return ("standard",)
    return scalings


def _scalings_for(graph: Graph) -> tuple[Scaling, ...]:
    if graph.treatment["kind"] == "identity" or not graph.treatment.get("width"):
        return ()
    are_counts = sp.issparse(graph.features) and graph.features.min() >= 0
    if not are_counts:
        return ("standard", "none")
    if graph.treatment["kind"] == "standard":
        return ("standard", "rows")
    return ("rows", "none")


def has_fixed_epochs(trial: Trial, job: Settings) -> bool:
    """Whether the user typed its epochs, or a `train=` whose epochs replace those that its candidate asks for."""
    assert trial.candidate is not None
    return "train.epochs" in job.given or ("train" in job.given and "train.epochs" in trial.candidate.changes)


def _is_fixed(key: str, job: Settings) -> bool:
    """What the user typed holds for every candidate, and a typed `train=` fixes that whole group."""
    if group_of(key) == "train" and "train" in job.given:
        return True
    return key in map(full_key, job.given)


def _entrant(job: Settings, candidate: Candidate, scalings: tuple[Scaling, ...]) -> Trial:
    origin = job.origin.candidates[candidate.label]
    settings = checked(origin).model_copy(update={"dataset": job.dataset, "tune": job.tune})
    # A model's file may have values for a data set that it knows by name. Those are put back to its general ones.
    general = checked(origin.on_unnamed_graph())
    changes = differing(_model_and_training(general), _model_and_training(settings))
    changes.update(candidate.changes)
    changes["train.monitor"] = job.train.monitor
    if scalings:
        usual = scalings[0]
        changes["dataset.scaling"] = "none" if candidate.raw_counts and usual == "rows" else usual
    allowed = {key: value for key, value in changes.items() if key == "train.monitor" or not _is_fixed(key, job)}
    return Trial(settings, allowed, candidate)


def _model_and_training(settings: Settings) -> dict[str, Any]:
    record = settings.record()
    values = {}
    for group in ("model", "train"):
        for name, value in record[group].items():
            values[full_key(f"{group}.{name}")] = value
    return values
