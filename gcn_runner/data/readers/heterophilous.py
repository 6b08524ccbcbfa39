"""Graphs whose edges often join different classes, as Platonov et al. 2023 publish them, with ten splits each."""

import io
from dataclasses import replace
from pathlib import Path

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.readers.arrays import assemble
from gcn_runner.data.readers.download import verified_files
from gcn_runner.data.readers.npz import raw_npz
from gcn_runner.settings.datasets import Heterophilous


def read_heterophilous(
    dataset: Heterophilous, data_dir: Path, treatment: Treatment | None, reader: LabelReader
) -> Graph:
    file = f"{dataset.name}.npz"
    content = verified_files(dataset, data_dir)[file]
    raw = raw_npz(Path(file), io.BytesIO(content))
    assert raw.y is not None
    names = [str(number) for number in range(int(raw.y.values.max()) + 1)]  # they are names, and no measurements
    return assemble(replace(raw, class_names=names), dataset.scaling, treatment, reader)
