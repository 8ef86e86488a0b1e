"""The one layer that reads users' files and writes ours."""

import codecs
import csv
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import IO, Any, TypeAlias

from verify.errors import InputError, located, quoted
from verify.reading.names import CONTROL

FileName: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 1 << 30
_HEAD = 64  # bytes that tell an encoding
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = "not a text file in UTF-8, UTF-16 or Windows-1252"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# The TOML parser takes quadratic time over a key of many parts.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){100}""")
_ESCAPE = re.compile(r"\\x(0[0-8b-f]|[189][0-9a-f]|7f|5c)")  # a control character or a backslash, spelled out
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def shown(path: FileName) -> str:
    """A file's name in messages."""
    return "stdin" if path == "-" else os.fspath(path)


def read_text(path: FileName) -> str:
    """The text of a file or, for `-`, of stdin: UTF-8, UTF-16 or Windows-1252, with any line ends."""
    try:
        with _opened(path) as file:
            data = b"".join(_chunks(file))
        encoding, errors = _encoding(data[:_HEAD])
        text = data.decode(encoding, errors)
    except UnicodeError:
        raise InputError(_NOT_TEXT) from None
    except (OSError, ValueError) as error:
        raise InputError(_cause(error)) from None
    if "\0" in text:
        raise InputError(_NOT_TEXT)
    # Files that were joined keep their byte-order marks, and some Windows tools end a file with Ctrl-Z.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n").removesuffix("\x1a")


@contextmanager
def _opened(path: FileName) -> Iterator[IO[bytes]]:
    if path != "-":
        with Path(path).open("rb") as file:
            yield file
    elif sys.stdin is None:
        raise InputError("it is closed")
    else:
        yield sys.stdin.buffer


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    size = stated = 0
    with suppress(OSError):
        stated = os.fstat(file.fileno()).st_size
    while max(size, stated) <= MAX_BYTES:
        if not (chunk := file.read(1 << 22)):
            return
        if not size:
            _encoding(chunk[:_HEAD])  # refuses what is no text before the rest is read
        size += len(chunk)
        yield chunk
    raise InputError(f"larger than {MAX_BYTES >> 20:,} MiB")


def _encoding(head: bytes) -> tuple[str, str]:
    """The codec and the error handler for a file that begins so. A byte that is not UTF-8 is Windows-1252."""
    if head.startswith(_WORKBOOKS):
        raise InputError("not a text file, but a workbook or an archive; save the sheet as CSV")
    if b"\0" * 8 in head:
        raise InputError(_NOT_TEXT)
    unmarked = ("utf-16-be" if head[0] == 0 else "utf-16-le") if b"\0" in head[:2] else None
    if wide := next((encoding for mark, encoding in _MARKS if head.startswith(mark)), unmarked):
        return wide, "strict"
    codecs.register_error("verify.cp1252", _as_cp1252)
    return "utf-8-sig", "verify.cp1252"


@contextmanager
def open_text(path: FileName) -> Iterator[IO[str]]:
    """A file of any length as a stream, perhaps gzipped. What is not UTF-8 or UTF-16 is read as Windows-1252."""
    import gzip
    import zlib

    try:
        with ExitStack() as stack:
            data: Any = stack.enter_context(_opened(path))
            if data.peek(4).startswith(b"\x1f\x8b"):
                data = stack.enter_context(gzip.open(data))
            text = io.TextIOWrapper(data, *_encoding(data.peek(_HEAD)[:_HEAD]))
            stack.callback(text.detach)
            yield text
    except UnicodeError:
        raise InputError(_NOT_TEXT) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(_cause(error)) from None


def _as_cp1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252"), error.end


def _cause(error: Exception) -> str:
    text = getattr(error, "strerror", None) or str(error)
    return text[:1].lower() + text[1:]


def parse_json(text: str, floats: bool = False) -> Any:
    """Parse JSON, reading decimals exactly unless `floats` are wanted, and refusing a key that is given twice."""

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            raise InputError(_repeated_key(text, first_repeat(key for key, _ in pairs)))
        return result

    try:
        return json.loads(
            text, object_pairs_hook=mapping, parse_float=float if floats else _decimal, parse_int=_integer
        )
    except json.JSONDecodeError as error:
        cause = _cause(ValueError(error.msg.removesuffix(" at").removesuffix(" starting")))
        raise InputError(f"line {error.lineno}, column {error.colno}: not valid JSON: {cause}") from None
    except RecursionError:
        raise InputError("nested too deeply") from None


def _repeated_key(text: str, key: str | None) -> str:
    """Find the place of a repeated key, which the parser does not tell."""
    open_objects: list[set[str]] = []
    for token in re.finditer(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[{}]', text):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            key = json.loads(token[1])
            if key in open_objects[-1]:
                return f"line {text.count(chr(10), 0, token.start()) + 1}: {quoted(key)} is repeated"
            open_objects[-1].add(key)
    return f"{quoted(key)} is repeated"


def _integer(text: str) -> int:
    if len(text) > 1_000_000:
        raise InputError("a number has more than a million digits")
    if len(text) < 600:
        return int(text)
    half = len(text) // 2  # by halves, as a plain conversion takes quadratic time
    high, low = _integer(text[:-half]) * int(10**half), _integer(text[-half:])
    return high - low if text[0] == "-" else high + low


def _decimal(text: str) -> Decimal:
    try:
        return Decimal(text)
    except ArithmeticError:
        raise InputError(f"{quoted(text)} is out of range") from None


def parse_toml(text: str) -> dict[str, Any]:
    """Parse TOML, reading decimals exactly."""
    import tomllib

    if deep := _DEEP_KEY.search(text):
        raise InputError(f"line {text.count(chr(10), 0, deep.start()) + 1}: nested too deeply")
    try:
        return tomllib.loads(text, parse_float=_decimal)
    except ValueError as error:
        cause, _, place = str(error).removesuffix(")").partition(" (at ")
        raise InputError(f"{place + ': ' if place else ''}not valid TOML: {_cause(ValueError(cause))}") from None
    except RecursionError:
        raise InputError("nested too deeply") from None


def _guarded(cell: str) -> str:
    if not (_FORMULA.match(cell) or CONTROL.search(cell) or (cell[:1] == "'" and _ESCAPE.search(cell))):
        return cell
    return "'" + CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", _ESCAPE.sub(r"\\x5cx\1", cell))


def unguarded(cell: str) -> str:
    """A cell as it was before `csv_text` guarded it."""
    if cell[:1] == "'" and (_FORMULA.match(cell) or _ESCAPE.search(cell)):
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), cell[1:])
    return cell


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    """CSV with no formula and no escape code: such a cell gets a leading apostrophe, and its codes are spelled out."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_guarded, row) for row in rows)
    return text.getvalue()


def json_text(document: Any, indent: int | None = None) -> str:
    """JSON with no limit on the digits of an integer."""
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        return json.dumps(document, indent=indent, check_circular=False) + "\n"
    finally:
        sys.set_int_max_str_digits(limit)


def first_repeat(names: Iterable[str]) -> str | None:
    """The first name that comes a second time."""
    seen = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None


def suffix_among(path: FileName, known: Sequence[str]) -> str:
    """The file's suffix, which must be one of the known ones."""
    suffix = Path(path).suffix.lower()
    if suffix not in known:
        with located(shown(path)):
            raise InputError(f"the name must end in {' or '.join(filter(None, [', '.join(known[:-1]), known[-1]]))}")
    return suffix


def require_writable(path: FileName) -> None:
    """Refuse an output file before the work that it is to hold."""
    with _writing(path):
        target = Path(path)
        if target.is_dir():
            raise InputError("is a directory")
        if not target.absolute().parent.is_dir():
            raise InputError("its folder does not exist")
        if not os.access(target if target.exists() else target.absolute().parent, os.W_OK):
            raise InputError("permission denied")


def write_file(path: FileName, content: str | bytes | Iterable[bytes]) -> None:
    """Write a file whole or not at all."""
    content = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    chunks = [content] if isinstance(content, bytes) else content
    with _writing(path):
        if Path(path).exists() and not Path(path).is_file():  # a device or a pipe cannot be replaced
            with Path(path).open("wb") as file:
                file.writelines(chunks)
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
        try:
            with _drafted(draft) as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _drafted(draft: Path) -> Iterator[IO[bytes]]:
    """A new file. Where the system allows, it has no name until it is whole, so that even a kill leaves nothing."""
    with ExitStack() as stack:
        try:
            descriptors = os.open("/proc/self/fd", os.O_RDONLY)
            stack.callback(os.close, descriptors)
            unnamed = os.open(draft.parent, getattr(os, "O_TMPFILE", 0) | os.O_RDWR, 0o666)
        except OSError:
            unnamed = None
        file: IO[bytes] = draft.open("xb") if unnamed is None else os.fdopen(unnamed, "r+b")
        stack.enter_context(file)
        yield file
        if unnamed is not None:
            try:
                os.link(str(unnamed), draft, src_dir_fd=descriptors)
            except OSError:  # links are forbidden here
                file.seek(0)
                draft.write_bytes(file.read())


@contextmanager
def _writing(path: FileName) -> Iterator[None]:
    with located(f"cannot write {os.fspath(path)}"):
        try:
            yield
        except OSError as error:
            raise InputError(_cause(error)) from None
