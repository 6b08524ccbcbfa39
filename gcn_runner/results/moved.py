"""Finds a stored run's data again, after the project folder that holds both was moved or renamed.

A run stores absolute paths. If the project /old/project is now /new/place, then its run lies somewhere under
/new/place, and the stored /old/project/data/nodes.csv is /new/place/data/nodes.csv. So the end of a stored path is
looked for in each folder that holds the run.
"""

import logging
import ntpath
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

from gcn_runner.data.readers.download import has_files

log = logging.getLogger(__name__)

PATH_KEYS = ("nodes", "edges", "feature_file", "path", "signals")  # the settings of a data set that may name a file


def config_beside(run_folder: Path, config: Mapping[str, Any]) -> dict[str, Any]:
    """A job's stored settings, with the places where its data is now."""
    config = dict(config)
    dataset = config.get("dataset")
    if not isinstance(dataset, dict):  # the settings are checked later
        return config
    config["dataset"] = dataset_beside(run_folder, dataset)
    if data_dir := data_dir_beside(run_folder, str(config.get("data_dir")), str(dataset.get("name"))):
        config["data_dir"] = str(data_dir)
    return config


def dataset_beside(run_folder: Path, dataset: Mapping[str, Any]) -> dict[str, Any]:
    """A data set's stored settings, with new paths for the files that are gone, if all of those moved with the run."""
    stored_paths = {key: dataset.get(key) for key in PATH_KEYS}
    gone = {key: path for key, path in stored_paths.items() if isinstance(path, str) and not _exists(path)}
    if not gone:
        return dict(dataset)
    for new_paths in _places_beside(run_folder, list(gone.values())):
        if all(_exists(path) for path in new_paths):
            _announce(tuple(new_paths))
            return {**dataset, **{key: str(path) for key, path in zip(gone, new_paths, strict=True)}}
    return dict(dataset)


def data_dir_beside(run_folder: Path, stored_data_dir: str, dataset_name: str) -> Path | None:
    """The `data_dir` of a run, where it was or where it has moved, if it has all the files of a published data set.

    Their checksums are pinned, so a stored run may say where to look for them. It never says where to download to.
    """
    moved = [path for (path,) in _places_beside(run_folder, [stored_data_dir])]
    for data_dir in (Path(stored_data_dir), *moved):
        if _exists(data_dir) and has_files(dataset_name, data_dir):
            return data_dir
    return None


def _places_beside(run_folder: Path, stored_paths: Sequence[str]) -> Iterator[list[Path]]:
    """Where the paths may all be now. Longer ends of them come first, and then folders that are nearer to the run."""
    # Windows' rules split at both kinds of slash, so they serve for a run from any system.
    paths = [PureWindowsPath(ntpath.normpath(path)).parts for path in stored_paths]
    old_folder = os.path.commonprefix([parts[:-1] for parts in paths])  # noqa: RUF071, these are tuples of names
    run_folder = run_folder.resolve()
    for dropped in range(1, len(old_folder) + 1):
        for new_folder in (run_folder, *run_folder.parents):
            yield [new_folder.joinpath(*parts[dropped:]) for parts in paths]


@cache  # a rerun reads the stored settings several times, and a sweep's jobs share their data
def _announce(new_paths: tuple[Path, ...]) -> None:
    log.info("The data has moved with the run: %s", ", ".join(str(path) for path in new_paths))


def _exists(path: str | Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110, as Path.exists raises for a folder that we may not enter
