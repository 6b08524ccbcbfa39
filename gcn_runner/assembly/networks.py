"""A network, or a torch module, as a predictor."""

from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gcn_runner.assembly.losses import own_loss
from gcn_runner.assembly.models import Blueprint, build
from gcn_runner.assembly.readouts import readout_of, require_readable
from gcn_runner.assembly.signals import require_suited
from gcn_runner.data.graph import Split
from gcn_runner.errors import UserError
from gcn_runner.predictors.interface import Advance, Predictor, Setup
from gcn_runner.results.checkpoint import TrainedRun
from gcn_runner.settings.model import Design
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.targets.target import Target
from gcn_runner.training.records import Chunk

if TYPE_CHECKING:  # torch comes last, so that mistakes are quick to show
    from gcn_runner.nn.model import Encoder, Model, Weights

NO_ITEMS = np.empty(0, np.int64)


class NetworkPredictor(Predictor):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        blueprint = Blueprint(setup.design, setup.filter, setup.module)
        self.readout = readout_of(setup.design, setup.settings.train, setup.target, setup.graph)
        self.encoder, self.propagator = build(
            blueprint, setup.graph, self.readout.channels, setup.backend, setup.cache_dir, setup.lambda_max
        )
        self.model = self._model_over(self.encoder, train_items=NO_ITEMS)  # a stored run brings its own prior
        self.parameters = self.model.footprint.parameters
        self._viewed_items: np.ndarray | None = None
        self._view: Any = None

    def _model_over(self, encoder: "Encoder", train_items: np.ndarray) -> "Model":
        from gcn_runner.nn.prior import WithPrior

        model = self.readout.over(encoder)
        prior = self.setup.target.prior_outputs(train_items, self.setup.settings.train)
        if prior is None:
            return model
        return WithPrior(model, prior)

    @classmethod
    def check(cls, design: Design, filter: Filter | None, settings: Settings, target: Target) -> None:
        require_suited(design, filter, settings.train, target.graph)
        require_readable(design, filter, settings.train, target)

    @classmethod
    def train(
        cls, on_split: Callable[[Split], Self], splits: list[Split], seeds: np.ndarray, advance: Advance
    ) -> Generator[Chunk, None, None]:
        from gcn_runner.training.trainer import train_all

        setup = on_split(splits[0]).setup
        further_loss = own_loss(setup.settings.train, setup.settings.config_dirs)

        def model_on(split: Split) -> "Model":
            network = on_split(split)
            encoder = network.encoder
            if further_loss is not None:
                encoder = further_loss.added_to(encoder, network.setup.graph, setup.target, split)
            return network._model_over(encoder, split.train)

        return train_all(model_on, setup.settings.train, setup.target, splits, seeds, advance)

    def outputs(self, run: TrainedRun, items: np.ndarray) -> np.ndarray:
        if items is not self._viewed_items:  # run after run asks for the same items
            self._view = self.model.view(items)
            self._viewed_items = items
        return self._apply(self.model.forward, run, self._view)

    def embeddings(self, run: TrainedRun, items: np.ndarray) -> np.ndarray:
        return self._apply(self.model.embed, run, self.encoder.view(items))

    def _apply(self, method: Callable[..., Any], run: TrainedRun, view: Any) -> np.ndarray:
        import torch

        with torch.no_grad(), self.model.backend.ops() as ops:
            return method(ops, self._weights(run), view)[0].cpu().numpy().copy()

    def _weights(self, run: TrainedRun) -> "Weights":
        """The run's weights, as a chunk of one seed."""
        import torch

        initial = self.model.initial(np.array([run.seed]))  # a module may draw more than its weights from the seed
        expected = {name: tuple(values.shape[1:]) for name, values in initial.items()}
        saved = {name: values.shape for name, values in run.weights.items()}
        for name in sorted({*expected, *saved}):
            if expected.get(name) != saved.get(name):
                raise UserError(
                    f"The saved weights do not fit the model: {name} is {saved.get(name, 'absent')} in the run, and "
                    f"{expected.get(name, 'absent')} in the model.\nName the model as it was trained."
                )
        return {name: torch.tensor(values[None]).to(initial[name]) for name, values in run.weights.items()}

    def require_memory(self) -> None:
        from gcn_runner.ops.layout import seed_bytes

        backend = self.model.backend
        without_gradients = seed_bytes(backend, self.model.footprint) / 2
        backend.require_memory(without_gradients, "Predicting on this graph", "Use a part of the graph.")

    @property
    def device(self) -> str:
        return str(self.setup.backend.device)
