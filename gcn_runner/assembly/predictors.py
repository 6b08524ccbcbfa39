"""The predictor that each value of `model.predictor` stands for."""

from collections.abc import Iterator
from contextlib import contextmanager

from gcn_runner import machine, mapped
from gcn_runner.assembly.ensembles import Ensemble
from gcn_runner.assembly.networks import NetworkPredictor
from gcn_runner.data.limits import SMALLER
from gcn_runner.data.signals import Signals
from gcn_runner.errors import OutOfMemory, UserError
from gcn_runner.nn.architectures import traits_of
from gcn_runner.predictors.ica import IterativeClassification
from gcn_runner.predictors.interface import Predictor, Setup
from gcn_runner.predictors.propagation import LabelPropagation
from gcn_runner.predictors.smoothing import Smoothed
from gcn_runner.predictors.trees.predictor import Trees
from gcn_runner.settings.model import Design
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.laplacian import BYTES_PER_ENTRY
from gcn_runner.targets.target import Target

PREDICTORS: dict[str, type[Predictor]] = {
    "network": NetworkPredictor,
    "ensemble": Ensemble,
    "trees": Trees,
    "lp": LabelPropagation,
    "ica": IterativeClassification,
}


def predictor_type(design: Design) -> type[Predictor]:
    if design.predictor not in PREDICTORS:
        choices = [name for name, kind in PREDICTORS.items() if kind is not Ensemble]  # which only a search makes
        raise UserError(f"There is no model.predictor={design.predictor}. Choose from {', '.join(choices)}.")
    return PREDICTORS[design.predictor]


def predictor_of(setup: Setup) -> Predictor:
    _require_room_for_edges(setup)
    predictor = predictor_type(setup.design)(setup)
    if setup.design.smooth:
        return Smoothed(predictor)
    return predictor


def _require_room_for_edges(setup: Setup) -> None:
    """All but a network on hops make their own copy of the adjacency, before they can tell what else they need."""
    design = setup.design
    is_in_batches = traits_of(design).reads_hops and not design.smooth
    needed = BYTES_PER_ENTRY * setup.graph.adjacency.nnz
    if needed < mapped.LARGE or is_in_batches or predictor_type(design) is Ensemble:
        return
    cure = "Leave out model.smooth." if traits_of(design).reads_hops else SMALLER
    machine.require_memory(needed, f"Holding the whole graph for {design.name}", cure)


@contextmanager
def advising_batches(design: Design, target: Target) -> Iterator[None]:
    """Name `model=sign` in a refusal for lack of memory, where it would help."""
    try:
        yield
    except OutOfMemory as error:
        if target.items_are_pairs or isinstance(target.graph, Signals) or traits_of(design).reads_hops:
            raise
        raise OutOfMemory(f"{error} For a large graph, use model=sign, which trains in batches from disk.") from None


def check_predictor(design: Design, filter: Filter | None, settings: Settings, target: Target) -> None:
    predictor_type(design).check(design, filter, settings, target)
    if design.smooth:
        Smoothed.check(design, filter, settings, target)
