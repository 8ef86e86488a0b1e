"""The start of the command: what must come before the command line is loaded."""

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

# What a command's solver needs. Loading it is most of the time of a small question.
_SOLVERS = {
    **dict.fromkeys(["distance", "complete"], ("verify.interfaces.tasks", "verify.interfaces.engines.tuned")),
    **dict.fromkeys(["frontier", "capacity"], ("verify.pebbling.tasks",)),
}


def main() -> NoReturn:
    """Python ends with 1 on an exception, and 1 means "refuted". So whatever goes wrong here leaves it undecided."""
    try:
        _run()
    except KeyboardInterrupt:
        message = "interrupted before there was anything to report"
    except SystemExit:
        raise
    except BaseException as error:  # a native library may panic
        import traceback

        place = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{ascii(error)[:300]}, in line {place.lineno} of {place.filename}"
        message = f"internal error: {cause}. This is a fault in verify; please report it"
        if sys.flags.dev_mode:
            traceback.print_exc()
    with suppress(OSError):
        os.write(2, f"verify: {message}\n".encode(errors="backslashreplace"))
    sys.exit(3)


def _run() -> NoReturn:
    gc.set_threshold(100_000)  # tables, pools and certificates are many small objects that all stay
    for number, name in ((1, "stdout"), (2, "stderr")):
        if getattr(sys, name) is None:  # closed by the caller; a solver's process needs it too
            os.dup2(os.open(os.devnull, os.O_WRONLY), number)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, "w"))
    if len(sys.argv) > 2 and sys.argv[1] in _SOLVERS and not {"-h", "--help"} & set(sys.argv):
        from verify.runtime import spawning

        spawning.prepare(*_SOLVERS[sys.argv[1]])
    from verify import cli

    try:
        cli.main()
    finally:
        gc.freeze()  # Python would go through all of them once more as it ends


if __name__ == "__main__":
    main()
