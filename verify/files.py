"""The one layer that reads users' files and writes ours."""

import codecs
import csv
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from itertools import chain, islice, product
from pathlib import Path
from typing import IO, Any, TypeAlias

from verify.errors import InputError, located, quoted

FileName: TypeAlias = str | os.PathLike[str]
Row: TypeAlias = tuple[int, list[str]]  # a CSV record: its line number and its cells

MAX_BYTES = 1 << 30
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DELIMITERS = ",;\t|"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def shown(path: FileName) -> str:
    """A file's name in messages."""
    return "stdin" if path == "-" else os.fspath(path)


def read_text(path: FileName) -> str:
    """The text of a file or, for `-`, of stdin: UTF-8, UTF-16 or Windows-1252, with any line ends."""
    try:
        if path == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with Path(path).open("rb") as file:
                data = b"".join(_chunks(file))
    except (OSError, ValueError) as error:
        raise InputError(_cause(error)) from None
    if len(data) > MAX_BYTES:
        raise InputError(f"larger than {MAX_BYTES >> 20:,} MiB")
    return _decode(data).replace("\r\n", "\n").replace("\r", "\n")


def _chunks(file: io.BufferedReader) -> Iterator[bytes]:
    size = 0
    while size <= MAX_BYTES and (chunk := file.read(1 << 22)):
        size += len(chunk)
        yield chunk


def _marked_encoding(data: bytes) -> str | None:
    unmarked = ("utf-16-be" if data[0] == 0 else "utf-16-le") if b"\0" in data[:2] else None
    return next((encoding for mark, encoding in _MARKS if data.startswith(mark)), unmarked)


def _decode(data: bytes) -> str:
    marked = _marked_encoding(data)
    for encoding in [marked] if marked else ["utf-8-sig", "cp1252"]:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise InputError("not a text file")


@contextmanager
def open_text(path: FileName) -> Iterator[IO[str]]:
    """A file of any length as a stream, perhaps gzipped. What is not UTF-8 or UTF-16 is read as Windows-1252."""
    import gzip
    import zlib

    codecs.register_error("verify.cp1252", _as_cp1252)
    try:
        with ExitStack() as stack:
            data: Any = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
            if data.peek(4).startswith(b"\x1f\x8b"):
                data = stack.enter_context(gzip.open(data))
            encoding = _marked_encoding(data.peek(4))
            text = io.TextIOWrapper(data, encoding or "utf-8-sig", "strict" if encoding else "verify.cp1252")
            stack.callback(text.detach)
            yield text
    except UnicodeError:
        raise InputError("not a text file") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(_cause(error)) from None


def _as_cp1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252"), error.end


def _cause(error: Exception) -> str:
    text = getattr(error, "strerror", None) or str(error)
    return text[:1].lower() + text[1:]


def parse_json(text: str) -> Any:
    """Parse JSON, reading decimals exactly and refusing a key that is given twice."""

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            raise InputError(_repeated_key(text, first_repeat(key for key, _ in pairs)))
        return result

    try:
        return json.loads(text, object_pairs_hook=mapping, parse_float=_decimal, parse_int=_integer)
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
    return int(text) if len(text) < 600 else int(Decimal(text))


def _decimal(text: str) -> Decimal:
    try:
        return Decimal(text)
    except ArithmeticError:
        raise InputError(f"{quoted(text)} is out of range") from None


def parse_toml(text: str) -> dict[str, Any]:
    """Parse TOML, reading decimals exactly."""
    import tomllib

    try:
        return tomllib.loads(text, parse_float=_decimal)
    except ValueError as error:
        cause, _, place = str(error).removesuffix(")").partition(" (at ")
        raise InputError(f"{place + ': ' if place else ''}not valid TOML: {_cause(ValueError(cause))}") from None
    except RecursionError:
        raise InputError("nested too deeply") from None


def parse_csv(text: str, is_header: Callable[[list[str]], bool], from_top: bool = False) -> list[Row]:
    """The header and the rows under it, or nothing if no row is a header.

    The delimiter is the one under which a header appears. Titles above the header and
    empty rows are left out, and cells lose their outer spaces. `from_top` keeps the rows above it.
    """
    failure = None
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows: list[Row] = []
        try:
            for record in reader:
                cells = [_unguarded(cell.strip()) for cell in record]
                if any(cells) and (rows or from_top or is_header(cells)):
                    rows.append((reader.line_num, cells))
        except csv.Error as error:
            failure = failure or InputError(f"line {reader.line_num}: not valid CSV: {error}")
            continue
        if any(is_header(cells) for _, cells in rows):
            return rows
    if failure:
        raise failure
    return []


def stream_csv(lines: Iterable[str], is_header: Callable[[list[str]], bool]) -> Iterator[Row]:
    """Like `parse_csv`, a row at a time. The header must be among the first lines."""
    rest = iter(lines)
    head = list(islice(rest, 50))
    for skipped, delimiter in product(range(len(head)), _DELIMITERS):
        with suppress(csv.Error):
            if is_header([cell.strip() for cell in next(csv.reader([head[skipped]], delimiter=delimiter), [])]):
                break
    else:
        return
    reader = csv.reader(chain(head[skipped:], rest), delimiter=delimiter, skipinitialspace=True, strict=True)
    limit, line = csv.field_size_limit(1 << 26), skipped
    try:
        for record in reader:
            if any(cells := [_unguarded(cell.strip()) for cell in record]):
                yield line + 1, cells
            line = skipped + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line + 1}: not valid CSV: {error}") from None
    finally:
        csv.field_size_limit(limit)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    """CSV in which a spreadsheet finds no formula: such cells get a leading apostrophe, which `parse_csv` drops."""
    text = io.StringIO()
    guarded = (["'" + cell if _FORMULA.match(cell) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(guarded)
    return text.getvalue()


def json_text(document: Any, indent: int | None = None) -> str:
    """JSON with no limit on the digits of an integer."""
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        return json.dumps(document, indent=indent) + "\n"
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
    chunks = [content.encode()] if isinstance(content, str) else [content] if isinstance(content, bytes) else content
    with _writing(path):
        if Path(path).exists() and not Path(path).is_file():  # a device or a pipe cannot be replaced
            with Path(path).open("wb") as file:
                file.writelines(chunks)
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _writing(path: FileName) -> Iterator[None]:
    with located(f"cannot write {os.fspath(path)}"):
        try:
            yield
        except OSError as error:
            raise InputError(_cause(error)) from None
