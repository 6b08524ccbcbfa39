"""The settings of each source of graphs. Their defaults are in conf/dataset/."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, JsonValue

from gcn_runner.settings.base import AbsolutePath, Count, Group, NonNegative, Positive, Seed


def _listed(value: Any) -> Any:
    """One name needs no brackets."""
    return [value] if isinstance(value, str | int | float) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Scaling = Literal["auto", "rows", "standard", "none"]
SCALINGS: tuple[str, ...] = get_args(Scaling)
Missing = Literal["error", "drop", "add"]
Separator = Literal["auto", "comma", "semicolon", "tab", "space", "pipe"]
Decimal = Literal["auto", "point", "comma"]


class Published(Group):
    """A data set whose files have pinned checksums, and are downloaded if they are not in `data_dir`."""

    name: str
    url: str
    timeout: Positive


class Planetoid(Published):
    name: Literal["cora", "citeseer", "pubmed"]
    scaling: Scaling = "rows"


class Heterophilous(Published):
    name: Literal["minesweeper", "tolokers", "chameleon_filtered", "squirrel_filtered", "actor"]
    scaling: Scaling


class Karate(Group):
    name: Literal["karate"]


class Sbm(Group):
    name: Literal["sbm"]
    nodes: Count
    classes: Annotated[Count, Field(ge=2)]
    degree: NonNegative
    homophily: Annotated[NonNegative, Field(le=1)]
    features: Count
    words: Count
    seed: Seed
    scaling: Scaling = "rows"


class Uniform(Group):
    name: Literal["uniform"]
    edges: Annotated[Count, Field(ge=10)]
    seed: Seed


class Columns(Group):
    """What to make of named columns or attributes. One set to "auto" is found by its usual names."""

    label: str | tuple[str, ...] | None = "auto"
    split: str | None = "auto"
    weight: str | None = "auto"
    features: Names | None = None
    categorical: Names = ()
    unlabelled: Names = ()
    scaling: Scaling = "auto"


class Csv(Columns):
    """A node table and an edge table."""

    name: Literal["csv"]
    nodes: AbsolutePath | None
    edges: AbsolutePath | None
    feature_file: AbsolutePath | None = None
    missing: Missing = "error"
    id: str
    source: str
    target: str
    encoding: str
    separator: Separator
    decimal: Decimal
    header: bool | None


class File(Columns):
    name: Literal["file"]
    path: AbsolutePath | None
    adjacency: str = "auto"
    encoding: str = "utf-8"


class Npz(Group):
    name: Literal["npz"]
    path: AbsolutePath | None
    scaling: Scaling


class Pyg(Group):
    name: Literal["pyg"]
    cls: str | None
    args: dict[str, JsonValue]
    scaling: Scaling


class SignalOptions(Group):
    """What every source of signals has."""

    scaling: Literal["auto", "standard", "none"] = "auto"
    neighbours: Annotated[Count, Field(le=1000)] = 8
    random_graph: bool = False


class Mnist(Published, SignalOptions):
    name: Literal["mnist"]


class SignalFiles(SignalOptions):
    """A table or arrays with a row for each example, and perhaps the edges between its columns."""

    name: Literal["signals"]
    signals: AbsolutePath | None = None
    edges: AbsolutePath | None = None
    missing: Missing = "error"
    id: str | None = "auto"
    label: str | tuple[str, ...] | None = "auto"
    split: str | None = "auto"
    source: str = "auto"
    target: str = "auto"
    weight: str | None = "auto"
    features: Names | None = None
    unlabelled: Names = ()
    encoding: str = "utf-8"
    separator: Separator = "auto"
    decimal: Decimal = "auto"
    header: bool | None = None

    def as_tables(self) -> Csv:
        """The same settings, for the code that reads tables of nodes and edges."""
        shared = {key: value for key, value in self if key in Csv.model_fields}
        return Csv.model_validate(shared | {"name": "csv", "nodes": self.signals, "id": self.id or "auto"})


class InMemory(Group):
    """A graph that came through the Python API."""

    name: Literal["python"]
    scaling: Scaling = "auto"


Dataset = Annotated[
    Planetoid | Heterophilous | Karate | Sbm | Uniform | Csv | File | Npz | Pyg | Mnist | SignalFiles | InMemory,
    Field(discriminator="name"),
]
