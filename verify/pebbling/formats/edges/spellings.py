"""One node under two spellings. Where no list of nodes catches a slip, it would cut the node in two."""

import re
import unicodedata

from verify.errors import InputError, quoted
from verify.pebbling.dag import Builder
from verify.reading.names import as_saved, as_seen


class Spellings:
    """Hands names to a builder, and refuses one that is too much like another."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._first: dict[str, str] = {}
        self._lines: dict[str, int] = {}  # of the numbers with leading zeros

    def mention(self, name: str) -> None:
        if name in self._builder.places:
            return
        if "\n" in name and re.search(r"[,;\t|]", name):
            raise InputError(f"the name {quoted(name)} runs over several rows; is a quote left open?")
        plain = name if name.isascii() else unicodedata.normalize("NFKC", as_seen(name))
        plain = plain[:-2] if plain.endswith(".0") and plain[:-2].isdigit() else plain
        if (other := self._first.setdefault(plain.casefold() if len(plain) > 3 else plain, name)) != name:
            cause = "differ only in case or form; if they are two nodes, write DOT or JSON"
            raise InputError(f"{quoted(name)} and {quoted(other)} {cause}")
        if name[:1] == "0" and name[1:].isdigit():
            self._lines[name] = self._builder.line
        self._builder.mention(name)

    def require_zeros_kept(self) -> None:
        """Among numbers that are padded to one width, a shorter one has lost its zeros in a spreadsheet."""
        if len(set(map(len, self._lines))) == 1:
            for name, line in self._lines.items():
                if (short := as_saved(name)) != name and short in self._builder.places:
                    cause = "differ only in leading zeros; if they are two nodes, write DOT or JSON"
                    raise InputError(f"line {line}: {quoted(name)} and {quoted(short)} {cause}")
