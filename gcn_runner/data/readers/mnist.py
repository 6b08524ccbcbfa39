"""MNIST's handwritten digits, as signals on the grid of their pixels (Defferrard et al. 2016)."""

from pathlib import Path

import numpy as np

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Split
from gcn_runner.data.neighbours import nearest_neighbours
from gcn_runner.data.readers.download import verified_files
from gcn_runner.data.signals import Signals, name_under, require_same_nodes, treatment_of, without_edges
from gcn_runner.settings.datasets import Mnist

SIDE = 28
WHITE = 255
DIGITS = tuple("0123456789")
TRAINING_FILE_EXAMPLES = 60_000
VALIDATION_EXAMPLES = 5000  # the first of those
IMAGES_HEADER = 16  # bytes
LABELS_HEADER = 8


def read_mnist(dataset: Mnist, data_dir: Path, treatment: Treatment | None) -> Signals:
    files = verified_files(dataset, data_dir)
    pixels = []
    digits = []
    for part in ("train", "t10k"):
        pixels.append(np.frombuffer(files[f"{part}-images-idx3-ubyte"], np.uint8, offset=IMAGES_HEADER))
        digits.append(np.frombuffer(files[f"{part}-labels-idx1-ubyte"], np.uint8, offset=LABELS_HEADER))
    signals = np.concatenate(pixels).reshape(-1, SIDE**2) / np.float32(WHITE)
    val, train, test = np.split(np.arange(len(signals)), [VALIDATION_EXAMPLES, TRAINING_FILE_EXAMPLES])

    positions = np.indices((SIDE, SIDE)).reshape(2, -1).T
    grid = nearest_neighbours(positions, dataset.neighbours)
    nodes = [str(pixel) for pixel in range(SIDE**2)]
    if treatment is None:
        treatment = treatment_of(dataset, nodes, channels=1, domain=grid)
    require_same_nodes(treatment, dataset.name, nodes, channels=1)
    return Signals(
        name=name_under(treatment, dataset.name),
        adjacency=without_edges(len(signals)),
        features=signals,
        labels=np.concatenate(digits).astype(np.int64),
        label_names=DIGITS,
        splits=(Split(train, val, test),),
        treatment=treatment,
        domain=grid,
    )
