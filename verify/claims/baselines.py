"""What has changed since an earlier run, whose JSON is the baseline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from verify.claims.outcomes import Outcome
from verify.errors import InputError, located, quoted
from verify.reading.files import FileName, json_text, parse_json, read_text, shown
from verify.rendering.report import FORMAT


class Change(NamedTuple):
    """`old` or `new` is None where there was nothing, or is no more."""

    id: str
    what: str
    old: str | None
    new: str | None


def _figures(entry: dict[str, Any]) -> dict[str, str]:
    """All that is compared, as text."""
    figures = {key: entry[key] for key in ("verdict", "evidence", "scope", "instances")}
    figures |= {f"constant {name}": value for name, value in entry["constants"].items()}
    figures |= {f"value {name}": value for name, value in entry["values"].items()}
    figures |= {f"tightness of {b['bound']}": f"{b['value']} against {b['limit']}" for b in entry["tightness"]}
    return {key: str(value) for key, value in figures.items()}


@dataclass(frozen=True)
class Baseline:
    _claims: dict[str, dict[str, str]]

    @classmethod
    def read(cls, path: FileName, thorough: bool, seed: int) -> "Baseline":
        with located(shown(path)):
            document = parse_json(read_text(path))
            try:
                if document["format"] != FORMAT:
                    raise InputError(f"format {quoted(document['format'])} is unknown to this version")
                if (document["thorough"], str(document["seed"])) != (bool(thorough), str(seed)):
                    flags = (
                        f"{'with' if document['thorough'] else 'without'} --thorough, and with seed {document['seed']}"
                    )
                    raise InputError(f"it was made {flags}; a run is compared with one of its own kind")
                return cls({str(entry["id"]): _figures(entry) for entry in document["claims"]})
            except (KeyError, TypeError, AttributeError):
                raise InputError("a baseline is what `verify claims --json` prints, and this is not") from None

    def changes(self, outcomes: Sequence[Outcome], selected: Callable[[str], bool]) -> tuple[Change, ...]:
        """A new claim or value is no change. One that has gone is."""
        # Through text, so that a float is read back as the baseline's was.
        now = {outcome.id: _figures(parse_json(json_text(outcome.to_json()))) for outcome in outcomes}
        changes = []
        for id, old in self._claims.items():
            if selected(id):
                new = now.get(id, {})
                changed = [Change(id, what, old[what], new.get(what)) for what in old if old[what] != new.get(what)]
                changes += changed if old["verdict"] == new.get("verdict") else changed[:1]
        return tuple(changes)
