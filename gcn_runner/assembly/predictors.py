"""The predictor that each value of `model.predictor` stands for."""

from gcn_runner.assembly.networks import NetworkPredictor
from gcn_runner.errors import UserError
from gcn_runner.predictors.interface import Predictor, Setup
from gcn_runner.predictors.trees.predictor import Trees
from gcn_runner.settings.model import Design

PREDICTORS: dict[str, type[Predictor]] = {
    "network": NetworkPredictor,
    "trees": Trees,
}


def predictor_type(design: Design) -> type[Predictor]:
    if design.predictor not in PREDICTORS:
        raise UserError(f"There is no model.predictor={design.predictor}. Choose from {', '.join(PREDICTORS)}.")
    return PREDICTORS[design.predictor]


def predictor_of(setup: Setup) -> Predictor:
    return predictor_type(setup.design)(setup)
