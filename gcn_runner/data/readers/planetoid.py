"""Cora, Citeseer and Pubmed, as Kipf and Welling read them.

Unlike PyG's reader, this one keeps the self-loops in the files and leaves Citeseer's 15 nodes without
features unlabelled.
"""

import pickle
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Treatment, of_word_counts
from gcn_runner.data.graph import UNLABELLED, Graph, Split, undirected
from gcn_runner.data.readers.download import verified_files
from gcn_runner.files import Arrays, cached
from gcn_runner.settings.datasets import Planetoid

VALIDATION_NODES = 500


def read_planetoid(dataset: Planetoid, data_dir: Path, cache_dir: Path, treatment: Treatment | None = None) -> Graph:
    cache_file = cache_dir / "graphs" / f"{dataset.name}-1.safetensors"
    arrays = cached(cache_file, lambda: _parse(dataset.name, verified_files(dataset, data_dir)))
    labels = arrays["labels"]
    words = sp.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape=tuple(arrays["shape"]))
    features, treatment = of_word_counts(words, dataset.name, dataset.scaling, treatment)
    return Graph(
        name=dataset.name,
        adjacency=undirected(arrays["sources"], arrays["targets"], len(labels)),
        features=features,
        labels=labels,
        label_names=tuple(str(label) for label in range(labels.max() + 1)),
        splits=(Split(arrays["train"], arrays["val"], arrays["test"]),),
        treatment=treatment,
    )


def _parse(name: str, files: dict[str, bytes]) -> Arrays:
    """Plain arrays from the published files, whose checksums have been verified.

    `allx` and `ally` hold the words and one-hot labels of the first nodes, in order. Row i of `tx` and `ty` is the
    test node on line i of `test.index`. `y` has a row for each training node, and `graph` lists each node's neighbours.
    """

    def unpickled(part: str) -> Any:
        with warnings.catch_warnings(action="ignore"):  # the pickles name modules of old numpy and scipy
            return pickle.loads(files[f"ind.{name}.{part}"], encoding="latin1")

    neighbours = unpickled("graph")
    nodes = len(neighbours)
    edges = np.array([(node, neighbour) for node in neighbours for neighbour in neighbours[node]])

    first_words = unpickled("allx")
    test_nodes = np.array(files[f"ind.{name}.test.index"].split(), dtype=np.int64)
    node_of_row = np.concatenate([np.arange(first_words.shape[0]), test_nodes])
    entries = sp.vstack([first_words, unpickled("tx")]).tocoo()
    words = sp.csr_array((entries.data, (node_of_row[entries.row], entries.col)), shape=(nodes, entries.shape[1]))

    labels = np.full(nodes, UNLABELLED, np.int64)
    labels[node_of_row] = np.vstack([unpickled("ally"), unpickled("ty")]).argmax(axis=1)
    training_nodes = len(unpickled("y"))
    return {
        "sources": edges[:, 0],
        "targets": edges[:, 1],
        "data": words.data,
        "indices": words.indices,
        "indptr": words.indptr,
        "shape": np.array(words.shape),
        "labels": labels,
        "train": np.arange(training_nodes),
        "val": np.arange(training_nodes, training_nodes + VALIDATION_NODES),
        "test": np.sort(test_nodes),
    }
