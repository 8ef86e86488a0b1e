"""Hold the product to its promises of compatibility, for every release recorded beside this file.

    python -m tests.released.keep                 with the Python that has the product installed python -m
    tests.released.keep --record NAME   write NAME/surface.json, from that release and the files in NAME/files/

Public names, parameters, attributes and flags must still exist, and commands on stored files must give the same
exit code, the same JSON keys and the same answers. Anything may be added.
"""

import dataclasses
import importlib
import inspect
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

HERE = Path(__file__).resolve().parent
MODULES = ("verify", "verify.claims", "verify.costs", "verify.machine", "verify.testing", "verify.checker")
GROUPS = {"cost": "checkpoint retry joint vote plan traffic trace", "search": "interfaces dags formula"}
COMMANDS = "laws distance complete certify budget frontier capacity replay run diff claims check models schema"
RUN = "run bitrev:8 --context 3 --memory 2 --inputs stream --oracle oracle.py:call --values values.json"
RATES = "--error 5% --check-cost 0.2 --false-accept 1% --false-reject 5%"
# Each command, with the keys whose values are its answer.
CALLS = {
    "laws split-corner --run-mean 1": "holds violation_rate",
    "laws subject.py:subject": "holds violation_rate",
    **{f"laws completed.{suffix}": "holds" for suffix in ("json", "toml", "csv")},
    "distance models/interfaces/loggers.toml": "status lower upper added_states",
    "distance models/interfaces/split-corner.csv --start x --start w --run-mean 1": "status upper",
    "distance twist:m=2..3": "skipped",
    "distance twist --engine z3": "upper",
    "complete models/interfaces/proposition-43.json --run-length 1": "upper",
    "certify subject.py:subject --epsilon 1/10 --delta 1/100": "verdict",
    "budget --variables 8 --epsilon 1/20 --delta 1e-6": "",
    "frontier models/dags/report.dot --context 3 --transfer-price 3": "status lower cheapest",
    "frontier tree:2 --context 3 --engine sat": "status lower",
    "frontier models/dags/incident.dot --context 10000 --weighted": "status lower",
    "capacity pyramid:4 --memory 0 --inputs free": "status lower upper",
    "replay report frontier.json --context 3": "legal calls transfers",
    "replay incident models/runs/incident.txt --context 10000 --weighted": "legal calls transfers",
    f"{RUN} --journal run.journal": "status outputs calls transfers paid recalled",
    f"{RUN} --schedule certificates/labels.json": "status outputs calls transfers",
    "run tiled-grid:n=8,C=4": "holds correct",
    "cost checkpoint --steps 1000 --error 1% --check-cost 3": "segments",
    f"cost retry --steps 100 {RATES} --failure 1%": "checks",
    f"cost joint --steps 1020 {RATES} --segment-check-cost 2": "checks segments",
    "cost vote --steps 100 --error 5% --failure 1%": "votes",
    "cost trace trace.csv": "model_calls tool_calls",
    "run chain:12 --context 4 --oracle oracle.py:call --values chain.json "
    "--policy plan.json --check oracle.py:accept": "status outputs",
    "diff refund --exact": "exact",
    "claims claims.py --twins --baseline baseline.json": "passed changes",
    "search dags 'min_transfers <= 2*n' --context 3 --max-nodes 4 --state search-dags --workers 1": "verdict searched",
    "search interfaces 'Dinf <= gamma' --variables 1 --max-states 3 "
    "--state search-interfaces --workers 1": "verdict searched",
    "search formula '2**m <= m**3 + 1000' --var 'm in 2..100'": "verdict counterexample",
    "models": "",
}


def command(*words):
    return subprocess.run([sys.executable, "-m", "verify", *words], capture_output=True, text=True, timeout=300)


def parameters(function):
    """Positional parameters keep their places, keyword ones their names, and none that has a default may lose it."""
    try:
        listed = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return
    for place, parameter in enumerate(listed):
        if parameter.name.startswith("_") or parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        yield parameter.name if parameter.kind is parameter.KEYWORD_ONLY else f"{place}:{parameter.name}"
        if parameter.default is not parameter.empty:
            yield f"{parameter.name}="


def python_names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path
            if inspect.isfunction(thing) or name in ("Subject", "Machine", "Reply", "Interface"):
                yield from (f"{path}({word})" for word in parameters(thing))
            if inspect.isclass(thing) and not issubclass(thing, BaseException):
                fields = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
                for member in {*fields, *dir(thing)} - set(dir(tuple)):
                    if not member.startswith("_"):
                        yield f"{path}.{member}"
                        if inspect.isroutine(method := getattr(thing, member, None)):
                            yield from (f"{path}.{member}({word})" for word in parameters(method))


def flags():
    """Read from the commands themselves, so that an old spelling may be kept but hidden from --help."""
    cli = importlib.import_module("verify.cli")
    root = next(thing for thing in vars(cli).values() if isinstance(thing, click.Group))
    for path in [*COMMANDS.split(), *(f"{group} {name}" for group, names in GROUPS.items() for name in names.split())]:
        found = root
        for word in path.split():
            found = found and found.get_command(click.Context(found), word)
        for option in found.params if found else ():
            yield from (f"{path} {flag}" for flag in option.opts + option.secondary_opts if flag.startswith("-"))


def keys(value, path=""):
    """The JSON keys, two levels deep, but for those that are the user's own names."""
    if isinstance(value, list) and value:
        yield from keys(value[0], path)
    elif isinstance(value, dict) and path.count(".") < 2 and not re.search("placement|outputs", path):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from keys(inner, f"{path}.{key}")


def answers(files):
    os.chdir(shutil.copytree(files, Path(tempfile.mkdtemp(), "files"), copy_function=shutil.copyfile))
    for folder in (Path(), *filter(Path.is_dir, Path().rglob("*"))):
        folder.chmod(0o755)
    checks = {f"check certificates/{path.name}": "accepted" for path in sorted(Path("certificates").iterdir())}
    for call, wanted in (CALLS | checks).items():
        done = command(*shlex.split(call), "--json")
        answer = json.loads(done.stdout or "{}")
        # A checker may come to check more than it did.
        yield from (
            f"{call}: exit at most {code}" for code in (0, 3) if call in checks and done.returncode in (0, code)
        )
        yield from [f"{call}: exit {done.returncode}"] * (call not in checks)
        yield from (f"{call}: key {key}" for key in keys(answer))
        yield from (f"{call}: {key} = {answer.get(key)}" for key in wanted.split())


def surface(release):
    return {*python_names(), *flags(), *answers(release / "files")}


def main():
    if sys.argv[1:2] == ["--record"]:
        release = HERE / sys.argv[2]
        (release / "surface.json").write_text(json.dumps(sorted(surface(release)), indent=0) + "\n")
        return 0
    total, broken = 0, []
    for record in sorted(HERE.glob("*/surface.json")):
        due = set(json.loads(record.read_text()))
        total, broken = (
            total + len(due),
            broken + [f"{record.parent.name}: {row}" for row in sorted(due - surface(record.parent))],
        )
    print(*broken, f"{total - len(broken)} of {total} released facts hold", sep="\n")
    return int(bool(broken) or not total)


if __name__ == "__main__":
    sys.exit(main())
