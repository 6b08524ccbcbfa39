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


def without_blocks(text):
    return re.sub(r"^ *```.*?^ *```", "", text, flags=re.DOTALL | re.MULTILINE)


RUNNABLE_PAGES = [page for page in PAGES if blocks(page, "bash") or blocks(page, "python")]


@pytest.mark.parametrize("page", RUNNABLE_PAGES, ids=lambda page: page.name)
def test_documented_commands_run(page, gcn, request, monkeypatch):
    """Blocks marked `bash` or `python` run here. Those marked `sh` install things, or need a cluster or an hour."""
    lines = "".join(blocks(page, "bash")).replace("\\\n", " ").strip().splitlines()
    if any(
        not re.search("dataset=(csv|file|sbm|karate|signals)|source=|rerun=|=karate|--help", line) for line in lines
    ):
        request.getfixturevalue("planetoid_dir")
    shutil.copytree(ROOT / "docs", gcn.folder / "docs")
    for program, *words in (shlex.split(line, comments=True) for line in lines):
        assert program == "gcn-run"
        gcn(*words)
    monkeypatch.chdir(gcn.folder)
    monkeypatch.setattr(sys, "path", [*sys.path])
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize(
    ("page", "files"),
    [("own-filter", "heat.py model/heat.yaml"), ("own-model", "net.py model/mynet.yaml losses.py agreeing.py")],
)
def test_the_pages_show_the_files_that_ship(page, files):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    assert all((ROOT / "docs/example" / name).read_text("utf-8") in text for name in files.split())


def anchors(text):
    """Those that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", without_blocks(text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", without_blocks(page.read_text("utf-8"))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    assert broken_links(page) == []


def test_a_missing_page_or_heading_is_a_broken_link(tmp_path):
    links = "[a](#table-3-gcn) [b](page.md#table-3-gcn) [c](#comment) [d](page.md#table) [e](other.md)"
    (tmp_path / "page.md").write_text(f"## Table 3: `gcn`\n```sh\n# comment\n```\n{links}")
    assert broken_links(tmp_path / "page.md") == ["#comment", "page.md#table", "other.md"]


def settings():
    """Every key in conf/, and those of a model's options, which need be in no file."""
    config = yaml.safe_load((ROOT / "conf/config.yaml").read_text("utf-8"))
    keys = set(config) - {"defaults", "hydra"}
    keys |= {f"model.{key}" for key in [*config["model"], *Options.model_fields]}
    for group in (ROOT / "conf").iterdir():
        if group.name in ("experiment", "hydra"):  # these set the keys of others
            continue
        for file in group.glob("*.yaml"):
            names = set(yaml.safe_load(file.read_text("utf-8"))) - {"defaults", "name"}
            keys |= {f"{group.name}.{name}" for name in names}
    return keys


def keys_named_in(text):
    """The whole key with which each piece of code in the prose starts."""
    pieces = re.findall(r"`([^`]+)`", without_blocks(text))
    return {re.split(r"[^\w.]", piece)[0] for piece in pieces}


def test_every_setting_is_documented():
    documented = set().union(*(keys_named_in(page.read_text("utf-8")) for page in PAGES))
    assert sorted(settings() - documented) == []


def test_a_longer_name_does_not_document_a_setting():
    assert keys_named_in("`model.alpha`, `train.lr=0.1` and model.b") == {"model.alpha", "train.lr"}
