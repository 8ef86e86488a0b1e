"""Paid results, on disk as soon as they come, so that a stopped run can go on without paying again."""

import ast
import hashlib
import json
import pickle
from collections import deque
from pathlib import Path
from typing import IO, Any

from verify.errors import InputError, located
from verify.files import FileName, require_writable
from verify.report import FORMAT

MISSING = object()
_HEADER = {"format": FORMAT, "journal": "verify run"}


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return "dict", sorted(repr((_canonical(key), _canonical(item))) for key, item in value.items())
    if isinstance(value, list | tuple | set | frozenset):
        items = [repr(_canonical(item)) for item in value]
        return type(value).__name__, items if isinstance(value, list | tuple) else sorted(items)
    if isinstance(value, int):
        return hex(value)
    if value is None or isinstance(value, str | bytes | float):
        return value
    if hasattr(value, "tobytes"):
        return repr(getattr(value, "shape", None)), value.tobytes()
    if getattr(value, "__dict__", None) and not isinstance(value, type):
        return type(value).__name__, _canonical(vars(value))
    return pickle.dumps(value) if " at 0x" in repr(value) else repr(value)


def digest(value: Any) -> str:
    """Equal for equal contents. It lets a run compare values that it no longer holds."""
    try:
        text = repr(_canonical(value))
    except (RecursionError, TypeError, pickle.PicklingError):
        text = repr(value)
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


class Journal:
    """JSON Lines: a header, then for each paid call the digest of its question, and its answer as a Python literal."""

    def __init__(self, path: FileName) -> None:
        self.path, self.unsaved = Path(path), 0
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

    def recall(self, question: str) -> Any:
        """The next answer that was paid for this question, or MISSING."""
        if self._file is None or not self._offsets.get(question):
            return MISSING
        self._file.seek(self._offsets[question].popleft())
        try:
            return ast.literal_eval(_parsed(self._file.readline())["answer"])
        except (ValueError, SyntaxError, TypeError, RecursionError):
            raise InputError(f"{self.path}: an answer in the journal is damaged") from None

    def record(self, question: str, node: str, answer: Any) -> None:
        try:
            if digest(ast.literal_eval(text := repr(answer))) != digest(answer):
                raise ValueError(text)
        except (ValueError, SyntaxError, RecursionError):
            self.unsaved += 1
            return
        lines: list[dict[str, Any]] = [{"question": question, "node": node, "answer": text}]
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
