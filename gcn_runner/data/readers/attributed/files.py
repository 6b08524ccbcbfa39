"""From the path of a file with named attributes to its graph."""

from pathlib import Path

from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.readers import opening
from gcn_runner.data.readers.attributed.gexf import read_gexf
from gcn_runner.data.readers.attributed.gml import read_gml
from gcn_runner.data.readers.attributed.graphml import read_graphml
from gcn_runner.data.readers.attributed.listing import Listing
from gcn_runner.data.readers.attributed.node_link import read_node_link
from gcn_runner.data.readers.attributed.selection import select_attributes
from gcn_runner.data.readers.tables.attributes import from_listing
from gcn_runner.data.readers.tables.nodes import NATURAL
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import File

TITLES = {".graphml": "GraphML", ".gexf": "GEXF", ".gml": "GML", ".json": "node-link JSON"}
SWELLING = 30  # a file's bytes become Python objects of up to this many times their size
DEFAULT_ENCODING = "utf-8"
LONGEST_REASON = 200  # characters


def read_attributed_file(path: Path, dataset: File, treatment: Treatment | None, reader: LabelReader) -> Graph:
    listing = read_listing(path, dataset.encoding)
    selection = select_attributes(listing, dataset, treatment)
    return from_listing(listing, path, selection.settings, treatment, reader, NATURAL, selection.left_out)


def read_listing(path: Path, encoding: str) -> Listing:
    try:
        listing = _parse(path, encoding)
    except UserError:
        raise
    except UnicodeError as error:
        raise UserError(
            f"{path} is not text in {encoding}.\n"
            "Set dataset.encoding=latin-1, which is GML's own, or the one that it was saved in, such as utf-16."
        ) from error
    except LookupError as error:
        raise UserError(f"{path} cannot be read: {error}.\nSet dataset.encoding to utf-8, say.") from error
    except ValueError as error:
        title = TITLES[opening.suffix(path)]
        reason = " ".join(str(error).split())[:LONGEST_REASON]
        raise UserError(f"{path} cannot be read as {title}: {reason}.\nMend it, or export it again.") from error
    listing.add_unlisted_nodes()
    return listing


def _parse(path: Path, encoding: str) -> Listing:
    suffix = opening.suffix(path)
    if suffix in (".gml", ".json"):
        with opening.opened(path, "path", SWELLING, encoding) as text:
            return read_gml(text) if suffix == ".gml" else read_node_link(text)
    # XML declares its own encoding, which the setting overrides only if it was changed.
    override = None if encoding == DEFAULT_ENCODING else encoding
    with opening.opened(path, "path", SWELLING) as file:
        return read_graphml(file, override) if suffix == ".graphml" else read_gexf(file, override)
