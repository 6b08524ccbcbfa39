"""The data sets of `torch_geometric.datasets`, by class name."""

import difflib
import inspect
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.readers.download import verified_files
from gcn_runner.data.readers.in_memory import from_pyg
from gcn_runner.errors import UserError
from gcn_runner.files import locked, writable
from gcn_runner.settings.datasets import Planetoid, Pyg

DOWNLOAD_TIMEOUT = 10

_guarded = ContextVar("guarded", default="")  # the data set that is loading, if it may not unpickle


def read_pyg(
    dataset: Pyg, data_dir: Path, cache_dir: Path, treatment: Treatment | None, labelled: bool = True
) -> Graph:
    cls, args = _class(dataset.cls), dict[str, Any](dataset.args)
    if "root" in args:
        args["root"] = str(Path(str(args["root"])).expanduser())
    if cls.__name__ == "CornellTemporalHyperGraphDataset":  # it passes its files' text to eval
        raise UserError("Hypergraphs are not supported.\nChoose a data set that is one graph with node labels.")
    if cls.__name__ == "Planetoid":
        data = _planetoid(cls, args, Path(args.get("root", data_dir)))
    elif "root" in inspect.signature(cls).parameters:
        root = Path(args.setdefault("root", str(_root(cls.__name__, data_dir, cache_dir))))
        with locked(root / "dataset") if writable(root) else nullcontext():  # PyG takes no lock of its own
            data = _only_graph(cls, args)
    else:
        data = _only_graph(cls, args)
    name = f"{cls.__name__}-{args['name']}" if "name" in args else cls.__name__
    return from_pyg(data, name, dataset.scaling, treatment, labelled)


def _class(name: str | None) -> Any:
    if name is None:
        raise UserError("dataset=pyg needs a class of torch_geometric.datasets.\nSet dataset.cls=KarateClub, say.")
    from torch_geometric import datasets

    classes = {key.lower(): cls for key, cls in vars(datasets).items() if inspect.isclass(cls)}
    if name.lower() not in classes:
        close = [classes[key].__name__ for key in difflib.get_close_matches(name.lower(), classes)]
        cure = f"Did you mean {' or '.join(close)}?" if close else "Set dataset.cls to a class's bare name."
        raise UserError(f"torch_geometric.datasets has no class {name!r}.\n{cure}")
    return classes[name.lower()]


def _root(name: str, data_dir: Path, cache_dir: Path) -> Path:
    return data_dir / name if (data_dir / name).is_dir() or writable(data_dir) else cache_dir / "pyg" / name


def _planetoid(cls: Any, args: dict[str, Any], folder: Path) -> Any:
    """PyG unpickles whatever lies in its root, so it gets a fresh one with files whose checksums we pin."""
    name = str(args.get("name", ""))
    if name.lower() not in ("cora", "citeseer", "pubmed"):
        raise UserError("Planetoid needs a name.\nSet +dataset.args.name= to Cora, CiteSeer or PubMed.")
    if str(args.get("split")).lower() == "geom-gcn":
        raise UserError(
            "For split=geom-gcn, PyG downloads the pickled files again and loads them unchecked.\n"
            "Choose another split, or load the graph yourself and pass it from Python."
        )
    settings = Planetoid.model_validate({"name": name.lower(), "url": cls.url, "timeout": DOWNLOAD_TIMEOUT})
    with tempfile.TemporaryDirectory(prefix="gcn-run-") as root:
        raw = Path(root, name, "raw")
        raw.mkdir(parents=True)
        for file, content in verified_files(settings, folder).items():
            (raw / file).write_bytes(content)
        return _only_graph(cls, {**args, "root": root}, checked=True)


def _only_graph(cls: Any, args: dict[str, Any], checked: bool = False) -> Any:
    name, signature = cls.__name__, inspect.signature(cls)
    try:
        signature.bind(**args)
    except TypeError as error:
        raise UserError(
            f"{name}: {error}.\nIt takes {', '.join(signature.parameters)}. Set one with +dataset.args.NAME=VALUE."
        ) from error
    try:
        with _seeded(), redirect_stdout(sys.stderr), nullcontext() if checked else _no_pickles(name):
            graphs = cls(**args)
            if len(graphs) == 1:
                return graphs[0]
    except UserError:
        raise
    except Exception as error:  # a hundred classes, each with failures of its own
        reason = " ".join(f"{type(error).__name__} {error}".split())
        files = f", and the network or the files in {args['root']}" if "root" in args else ""
        raise UserError(f"PyG could not load {name}: {reason}.\nCheck dataset.args{files}.") from error
    raise UserError(f"{name} has {len(graphs):,} graphs.\nChoose a data set that is one graph with node labels.")


@contextmanager
def _no_pickles(name: str) -> Iterator[None]:
    """Some classes unpickle what they download. Stop them at the first object, before it can run code."""
    _watch_pickles()
    token = _guarded.set(name)
    try:
        yield
    finally:
        _guarded.reset(token)


@cache  # an audit hook cannot be removed, so there is only ever one
def _watch_pickles() -> None:
    def hook(event: str, _: tuple[Any, ...]) -> None:
        if event == "pickle.find_class" and (name := _guarded.get()):
            raise UserError(
                f"{name} loads a pickled file that has no pinned checksum, and could run code.\n"
                "If you trust the file, load the graph yourself and pass it from Python."
            )

    sys.addaudithook(hook)


@contextmanager
def _seeded() -> Iterator[None]:
    """Some classes draw from the global generators, and a later prediction must see the same graph."""
    import torch

    python_state, numpy_state = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(devices=[]):
        random.seed(0)
        np.random.seed(0)
        torch.default_generator.manual_seed(0)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
