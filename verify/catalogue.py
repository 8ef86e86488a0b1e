"""The list of what the gallery holds."""

from dataclasses import dataclass
from typing import Any

from verify.ambiguity.gallery import CONTRACTS
from verify.interfaces.gallery import EXHIBITS
from verify.machine.programs.catalogue import PROGRAMS
from verify.pebbling.families import FAMILIES
from verify.pebbling.reading import EXAMPLES
from verify.rendering.report import FORMAT, Block, Grid, Result


@dataclass(frozen=True)
class Listing:
    """A name that commands take in place of a file, with a value for each parameter: the default, if it has one."""

    name: str
    kind: str
    parameters: dict[str, str]
    description: str


@dataclass(frozen=True, repr=False)
class Gallery(Result):
    """The models that ship with the package, as `verify.gallery` lists them.

    Parameters
    ----------
    models : tuple of Listing
        Each has a `name`, a `kind` (interface, dag, program or contract), `parameters` and a `description`.

    Examples
    --------
    >>> next(model.parameters for model in gallery().models if model.name == "bitrev").keys()
    dict_keys(['n'])
    """

    models: tuple[Listing, ...]

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "models": [dict(vars(listing)) for listing in self.models]}

    def _blocks(self, limit: int | None) -> list[Block]:
        def with_defaults(kind: str) -> Grid:
            rows = [
                [model.name, " ".join(f"{key}={value}" for key, value in model.parameters.items()), model.description]
                for model in self.models
                if model.kind == kind
            ]
            return Grid(["name", "defaults", "what it is"], rows)

        dags = [
            [f"{m.name}:{','.join(m.parameters)}".rstrip(":"), m.description] for m in self.models if m.kind == "dag"
        ]
        return [
            "Interfaces. Give parameters after a colon, as in twist:m=3 or record:m=2,cubes=4.",
            with_defaults("interface"),
            'Figures and statements are those of "How Far Must a Test Explore?", arXiv 2611.11899.',
            "DAGs. Give a family's size after a colon, as in bitrev:8.",
            Grid(["name", "what it is"], dags),
            'Programs for `verify run`, from "Harnessing LLMs as Agents: What Does It Cost?", arXiv 2610.02488.',
            with_defaults("program"),
            "Contracts for `verify diff`, each with its builds.",
            Grid(["name", "what it is"], [[m.name, m.description] for m in self.models if m.kind == "contract"]),
        ]


def gallery() -> Gallery:
    """List the models that ship with the package. `verify.read_interface` and `verify.read_dag` build them by name.

    Returns
    -------
    Gallery
        Its `models` give each one's `name`, `kind`, `parameters` and `description`.

    Examples
    --------
    >>> [model.name for model in gallery().models if model.kind == "contract"]
    ['refund']
    """
    models = [Listing(name, "interface", e.defaults, e.description) for name, e in EXHIBITS.items()]
    models += [Listing(name, "dag", {}, description) for name, description in EXAMPLES.items()]
    for name, family in FAMILIES.items():
        models.append(Listing(name, "dag", {key: str(n) for key, n in family.example.items()}, family.description))
    for name, program in PROGRAMS.items():
        defaults = {key: str(default) for key, (default, _, _) in program.parameters.items()}
        models.append(Listing(name, "program", defaults, program.description))
    models += [Listing(name, "contract", {}, description) for name, description in CONTRACTS.items()]
    return Gallery(tuple(models))
