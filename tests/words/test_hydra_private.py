"""A new release of Hydra may change its private names, so one file has them all."""

import re

from command import ROOT

PRIVATE_NAME = re.compile(r"hydra\._\w|\b(?:hydra|version|parser|loader|override)\._[A-Za-z_]")


def test_hydras_private_names_are_in_one_file():
    sources = (ROOT / "gcn_runner").rglob("*.py")
    users = [path for path in sources if PRIVATE_NAME.search(path.read_text("utf-8"))]
    assert users == [ROOT / "gcn_runner/words/hydra_private.py"]
