"""The numbers and texts that a contract and its builds mention. Boundaries tend to lie at them."""

import ast
import operator
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from verify.ambiguity.reading.builds import Build
from verify.ambiguity.reading.contract import Contract
from verify.ambiguity.values import Json, identity, is_finite, parts

_MAX_FILES, _MAX_BYTES, _MAX_TEXT = 50, 300_000, 40
_SKIPPED_FOLDERS = {"node_modules", "target", "vendor", "venv", "__pycache__"}
_SKIPPED_SUFFIXES = {".toml", ".md", ".lock", ".sum", ".mod", ".pyc", ".jsonl", ".log"}
_NUMBER = re.compile(r"(?<![\w.])\d{1,20}(?:_\d{3})*(?:\.\d{1,20})?(?:e[-+]?\d{1,2})?")
_TEXT = re.compile(rf"\"([^\"\\\n]{{1,{_MAX_TEXT}}})\"|'([^'\\\n]{{1,{_MAX_TEXT}}})'")
_ARITHMETIC: dict[type, Any] = {ast.Mult: operator.mul, ast.Pow: operator.pow, ast.LShift: operator.lshift}


@dataclass(frozen=True)
class Constants:
    """Those that the fewest sources share come first, since builds are likeliest to differ there."""

    numbers: tuple[int | float, ...]
    texts: tuple[str, ...]


def find_constants(contract: Contract, builds: Sequence[Build], mentioned: Sequence[Sequence[Json]] = ()) -> Constants:
    """Where there is no contract, `mentioned` has the constants of each function, and no file is read."""
    sources = [*mentioned] or [_in_contract(contract), *map(_in_build, builds)]
    values, counts = dict[str, Json](), Counter[str]()
    for source in sources:
        found = {identity(v): v for v in source if is_finite(v) or (isinstance(v, str) and 0 < len(v) <= _MAX_TEXT)}
        values |= found
        counts.update(found.keys())
    ranked = [values[key] for key in sorted(values, key=lambda key: (counts[key], len(key), key))]
    return Constants(tuple(filter(is_finite, ranked)), tuple(value for value in ranked if isinstance(value, str)))


def _in_contract(contract: Contract) -> list[Json]:
    found = [*_in_file(contract.folder / "schema.py"), *_in_file(contract.folder / "properties.py")]
    examples = (part for example in contract.examples.values() for _, part in parts(example))
    return [*found, *_in_text(contract.description), *examples]


def _in_build(build: Build) -> Sequence[Json]:
    paths = () if build.packed else islice(_sources(build), _MAX_FILES)
    return [*build.constants, *(value for path in paths for value in _in_file(path))]


def _sources(build: Build) -> Iterator[Path]:
    if build.path.is_file():
        yield build.path
    for root, folders, names in os.walk(build.path):
        folders[:] = sorted(name for name in folders if name not in _SKIPPED_FOLDERS and not name.startswith("."))
        paths = (Path(root, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if path.suffix not in _SKIPPED_SUFFIXES)


def _in_file(path: Path) -> list[Json]:
    with suppress(OSError, ValueError, SyntaxError, RecursionError), warnings.catch_warnings(action="ignore"):
        if path.is_file() and path.stat().st_size <= _MAX_BYTES:
            text = path.read_text(encoding="utf-8-sig")
            return list(_in_python(ast.parse(text)) if path.suffix == ".py" else _in_text(text))
    return []


def _in_text(text: str) -> Iterable[Json]:
    yield from (int(word) if word.replace("_", "").isdigit() else float(word) for word in _NUMBER.findall(text))
    yield from (double or single for double, single in _TEXT.findall(text))


def _in_python(tree: ast.AST) -> Iterable[Json]:
    comments = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    return (_folded(node) for node in ast.walk(tree) if node not in comments)


def _folded(node: ast.AST) -> Json:
    """A literal's value, or that of plain arithmetic such as `24 * 60` or `2**31`."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        left, right = _folded(node.left), _folded(node.right)
        if type(left) is type(right) is int and max(left, right) < 2**64 and (right <= 64 or type(node.op) is ast.Mult):
            return _ARITHMETIC[type(node.op)](left, right)
    return None
