"""Finds the user's files that some code imports, by reading it. So an import inside a function counts too."""

import ast
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import NamedTuple

# Their versions identify these, wherever they are installed.
LIBRARIES = ("gcn_runner", "numpy", "scipy", "torch", "torch_geometric")
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()

IMPORT_BY_NAME = ("import_module", "__import__")
IMPORT_BY_PATH = ("spec_from_file_location", "SourceFileLoader", "run_path", "run_module", "exec")


class Import(NamedTuple):
    """`from ..module import members`, with as many dots as its `level`."""

    module: str
    members: tuple[str, ...] = ()
    level: int = 0


class Imports(NamedTuple):
    """Those of one file. `computed` ones are those whose target is known only when the code runs."""

    statements: list[Import]
    literal_calls: list[Import]
    computed: bool


@lru_cache(maxsize=1024)
def imports_in(source: bytes) -> Imports:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # Python will say so, if the file is ever imported
        return Imports([], [], False)
    statements = []
    literal_calls = []
    computed = False
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            statements += [Import(alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            statements.append(Import(node.module or "", tuple(alias.name for alias in node.names), node.level))
        elif isinstance(node, ast.Call):
            function = ast.unparse(node.func).rpartition(".")[2]
            name = _absolute_name(node)
            if function in IMPORT_BY_NAME and name:
                literal_calls.append(Import(name))
            elif function in IMPORT_BY_NAME + IMPORT_BY_PATH:
                computed = True
    return Imports(statements, literal_calls, computed)


def _absolute_name(call: ast.Call) -> str | None:
    """The first argument, if it is written out as the full name of a module."""
    match call.args:
        case [ast.Constant(str(name)), *_] if not name.startswith("."):
            return name
    return None


def process_spec(name: str) -> ModuleSpec | None:
    """What `import name` means to the process, for a name without dots. Nothing is imported."""
    try:
        return importlib.util.find_spec(name)
    except ValueError:  # it has been imported, but not from anywhere
        return None


def locations(spec: ModuleSpec) -> list[Path]:
    """A package's folders, or a module's file."""
    if spec.submodule_search_locations is not None:
        return [Path(folder).resolve() for folder in spec.submodule_search_locations]
    return [Path(spec.origin).resolve()] if spec.origin and spec.has_location else []


def is_installed(path: Path) -> bool:
    return path.is_relative_to(STANDARD_LIBRARY) or "site-packages" in path.parts or "dist-packages" in path.parts


@dataclass(frozen=True)
class Reader:
    """Follows imports from file to file.

    Attributes:
        locate: What a name without dots means to the code.
        package: One that is the user's even if it is installed, since the settings name it.
    """

    read: Callable[[Path], bytes]
    locate: Callable[[str], ModuleSpec | None] = process_spec
    package: str | None = None

    def siblings(self, entry: Path) -> list[Path]:
        """The file, and the modules and whole packages beside it that it imports. Stored hashes fix their order."""
        files: list[Path] = []

        def visit(path: Path) -> None:
            files.append(path)
            for statement in imports_in(self.read(path)).statements:
                if not statement.module:
                    continue
                top = entry.parent / statement.module.partition(".")[0]
                for other in [top.with_suffix(".py"), *sorted(top.rglob("*.py"))]:
                    if other.is_file() and other.resolve() not in files:
                        visit(other.resolve())

        visit(entry)
        return files

    def closure(self, files: Sequence[Path]) -> list[Path]:
        """These files, and then all others of the user's that they import, directly or not."""
        reached = list(dict.fromkeys(files))
        for path in reached:  # which grows as we go
            for other in self._imported_by(path):
                if other.resolve() not in reached:
                    reached.append(other.resolve())
        return reached

    def _imported_by(self, path: Path) -> Iterator[Path]:
        imports = imports_in(self.read(path))
        for statement in imports.statements + imports.literal_calls:
            if statement.level == 0:
                yield from self.files_of(statement.module, statement.members)
            elif statement.level <= len(path.parents):
                package = path.parents[statement.level - 1]
                yield from _files_along(package, statement.module.split("."), statement.members)
        if imports.computed:
            yield from _files_below(path.parent)

    def files_of(self, module: str, members: Sequence[str] = ()) -> Iterator[Path]:
        """The user's files that `from module import members` runs."""
        top, *inner = module.split(".")
        if not top or top in LIBRARIES or top in sys.stdlib_module_names:
            return
        spec = self.locate(top)
        if spec is None:
            return
        for place in locations(spec):
            if is_installed(place) and top != self.package:
                continue
            if place.is_dir():
                yield from _files_along(place, inner, members)
            elif place.is_file():
                yield place


def _files_along(package: Path, names: Sequence[str], members: Sequence[str]) -> list[Path]:
    """The `__init__.py` files on the way down to a module, its own file, and its members that are modules."""
    candidates = [package / "__init__.py"]
    for name in filter(None, names):
        candidates += [package / f"{name}.py", package / name / "__init__.py"]
        package /= name
    for member in members:
        candidates += sorted(package.glob(f"{member}.py")) + sorted(package.glob(f"{member}/__init__.py"))
    return [path for path in candidates if path.is_file()]


def _files_below(folder: Path) -> Iterator[Path]:
    """All Python files, but for those in hidden folders and in environments."""
    for parent, folders, names in os.walk(folder):
        if "pyvenv.cfg" in names or "conda-meta" in folders:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = [Path(parent, name) for name in sorted(names) if name.endswith(".py")]
        yield from filter(Path.is_file, paths)
