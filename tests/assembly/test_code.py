"""A user's code runs as itself in any company, and its hash covers the user's files that it imports."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from gcn_runner.assembly.code import code_of, load_code
from gcn_runner.files import fingerprint

LATE = "def f():\n    {}\n    return VALUE\n"
EARLY = "{}\ndef f():\n    return VALUE\n"
BY_PATH = """\
import importlib.util, pathlib
spec = importlib.util.spec_from_file_location("parts", pathlib.Path(__file__).parent / "../{name}_shared/parts.py")
parts = importlib.util.module_from_spec(spec)
spec.loader.exec_module(parts)
VALUE = parts.VALUE"""
ON_PATH = "import sys, pathlib\nsys.path.append(str(pathlib.Path(__file__).parent / '../{name}_shared'))\n"

# The text of net.py, the file that holds its value, and any others.
WAYS = {
    "a sibling": (EARLY.format("from layers import VALUE"), "layers.py", {}),
    "late": (LATE.format("from layers import VALUE"), "layers.py", {}),
    "relative": (LATE.format("from .layers import VALUE"), "layers.py", {}),
    "a relative module": (LATE.format("from . import layers; VALUE = layers.VALUE"), "layers.py", {}),
    "by name": (LATE.format("import importlib; VALUE = importlib.import_module('layers').VALUE"), "layers.py", {}),
    "a computed name": (LATE.format("VALUE = __import__('lay' + 'ers').VALUE"), "layers.py", {}),
    "a folder": (LATE.format("import parts.deep as deep; VALUE = deep.VALUE"), "parts/deep.py", {}),
    "a package": (
        LATE.format("import parts; VALUE = parts.value()"),
        "layers.py",
        {"parts/__init__.py": "from .deep import value", "parts/deep.py": "value = lambda: __import__('layers').VALUE"},
    ),
    "an installed name": (EARLY.format("from yaml import VALUE"), "yaml.py", {}),
    "from the top folder": (EARLY.format("from {name}.layers import VALUE"), "layers.py", {}),
    "an added path": (EARLY.format(ON_PATH + "from parts import VALUE"), "../{name}_shared/parts.py", {}),
    "a file's path": (EARLY.format(BY_PATH), "../{name}_shared/parts.py", {}),
}


def write(folder, files):
    for name, text in files.items():
        path = (folder / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def model(folder, way, name, value):
    net, holder, others = WAYS[way]
    files = {"net.py": net, holder: f"VALUE = {value}"} | others
    write(folder / name, {key.format(name=name): text.replace("{name}", name) for key, text in files.items()})
    return load_code("model.module", f"{name}/net.py:f", [folder])


@pytest.mark.parametrize("way", WAYS)
def test_each_model_imports_its_own_files_and_an_edit_is_noticed(way, tmp_path, caplog):
    path_before = list(sys.path)
    first = model(tmp_path, way, "v1", 1)
    second = model(tmp_path, way, "v2", 2)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda code: code.object(), [first, second] * 4)) == [1, 2] * 4
    assert model(tmp_path, way, "v1", 1).hash == first.hash

    edited = model(tmp_path, way, "v1", 333)
    assert edited.hash != first.hash and edited.object() == 333
    assert sys.path == path_before and not {"layers", "parts", "net"} & set(sys.modules)
    assert not caplog.text


def test_a_late_import_runs_the_code_that_was_hashed(tmp_path):
    code = model(tmp_path, "late", "v1", 1)
    write(tmp_path, {"v1/layers.py": "VALUE = 2"})
    assert code.object() == 1


def test_an_import_that_the_hash_cannot_cover_is_warned_of(tmp_path, caplog):
    late_path = LATE.format("import sys; sys.path.append(__file__[:-6] + '../far'); from parts import VALUE")
    write(tmp_path, {"v1/net.py": late_path, "far/parts.py": "VALUE = 5"})
    assert load_code("model.module", "v1/net.py:f", [tmp_path]).object() == 5
    assert "parts.py could not be foreseen" in caplog.text


def test_a_file_may_have_the_name_of_a_library_that_it_imports_or_no_name_of_a_module(tmp_path):
    write(tmp_path, {"networkx.py": "from networkx import Graph as f", "my-net.v2.py": "f = lambda: 7"})
    assert load_code("key", "networkx.py:f", [tmp_path]).object.__module__ == "networkx.classes.graph"
    assert load_code("key", "my-net.v2.py:f", [tmp_path]).object() == 7


def test_stored_hashes_hold_where_they_covered_the_right_files(tmp_path):
    """They are of the files' texts, depth first, with the whole of a package that stands beside the file."""
    files = {
        "net.py": "import b, a, numpy\nf = len",
        "b.py": "import p",
        "p/__init__.py": "",
        "p/x.py": "#",
        "a.py": "1",
    }
    write(tmp_path, files | {"unrelated.py": "2"})
    assert load_code("key", "net.py:f", [tmp_path]).hash == fingerprint(
        [text.encode().hex() for text in files.values()]
    )


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A package on the process's path, and a function that forgets its modules as a new process would."""

    def restart():
        for name in [name for name in sys.modules if name.partition(".")[0] in ("mine", "elsewhere")]:
            del sys.modules[name]

    write(
        tmp_path,
        {
            "mine/__init__.py": "",
            "mine/net.py": "from . import layers\ndef f(block=None):\n    import elsewhere",
            "mine/layers.py": "class Block: pass",
            "mine/alone.py": "import numpy\ndef f(block=None): pass",
            "elsewhere.py": "VALUE = 1",
        },
    )
    monkeypatch.syspath_prepend(tmp_path)
    yield restart
    restart()


@pytest.mark.parametrize("edited", ["mine/layers.py", "mine/__init__.py", "elsewhere.py"])
def test_the_hash_of_a_packages_module_covers_what_it_imports(package, tmp_path, edited):
    before = load_code("key", "mine.net:f", ()).hash
    package()
    assert load_code("key", "mine.net:f", ()).hash == before
    write(tmp_path, {edited: "EDITED = True"})
    package()
    assert load_code("key", "mine.net:f", ()).hash != before


def test_a_module_that_imports_none_of_the_users_files_keeps_its_stored_hash(package, tmp_path):
    from torch_geometric.nn.models import basic_gnn

    for name, path in {
        "mine.alone:f": tmp_path / "mine/alone.py",
        "torch_geometric.nn:GIN": basic_gnn.__file__,
    }.items():
        with open(path, "rb") as file:  # noqa: PTH123
            assert load_code("key", name, ()).hash == fingerprint([file.read().hex()])


def test_the_hash_covers_a_class_that_is_bound_as_an_argument(package, tmp_path):
    def bound():
        package()
        return code_of(
            partial(load_code("key", "mine.alone:f", ()).object, load_code("", "mine.layers:Block", ()).object)
        )

    before = bound().hash
    write(tmp_path, {"mine/layers.py": "class Block: edited = True"})
    assert bound().hash != before


def test_old_code_that_is_still_loaded_does_not_pass_for_the_new(package, tmp_path, caplog):
    before = load_code("key", "mine.net:f", ()).hash
    write(tmp_path, {"mine/layers.py": "EDITED = True"})
    stale = load_code("key", "mine.net:f", ()).hash
    assert "layers.py was edited after Python imported it" in caplog.text
    package()
    assert len({before, stale, load_code("key", "mine.net:f", ()).hash}) == 3
