"""Contracts and builds made for one test."""

import json
import os
import sys
import textwrap
import time
from pathlib import Path

import pytest

import verify

PRELUDE = """import enum
from typing import *
from pydantic import BaseModel, ConfigDict, Field, model_validator
"""
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs sh and process groups")


class Bench:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / "pack" / "thing" / "versions" / "1"
        self.contract()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def lines(self, name, values):
        return self.write(name, "".join(json.dumps(value) + "\n" for value in values))

    def contract(self, fields="n: int", output="v: Any", *, before="", manifest="", examples=(), **modules):
        models = [
            f"class {name}(BaseModel):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
            for name, body in (("Input", fields), ("Output", output))
        ]
        self.write(self.home / "schema.py", PRELUDE + textwrap.dedent(before) + "\n" + "".join(models))
        self.write(self.home / "symbolon.toml", f'[contract]\nid = "test/thing"\nversion = 1\n{manifest}')
        self.lines(self.home / "examples.jsonl", examples)
        for name, text in modules.items():
            self.write(self.home / f"{name}.py", text)

    def python(self, name, value="n", before="", first="pass"):
        """A build whose output is {"v": value}, where the input's fields are variables."""
        body = f"def run(x):\n    globals().update(x)\n    {first}\n    return {{'v': {value}}}\n"
        return self.write(f"{name}/impl.py", textwrap.dedent(before) + "\n" + body)

    def builds(self, *values):
        return [self.python(name, value) for name, value in zip("abcdefgh", values, strict=False)]

    def program(self, name, script, words=("sh", "impl.sh")):
        self.write(f"{name}/{words[-1]}", script)
        manifest = f'[implementation]\nlanguage = "command"\ncommand = {json.dumps(words)}\n'
        return self.write(f"{name}/symbolon-impl.toml", manifest).parent

    def shell(self, name, before="", first=":"):
        """A command build that echoes the field n."""
        reply = """printf '{"output": {"v": %s}}\\n' "$n" """
        loop = f"""while read -r line; do n=${{line#*: }}; n=${{n%\\}}}}; {first}\n{reply}; done"""
        return self.program(name, f"{before}\n{loop}\n")

    def diff(self, builds, **options):
        return verify.diff(self.home, builds, **options)

    def on(self, numbers, builds, **options):
        """Compare on some values of n, and no others."""
        pool = self.lines("pool.jsonl", [{"n": n} for n in numbers])
        return self.diff(builds, pool=pool, pool_only=True, **options)


def troubles(result):
    return {(problem.build, problem.kind): problem.inputs for problem in result.problems}


def is_gone(pid):
    """Whether a process ends within two seconds. One that nobody has reaped has ended too."""
    for _ in range(100):
        try:
            os.kill(pid, 0)
            if sys.platform == "linux" and ") Z" in Path(f"/proc/{pid}/stat").read_text():
                return True
        except (ProcessLookupError, FileNotFoundError):
            return True
        time.sleep(0.02)
    return False
