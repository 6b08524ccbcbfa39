"""What other code may ask about a network, so that none of it tests a network's name."""

from collections.abc import Sequence
from dataclasses import dataclass

from gcn_runner.settings.model import Design

# Settings that reach only a network that lists them in `always_reads`.
RARE_SETTINGS = ("identity_lambda", "hidden_decay", "widths", "pooling", "coarsening_seed")


@dataclass(frozen=True)
class Traits:
    """The defaults describe a plain stack of layers.

    Attributes:
        unused: The model's settings that it has no place for. `key=value` names one value of a setting.
        always_reads: The settings that bear on it whatever the others are.
        reads_signals: Its rows are examples, each a signal on one graph, and not the nodes of a graph.
        reads_hops: Its inputs are the features and K hops of them, which are computed before it trains.
        fixed_filter: It needs a filter of one term that learns nothing.
        repeats_filter: K is how often it applies the filter, and not the filter's order.
        filters_features: It filters the features themselves, so they are made dense.
        filters_every_layer: Its hidden layers all filter, whatever `model.propagate` says.
        filters_outputs: It filters its outputs, whatever `model.propagate` says.
        separate_head: `model.layers` counts the hidden layers alone, and not the map to the outputs.
        extra_work: What it computes besides its hidden layers, as a number of such layers. Searches budget by it.
    """

    unused: tuple[str, ...] = ()
    always_reads: tuple[str, ...] = ()
    reads_signals: bool = False
    reads_hops: bool = False
    fixed_filter: bool = False
    repeats_filter: bool = False
    filters_features: bool = False
    filters_every_layer: bool = False
    filters_outputs: bool = False
    separate_head: bool = False
    extra_work: int = 0

    def unused_settings(self, design: Design) -> list[str]:
        keys = [key for key in RARE_SETTINGS if key not in self.always_reads]
        for entry in self.unused:
            key, _, value = entry.partition("=")
            if not value or getattr(design, key) == value:
                keys.append(key)
        return keys

    def hidden_layers(self, design: Design) -> int:
        return design.layers if self.separate_head else design.layers - 1

    def response_layers(self, design: Design) -> Sequence[int]:
        """The layers that have a frequency response to show. There are none where no one filter serves all nodes."""
        if self.repeats_filter or self.reads_signals:
            return []
        if self.fixed_filter:
            return [0]  # all layers have the same
        if self.filters_every_layer:
            return range(design.layers)
        return design.filtering_layers
