"""The settings of each source of graphs. Their defaults are in conf/dataset/."""

from typing import Annotated, Literal

from pydantic import Field

from gcn_runner.settings.base import Count, Group, NonNegative, Positive, Seed


class Planetoid(Group):
    name: Literal["cora", "citeseer", "pubmed"]
    url: str
    timeout: Positive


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


class Uniform(Group):
    name: Literal["uniform"]
    edges: Annotated[Count, Field(ge=10)]
    seed: Seed


class InMemory(Group):
    """A graph that came through the Python API."""

    name: Literal["python"]


Dataset = Annotated[Planetoid | Karate | Sbm | Uniform | InMemory, Field(discriminator="name")]
