"""The result of `run`."""

import json
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from math import isfinite
from pathlib import Path
from typing import Any

from verify.errors import Cause, InputError, counted, printable, quoted
from verify.machine.blocks import Meter
from verify.pebbling.game import Step
from verify.pebbling.money import money_json, money_text
from verify.pebbling.setting import Setting
from verify.reading.amounts import Amount, amount_json
from verify.reading.files import FileName, csv_text, json_text, write_file
from verify.rendering.report import FORMAT, Block, Cell, Grid, Result, shortened

_COLUMNS = (
    "kind",
    "chain",
    "step",
    "model",
    "input_tokens",
    "output_tokens",
    "cached_tokens",
    "accepted",
    "scope",
    "reads",
    "step_size",
)


def _plain(value: Any, depth: int = 0) -> Any:
    """What JSON cannot hold becomes its repr."""
    if isinstance(value, Mapping) and depth < 100:
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple) and depth < 100:
        return [_plain(item, depth + 1) for item in value]
    fits = value is None or isinstance(value, str | int) or (isinstance(value, float) and isfinite(value))
    return value if fits else repr(value)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json_text(_plain(value)).strip()


def _dependencies(setting: Setting) -> dict[str, dict[str, Any]]:
    """The cells that make a trace a DAG. They have sizes if the run had."""
    names, game = setting.dag.names, setting.game
    cells = {}
    for v, parents in enumerate(game.parents):
        reads = {names[u]: game.sizes[u] for u in parents}
        text = json.dumps(reads if game.weights else list(reads), ensure_ascii=False)
        cells[names[v]] = {"reads": text, "step_size": game.sizes[v] if game.weights else None}
    return cells


def meter_blocks(meter: Meter) -> list[Block]:
    return [Grid([], [[name.replace("_", " "), f"{count:,}"] for name, count in asdict(meter).items() if count])]


@dataclass(frozen=True, repr=False)
class Run(Result):
    """`status` is "finished", "failed" or "stopped", and `reason` says why it is not the first.

    The meter counts the whole run. Of its calls, `paid` were made now and `recalled` came from the journal. `diverged`
    lists the nodes that came back different when they were computed again. `journal` is where a run can resume from.
    With a `price`, `money` is what the metered calls cost at their declared sizes.
    """

    status: str
    reason: str | None
    outputs: Mapping[Hashable, Any]
    meter: Meter
    paid: int
    recalled: int
    diverged: tuple[Hashable, ...]
    journal: str | None
    notes: tuple[str, ...] = field()
    trace: tuple[Mapping[str, Any], ...]
    error: BaseException | None = field(default=None, compare=False)  # that the user's function raised
    _cause: Cause | None = field(default=None, compare=False)
    _played: tuple[Sequence[Step], bool] | None = field(default=None, compare=False)  # and if it was checked
    money: Fraction | None = None
    _setting: Setting | None = field(default=None, compare=False)

    @property
    def calls(self) -> Amount:
        return self.meter.model_calls

    @property
    def transfers(self) -> int:
        return self.meter.transfers

    @property
    def unsettled(self) -> Cause | None:
        return self._cause

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            **{
                key: getattr(self, key)
                for key in ("status", "unsettled", "reason", "calls", "transfers", "paid", "recalled", "journal")
            },
            "calls": amount_json(self.calls),
            **money_json(self.money),
            "outputs": _plain(self.outputs),
            "meter": asdict(self.meter) | {"model_calls": amount_json(self.calls)},
            "diverged": list(map(str, self.diverged)),
            "notes": list(self.notes),
            "trace": list(self.trace),
        }

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm the schedule and the counts of a finished run, but not its values."""
        if self._played is None or self._setting is None or self.status != "finished":
            raise InputError("only a finished run of a schedule has a certificate")
        setting, (steps, checked) = self._setting, self._played
        problem = setting.problem("run") | {"checked": checked}
        return self.to_json() | {"problem": problem, "proof": {"moves": setting.moves_json(steps)}}

    def write_trace(self, path: FileName) -> None:
        """Write a row for each call, as a CSV for `costs.trace` and `read_trace`. The file's name names the chain."""
        steps = _dependencies(self._setting) if self._setting else {}
        rows = (
            {"chain": Path(path).stem, **row, **(steps.get(row["step"], {}) if row["kind"] == "model" else {})}
            for row in self.trace
        )
        write_file(
            path,
            csv_text(
                [_COLUMNS, *(["" if row.get(key) is None else str(row[key]) for key in _COLUMNS] for row in rows)]
            ),
        )

    @property
    def _exit_code(self) -> int:
        return {"finished": 0, "failed": 1, "stopped": 3}[self.status]

    def _summary(self) -> dict[str, Cell]:
        return {"status": self.status, **asdict(self.meter)}

    def _blocks(self, limit: int | None) -> list[Block]:
        spent = f"{counted(self.calls, 'call')} and {counted(self.transfers, 'transfer')}"
        if self.money is not None:
            spent = (
                f"{money_text(self.money)} in money at the declared sizes, and {counted(self.transfers, 'transfer')}"
            )
        blocks: list[Block] = [
            f"{self.status.capitalize()} after {spent}" + (f": {self.reason}." if self.reason else "")
        ]
        if self.outputs:
            rows = [[str(node), printable(_text(value)[: limit and 300])] for node, value in self.outputs.items()]
            blocks += shortened(["output", "value"], rows[:limit], len(rows))
        notes = list(self.notes)
        if self.recalled:
            notes.append(f"{counted(self.recalled, 'answer')} came from the journal, and {self.paid:,} were paid for.")
        if self.diverged and self.status == "finished":
            names = ", ".join(quoted(str(node)) for node in self.diverged[:limit])
            notes.append(f"These came back different when computed again, and both values were used: {names}.")
        if self.journal and self.status != "finished":
            notes.append(f"What was paid for is in {self.journal}, and will not be paid for again.")
        return [*blocks, "The meter:", *meter_blocks(self.meter), *notes]
