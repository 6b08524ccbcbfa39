"""The shape of the source, and the truth of the docs."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from command import ROOT, SCRIPT

# A module may import its own package, and any on a later line.
LAYERS = """
    __init__ __main__
    cli api
    config
    tasks
    training results
    nn
    propagation
    data spectral ops
    settings
    console machine files
    errors
"""
DEPTH = {name: depth for depth, line in enumerate(LAYERS.split("\n")) for name in line.split()}
ALLOWED_IN = {"hydra": {"cli", "config"}, "omegaconf": {"cli", "config"}, "numba": {"ops"}, "matplotlib": {"results"}}
ALLOWED_IN["torch"] = set(DEPTH) - {"spectral", "results", "settings", "cli", "config"}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((prefix + alias.name).split(".") for alias in node.names)


def test_imports_point_one_way():
    for path in (ROOT / "gcn_runner").rglob("*.py"):
        own = path.relative_to(ROOT / "gcn_runner").parts[0].removesuffix(".py")
        for package, *rest in imports(path):
            assert own in ALLOWED_IN.get(package, [own]), f"{path} imports {package}"
            if package == "gcn_runner" and rest[0] not in (own, "__version__"):
                assert DEPTH[rest[0]] > DEPTH[own], f"{path} imports {rest[0]}"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "bash") or blocks(p, "python")], ids=lambda p: p.name)
def test_documented_commands_run(page, tmp_path, request):
    """Blocks marked `bash` or `python` run here. Those marked `sh` install things, or need a cluster or an hour."""
    commands = "".join(blocks(page, "bash"))
    if any(
        not re.search("dataset=(csv|sbm|karate)|source=|=karate|--help|^$|^ ", line) for line in commands.split("\n")
    ):
        request.getfixturevalue("planetoid_dir")
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    environment = os.environ | {"PATH": f"{Path(SCRIPT).parent}{os.pathsep}{os.environ['PATH']}"}
    for command in (["bash", "-ec", commands], [sys.executable, "-c", "\n".join(blocks(page, "python"))]):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_own_filter_page_shows_the_files_that_ship():
    page = (ROOT / "docs" / "own-filter.md").read_text("utf-8")
    assert all((ROOT / "docs/example" / name).read_text("utf-8") in page for name in ("heat.py", "model/heat.yaml"))


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_every_setting_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    config = yaml.safe_load((ROOT / "conf/config.yaml").read_text("utf-8"))
    keys = {key for key in config if key not in ("defaults", "hydra")} | {f"model.{key}" for key in config["model"]}
    for group in ("dataset", "model", "train", "split", "device"):
        for file in (ROOT / "conf" / group).glob("*.yaml"):
            keys |= {
                f"{group}.{key}" for key in yaml.safe_load(file.read_text("utf-8")) if key not in ("defaults", "name")
            }
    assert [key for key in sorted(keys) if f"`{key}" not in manual] == []
