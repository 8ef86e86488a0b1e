"""Asking the process that holds the contract's code."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from verify.ambiguity.children.replies import LOAD_FAILURE, NOTE, OUTPUT
from verify.ambiguity.reading.contract import Contract, escapes
from verify.ambiguity.running.clock import Clock, Stopped
from verify.ambiguity.running.lines import Child, Hung
from verify.ambiguity.running.staging import Staged
from verify.ambiguity.values import Json, parsed, readable
from verify.errors import InputError, counted, printable, quoted
from verify.runtime.processes import Died

_GRACE = 0.7  # seconds past the run's deadline in which the answers so far are still validated
_ACCEPTED = OUTPUT + b"true"


class Crashes(NamedTuple):
    """How many inputs were left out because a validator crashed, and the shortest of them with its error."""

    inputs: int
    detail: str
    example: Json

    def __str__(self) -> str:
        return (
            f"a validator crashed on {counted(self.inputs, 'input')}, as with {self.detail} on {readable(self.example)}"
        )


class Host:
    """Validates inputs and outputs, and runs properties. Code that fails to load, hangs or dies is bad input."""

    def __init__(
        self, contract: Contract, clock: Clock, scratch: Path, seconds: float, staged: Sequence[Staged]
    ) -> None:
        self._contract, self._clock, self._seconds = contract, clock, seconds + 20
        self._is_hinted = contract.driver == "hints"
        if self._is_hinted:
            self._child = Child("hints:serve", [contract.folder, *(word for each in staged for word in each)], scratch)
        else:
            self._child = Child("contracts:serve", [contract.folder], scratch)
        self.constants: Sequence[Sequence[Json]] = ()  # that each function mentions, where there is no contract
        self.notes: tuple[str, ...] = ()  # on what was made of the functions' hints
        self._stopped = False
        self.observes = contract.driver == "cli" and (contract.folder / "observe.py").is_file()
        self.schema: Json = {}  # of Input, as published: a source of hints
        self.accepted: Json = {}  # of Input, as validated
        self.fields: frozenset[str] = frozenset()  # of Output
        self.crashes: dict[str, str] = {}  # the inputs on which a validator of Input crashed, with its error
        self.refused: list[str] = []  # those, and the inputs that Input refused

    def load(self) -> None:
        description = parsed(self._line("schema.py", "being imported")[1:].decode())
        self.schema, self.fields = description["input"], frozenset(description["fields"])
        self.accepted = description["accepted"]
        self.constants, self.notes = description.get("constants", ()), (*map(printable, description.get("notes", ())),)

    def _line(self, file: str, task: object) -> bytes:
        if self._stopped:
            raise Stopped
        try:
            line = self._child.line(self._seconds, self._clock, _GRACE)
        except Stopped:
            self._stopped = True
            raise
        except (Hung, Died) as error:
            what = str(error) or f"gave no answer in {self._seconds:g} s"
            when = f"while {task}" if task == "being imported" else f"on {quoted(task)}"
            place = "the functions' code" if self._is_hinted else self._contract.folder / file
            raise InputError(printable(f"{place}: {what} {when}")) from None
        if line.startswith(LOAD_FAILURE):
            folder = "" if self._is_hinted else str(self._contract.folder / "_")[:-1]
            raise InputError(printable(folder + parsed(line[1:].decode())[1]))
        return line

    def _ask(self, method: str, arguments: Sequence[Any], file: str = "schema.py") -> list[bytes]:
        if arguments:
            self._child.awaited = len(arguments)
            self._child.send((method, arguments))
        lines: list[bytes] = []
        while len(lines) < len(arguments):
            lines.append(self._line(file, arguments[len(lines)]))
            lines += self._child.arrived((OUTPUT,))
        return lines

    def accepts(self, texts: Sequence[str]) -> list[bool]:
        lines = self._ask("accepts", texts)
        verdicts = [line == _ACCEPTED for line in lines]
        self.refused += [text for text, verdict in zip(texts, verdicts, strict=True) if not verdict]
        self.crashes |= {
            t: parsed(line[1:].decode()) for t, line in zip(texts, lines, strict=True) if line[1:2] == b'"'
        }
        if self._contract.driver == "cli":
            return [verdict and _can_be_run(parsed(text)) for text, verdict in zip(texts, verdicts, strict=True)]
        return verdicts

    def judged_otherwise(self, verdicts: Sequence[tuple[str, bool]]) -> set[str]:
        """Validate inputs again, and give those on which Input goes back on its verdict."""
        lines = self._ask("accepts", [text for text, _ in verdicts])
        return {text for (text, valid), line in zip(verdicts, lines, strict=True) if valid != (line == _ACCEPTED)}

    def validator_crashes(self) -> Crashes | None:
        if (shortest := min(self.crashes, key=len, default=None)) is None:
            return None
        return Crashes(len(self.crashes), self.crashes[shortest], parsed(shortest))

    def outputs(self, raw: Sequence[str]) -> list[bytes]:
        """For each raw output, the validated one or a crash. Where `observe` needs it, the request is a second line."""
        return self._ask("observed", raw, "observe.py") if self.observes else self._ask("output", raw)

    def matches(self, pattern: str, seed: int) -> list[str]:
        return list(parsed(self._ask("matches", [(pattern, seed)])[0][1:].decode()))

    def run_properties(self, cases: int, seed: int, impl: Callable[[str, Json], tuple[str, Any]]) -> None:
        """Run each property. `impl` gets its name and an input, and gives the kind and value of an outcome."""
        if self._is_hinted or not cases or not (self._contract.folder / "properties.py").is_file():
            return
        for name in parsed(self._ask("tests", [cases], "properties.py")[0][1:].decode()):
            self._child.send(("run", [(name, seed, self._contract.samples.get(name))]))
            while (line := self._line("properties.py", name)).startswith(NOTE):
                self._child.send(("resume", impl(name, parsed(line[1:].decode()))))

    def close(self) -> None:
        self._child.kill()


def _can_be_run(request: Json) -> bool:
    """Whether an input can be made into a command line and files, all inside a scratch folder."""
    with suppress(AttributeError, TypeError, UnicodeError):
        argv, files = request.get("argv") or [], request.get("files") or {}
        "".join([*argv, *files, *files.values(), request.get("stdin") or ""]).encode()
        paths = [Path(name) for name in files]
        return (
            isinstance(argv, list)
            and "\0" not in "".join([*argv, *files])
            and not any(map(escapes, files))
            and all(path.name and len(path.name.encode()) < 256 and not {*path.parents} & {*paths} for path in paths)
        )
    return False
