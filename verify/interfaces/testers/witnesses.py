"""A finding in words, and as Python that fails in the same way."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from keyword import iskeyword
from typing import Any

from verify.interfaces.law_checks import word_json
from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import fault_text, spelled_word
from verify.interfaces.live.variables import Fault, Word
from verify.interfaces.testers.findings import Finding
from verify.reading.specs import names_object

Named = tuple[tuple[str, int], ...]
_MOST_LISTED = 6  # values in a message


@dataclass(frozen=True)
class Witness:
    """`kind` is "reads", "state", "raises", "hangs" or "unstable". `script` is Python that fails in the same way.

    From start object `start`, `writes` lead to the fault; each is a variable and the number of a value. For "state",
    the writes `versus` lead to another state that reads the same.
    """

    kind: str
    start: int
    writes: Named
    versus: Named | None
    variable: str | None
    message: str
    script: str

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"writes": word_json(self.writes), "versus": word_json(self.versus)}


def witness_of(subject: Description, finding: Finding, source: object) -> Witness:
    """`source` is what the user named the model by."""
    variables, word = subject._variables, finding.word

    def named(writes: Word) -> Named:
        return tuple((variables[i].name, a) for i, a in writes)

    return Witness(
        finding.kind,
        finding.start,
        named(word),
        named(word[: finding.earlier]) if finding.kind == "state" else None,
        variables[finding.variable].name if finding.kind == "reads" else None,
        _message(subject, finding),
        _Script(subject, finding, source).text(),
    )


def _message(subject: Description, finding: Finding) -> str:
    variable, word = subject._variables[finding.variable], finding.word
    if finding.kind == "state":
        other = f"[{spelled_word(subject, word[: finding.earlier])}]" if finding.earlier else "no writes"
        ends = f"leave the same readings and different states: {finding.detail}"
        return f"{other} and [{spelled_word(subject, word)}] {ends}"
    if finding.kind != "reads":
        return fault_text(subject, Fault(finding.kind, finding.start, word, finding.detail))
    texts = subject._table._texts[finding.variable] if subject._table else variable.texts
    if not word:
        listed = ", ".join(texts if len(texts) <= _MOST_LISTED else (*texts[:3], "...", texts[-1]))
        where = "at a start state" if subject._table else "on a fresh object"
        fault = f"variable {variable.name} should read one of its values ({listed}) but reads {finding.detail}"
        return f"{where}, {fault}. No listed write leads back to that reading, so list it too, or start from another"
    message = f"after [{spelled_word(subject, word)}], variable {variable.name} should read {texts[finding.expected]}"
    message += f" but reads {finding.detail}"
    if finding.refusal and finding.refusal[0] == len(word) - 1:
        message += f". The last write raises ({finding.refusal[1]}), which counts as changing nothing"
    return message


class _Script:
    """Python for a finding. If the model was given as an object, the script is meant to be pasted beside it."""

    def __init__(self, subject: Description, finding: Finding, source: object) -> None:
        self._subject, self._finding, self._source = subject, finding, source
        self._named = isinstance(source, str) and subject._table is None and names_object(source)
        self._in_scope = not self._named and subject._table is None
        self._imports: set[str] = set()

    def text(self) -> str:
        lines = [*self._opening(), *self._body()]
        return "\n".join([*(f"import {module}" for module in sorted(self._imports)), *lines])

    def _opening(self) -> Iterator[str]:
        source = self._source
        if self._subject._table:
            self._imports.add("verify")
            yield f"subject = verify.Subject.from_table({repr(source) if isinstance(source, str) else 'model'})"
        elif self._named:
            where, _, name = str(source).rpartition(":")
            first, dot, rest = name.partition(".")
            module = (
                f"runpy.run_path({where!r})[{first!r}]"
                if where.endswith(".py")
                else f"importlib.import_module({where!r}).{first}"
            )
            self._imports.add(module.partition(".")[0])
            yield f"subject = {module}{dot}{rest}"

    def _body(self) -> Iterator[str]:
        finding = self._finding
        if finding.kind in ("state", "unstable"):
            yield from self._built("a", finding.word[: finding.earlier] if finding.kind == "state" else finding.word)
        yield from self._built("b", finding.word)
        if finding.kind in ("state", "unstable"):
            yield "assert subject.state(a) == subject.state(b)"
        elif finding.kind == "reads":
            yield self._assertion()

    def _assertion(self) -> str:
        finding, name = self._finding, self._subject._variables[self._finding.variable].name
        reading = f"b.{name}" if self._is_attribute(name) else f"subject.read(b, {name!r})"
        same, listed = "verify.testing.same_value", f"subject.values({name!r})"
        if not finding.plain:
            self._imports.add("verify.testing")
        if not finding.word:
            return (
                f"assert {reading} in {listed}"
                if finding.plain
                else f"assert any({same}({reading}, value) for value in {listed})"
            )
        value, comment = self._value(finding.variable, finding.expected)
        return (
            f"assert {reading} == {value}{comment}" if finding.plain else f"assert {same}({reading}, {value}){comment}"
        )

    def _built(self, thing: str, word: Word) -> Iterator[str]:
        subject, refusal = self._subject, self._finding.refusal
        yield f"{thing} = {self._making()}"
        for k, (i, a) in enumerate(word):
            name, (value, comment) = subject._variables[i].name, self._value(i, a)
            line = (
                f"{thing}.{name} = {value}{comment}"
                if self._is_attribute(name)
                else f"{thing} = subject.write({thing}, {name!r}, {value}){comment}"
            )
            # A setter that has written before it raises would pass the assertion, so its error is left to show.
            if refusal and k == refusal[0] and i not in subject._half_written:
                self._imports.add("contextlib")
                line = f"with contextlib.suppress(Exception):\n    {line}"
            yield line

    def _making(self) -> str:
        subject, start = self._subject, self._finding.start
        maker = subject._makers[start]
        if subject._table:
            return repr(maker())
        if self._in_scope and isinstance(maker, type) and (name := self._class_name(maker)):
            return f"{name}()"
        return f"subject.make({start if len(subject._makers) > 1 else ''})"

    def _value(self, i: int, a: int) -> tuple[str, str]:
        """An expression, and a comment if that does not show the value."""
        variable = self._subject._variables[i]
        choice = variable.choices[a]
        is_member = isinstance(choice, Enum) and _is_name(str(choice.name))
        if self._in_scope and is_member and (name := self._class_name(type(choice))):
            return f"{name}.{choice.name}", ""
        if _is_literal(choice):
            return repr(choice), ""
        return f"subject.values({variable.name!r})[{a}]", f"  # {variable.texts[a]}"

    def _class_name(self, kind: type) -> str | None:
        """A user's own class is taken to be in scope. A library's is imported, or has no name if it cannot be."""
        module, name = kind.__module__, kind.__qualname__.rpartition("<locals>.")[2]
        loaded = sys.modules.get(module)
        installed = "-packages" in (getattr(loaded, "__file__", None) or "")
        if module == "builtins" or not (installed or module.partition(".")[0] in sys.stdlib_module_names):
            return name
        found: object = loaded
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is not kind:
            return None
        self._imports.add(module)
        return f"{module}.{name}"

    def _is_attribute(self, name: str) -> bool:
        return bool(self._subject._read_all) and all(map(_is_name, name.split(".")))


def _is_name(text: str) -> bool:
    return text.isidentifier() and not iskeyword(text)


def _is_literal(value: object) -> bool:
    try:
        return bool(ast.literal_eval(repr(value)) == value) and repr(value).isprintable()
    except (ValueError, SyntaxError, TypeError):
        return False
