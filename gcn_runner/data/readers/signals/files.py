"""`dataset=signals`: a file of examples, and perhaps one of edges."""

import re
from pathlib import Path

from gcn_runner.data.features import Treatment
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.readers import npz, opening
from gcn_runner.data.readers.signals import arrays, table
from gcn_runner.data.readers.signals.edges import graph_in_file
from gcn_runner.data.readers.signals.examples import Examples, signals_of
from gcn_runner.data.readers.tables import headers, parquet
from gcn_runner.data.readers.tables.sheet import slots
from gcn_runner.data.readers.tables.text import read_text
from gcn_runner.data.readers.whole_file import NPZ_SWELLING
from gcn_runner.data.signals import Signals
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import SignalFiles

SETTING = "signals"


def read_signals(dataset: SignalFiles, treatment: Treatment | None, reader: LabelReader) -> Signals:
    """A prediction, which has a `treatment`, reads no edges: its checkpoint has the graph."""
    if dataset.signals is None:
        raise UserError("dataset=signals needs a file of examples.\nSet dataset.signals=signals.csv, or an .npz file.")
    notes: list[str] = []
    examples = _examples(dataset.signals, dataset, treatment, reader, notes)
    graph = examples.graph
    if dataset.edges and treatment is None:
        graph = graph_in_file(dataset.edges, examples, dataset, reader, notes)
    return signals_of(examples, graph, dataset, treatment, notes)


def _examples(
    path: Path, dataset: SignalFiles, treatment: Treatment | None, reader: LabelReader, notes: list[str]
) -> Examples:
    if opening.suffix(path) == ".npz":
        with opening.opened(path, SETTING, NPZ_SWELLING) as file, npz.arrays_in(path, file) as archive:
            return arrays.examples_in(archive, _name(path), dataset, reader, notes)
    opening.refuse_other_kinds(path, SETTING, parquet.SUFFIXES)
    with slots(SETTING) as (slot,):
        if parquet.is_parquet(path):
            sheet = parquet.read_parquet(slot, path)
        else:
            settings = dataset.as_tables()
            sheet = headers.named_sheet(read_text(slot, path, settings, notes).load(), settings, notes)
        return table.examples_in(sheet, _name(path), dataset, treatment, reader, notes)


def _name(path: Path) -> str:
    """
    >>> _name(Path("/a/eeg_signals.csv.gz")), _name(Path("/a/signals.csv"))
    ('eeg', 'a')
    """
    stem = re.sub(r"(?i)(^|[\W_])signals?$", "", opening.plain(path).stem)
    return stem or path.parent.name or SETTING
