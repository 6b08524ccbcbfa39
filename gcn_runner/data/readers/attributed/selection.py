"""The attributes of a file's nodes that are no data: captions and drawing data. Unless named, they are left out."""

from collections.abc import Collection

from gcn_runner.data.features import Treatment
from gcn_runner.data.readers.attributed.listing import CAPTION, Listing
from gcn_runner.data.readers.tables import roles
from gcn_runner.data.readers.tables.sheet import folded
from gcn_runner.data.wording import some
from gcn_runner.settings.datasets import Columns

# Under these names an attribute is a caption if its values are mostly different. The last is Cytoscape's.
NAME_LIKE = (CAPTION, "name", "shared name")
FEW_VALUES = 3  # so few may be classes, however small the graph is
# Together these are Gephi's colour, position and size, whichever program has saved them since.
GEPHI_DRAWING = {"r", "g", "b", "x", "y", "size"}


def leave_out_decoration(listing: Listing, settings: Columns, treatment: Treatment | None) -> set[str]:
    """The names of the attributes to leave out. The listing gets a note on them."""
    names = listing.attribute_names
    drawing = set(listing.drawing)
    if GEPHI_DRAWING.issubset(names):
        drawing |= GEPHI_DRAWING | {"z"}
    data_names = [name for name in names if name not in drawing]
    captions = {name for name in data_names if _is_caption(listing, name, data_names, settings)}

    wanted = _wanted_names(settings, treatment)
    left_out = [name for name in names if name in drawing | captions and folded(name) not in wanted]
    worth_a_note = [name for name in left_out if not _repeats_the_ids(listing, name)]
    if worth_a_note:
        listing.notes.append(
            f"Captions and drawing data are left out: {some(worth_a_note)}. "
            f"To use one, name it, as in dataset.features=[+{worth_a_note[0]}]."
        )
    return set(left_out)


def _is_caption(listing: Listing, name: str, data_names: Collection[str], settings: Columns) -> bool:
    if folded(name) in NAME_LIKE and _mostly_different(listing, name):
        return True
    if name != CAPTION or not listing.has_captions:
        return False
    # networkx and igraph write an attribute named `label` as the caption. So where its values repeat, and nothing
    # else is the label, they are the classes.
    others = [other for other in data_names if other != CAPTION]
    return settings.label != roles.AUTO or roles.position(others, "label", roles.AUTO) is not None


def _mostly_different(listing: Listing, name: str) -> bool:
    nodes = len(listing.nodes)
    different = len({str(value) for value in listing.values_of(name) if value is not None})
    return different == nodes or different > max(FEW_VALUES, nodes / 2)


def _repeats_the_ids(listing: Listing, name: str) -> bool:
    return all(str(node) == str(value) for node, value in zip(listing.nodes, listing.values_of(name), strict=True))


def _wanted_names(settings: Columns, treatment: Treatment | None) -> set[str]:
    """What the settings ask for, and what a saved model was trained on, in any letter case."""
    names = [*settings.categorical]
    for setting in (settings.label, settings.split):
        if isinstance(setting, str):
            names.append(setting)
        elif setting is not None:
            names.extend(setting)
    for word in settings.features or ():
        names.append(word.removeprefix("+"))
    if treatment is not None:
        names.extend(treatment.get("columns", ()))
        names.extend(treatment.get("categories", ()))
    return {folded(name) for name in names}
