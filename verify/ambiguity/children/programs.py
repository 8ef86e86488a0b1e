"""Calling a build that is a program: a long-lived command, or one run for each input under the `cli` driver.

The programs stay in this child's process group, so the parent's deadlines and its kill cover them too.
"""

import builtins
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from verify.ambiguity.children.replies import ERROR, MAX_REPLY, NOTE, OUTPUT, TOO_LONG, Replies, crash, lineage, tagged
from verify.runtime.channel import chunks, in_background, leave
from verify.runtime.spawning import how_it_ended

_REPLY_START = re.compile(r'\{\s*"(?:output|error)"')
_PATIENCE = 0.5  # seconds for a reply to follow a line that is none
_FOLDERS = ("HOME", "TMPDIR", *("USERPROFILE", "TEMP", "TMP") * (os.name == "nt"))  # each call has its own


def serve_command(folder: str, *words: str) -> None:
    channel, command, patience = Replies(), None, _PATIENCE
    channel.send(OUTPUT)
    for requests in channel.messages():
        for request in requests:
            reply = command and command.ask(request)
            if command and not reply and command.has_read_all():
                reply = crash("death", command.cause())
            elif not reply:
                # A process that never took the request was dying already, so a new one gets it.
                dead = command and not command.spent and command.cause()
                patience = command.patience if command else patience
                channel.send(tagged(NOTE, ["start", ""]))
                try:
                    command = _Command(words, folder, patience)
                except (OSError, ValueError) as error:
                    channel.send(_cannot_start(words, error))
                    leave()
                    return
                if not (reply := command.ask(request)):
                    reply = crash("death", command.cause())
                elif dead:
                    channel.send(tagged(NOTE, ["restart", f"{dead}, but answered once started again"]))
            channel.send(reply)
    if command:
        command.finish()
    leave()


def _cannot_start(words: tuple[str, ...], error: Exception) -> bytes:
    return crash("load", f"cannot start '{words[0]}': {str(getattr(error, 'strerror', None) or error).lower()}")


class _Command:
    """One process of a command build, which is asked one request at a time."""

    def __init__(self, words: tuple[str, ...], folder: str, patience: float) -> None:
        pipe, self.patience = subprocess.PIPE, patience
        self._process = subprocess.Popen(words, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe)
        self._input, self._output = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._errors, self._settled = b"", threading.Event()
        self.spent = False  # it takes no more requests, and we know why
        self._delivered = False  # whether the last request got into the pipe
        self._drain = in_background(self._keep_errors)
        in_background(self._watch)

    def _keep_errors(self) -> None:
        for chunk in chunks(cast(IO[bytes], self._process.stderr)):
            self._errors = (self._errors + chunk)[-4000:]

    def _watch(self) -> None:
        """If the command dies while a child of its own holds the pipe, no end of file comes. Leave in its place."""
        code = self._process.wait()
        while self._settled.wait(1):
            if self.spent:
                return
            time.sleep(0.1)
        os._exit(code & 0xFF)

    def ask(self, request: str) -> bytes | None:
        """The reply, or nothing if the process has ended without one."""
        if self.spent:
            return None
        stray, timer, asked = None, None, time.monotonic()
        self._settled.clear()
        self._delivered = False
        try:
            with suppress(OSError):
                self._input.write(request.encode() + b"\n")
                self._input.flush()
                self._delivered = True
            while line := self._output.readline(MAX_REPLY):
                if len(line) == MAX_REPLY:
                    self.cause()
                    return TOO_LONG
                before, reply = _understood(line.decode(errors="replace"))
                if before.strip():
                    os.write(1, before.encode()[:400].rstrip() + b"\n")
                if reply:
                    if self.spent:  # it was only slow, and must not be started again for each input
                        self.patience = 2 * (time.monotonic() - asked)
                    return reply
                stray = before.strip() or stray
                if stray and timer is None:
                    # A banner or a bad reply? With its input closed, the command answers if it can, and then ends.
                    timer = threading.Timer(self.patience, self._hang_up)
                    timer.start()
            if self.spent:
                self.cause()
                return crash("reply", f"gave a malformed reply: {str(stray)[:200]}")
            return None
        finally:
            self._settled.set()
            if timer:
                timer.cancel()
                timer.join()

    def has_read_all(self) -> bool:
        """Whether it is known to have taken the last request out of the pipe. Only Linux tells that to the writer."""
        if sys.platform == "linux" and self._delivered and not self.spent:
            import fcntl
            import termios

            return not any(fcntl.ioctl(self._input, termios.FIONREAD, bytes(4)))
        return False

    def _hang_up(self) -> None:
        self.spent = True
        with suppress(OSError):
            self._input.close()

    def cause(self) -> str:
        """End the process, and say how it ended, with the most telling of its last words."""
        self._hang_up()
        try:
            code = self._process.wait(0.5)
        except subprocess.TimeoutExpired:
            code = None
            self._process.kill()
        self._drain.join(0.2)
        lines = [line.strip() for line in self._errors.decode(errors="replace").splitlines() if line.strip()]
        telling = [line for line in lines if re.match(r"[\w.]*(Error|Exception)\b|panic|fatal", line)] or lines
        return how_it_ended(code) + (f": {telling[-1][:200]}" if telling else "")

    def finish(self) -> None:
        self._hang_up()
        self._process.wait()


def _understood(line: str) -> tuple[str, bytes | None]:
    """What stands on a line before the reply, and the reply if there is one."""
    for start in (0, *(match.start() for match in _REPLY_START.finditer(line[:10_000], 1))):
        try:
            reply = json.loads(line[start:])
        except (ValueError, RecursionError):
            continue
        if isinstance(reply, dict) and reply.get("error") is not None:
            return line[:start], _error(reply["error"])
        if isinstance(reply, dict) and "output" in reply:
            return line[:start], tagged(OUTPUT, reply["output"])
    return line, None


def _error(error: Any) -> bytes:
    if not isinstance(error, dict):
        return crash("reply", "gave a malformed reply: its error is not an object")
    name = error.get("type", "Error")
    if not isinstance(name, str) or not name.isidentifier():
        name = "ImplementationError"
    known = getattr(builtins, name, None)
    return tagged(ERROR, lineage(known) if isinstance(known, type) and issubclass(known, Exception) else [name])


def serve_cli(*words: str) -> None:
    channel = Replies()
    channel.send(OUTPUT)
    for requests in channel.messages():
        for request in requests:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                channel.send(tagged(NOTE, ["scratch", scratch]))  # for the parent to remove, if it has to kill us
                reply = _run(words, json.loads(request), Path(scratch).resolve())
            channel.send(reply)
    leave()


def _run(words: tuple[str, ...], request: dict[str, Any], scratch: Path) -> bytes:
    given = {Path(name).as_posix(): text.encode() for name, text in (request.get("files") or {}).items()}
    try:
        for name, data in given.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(data)
    except OSError as error:
        return crash("reply", f"could not be given its files: {error.strerror}")
    pipe, environment = subprocess.PIPE, os.environ | dict.fromkeys(_FOLDERS, str(scratch))
    arguments = [*words, *(request.get("argv") or [])]
    try:
        process = subprocess.Popen(arguments, cwd=scratch, env=environment, stdin=pipe, stdout=pipe, stderr=pipe)
    except (FileNotFoundError, PermissionError) as error:
        return _cannot_start(words, error)
    except OSError as error:
        return crash("death", f"did not start: {error.strerror}")

    def feed() -> None:
        with suppress(OSError), cast(IO[bytes], process.stdin) as stream:
            stream.write((request.get("stdin") or "").encode())

    def collect(stream: IO[bytes], into: bytearray) -> None:
        with stream:
            for chunk in chunks(stream):
                into += chunk
                if len(into) > MAX_REPLY:
                    break

    output, errors = bytearray(), bytearray()
    readers = in_background(collect, process.stdout, output), in_background(collect, process.stderr, errors)
    in_background(feed)
    code = process.wait()
    for reader in readers:
        reader.join(0.5)  # something that it left running may hold the pipe
    files = {}
    for path in scratch.rglob("*"):
        with suppress(OSError):
            name = path.relative_to(scratch).as_posix()
            if path.is_file() and (data := path.read_bytes()) != given.get(name):
                files[name] = data.decode(errors="replace")
    streams = {"stdout": output.decode(errors="replace"), "stderr": errors.decode(errors="replace")}
    return tagged(OUTPUT, {"exit_code": code, **streams, "files": dict(sorted(files.items()))})
