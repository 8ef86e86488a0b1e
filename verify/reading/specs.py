"""Short names for inputs: `twist:m=3`, ranges such as `0..8`, and Python objects such as `file.py:name`."""

import importlib
import importlib.util
import re
import sys
from fractions import Fraction
from pathlib import Path

from verify.errors import InputError, printable, quoted, suggestion
from verify.reading.amounts import UNIT, scaled, split_unit

MAX_RANGE = 1000
_UNIT = rf"(?: ?{UNIT})?"
_RANGE = re.compile(rf"([-+]?[\d./%e]*?\d%?{_UNIT})\.\.([-+]?\d[\d./%e-]*{_UNIT})(?::([\d./%e-]+{_UNIT}))?")
_OBJECT = re.compile(r"(.+\.py|\w+(?:\.\w+)*):([^\W\d]\w*(?:\.\w+)*)")


def split_parameters(spec: str) -> tuple[str, dict[str, str]]:
    """A gallery name and its parameters.

    >>> split_parameters("twisted-rectangle:J=1,copies=2")
    ('twisted-rectangle', {'J': '1', 'copies': '2'})
    """
    name, _, rest = spec.partition(":")
    parameters: dict[str, str] = {}
    for part in rest.split(",") if rest else []:
        key, equals, value = (word.strip() for word in part.partition("="))
        if not equals:
            raise InputError(f"write parameters as name=value, not {quoted(part)}")
        if key in parameters:
            raise InputError(f"parameter {quoted(key)} is repeated")
        parameters[key] = value
    return name, parameters


def parse_range(text: object) -> list[Fraction] | None:
    """The values of `FIRST..LAST` or `FIRST..LAST:STEP`, both ends included; None if the text is no range.

    >>> [str(value) for value in parse_range("0..1:1/2")]
    ['0', '1/2', '1']

    With units, the step is by default one of the first unit.

    >>> [int(value) for value in parse_range("2k..4k")]
    [2000, 3000, 4000]
    """
    match = _RANGE.fullmatch(text.strip()) if isinstance(text, str) and len(text) < 200 else None
    if not match:
        return None
    first, last = scaled(match[1]), scaled(match[2])
    step = scaled(match[3] or f"1{split_unit(match[1 if first else 2])[1]}")
    if last < first or step <= 0:
        raise InputError(f"the range {quoted(text)} is empty")
    if (last - first) / step >= MAX_RANGE:
        raise InputError(
            f"the range {quoted(text)} has more than {MAX_RANGE:,} values; give a step, as in FIRST..LAST:STEP"
        )
    return [first + k * step for k in range((last - first) // step + 1)]


def names_object(spec: str) -> bool:
    return _OBJECT.fullmatch(spec) is not None


def load_object(spec: str, files: dict[Path, object] | None = None) -> object:
    """Import `file.py:name` or `package.module:name`. This runs the user's code, as they have asked.

    `files` keeps the files that have been run, for several objects that are to share their classes and their state.
    """
    files = {} if files is None else files
    source, _, name = spec.rpartition(":")
    is_file = source.endswith(".py")
    if is_file and not Path(source).is_file():
        raise InputError("no such file")
    folder = str(Path(source).absolute().parent if is_file else Path.cwd())
    sys.path.insert(0, folder)
    try:
        if is_file and Path(source).resolve() not in files:
            files[Path(source).resolve()] = run_file(Path(source))
        found = files[Path(source).resolve()] if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise InputError(f"importing it raised {type(error).__name__}: {printable(str(error))}") from None
    finally:
        sys.path.remove(folder)
    for attribute in name.split("."):
        if not hasattr(found, attribute):
            raise InputError(f"there is no {quoted(attribute)} in it{suggestion(attribute, dir(found))}")
        found = getattr(found, attribute)
    return found


def run_file(path: Path) -> object:
    """Import a file under a name that shadows no other module."""
    spec = importlib.util.spec_from_file_location(f"_verify_user_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise ImportError(path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def shipped_folder(name: str) -> Path:
    """Where `models` or `proofs` is: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


def gallery_folder() -> Path:
    return shipped_folder("models")
