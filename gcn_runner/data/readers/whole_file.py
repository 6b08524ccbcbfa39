"""A whole graph in one file or folder. The suffix chooses the reader."""

from dataclasses import replace

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.readers import npz, ogb, opening
from gcn_runner.data.readers.arrays import Edges, assemble
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import File, Npz

WITH_ATTRIBUTES = (".graphml", ".gml", ".gexf")


def read_npz(dataset: Npz, treatment: Treatment | None, labelled: bool) -> Graph:
    if (path := dataset.path) is None:
        raise UserError("dataset=npz needs a file.\nSet dataset.path=graph.npz.")
    if path.is_dir():
        raise UserError(f"{path} is a folder.\n{opening.WHOLE.format(path=path)}")
    opening.refuse_other_kinds(path, "path of dataset=npz", (".npz", ".zip"))
    with opening.opened(path, "path", 0) as file:
        return assemble(npz.raw_npz(path, file), dataset.scaling, treatment, labelled)


def read_file(dataset: File, treatment: Treatment | None, labelled: bool) -> Graph:
    if (path := dataset.path) is None:
        raise UserError("dataset=file needs a file or a folder.\nSet dataset.path=graph.graphml, say.")
    kind = opening.suffix(path)
    if kind in WITH_ATTRIBUTES:
        from gcn_runner.data.readers.tables.attributes import read_networkx_file  # imports DuckDB

        return read_networkx_file(path, dataset, treatment, labelled)
    if (
        dataset.features
        or dataset.categorical
        or dataset.unlabelled
        or {dataset.split, dataset.weight} - {"auto", None}
    ):
        raise UserError(
            f"{path} holds arrays, which have no columns to name.\n"
            "Of the settings for columns, it takes dataset.label, dataset.features=[], and null for the others."
        )
    if path.is_dir():
        raw = ogb.raw_ogb(path, dataset.label is not None)
    elif kind == ".npz":
        with opening.opened(path, "path", 0) as file:
            raw = npz.raw_npz(path, file, dataset.label)
    elif kind == ".mat":
        from gcn_runner.data.readers.matlab import raw_mat

        with opening.opened(path, "path", 4) as file:
            raw = raw_mat(path, file, dataset.label)
    else:
        opening.refuse_other_kinds(path, "path")
        problem = "is not .graphml, .gml, .gexf, .mat, .npz or an OGB folder" if path.exists() else "does not exist"
        raise UserError(f"{path} {problem}.\nCheck dataset.path. For a node table and an edge table, use dataset=csv.")
    raw = replace(
        raw,
        x=None if dataset.features == () else raw.x,
        masks=raw.masks if dataset.split else {},
        edges=raw.edges if dataset.weight else Edges(raw.edges.nodes, raw.edges.ends),
    )
    return assemble(raw, dataset.scaling, treatment, labelled)
