"""Paid results, on disk as soon as they come, so that a stopped run can go on without paying again."""

import ast
import dataclasses
import hashlib
import json
import pickle
from collections import deque
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from verify.errors import InputError, located, quoted
from verify.reading.files import FileName, require_writable
from verify.rendering.report import FORMAT

_HEADER = {"format": FORMAT, "journal": "verify run"}


def _canonical(value: Any, ordered: bool) -> Any:
    if isinstance(value, dict | list | tuple | set | frozenset):
        items = [repr(_canonical(item, ordered)) for item in (value.items() if isinstance(value, dict) else value)]
        has_order = ordered if isinstance(value, dict) else isinstance(value, list | tuple)
        return type(value).__name__, items if has_order else sorted(items)
    if value is None or isinstance(value, bool | str | bytes | float):
        return value
    if isinstance(value, int):
        return "int", hex(value)
    if hasattr(value, "tobytes"):
        return repr(getattr(value, "shape", None)), value.tobytes()
    if extra := getattr(value, "__pydantic_extra__", None):
        return type(value).__name__, _canonical(vars(value) | extra, ordered)
    if getattr(value, "__dict__", None) and not isinstance(value, type):
        return type(value).__name__, _canonical(vars(value), ordered)
    if dataclasses.is_dataclass(kind := type(value)) and (fields := dataclasses.fields(kind)):  # with slots
        return kind.__name__, _canonical({field.name: getattr(value, field.name, None) for field in fields}, ordered)
    return pickle.dumps(value) if " at 0x" in repr(value) else repr(value)


def digest(value: Any, ordered: bool = False) -> str:
    """Equal for equal contents, so that a run can compare values that it no longer holds. `ordered` is for dicts."""
    try:
        text = repr(_canonical(value, ordered))
    except (RecursionError, TypeError, AttributeError, pickle.PicklingError):
        text = repr(value)
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


class Journal:
    """JSON Lines: a header, then for each paid call the digest of its question, and its answer.

    An answer is the text of a Python literal, or else a list of `typed_values`. The file is locked while it is open.
    `unsaved` counts the answers that are neither, `foreign` those recalled from another function or version, and
    `outdated` those that no longer fit their class.
    """

    def __init__(self, path: FileName) -> None:
        from filelock import lock_descriptor

        self.path, self.unsaved, self.foreign, self.outdated = Path(path).absolute(), 0, 0, 0
        self._offsets: dict[str, deque[int]] = {}
        require_writable(path)
        self._is_new = not self.path.exists()
        with located(str(path)):
            try:
                self._file = self.path.open("a+b")
                try:
                    if not lock_descriptor(self._file.fileno(), blocking=False):
                        raise InputError("another run is using this journal; wait for it, or its calls are paid twice")
                    self._index()
                except BaseException:
                    self._file.close()
                    raise
            except OSError as error:
                raise InputError(f"it cannot be opened and locked: {error.strerror or error}") from None

    def _index(self) -> None:
        if not self._file.seek(0, 2):
            return
        self._file.seek(0)
        if _parsed(self._file.readline()) != _HEADER:
            raise InputError("it is no journal of this format, so it is left as it is")
        end = self._file.tell()
        for number, line in enumerate(self._file, 2):
            if line.endswith(b"\n"):
                if not isinstance((entry := _parsed(line)).get("question"), str) or "answer" not in entry:
                    raise InputError(f"line {number}: the journal is damaged")
                self._offsets.setdefault(entry["question"], deque()).append(end)
                end += len(line)
        self._file.truncate(end)  # a last line that a kill cut short

    def recall(self, question: str, author: str) -> tuple[Any, ...] | None:
        """The next answer that was paid for this question."""
        while self._offsets.get(question):
            self._file.seek(self._offsets[question].popleft())
            entry = _parsed(self._file.readline())
            stored = entry["answer"]
            if answer := self._typed(stored) if isinstance(stored, list) else self._literal(stored):
                self.foreign += entry.get("by") != author
                return answer
            self.outdated += 1
        return None

    def _literal(self, text: Any) -> tuple[Any, ...]:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            if isinstance(answer := ast.literal_eval(text), tuple) and len(answer) >= 5:
                return answer
        raise InputError(f"{self.path}: an answer in the journal is damaged")

    def _typed(self, tree: list[Any]) -> tuple[Any, ...] | None:
        from verify.machine.typed_values import UnknownClass

        try:
            return tuple(self._decoder.decoded(tree))
        except UnknownClass as name:
            remedy = "import it before the run, or delete the journal to pay again"
            raise InputError(f"{self.path}: an answer needs the class {quoted(str(name))}; {remedy}") from None
        except Exception:  # the user's class has its say, and may raise anything
            return None

    def record(self, question: str, node: str, author: str, answer: tuple[Any, ...]) -> None:
        if (stored := self._stored(answer)) is None:
            self.unsaved += 1
            return
        entry = {"question": question, "node": node, "by": author, "answer": stored}
        lines = [entry] if self._file.seek(0, 2) else [_HEADER, entry]
        self._file.write("".join(json.dumps(line) + "\n" for line in lines).encode())
        self._file.flush()

    def _stored(self, answer: tuple[Any, ...]) -> Any:
        """A form of the answer that reads back as the same, if there is one."""
        with suppress(Exception):
            if digest(ast.literal_eval(text := repr(answer))) == digest(answer):
                return text
        from verify.machine.typed_values import encoded

        with suppress(Exception):
            if digest(self._decoder.decoded(tree := encoded(answer))) == digest(answer):
                return tree
        return None

    @cached_property
    def _decoder(self) -> Any:
        from verify.machine.typed_values import Decoder  # pydantic is slow to load

        return Decoder()

    def close(self) -> None:
        """A journal that was made for nothing is removed."""
        from filelock import unlock_descriptor

        with suppress(OSError), self._file:  # a write that failed has been reported
            unlock_descriptor(self._file.fileno())  # a process that the oracle has forked would keep the lock
        with suppress(OSError):
            if self._is_new and not self.path.stat().st_size:
                self.path.unlink()


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return entry if isinstance(entry, dict) else {}
