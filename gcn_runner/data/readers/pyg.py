"""The data sets of `torch_geometric.datasets`, by class name."""

import difflib
import inspect
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.readers.download import verified_files
from gcn_runner.data.readers.pyg_data import from_pyg
from gcn_runner.data.readers.pyg_guards import no_pickles, seeded
from gcn_runner.errors import UserError
from gcn_runner.files import locked, writable
from gcn_runner.settings.datasets import Planetoid, Pyg

DOWNLOAD_TIMEOUT = 10  # seconds
ONE_GRAPH = "Choose a data set that is one graph with node labels."


def read_pyg(dataset: Pyg, data_dir: Path, cache_dir: Path, treatment: Treatment | None, reader: LabelReader) -> Graph:
    cls = _dataset_class(dataset.cls)
    args: dict[str, Any] = dict(dataset.args)
    if "root" in args:
        args["root"] = str(Path(str(args["root"])).expanduser())
    data = _load(cls, args, data_dir, cache_dir)
    name = f"{cls.__name__}-{args['name']}" if "name" in args else cls.__name__
    return from_pyg(data, name, reader, dataset.scaling, treatment)


def _dataset_class(name: str | None) -> Any:
    if name is None:
        raise UserError("dataset=pyg needs a class of torch_geometric.datasets.\nSet dataset.cls=KarateClub, say.")
    from torch_geometric import datasets

    classes = {key.lower(): cls for key, cls in vars(datasets).items() if inspect.isclass(cls)}
    if name.lower() in classes:
        return classes[name.lower()]
    close_names = [classes[key].__name__ for key in difflib.get_close_matches(name.lower(), classes)]
    cure = f"Did you mean {' or '.join(close_names)}?" if close_names else "Set dataset.cls to a class's bare name."
    raise UserError(f"torch_geometric.datasets has no class {name!r}.\n{cure}")


def _load(cls: Any, args: dict[str, Any], data_dir: Path, cache_dir: Path) -> Any:
    """The one `Data` of a data set."""
    if cls.__name__ == "CornellTemporalHyperGraphDataset":  # it passes its files' text to eval
        raise UserError(f"Hypergraphs are not supported.\n{ONE_GRAPH}")
    if cls.__name__ == "Planetoid":
        return _load_planetoid(cls, args, Path(args.get("root", data_dir)))
    with no_pickles(cls.__name__):
        if "root" not in inspect.signature(cls).parameters:
            return _only_graph(cls, args)
        root = Path(args.get("root", _default_root(cls.__name__, data_dir, cache_dir)))
        args = {**args, "root": str(root)}
        if not writable(root):
            return _only_graph(cls, args)
        with locked(root / "dataset"):  # PyG takes no lock of its own
            return _only_graph(cls, args)


def _default_root(class_name: str, data_dir: Path, cache_dir: Path) -> Path:
    root = data_dir / class_name
    if root.is_dir() or writable(data_dir):
        return root
    return cache_dir / "pyg" / class_name


def _load_planetoid(cls: Any, args: dict[str, Any], folder: Path) -> Any:
    """PyG unpickles whatever lies in its root, so it gets a fresh one with files whose checksums we pin."""
    name = str(args.get("name", ""))
    if name.lower() not in ("cora", "citeseer", "pubmed"):
        raise UserError("Planetoid needs a name.\nSet +dataset.args.name= to Cora, CiteSeer or PubMed.")
    if str(args.get("split")).lower() == "geom-gcn":
        raise UserError(
            "For split=geom-gcn, PyG downloads the pickled files again and loads them unchecked.\n"
            "Choose another split, or load the graph yourself and pass it from Python."
        )
    published = Planetoid.model_validate({"name": name.lower(), "url": cls.url, "timeout": DOWNLOAD_TIMEOUT})
    with tempfile.TemporaryDirectory(prefix="gcn-run-") as root:
        raw = Path(root, name, "raw")
        raw.mkdir(parents=True)
        for file, content in verified_files(published, folder).items():
            (raw / file).write_bytes(content)
        return _only_graph(cls, {**args, "root": root})


def _only_graph(cls: Any, args: dict[str, Any]) -> Any:
    _require_arguments_fit(cls, args)
    try:
        with seeded(), redirect_stdout(sys.stderr):
            graphs = cls(**args)
            if len(graphs) == 1:
                return graphs[0]
    except UserError:
        raise
    except Exception as error:  # a hundred classes, each with failures of its own
        reason = " ".join(f"{type(error).__name__} {error}".split())
        files = f", and the network or the files in {args['root']}" if "root" in args else ""
        raise UserError(f"PyG could not load {cls.__name__}: {reason}.\nCheck dataset.args{files}.") from error
    raise UserError(f"{cls.__name__} has {len(graphs):,} graphs.\n{ONE_GRAPH}")


def _require_arguments_fit(cls: Any, args: dict[str, Any]) -> None:
    signature = inspect.signature(cls)
    try:
        signature.bind(**args)
    except TypeError as error:
        parameters = ", ".join(signature.parameters)
        raise UserError(
            f"{cls.__name__}: {error}.\nIt takes {parameters}. Set one with +dataset.args.NAME=VALUE."
        ) from error
