"""Reading what a build says of itself: how it is run, who made it, and which readings it chose."""

import dataclasses
import os
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

from verify.ambiguity.reading.contract import BadReference, Contract, expanded, field, items
from verify.ambiguity.reading.functions import file_of, is_function, packed, unwrapped
from verify.ambiguity.values import Json
from verify.errors import InputError, located, quoted
from verify.reading.files import FileName, first_repeat, parse_toml, read_text

MANIFEST = "symbolon-impl.toml"
Source: TypeAlias = FileName | Callable[..., Any]
Sources: TypeAlias = Sequence[Source] | Mapping[str, Source]


@dataclass(frozen=True)
class Reading:
    point: str
    chosen: str
    obligation: str | None
    probes: tuple[Json, ...]
    written_probes: int  # includes those with a bad reference


@dataclass(frozen=True)
class Build:
    name: str
    path: Path  # a folder, or a Python file
    entrypoint: Path | None = None
    command: tuple[str, ...] = ()
    pinned: str | None = None
    model: str | None = None
    family: str | None = None
    language: str | None = None
    readings: tuple[Reading, ...] = ()
    function: str | None = None  # if the build was given as one
    packed: bytes = dataclasses.field(default=b"", repr=False)  # a callable's pickle
    constants: tuple[Json, ...] = dataclasses.field(default=(), repr=False)  # those that a callable mentions

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent


def read_builds(given: Sources, contract: Contract) -> list[Build]:
    """The builds in the order given, each as `PATH` or `NAME=PATH`, or from a mapping of names to paths."""
    named = list(given.items() if isinstance(given, Mapping) else map(_name_and_path, given))
    builds = [_read_source(name, source, contract) for name, source in named]
    builds = _told_apart(
        builds, [bool(build.function and not name) for build, (name, _) in zip(builds, named, strict=True)]
    )
    if len(builds) < 2:
        raise InputError(f"it takes at least two builds to disagree, not {len(builds)}")
    if (name := first_repeat(build.name for build in builds)) is not None:
        raise InputError(f"two builds are named {quoted(name)}; give one as NAME=PATH")
    return builds


def _told_apart(builds: list[Build], are_free: Sequence[bool]) -> list[Build]:
    """Functions of one name go by their files, or else their folders, or else get numbers."""
    counts, renamed = Counter(build.name for build in builds), list(builds)
    for name in counts:
        same = [k for k, build in enumerate(builds) if build.name == name and are_free[k] and counts[name] > 1]
        files, folders = [builds[k].path.stem for k in same], [builds[k].path.parent.name for k in same]
        numbered = [f"{name}{number}" for number in range(1, len(same) + 1)]
        usable = (names for names in (files, folders) if len(set(names) - {"", *counts}) == len(same))
        for k, new in zip(same, next(usable, numbered), strict=True):
            renamed[k] = replace(builds[k], name=new)
    return renamed


def _read_source(name: str, source: Source, contract: Contract) -> Build:
    if not callable(source) and (os.path.lexists(source) or not is_function(source)):
        with located(str(source)):
            if contract.driver == "hints":
                raise InputError("with no contract, each build is a function: write FILE.py:NAME")
        return _read_build(name, Path(source), contract)
    if contract.driver == "cli":
        raise InputError("builds: this contract is of a command-line program, so a build cannot be a function")
    if callable(source):
        from verify.ambiguity.children.mentions import mentioned

        inner = unwrapped(source)
        own, file = inner.__name__.strip("<>"), getattr(getattr(inner, "__code__", None), "co_filename", "")
        with located(name or own):
            pickled = packed(source, contract.driver == "hints")
        return Build(
            name or own, Path(file), language="python", function=own, packed=pickled, constants=(*mentioned(source),)
        )
    file, _, own = str(source).rpartition(":")
    with located(file):
        if not os.path.isfile(path := Path(os.path.abspath(file_of(file)))):  # noqa: PTH100, PTH113  as below
            raise InputError("no such file")
    return Build(name or own, path, entrypoint=path, language="python", function=own)


def _name_and_path(given: Source) -> tuple[str, Source]:
    if isinstance(given, str) and "=" in given and not os.path.lexists(given):
        name, _, path = given.partition("=")
        if not name or not path:
            raise InputError(f"write a build as PATH or NAME=PATH, not {quoted(given)}")
        return name, path
    return "", given


def _read_build(name: str, given: Path, contract: Contract) -> Build:
    path = Path(os.path.abspath(given))  # noqa: PTH100  a link keeps its own name
    with located(str(given)):
        if not os.path.exists(path):  # noqa: PTH110  pathlib raises on a name that is too long
            raise InputError("no such file or folder")
        if not ((path / MANIFEST).is_file() if path.is_dir() else path.suffix == ".py"):
            raise InputError(f"a build is a Python file, or a folder with {MANIFEST}")
    stem = path.name if path.is_dir() else path.stem
    name = name or (path.parent.name if stem in (contract.component, "impl") else stem)
    if path.is_dir():
        with located(str(given / MANIFEST)):
            build = _from_manifest(name, path, parse_toml(read_text(path / MANIFEST)), contract)
    else:
        build = Build(name, path, entrypoint=path, language="python")
    if contract.driver == "cli" and build.entrypoint:
        build = replace(build, command=(sys.executable, str(build.entrypoint)))
    return replace(build, readings=_readings(build.folder, contract))


def _from_manifest(name: str, folder: Path, manifest: Mapping[str, Any], contract: Contract) -> Build:
    about, generator = field(manifest, "implementation", dict), field(manifest, "generator", dict, {})
    model, family, language = (field(generator, key, str, "") or None for key in ("model", "family", "language"))
    pinned, kind = field(about, "contract", str, "") or None, field(about, "language", str, "python")
    build = Build(name, folder, pinned=pinned, model=model, family=family, language=language)
    if kind == "python":
        entrypoint = folder / field(about, "entrypoint", str, "impl.py")
        return replace(build, entrypoint=entrypoint, language=language or kind)
    if kind != "command":
        raise InputError(f"language must be python or command, not {quoted(kind)}")
    if not (words := items(about, "command", str)):
        raise InputError("command is missing")
    for index in range(len(words) if contract.driver == "cli" else 1):
        if os.path.isfile(folder / words[index]):  # noqa: PTH113  a word may be too long for a name
            words[index] = str(folder / words[index])
    return replace(build, command=tuple(words))


def _readings(folder: Path, contract: Contract) -> tuple[Reading, ...]:
    for path in (folder / "readings.toml", folder.parent / "readings.toml"):
        if path.is_file():
            with located(str(path)):
                entries = enumerate(items(parse_toml(read_text(path)), "reading", dict), 1)
                return tuple(
                    _reading(number, entry, contract)
                    for number, entry in entries
                    if entry.get("component", contract.component) == contract.component
                )
    return ()


def _reading(number: int, entry: Mapping[str, Any], contract: Contract) -> Reading:
    with located(f"reading {number}"):
        probes, listed = [], field(entry, "probes", list, [])
        for probe in listed:
            with suppress(BadReference):
                probes.append(expanded(_as_json(probe), contract.folder))
        obligation = field(entry, "obligation", str, "") or None
        return Reading(field(entry, "point", str), field(entry, "chosen", str), obligation, tuple(probes), len(listed))


def _as_json(value: Any) -> Json:
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    return float(value) if isinstance(value, Decimal) else value.isoformat() if hasattr(value, "isoformat") else value


@dataclass(frozen=True)
class Conflict:
    """A point on which builds wrote down different choices."""

    point: str
    obligation: str | None
    chosen: Mapping[str, str]


@dataclass(frozen=True)
class Readings:
    points: int
    shared: int
    probes: int
    conflicts: tuple[Conflict, ...]


def compare_readings(builds: Sequence[Build], reference: str | None) -> Readings:
    def plain(text: str) -> str:
        return " ".join(text.lower().split())

    points: dict[str, dict[str, Reading]] = {}
    for build in builds:
        for reading in build.readings if build.name != reference else ():
            points.setdefault(plain(reading.point), {})[build.name] = reading
    conflicts = []
    for _, readings in sorted(points.items()):
        if len({plain(reading.chosen) for reading in readings.values()}) > 1:
            obligation = min((r.obligation for r in readings.values() if r.obligation), default=None)
            chosen = {name: reading.chosen for name, reading in readings.items()}
            conflicts.append(Conflict(readings[min(readings)].point, obligation, chosen))
    probes = sum(reading.written_probes for build in builds for reading in build.readings)
    return Readings(len(points), sum(len(readings) > 1 for readings in points.values()), probes, tuple(conflicts))
