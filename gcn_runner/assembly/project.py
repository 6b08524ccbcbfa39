"""Runs a user's file with imports of its own, so that two models may each have a `layers.py`.

The file, and the files beside it, become modules of a private package. Their `import` statements come here, at
whatever time and in whatever thread they run. The process's `sys.path` and module names stay as they are.
"""

import builtins
import importlib
import importlib.util
import itertools
import keyword
import logging
import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from gcn_runner.assembly.imports import is_installed, locations, process_spec

log = logging.getLogger(__name__)

PACKAGE_PREFIX = "gcn_run_user_"
_numbers = itertools.count()


class Project:
    """The `entry` file, and all that it imports from its own folders.

    It imports as a script does: from its folder, and then from the process's path. Last comes `base`, the folder
    in which its name was looked up.

    Attributes:
        sources: Each file as it was first read, which is how it runs even if it is edited later.
        sealed: Whether the hash has been taken, so that any further file is no part of it.
    """

    def __init__(self, entry: Path, base: Path) -> None:
        self.entry = entry
        self.sources: dict[Path, bytes] = {}
        self.sealed = False
        self._package = f"{PACKAGE_PREFIX}{next(_numbers)}"
        self._private_names: set[str] = set()
        self._sys = _StandIn(sys, path=[str(entry.parent), *sys.path, str(base)])
        self._importlib = _StandIn(importlib, import_module=self._import_module)
        self.builtins = vars(builtins) | {"__import__": self._import}

    def run(self) -> ModuleType:
        """Execute the entry file."""
        importlib.invalidate_caches()  # Python may remember the folder from before its files were written
        sys.meta_path.insert(0, self)
        sys.modules[self._package] = importlib.util.module_from_spec(ModuleSpec(self._package, None, is_package=True))
        name = f"{self._package}.{_identifier(self.entry.stem)}"
        loader = _Loader(name, self.entry, self)
        spec = importlib.util.spec_from_file_location(name, self.entry, loader=loader, submodule_search_locations=None)
        assert spec is not None
        module = importlib.util.module_from_spec(spec)
        sys.modules[name] = module  # PyG looks a layer's source up there
        loader.exec_module(module)
        return module

    def read(self, path: Path) -> bytes:
        if path not in self.sources:
            self.sources[path] = path.read_bytes()
            if self.sealed:
                log.warning(
                    "%s could not be foreseen from the imports, so a resumed sweep will not notice edits to it. "
                    "Import it at the top of a file.",
                    path,
                )
        return self.sources[path]

    def was_edited(self) -> bool:
        return any(not path.is_file() or path.read_bytes() != source for path, source in list(self.sources.items()))

    def locate(self, name: str) -> ModuleSpec | None:
        """What `import name` means in these files, for a name without dots."""
        return self._private_spec(name) or process_spec(name)

    def _search_path(self) -> list[str]:
        return [str(Path(folder).resolve()) for folder in self._sys.path]

    def _private_spec(self, name: str) -> ModuleSpec | None:
        """None for a module that the whole process shares."""
        if name in sys.stdlib_module_names:
            return None
        spec = PathFinder.find_spec(name, self._search_path())
        if spec is None:
            return None
        places = locations(spec)
        shared = process_spec(name)
        if shared is None:
            return spec
        if places == [self.entry] or any(is_installed(place) for place in places):
            return None  # a library, even where the entry file has been given its name
        if places != locations(shared):
            return spec
        # The process can reach the same file. If the caller's program has imported it, the two have to share it.
        return spec if places[0].parent == self.entry.parent and name not in sys.modules else None

    def _is_private(self, name: str) -> bool:
        top = name.partition(".")[0]
        if top not in self._private_names:
            if self._private_spec(top) is None:
                return False
            self._private_names.add(top)
        return True

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> Any:
        """`__import__`, which gives the top package unless there is a `fromlist`."""
        if level == 0 and self._is_private(name):
            module = builtins.__import__(f"{self._package}.{name}", globals, locals, fromlist)
            top = name.partition(".")[0]
            return module if fromlist else sys.modules[f"{self._package}.{top}"]
        module = builtins.__import__(name, globals, locals, fromlist, level)
        if module is sys:
            return self._sys
        return self._importlib if module is importlib else module

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        name = importlib.util.resolve_name(name, package)
        return importlib.import_module(f"{self._package}.{name}" if self._is_private(name) else name)

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        """Python asks this of every module that it has not loaded yet."""
        package, _, inner_name = name.partition(".")
        if package != self._package:
            return None
        spec = PathFinder.find_spec(name, path if "." in inner_name else self._search_path())
        if spec is None:
            return None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, Path(spec.loader.path), self)
        return spec


class _Loader(SourceFileLoader):
    """Runs the source that the project has read, and never a cached compilation of another."""

    def __init__(self, name: str, path: Path, project: Project) -> None:
        super().__init__(name, str(path))
        self._project = project

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._project.read(Path(self.path).resolve()), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._project.builtins
        super().exec_module(module)


class _StandIn(ModuleType):
    """A module with a few of its attributes replaced."""

    def __init__(self, module: ModuleType, **replaced: Any) -> None:
        super().__init__(module.__name__)
        vars(self).update(replaced, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            vars(self)[name] = value
        else:
            setattr(self._module, name, value)


def _identifier(stem: str) -> str:
    """PyG writes a layer's module name into an `import` statement."""
    if stem.isidentifier() and not keyword.iskeyword(stem):
        return stem
    return "file_" + re.sub(r"\W", "_", stem)
