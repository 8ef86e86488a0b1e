"""Contract processes forked from one that has loaded pydantic, which is most of what a small `diff` costs.

Builds are always started in the usual way. So are contracts in tests of the command, and in those that ask for `cold`.
"""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


class Nursery:
    def __init__(self):
        self.line, theirs = socket.socketpair()
        with theirs:
            words = [sys.executable, "-B", "-m", "tests.ambiguity.warm"]
            self.process = subprocess.Popen(words, stdin=theirs, cwd=Path(__file__).parents[2])

    def close(self):
        self.line.close()
        self.process.wait(10)


class Forked:
    """As much of a Popen as a contract that does not die needs."""

    returncode = None

    def __init__(self, nursery, folder, cwd):
        pipes = [os.pipe()[::-1], os.pipe(), os.pipe()]
        socket.send_fds(nursery.line, [json.dumps([folder, str(cwd)]).encode()], [theirs for _, theirs in pipes])
        for _, theirs in pipes:
            os.close(theirs)
        self.stdin, self.stdout, self.stderr = map(os.fdopen, [ours for ours, _ in pipes], ["wb", "rb", "rb"])
        self.pid = int(nursery.line.recv(100))

    def poll(self, seconds=None):
        return None

    wait = poll

    def kill(self):
        with suppress(OSError):
            os.kill(self.pid, signal.SIGKILL)


def main():
    import hypothesis.strategies  # noqa: F401
    import pydantic

    from verify.ambiguity.children import contracts, models

    pydantic.create_model("Warm", n=(int, pydantic.Field(ge=0))).model_json_schema(schema_generator=models.Accepted)
    line, children = socket.socket(fileno=os.dup(0)), []
    while (message := socket.recv_fds(line, 1 << 16, 3))[0]:
        (folder, cwd), streams = json.loads(message[0]), message[1]
        if not (pid := os.fork()):
            os.setsid()
            os.chdir(cwd)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            contracts.serve(folder)
        for stream in streams:
            os.close(stream)
        children.append(pid)
        line.send(b"%d" % pid)
    for pid in children:
        os.waitpid(pid, 0)


if __name__ == "__main__":
    main()
