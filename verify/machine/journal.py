"""Paid results, on disk as soon as they come, so that a stopped run can go on without paying again."""

import ast
import hashlib
import json
import pickle
from collections import deque
from pathlib import Path
from typing import IO, Any

from verify.errors import InputError, located
from verify.reading.files import FileName, require_writable
from verify.rendering.report import FORMAT

MISSING = object()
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
    if getattr(value, "__dict__", None) and not isinstance(value, type):
        return type(value).__name__, _canonical(vars(value), ordered)
    return pickle.dumps(value) if " at 0x" in repr(value) else repr(value)


def digest(value: Any, ordered: bool = False) -> str:
    """Equal for equal contents, so that a run can compare values that it no longer holds. `ordered` is for dicts."""
    try:
        text = repr(_canonical(value, ordered))
    except (RecursionError, TypeError, AttributeError, pickle.PicklingError):
        text = repr(value)
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


class Journal:
    """JSON Lines: a header, then for each paid call the digest of its question, and its answer as a Python literal.

    `unsaved` counts the answers that are no literals, and `foreign` those recalled from another function or version.
    """

    def __init__(self, path: FileName) -> None:
        self.path, self.unsaved, self.foreign = Path(path).absolute(), 0, 0
        self._offsets: dict[str, deque[int]] = {}
        self._file: IO[bytes] | None = None
        require_writable(path)
        if self.path.exists() and self.path.stat().st_size:
            with located(str(path)):
                self._index()

    def _index(self) -> None:
        with self.path.open("rb") as file:
            if _parsed(file.readline()) != _HEADER:
                raise InputError("it is no journal of this format, so it is left as it is")
            end = file.tell()
            for number, line in enumerate(file, 2):
                if line.endswith(b"\n"):
                    if not isinstance((entry := _parsed(line)).get("question"), str) or "answer" not in entry:
                        raise InputError(f"line {number}: the journal is damaged")
                    self._offsets.setdefault(entry["question"], deque()).append(end)
                    end += len(line)
        self._file = self.path.open("r+b")
        self._file.truncate(end)  # a last line that a kill cut short

    def recall(self, question: str, author: str) -> Any:
        """The next answer that was paid for this question, or MISSING."""
        if self._file is None or not self._offsets.get(question):
            return MISSING
        self._file.seek(self._offsets[question].popleft())
        try:
            entry = _parsed(self._file.readline())
            self.foreign += entry.get("by") != author
            return ast.literal_eval(entry["answer"])
        except (ValueError, SyntaxError, TypeError, RecursionError):
            raise InputError(f"{self.path}: an answer in the journal is damaged") from None

    def record(self, question: str, node: str, author: str, answer: Any) -> None:
        try:
            if digest(ast.literal_eval(text := repr(answer))) != digest(answer):
                raise ValueError(text)
        except (ValueError, SyntaxError, RecursionError):
            self.unsaved += 1
            return
        lines: list[dict[str, Any]] = [{"question": question, "node": node, "by": author, "answer": text}]
        if self._file is None:
            self._file, lines = self.path.open("w+b"), [_HEADER, *lines]
        self._file.seek(0, 2)
        self._file.write("".join(json.dumps(line) + "\n" for line in lines).encode())
        self._file.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return entry if isinstance(entry, dict) else {}
