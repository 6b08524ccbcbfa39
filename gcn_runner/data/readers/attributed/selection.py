"""The attributes of a file's nodes that are no data: captions and drawing data. Unless named, they are left out."""

from typing import Any, NamedTuple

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


class Selection(NamedTuple):
    """The attributes that are not to be columns, and the settings with which to read the others."""

    left_out: set[str]
    settings: Columns


def select_attributes(listing: Listing, settings: Columns, treatment: Treatment | None) -> Selection:
    """The listing gets a note on what is left out."""
    names = listing.attribute_names
    decoration = _decoration(listing, names, settings)
    named = _named_attributes(settings, treatment)
    left_out = [name for name in decoration if folded(name) not in named]
    _note_left_out(listing, left_out)
    if settings.label == roles.AUTO and len(left_out) < len(decoration):
        # A drawing's `y` or a caption that is named as a feature must not then be found as the label.
        data_names = [name for name in names if name not in decoration]
        settings = settings.model_copy(update={"label": _usual_label(data_names)})
    return Selection(set(left_out), settings)


def _decoration(listing: Listing, names: list[str], settings: Columns) -> list[str]:
    """Those of the names that are of drawing data or of captions."""
    drawing = set(listing.drawing)
    if GEPHI_DRAWING.issubset(names):
        drawing |= GEPHI_DRAWING | {"z"}
    other_names = [name for name in names if name not in drawing and name != CAPTION]
    has_other_label = settings.label != roles.AUTO or _usual_label(other_names) is not None
    return [name for name in names if name in drawing or _is_caption(listing, name, has_other_label)]


def _usual_label(names: list[str]) -> str | None:
    position = roles.position(names, "label", roles.AUTO)
    return None if position is None else names[position]


def _is_caption(listing: Listing, name: str, has_other_label: bool) -> bool:
    if folded(name) not in NAME_LIKE:
        return False
    values = listing.values_of(name)
    # networkx and igraph write an attribute named `label` as the caption, so there the values have to tell.
    if name == CAPTION and not has_other_label:
        return _are_mostly_different(values) and not _are_measurements(values)
    if name == CAPTION and listing.has_captions:
        return True
    return _are_mostly_different(values)


def _are_mostly_different(values: list[Any]) -> bool:
    different = len({str(value) for value in values if value is not None})
    return different == len(values) or different > max(FEW_VALUES, len(values) / 2)


def _are_measurements(values: list[Any]) -> bool:
    return any(isinstance(value, float) and value % 1 > 0 for value in values)


def _note_left_out(listing: Listing, left_out: list[str]) -> None:
    names = [name for name in left_out if not _repeats_the_ids(listing, name)]
    if names:
        listing.notes.append(
            f"Captions and drawing data are left out: {some(names)}. "
            f"To use one, name it, as in dataset.features=[+{names[0]}]."
        )


def _repeats_the_ids(listing: Listing, name: str) -> bool:
    return all(str(node) == str(value) for node, value in zip(listing.nodes, listing.values_of(name), strict=True))


def _named_attributes(settings: Columns, treatment: Treatment | None) -> set[str]:
    """What the settings ask for, and what a saved model was trained on, in any letter case."""
    names = [*roles.label_names(settings.label), *settings.categorical]
    if settings.split is not None:
        names.append(settings.split)
    for word in settings.features or ():
        names.append(word.removeprefix("+"))
    if treatment is not None:
        names.extend(treatment.get("columns", ()))
        names.extend(treatment.get("categories", ()))
    return {folded(name) for name in names}
