"""Reading a contract's folder and files of inputs. None of the contract's code runs here."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

from verify.ambiguity.values import MAX_DIGITS, Json, parsed
from verify.errors import InputError, located, quoted
from verify.exact import nonnegative, whole
from verify.reading.files import FileName, parse_toml, read_text, shown

Kind = TypeVar("Kind")

MANIFEST = "symbolon.toml"
MAX_DEPTH = 100
_OR_FUNCTIONS = ". To go without one, name functions, as in FILE.py:NAME"
_KINDS: dict[type, str] = {str: "text", list: "a list", dict: "a table"}


@dataclass(frozen=True)
class Obligation:
    id: str
    status: str
    checks: tuple[str, ...]  # those of this component: `example:3`, `test_name`


@dataclass(frozen=True)
class Contract:
    folder: Path
    component: str
    digest: str
    description: str
    function: str
    driver: str  # function or cli; or hints, if plain functions are their own contract
    tolerance: float
    seconds: Fraction
    samples: Mapping[str, int]  # of each statistical property
    examples: Mapping[str, Json]  # the inputs, by origin
    raises: Mapping[str, str]  # the class that an example expects, by origin
    obligations: tuple[Obligation, ...]

    @cached_property
    def errors(self) -> frozenset[str]:
        return frozenset(self.raises.values())


class BadReference(InputError):
    """A `$fixture` or `$text` that names no usable file."""


def of_hints() -> Contract:
    """The stand-in for a contract, where functions are compared by their type hints. Its digest is still to come."""
    return Contract(Path.cwd(), "", "", "", "", "hints", 1e-9, Fraction(120), {}, {}, {}, ())


def read_contract(path: FileName) -> Contract:
    folder = Path(path)
    with located(shown(path)):
        if not os.path.exists(folder):  # noqa: PTH110  pathlib raises on a name that is too long
            raise InputError("no such folder")
        if not folder.is_dir():
            raise InputError(
                "is not a folder; the contract comes before the builds" + _OR_FUNCTIONS * (folder.suffix == ".py")
            )
        for name in (MANIFEST, "schema.py"):
            if not (folder / name).is_file():
                raise InputError(f"is no contract: it has no {name}")
    home = folder.resolve()
    component = home.parent.parent.name if home.parent.name == "versions" else home.parent.name
    with located(str(folder / MANIFEST)):
        manifest = parse_toml(read_text(folder / MANIFEST))
        about, entry, spec = (field(manifest, key, dict, {}) for key in ("contract", "entrypoint", "spec"))
        description, function = field(about, "description", str, ""), field(entry, "function", str, "run")
        if (driver := field(entry, "driver", str, "function")) not in ("function", "cli"):
            raise InputError(f"driver must be function or cli, not {quoted(driver)}")
        with located("float_rel_tol"):
            tolerance = float(min(nonnegative(spec.get("float_rel_tol", "1e-9")), Fraction(10**300)))
        with located("timeout_seconds"):
            seconds = positive(spec.get("timeout_seconds", 120))
        tests = field(spec, "statistical", dict, {})
        with located("samples"):
            samples = {name: whole(field(tests, name, dict).get("samples", 100)) for name in tests}
    examples, errors = _examples(folder)
    obligations = _obligations(home, component)
    return Contract(
        home,
        component,
        _digest(folder),
        description,
        function,
        driver,
        tolerance,
        seconds,
        samples,
        examples,
        errors,
        obligations,
    )


def positive(value: object) -> Fraction:
    if not (number := nonnegative(value)):
        raise InputError("must be more than 0")
    return min(number, Fraction(10**6))


def field(table: Mapping[str, Any], key: str, kind: type[Kind], default: Kind | None = None) -> Kind:
    """A TOML table's entry of a given kind. Without a default it is required."""
    value = table.get(key, default)
    if value is None:
        raise InputError(f"{key} is missing")
    if not isinstance(value, kind):
        raise InputError(f"{key} must be {_KINDS[kind]}, not {quoted(value)}")
    return value


def items(table: Mapping[str, Any], key: str, kind: type[Kind]) -> list[Kind]:
    """A TOML table's optional list, whose items are of a given kind."""
    found = field(table, key, list, [])
    if not all(isinstance(item, kind) for item in found):
        raise InputError(f"each item of {key} must be {_KINDS[kind]}")
    return found


def _examples(folder: Path) -> tuple[dict[str, Json], dict[str, str]]:
    path, inputs, errors = folder / "examples.jsonl", {}, {}
    with located(str(path)):
        for number, _, example in _lines(path) if path.exists() else ():
            with located(f"line {number}"):
                if not isinstance(example, dict) or "input" not in example:
                    raise InputError('an example is an object with "input"')
                inputs[f"example:{number}"] = expanded(example, folder)["input"]
                if example.get("raises") is not None:
                    errors[f"example:{number}"] = field(example, "raises", str)
    return inputs, errors


def read_pool(path: FileName, contract: Contract) -> tuple[list[Json], int]:
    """The inputs in a pool file, and the number of its lines, which includes those with a bad reference."""
    inputs, count = [], 0
    with located(shown(path)):
        for number, line, value in _lines(path):
            count += 1
            if isinstance(value, dict) and "input" in value and value.keys() <= {"input", "output", "raises", "note"}:
                value = value["input"]
            try:
                plain = "$" not in line and "\\u0024" not in line and line.count("[") + line.count("{") < MAX_DEPTH
                inputs.append(value if plain else expanded(value, contract.folder))
            except BadReference:
                continue
            except InputError as error:
                raise InputError(f"line {number}: {error}") from None
    return inputs, count


def _lines(path: FileName) -> Iterator[tuple[int, str, Json]]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                yield number, line, parsed(line, MAX_DIGITS)
            except InputError as error:
                raise InputError(f"line {number}: {error}") from None
            except json.JSONDecodeError as error:
                cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
                raise InputError(f"line {number}, column {error.colno}: not valid JSON: {cause}") from None
            except RecursionError:
                raise InputError(f"line {number}: nested too deeply") from None


def expanded(value: Json, folder: Path, depth: int = 0) -> Json:
    """The value with the contract's fixtures in place of references to them."""
    if depth > MAX_DEPTH:
        raise InputError("nested too deeply")
    if isinstance(value, list):
        return [expanded(item, folder, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    if len(value) != 1 or not value.keys() & {"$fixture", "$text"}:
        return {key: expanded(item, folder, depth + 1) for key, item in value.items()}
    [(form, name)] = value.items()
    if not isinstance(name, str) or escapes(name):
        raise BadReference(f"{form} must name a file inside fixtures/, not {quoted(name)}")
    try:
        text = (folder / "fixtures" / name).read_bytes().decode().replace("\r\n", "\n")
        return text if form == "$text" else parsed(text.removeprefix("\ufeff"), MAX_DIGITS)
    except (OSError, ValueError, RecursionError) as error:
        raise BadReference(f"fixture {quoted(name)}: {getattr(error, 'strerror', None) or error}") from None


def escapes(name: str) -> bool:
    """Whether a path could lead out of the folder that it is joined to, on any system.

    >>> [escapes(name) for name in ("a/b", "/a", "a/../..", "C:\\\\a")]
    [False, True, True, True]
    """
    path = PureWindowsPath(name)
    return bool(path.root or (path.drive and os.name == "nt")) or ".." in path.parts


def _digest(folder: Path) -> str:
    files = {}
    for root, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
        kept = [name for name in names if not name.startswith(".") and not name.endswith((".pyc", ".pyo"))]
        for path in (Path(root, name) for name in folders + kept):
            with located(str(path)):
                if path.is_symlink():
                    raise InputError("a contract may hold no symbolic link")
                try:
                    if path.is_file():
                        files[path.relative_to(folder).as_posix()] = path.read_bytes().replace(b"\r\n", b"\n")
                except OSError as error:
                    raise InputError(str(error.strerror).lower()) from None
    digest = hashlib.sha256(b"symbolon-contract-v1\n")
    for name, data in sorted(files.items()):
        digest.update(b"%s\n%d\n%s\n" % (os.fsencode(name), len(data), data))
    return f"sha256:{digest.hexdigest()}"


def _obligations(folder: Path, component: str) -> tuple[Obligation, ...]:
    for root in folder.parents[:5]:
        if (root / "symbolon-pack.toml").is_file() and (path := root / "obligations.toml").is_file():
            with located(str(path)):
                entries = items(parse_toml(read_text(path)), "obligation", dict)
                return tuple(_obligation(number, entry, component) for number, entry in enumerate(entries, 1))
    return ()


def _obligation(number: int, entry: Mapping[str, Any], component: str) -> Obligation:
    with located(f"obligation {number}"):
        checks = (check.partition("#") for check in items(entry, "checks", str))
        ours = tuple(check for owner, _, check in checks if owner == component)
        return Obligation(field(entry, "id", str), field(entry, "status", str, "decided"), ours)
