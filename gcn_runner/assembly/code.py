"""Loads the user's own code, which only their config or their command may name."""

import ast
import importlib
import sys
import threading
import types
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from gcn_runner.errors import UserError
from gcn_runner.files import fingerprint
from gcn_runner.settings.messages import suggestion

_importing = threading.RLock()


@dataclass(frozen=True)
class Code:
    """A function or class, and a hash that changes when its source is edited."""

    object: Callable[..., Any]
    hash: str


def load_code(key: str, name: str, config_dirs: Sequence[Path]) -> Code:
    """`file.py:name` is looked for beside the configs, and `module:name` is imported. Its own errors pass through."""
    place, _, attribute = name.rpartition(":")
    if not place:
        raise UserError(f"{key}={name} should be file.py:name or package.module:name.")
    module, files = _from_file(key, name, config_dirs) if place.endswith(".py") else (_imported(key, name), [])
    if not callable(found := getattr(module, attribute, None)):
        raise UserError(
            f"{key}={name}: {place} has no function or class {attribute}.{suggestion(attribute, vars(module))}"
        )
    return code_of(found, files)


def code_of(found: Callable[..., Any], files: Sequence[Path] = ()) -> Code:
    """Code that is in no file, as in a notebook, could have been edited unseen. So it equals no other."""
    maker, bound = (found.func, repr((found.args, found.keywords))) if isinstance(found, partial) else (found, "")
    own = Path(getattr(sys.modules.get(getattr(maker, "__module__", "")), "__file__", None) or "")
    sources = [path.read_bytes().hex() for path in files or [own] if path.is_file()]
    return Code(found, fingerprint(sources, *[bound] * bool(bound)) if sources else uuid.uuid4().hex)


def _imported(key: str, name: str) -> types.ModuleType:
    place = name.rpartition(":")[0]
    try:
        return importlib.import_module(place)
    except ModuleNotFoundError as error:
        if not f"{place}.".startswith(f"{error.name}."):
            raise
        raise UserError(f"{key}={name}: Python finds no module {place}. For a file, write {place}.py.") from error


def _from_file(key: str, name: str, config_dirs: Sequence[Path]) -> tuple[types.ModuleType, list[Path]]:
    """The file as a module, and with its own path those of the files beside it that it imports."""
    place = name.rpartition(":")[0]
    folders = [folder / inner for folder in config_dirs for inner in ("", "model")] + [Path.cwd()]
    path = next((folder / place for folder in folders if (folder / place).is_file()), None)
    if path is None:
        raise UserError(f"{key}={name}: there is no {place} in the --config-dir or in this folder.")
    source = path.read_bytes()
    title = f"gcn_run_user_{fingerprint(str(path), source.hex())}"
    with _importing:
        if title not in sys.modules:
            module = types.ModuleType(title)
            module.__file__, sys.modules[title] = str(path), module  # PyG looks a layer's source up there
            sys.path.append(str(path.parent))
            try:
                exec(compile(source, path, "exec"), vars(module))
            except BaseException:
                del sys.modules[title]
                raise
            finally:
                sys.path.remove(str(path.parent))
        return sys.modules[title], _with_imports(path, path.parent, [])


def _with_imports(path: Path, folder: Path, found: list[Path]) -> list[Path]:
    """Adds to `found` the file, and those in `folder` that it imports, directly or not."""
    found.append(path)
    for node in ast.walk(ast.parse(path.read_bytes())):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for name in [node.module] if isinstance(node, ast.ImportFrom) and node.module else names:
            top = folder / name.partition(".")[0]
            for other in [top.with_suffix(".py"), *sorted(top.rglob("*.py"))]:
                if other.is_file() and other not in found:
                    _with_imports(other, folder, found)
    return found
