"""A whole graph in one file or folder. The suffix chooses the reader."""

from dataclasses import replace
from pathlib import Path

from gcn_runner.data.disk import NO_DISK, Disk
from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.readers import npz, ogb, opening
from gcn_runner.data.readers.arrays import RawGraph, assemble
from gcn_runner.data.readers.named_arrays import AUTO
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import File, Npz

WITH_ATTRIBUTES = (".graphml", ".gml", ".gexf", ".json")
NPZ_SWELLING = 0  # only the arrays that are needed are loaded, each after a check of its own
MAT_SWELLING = 4


def read_npz(dataset: Npz, treatment: Treatment | None, reader: LabelReader, disk: Disk) -> Graph:
    path = dataset.path
    if path is None:
        raise UserError("dataset=npz needs a file.\nSet dataset.path=graph.npz.")
    if path.is_dir():
        raise UserError(f"{path} is a folder.\n{opening.WHOLE.format(path=path)}")
    opening.refuse_other_kinds(path, "path of dataset=npz", (".npz", ".zip"))
    with opening.opened(path, "path", NPZ_SWELLING) as file:
        raw = npz.raw_npz(path, file, disk)
    return assemble(raw, dataset.scaling, treatment, reader)


def read_file(dataset: File, treatment: Treatment | None, reader: LabelReader, disk: Disk = NO_DISK) -> Graph:
    path = dataset.path
    if path is None:
        raise UserError("dataset=file needs a file or a folder.\nSet dataset.path=graph.graphml, say.")
    if dataset.adjacency != AUTO and opening.suffix(path) not in (".npz", ".mat"):
        raise UserError(f"dataset.adjacency names an array of an .npz or .mat file, and {path} is neither.")
    if opening.suffix(path) in WITH_ATTRIBUTES:
        from gcn_runner.data.readers.attributed.files import read_attributed_file  # imports DuckDB

        return read_attributed_file(path, dataset, treatment, reader)
    _refuse_column_names(path, dataset)
    raw = _without_ignored_parts(_read_arrays(path, dataset, disk), dataset)
    return assemble(raw, dataset.scaling, treatment, reader)


def _refuse_column_names(path: Path, dataset: File) -> None:
    names_features = dataset.features or dataset.categorical
    names_split = dataset.split not in (AUTO, None)
    names_weight = dataset.weight not in (AUTO, None)
    if names_features or names_split or names_weight or dataset.unlabelled:
        raise UserError(
            f"{path} holds arrays, which have no columns to name.\n"
            "Of the settings for columns, it takes dataset.label, dataset.features=[], and null for the others."
        )


def _label_name(dataset: File) -> str | None:
    if isinstance(dataset.label, tuple):
        raise UserError(f"{dataset.path} holds arrays.\nSet dataset.label to one, with a column for each label.")
    return dataset.label


def _read_arrays(path: Path, dataset: File, disk: Disk) -> RawGraph:
    if path.is_dir():
        return ogb.raw_ogb(path, labelled=dataset.label is not None, disk=disk)
    if opening.suffix(path) == ".npz":
        with opening.opened(path, "path", NPZ_SWELLING) as file:
            return npz.raw_npz(path, file, disk, _label_name(dataset), dataset.adjacency)
    if opening.suffix(path) == ".mat":
        return _read_mat(path, dataset)
    opening.refuse_other_kinds(path, "path")
    problem = "is not .graphml, .gml, .gexf, .json, .mat, .npz or an OGB folder" if path.exists() else "does not exist"
    raise UserError(f"{path} {problem}.\nCheck dataset.path. For a node table and an edge table, use dataset=csv.")


def _read_mat(path: Path, dataset: File) -> RawGraph:
    from gcn_runner.data.readers import matlab, octave  # imports scipy.io

    with opening.opened(path, "path", MAT_SWELLING) as file:
        if not octave.is_text(file):
            return matlab.raw_mat(path, file, _label_name(dataset), dataset.adjacency)
    with opening.opened(path, "path", octave.SWELLING, "utf-8") as text:
        return octave.raw_octave(path, text, _label_name(dataset), dataset.adjacency)


def _without_ignored_parts(raw: RawGraph, dataset: File) -> RawGraph:
    if dataset.features == ():
        raw = replace(raw, x=None)
    if dataset.split is None:
        raw = replace(raw, masks={})
    if dataset.weight is None:
        raw = replace(raw, edges=replace(raw.edges, weights=None))
    return raw
