"""Arguments of the wrong kind, for any parameter."""

import inspect

import verify

JUNK = [object(), [object()], {3: object()}, b"\xff", "\0", 1j, float("nan"), {"x"}]


def failures(call, good, skip=()):
    """Each parameter and junk for which the call does anything but raise an InputError that names the parameter."""
    names = [p.name for p in inspect.signature(call).parameters.values() if p.kind is not p.VAR_POSITIONAL]
    for name in (name for name in names if name not in skip):
        for junk in JUNK:
            try:
                call(**good | {name: junk})
            except verify.InputError as error:
                if not any(word.removesuffix("s") in str(error).lower() for word in name.split("_")):
                    yield name, junk, str(error)
            else:
                yield name, junk, "accepted"


def undocumented(call):
    """The parameters and sections that a docstring lacks."""
    text = inspect.getdoc(call)
    described = {
        name.strip("* ") for line in text.splitlines() if line[:1].strip() for name in line.split(" : ")[0].split(",")
    }
    wanted = ["Parameters", *inspect.signature(call).parameters, "Returns", "Raises", "Examples"]
    return [word for word in wanted if word not in described]
