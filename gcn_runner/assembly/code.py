"""Loads the user's own code, which only their config or their command may name."""

import importlib
import logging
import sys
import threading
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from gcn_runner.assembly.imports import LIBRARIES, Reader, is_installed
from gcn_runner.assembly.project import PACKAGE_PREFIX, Project
from gcn_runner.errors import UserError
from gcn_runner.files import fingerprint
from gcn_runner.settings.messages import suggestion

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Code:
    """A function or class, and a hash that changes when its file is edited, or a user's file that it imports."""

    object: Callable[..., Any]
    hash: str


class _Loaded(NamedTuple):
    """A user's file that has been run, with the files that identify it."""

    project: Project
    module: ModuleType
    sources: dict[Path, bytes]


class _Sighting(NamedTuple):
    """A file's text when we first saw its module. A reload gives a module a new `spec`."""

    spec: ModuleSpec | None
    source: bytes


_loading = threading.RLock()
_loaded: dict[tuple[Path, Path], _Loaded] = {}  # by the file, and the folder in which it was looked up
_sightings: dict[Path, _Sighting] = {}


def load_code(key: str, name: str, config_dirs: Sequence[Path]) -> Code:
    """`file.py:name` is looked for beside the configs, and `module:name` is imported. Its own errors pass through."""
    place, _, attribute = name.rpartition(":")
    setting = f"{key}={name}"
    if not place:
        raise UserError(f"{setting} should be file.py:name or package.module:name.")
    if not place.endswith(".py"):
        return code_of(_member(_imported(setting, place), setting, place, attribute), named_in=place)
    loaded = _run_file(setting, place, config_dirs)
    function = _member(loaded.module, setting, place, attribute)
    return Code(function, _hash(function, loaded.sources))


def code_of(function: Callable[..., Any], named_in: str | None = None) -> Code:
    """For code that the process has imported, perhaps by way of the module `named_in`."""
    maker = function.func if isinstance(function, partial) else function
    module_name = getattr(maker, "__module__", None) or ""
    path = _file_of(sys.modules.get(module_name))
    if path is None:  # as in a notebook, where it could have been edited unseen
        return Code(function, _equal_to_no_other())

    reader = Reader(Path.read_bytes, package=(named_in or module_name).partition(".")[0])
    is_library = module_name.partition(".")[0] in LIBRARIES
    files = [] if is_library else [path, *reader.files_of(module_name)]
    files += reader.files_of(named_in or "")
    files += _users_files(_module_of(value) for value in _bound_values(function))
    sources = {path: path.read_bytes()} | _sources(reader, files)
    return Code(function, _hash(function, sources))


def _member(module: ModuleType, setting: str, place: str, attribute: str) -> Callable[..., Any]:
    member = getattr(module, attribute, None)
    if not callable(member):
        names = suggestion(attribute, vars(module))
        raise UserError(f"{setting}: {place} has no function or class {attribute}.{names}")
    return member


def _imported(setting: str, place: str) -> ModuleType:
    try:
        return importlib.import_module(place)
    except ModuleNotFoundError as error:
        if not f"{place}.".startswith(f"{error.name}."):  # it is there, and lacks something that it imports
            raise
        raise UserError(f"{setting}: Python finds no module {place}. For a file, write {place}.py.") from error


def _run_file(setting: str, place: str, config_dirs: Sequence[Path]) -> _Loaded:
    """A file is run once, and again after an edit to it or to what it imports."""
    base = _folder_with(setting, place, config_dirs)
    entry = (base / place).absolute()
    entry = entry.parent.resolve() / entry.name
    with _loading:
        if (entry, base) not in _loaded or _loaded[entry, base].project.was_edited():
            project = Project(entry, base)
            module = project.run()
            reader = Reader(project.read, project.locate)
            siblings = reader.siblings(entry)
            also_run = [*project.sources, *_users_files(vars(module).values())]
            sources = {path: project.read(path) for path in siblings} | _sources(reader, siblings + also_run)
            project.sealed = True
            _loaded[entry, base] = _Loaded(project, module, sources)
        return _loaded[entry, base]


def _folder_with(setting: str, place: str, config_dirs: Sequence[Path]) -> Path:
    folders = []
    for config_dir in config_dirs:
        folders += [config_dir, config_dir / "model"]
    for folder in [*folders, Path.cwd()]:
        if (folder / place).is_file():
            return folder.resolve()
    raise UserError(f"{setting}: there is no {place} in the --config-dir or in this folder.")


def _sources(reader: Reader, files: Sequence[Path]) -> dict[Path, bytes]:
    """Of these files and those that they import. An empty one, as many an `__init__.py` is, changes no result."""
    sources = {path: reader.read(path) for path in reader.closure(files)}
    return {path: source for path, source in sources.items() if source.strip()}


def _hash(function: Callable[..., Any], sources: dict[Path, bytes]) -> str:
    if outdated := _outdated(sources):
        log.warning("%s was edited after Python imported it. Reload it or restart, to run the new code.", outdated)
        return _equal_to_no_other()
    texts = [source.hex() for source in sources.values()]
    if isinstance(function, partial):
        return fingerprint(texts, repr((function.args, function.keywords)))
    return fingerprint(texts)


def _equal_to_no_other() -> str:
    return uuid.uuid4().hex


def _outdated(sources: dict[Path, bytes]) -> Path | None:
    """One of these files that the process is known to run in another version."""
    names = {path.name for path in sources}
    for name, module in list(sys.modules.items()):
        file = _file_name(module)
        if name.startswith(PACKAGE_PREFIX) or not file.endswith(tuple(names)):
            continue
        path = Path(file).resolve()
        if path not in sources:
            continue
        if path not in _sightings or _sightings[path].spec is not module.__spec__:
            _sightings[path] = _Sighting(module.__spec__, sources[path])
        if _sightings[path].source != sources[path]:
            return path
    return None


def _bound_values(function: Callable[..., Any]) -> list[Any]:
    if not isinstance(function, partial):
        return []
    return [*function.args, *function.keywords.values()]


def _module_of(value: Any) -> ModuleType | None:
    return sys.modules.get(getattr(value, "__module__", None) or "")


def _users_files(values: Iterable[Any]) -> list[Path]:
    """The files of those among the values that are modules of the user's."""
    files = []
    for value in values:
        path = _file_of(value)
        if path and not is_installed(path) and value.__name__.partition(".")[0] not in LIBRARIES:
            files.append(path)
    return files


def _file_name(module: Any) -> str:
    """Read from its dictionary, since a lazy module would load itself to answer."""
    if not issubclass(type(module), ModuleType):
        return ""
    return object.__getattribute__(module, "__dict__").get("__file__") or ""


def _file_of(module: Any) -> Path | None:
    path = Path(_file_name(module))
    return path.resolve() if path.is_file() else None
