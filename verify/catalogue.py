"""The list of what the gallery holds."""

from dataclasses import dataclass
from typing import Any

from verify.interfaces.gallery import EXHIBITS
from verify.report import FORMAT, Block, Grid, Result


@dataclass(frozen=True)
class Listing:
    """A name that commands take in place of a file, with the defaults of its parameters."""

    name: str
    kind: str
    parameters: dict[str, str]
    description: str


@dataclass(frozen=True, repr=False)
class Gallery(Result):
    """The models that ship with the package."""

    models: tuple[Listing, ...]

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "models": [dict(vars(listing)) for listing in self.models]}

    def _blocks(self, limit: int | None) -> list[Block]:
        rows = [
            [model.name, " ".join(f"{key}={value}" for key, value in model.parameters.items()), model.description]
            for model in self.models
        ]
        return [
            "Interfaces. Give parameters after a colon, as in twist:m=3 or record:m=2,cubes=4.",
            Grid(["name", "defaults", "what it is"], rows),
            'Figures and statements are those of "How Far Must a Test Explore?", arXiv 2611.11899.',
        ]


def gallery() -> Gallery:
    """List the gallery. `verify.read_interface(name)` builds one of its interfaces."""
    return Gallery(tuple(Listing(name, "interface", e.defaults, e.description) for name, e in EXHIBITS.items()))
