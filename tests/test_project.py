"""The truth of the docs."""

import re
import shlex
import shutil
import sys

import pytest
import yaml
from command import ROOT

from gcn_runner.settings.model import Options

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "bash") or blocks(p, "python")], ids=lambda p: p.name)
def test_documented_commands_run(page, gcn, request, monkeypatch):
    """Blocks marked `bash` or `python` run here. Those marked `sh` install things, or need a cluster or an hour."""
    lines = "".join(blocks(page, "bash")).replace("\\\n", " ").strip().splitlines()
    if any(not re.search("dataset=(csv|sbm|karate)|source=|rerun=|=karate|--help", line) for line in lines):
        request.getfixturevalue("planetoid_dir")
    shutil.copytree(ROOT / "docs", gcn.folder / "docs")
    for program, *words in (shlex.split(line, comments=True) for line in lines):
        assert program == "gcn-run"
        gcn(*words)
    monkeypatch.chdir(gcn.folder)
    monkeypatch.setattr(sys, "path", [*sys.path])
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize(
    ("page", "files"), [("own-filter", "heat.py model/heat.yaml"), ("own-model", "net.py model/mynet.yaml")]
)
def test_the_pages_show_the_files_that_ship(page, files):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    assert all((ROOT / "docs/example" / name).read_text("utf-8") in text for name in files.split())


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_every_setting_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    config = yaml.safe_load((ROOT / "conf/config.yaml").read_text("utf-8"))
    keys = {key for key in config if key not in ("defaults", "hydra")} | {f"model.{key}" for key in config["model"]}
    keys |= {f"model.{key}" for key in Options.model_fields}
    for group in ("dataset", "model", "train", "split", "device", "tune"):
        for file in (ROOT / "conf" / group).glob("*.yaml"):
            keys |= {
                f"{group}.{key}" for key in yaml.safe_load(file.read_text("utf-8")) if key not in ("defaults", "name")
            }
    assert [key for key in sorted(keys) if f"`{key}" not in manual] == []
