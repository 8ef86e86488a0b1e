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
from verify.reading.names import CONTROL, refuse_two_encodings
from verify.reading.notes import current_reading, note
from verify.reading.specs import gallery_folder

FileName: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 1 << 30
_HEAD = 1 << 20  # bytes from which a stream's encoding is told
_NOT_TEXT = "not a text file; if it is one, name its encoding with --encoding"
# Unicode, and the code pages in which Windows saves text. Each further candidate makes a short file harder to tell.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030", "big5"),
)
_HIGH_BYTES = bytes(range(0x80, 0x100))
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# The TOML parser takes quadratic time over a key of many parts.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){100}""")
_ESCAPE = re.compile(r"\\x(0[0-8b-f]|[189][0-9a-f]|7f|5c)")  # a control character or a backslash, spelled out
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def shown(path: FileName) -> str:
    """A file's name in messages."""
    return "stdin" if path == "-" else os.fspath(path)


def read_bytes(path: FileName, is_text: bool = False) -> bytes:
    try:
        with _opened(path) as file:
            return b"".join(_chunks(file, is_text))
    except (OSError, ValueError) as error:
        raise InputError(_cause(error)) from None


def read_text(path: FileName) -> str:
    """The text of a file or, for `-`, of stdin, with any line ends."""
    data = read_bytes(path, is_text=True)
    encoding = _encoding(path, data)
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(_NOT_TEXT if b"\0" in data else f"line {line}: {_not_in(encoding)}") from None
    if "\0" in text:
        raise InputError(_NOT_TEXT)
    # Files that were joined keep their byte-order marks, and some Windows tools end a file with Ctrl-Z.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
    return text.removeprefix("\ufeff").removesuffix("\x1a")


def _encoding(path: FileName, data: bytes) -> str:
    """The encoding that the user gave, or else the one that chardet finds. The gallery's own files are UTF-8."""
    if Path(path).is_relative_to(gallery_folder()):
        return "utf-8"
    name = current_reading().encoding
    if name is None and data.isascii() and b"\0" not in data:  # chardet would say so too, a tenth of a second later
        return "utf-8-sig"
    if name is None:
        import chardet

        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        name = found["encoding"] or "utf-8"  # it names none for text with control characters
        if codecs.lookup(name).name not in ("ascii", "utf-8", "utf-8-sig"):
            note(f"read as {name}; if names look wrong, give --encoding")
            refuse_two_encodings(data.decode(name, "replace"), name)
        elif name == "ascii":  # as far as a stream has been seen
            name = "utf-8"
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _not_in(encoding: str) -> str:
    return f"the text is not valid {encoding.removesuffix('-sig')}; name the file's encoding with --encoding"


@contextmanager
def _opened(path: FileName) -> Iterator[IO[bytes]]:
    if path != "-":
        with Path(path).open("rb") as file:
            yield file
    elif sys.stdin is None:
        raise InputError("it is closed")
    else:
        yield sys.stdin.buffer


def _chunks(file: IO[bytes], is_text: bool) -> Iterator[bytes]:
    size = stated = 0
    with suppress(OSError):
        stated = os.fstat(file.fileno()).st_size
    while max(size, stated) <= MAX_BYTES:
        if not (chunk := file.read(1 << 22)):
            return
        if is_text and not size:
            _refuse_binary(chunk)
        size += len(chunk)
        yield chunk
    raise InputError(f"larger than {MAX_BYTES >> 20:,} MiB")


def _refuse_binary(head: bytes) -> None:
    """Before the rest is read, which may never end."""
    if head.startswith(_WORKBOOKS):
        raise InputError("not a text file, but a workbook or an archive; save the sheet as CSV")
    if b"\0" * 8 in head[:64]:
        raise InputError(_NOT_TEXT)


class _Resumed(io.RawIOBase):
    """A stream whose head has been read, from its start again. A pipe cannot seek."""

    def __init__(self, head: bytes, rest: io.BufferedIOBase) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto1(buffer)


@contextmanager
def open_bytes(path: FileName) -> Iterator[tuple[bytes, IO[bytes]]]:
    """A file of any length, perhaps gzipped: its head, and all of it as a stream."""
    import gzip
    import zlib

    try:
        with ExitStack() as stack:
            data: Any = stack.enter_context(_opened(path))
            if data.peek(4).startswith(b"\x1f\x8b"):
                data = stack.enter_context(gzip.open(data))
            head = data.read(_HEAD)
            yield head, io.BufferedReader(_Resumed(head, data), 1 << 16)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(_cause(error)) from None


@contextmanager
def as_text(path: FileName, head: bytes, stream: IO[bytes]) -> Iterator[IO[str]]:
    """What `open_bytes` gives, as a stream of text."""
    encoding = "utf-8"
    try:
        _refuse_binary(head)
        encoding = _encoding(path, head if len(head) < _HEAD else head.rstrip(_HIGH_BYTES))  # cut no character
        yield io.TextIOWrapper(stream, encoding)
    except UnicodeError:
        raise InputError(_not_in(encoding)) from None


@contextmanager
def open_text(path: FileName) -> Iterator[IO[str]]:
    """A file of any length as a stream, perhaps gzipped."""
    with open_bytes(path) as (head, stream), as_text(path, head, stream) as file:
        yield file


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
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path: give the name of a file, not {quoted(path)}")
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
