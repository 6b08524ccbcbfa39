"""Cora, Citeseer and Pubmed, as Kipf and Welling read them.

Unlike PyG's reader, this one keeps the self-loops in the files and leaves Citeseer's 15 nodes without
features unlabelled.
"""

import pickle
import warnings
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Treatment, of_word_counts
from gcn_runner.data.graph import UNLABELLED, Graph, Split, undirected
from gcn_runner.data.readers.download import verified_files
from gcn_runner.files import Arrays, cached
from gcn_runner.settings.datasets import Planetoid

VALIDATION_NODES = 500


def read_planetoid(dataset: Planetoid, data_dir: Path, cache_dir: Path, treatment: Treatment | None = None) -> Graph:
    arrays = cached(
        cache_dir / "graphs" / f"{dataset.name}-1.safetensors",
        lambda: _parse(verified_files(dataset, data_dir)),
    )
    labels = arrays["labels"]
    words = sp.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape=tuple(arrays["shape"]))
    matrix, treatment = of_word_counts(words, dataset.name, dataset.scaling, treatment)
    return Graph(
        name=dataset.name,
        adjacency=undirected(arrays["sources"], arrays["targets"], len(labels)),
        features=matrix,
        labels=labels,
        classes=tuple(str(label) for label in range(labels.max() + 1)),
        splits=(Split(arrays["train"], arrays["val"], arrays["test"]),),
        treatment=treatment,
    )


def _parse(files: dict[str, bytes]) -> Arrays:
    files = {name.split(".", 2)[2]: content for name, content in files.items()}  # ind.cora.x is x
    test = np.array(files.pop("test.index").split(), dtype=np.int64)
    with warnings.catch_warnings(action="ignore"):  # the pickles name modules of old numpy and scipy
        parts = {name: pickle.loads(content, encoding="latin1") for name, content in files.items()}

    # `allx` holds the first nodes in order, and row i of `tx` is node test[i].
    nodes = len(parts["graph"])
    node_of_row = np.concatenate([np.arange(parts["allx"].shape[0]), test])
    rows = sp.vstack([parts["allx"], parts["tx"]]).tocoo()
    words = sp.csr_array((rows.data, (node_of_row[rows.row], rows.col)), shape=(nodes, rows.shape[1]))
    labels = np.full(nodes, UNLABELLED, np.int64)
    labels[node_of_row] = np.vstack([parts["ally"], parts["ty"]]).argmax(axis=1)
    edges = np.array([(node, other) for node, others in parts["graph"].items() for other in others])
    train = len(parts["y"])
    return {
        "sources": edges[:, 0],
        "targets": edges[:, 1],
        "data": words.data,
        "indices": words.indices,
        "indptr": words.indptr,
        "shape": np.array(words.shape),
        "labels": labels,
        "train": np.arange(train),
        "val": np.arange(train, train + VALIDATION_NODES),
        "test": np.sort(test),
    }
