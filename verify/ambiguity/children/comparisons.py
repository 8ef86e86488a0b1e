"""How far each comparison in a Python build is from a tie, on one input.

The *gap* of `weight + 10 * km > 5000` is its left side less its right. Search-based testing calls that the branch
distance. To see it, the build's source is compiled again with a call around each operand, and its functions run that
code for one call. The result of that call counts in no figure.
"""

import ast
import builtins
import gc
import linecache
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count, islice
from numbers import Number
from types import CodeType, FunctionType
from typing import Any

_HOOK = "__verify_operand__"
_MOST_OPERANDS = 2000  # that are looked at in one call
_MOST_MEMBERS = 8  # of a container after `in`, or of the cases of a `match`
_MOST_LINES = 5000  # of a file


def is_users(file: str) -> bool:
    """Whether a file is neither of the standard library, nor of an installed package, nor of this one."""
    ours = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))  # noqa: PTH120  pathlib is slow to load
    libraries = os.path.dirname(os.__file__) + os.sep, ours + os.sep, "<frozen"  # noqa: PTH120
    return not (file.startswith(libraries) or "site-packages" in file or "dist-packages" in file)


class _Marker(ast.NodeTransformer):
    """Wraps the operands of each comparison. The two sides of one get consecutive numbers."""

    def __init__(self) -> None:
        self._numbers = count()
        self.right_sides: set[int] = set()
        self.cases: dict[int, list[Any]] = {}  # of the subjects of `match`

    def _wrapped(self, operand: ast.expr, number: int) -> ast.expr:
        call = ast.Call(ast.Name(_HOOK, ast.Load()), [ast.Constant(number), operand], [])
        return ast.fix_missing_locations(ast.copy_location(call, operand))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        if not any(isinstance(each, ast.Constant) and not isinstance(each.value, int | float) for each in operands):
            numbers = list(islice(self._numbers, len(operands)))
            self.right_sides.update(numbers[1:])
            node.left, *node.comparators = map(self._wrapped, operands, numbers)
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        self.generic_visit(node)
        literals = (each for case in node.cases for each in ast.walk(case.pattern) if isinstance(each, ast.Constant))
        self.cases[number := next(self._numbers)] = [each.value for each in literals]
        node.subject = self._wrapped(node.subject, number)
        return node


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)


class Recorder:
    def __init__(self, path: str) -> None:
        self._marker, self._gaps, self._operands, self._left = _Marker(), dict[str, Any](), dict[int, Any](), 0
        functions = [thing for thing in gc.get_objects() if type(thing) is FunctionType]
        files = sorted(
            file for file in {each.__code__.co_filename for each in functions} if file == path or is_users(file)
        )
        marked = {file: self._marked(file) for file in files}
        # Code that is not what its file now compiles to is left alone.
        self._swaps = [
            (each, code, marked[code.co_filename][code])
            for each in functions
            if (code := each.__code__).co_filename in marked and code in marked[code.co_filename]
        ]
        setattr(builtins, _HOOK, self._operand)

    def _marked(self, file: str) -> dict[CodeType, CodeType]:
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            if len(lines := linecache.getlines(file)) <= _MOST_LINES:
                tree = ast.parse("".join(lines))
                plain = compile(tree, file, "exec", dont_inherit=True)
                marked = compile(self._marker.visit(tree), file, "exec", dont_inherit=True)
                pairs = list(zip(_codes(plain), _codes(marked), strict=True))
                if all(one.co_firstlineno == other.co_firstlineno for one, other in pairs):
                    return dict(pairs)
        return {}

    @contextmanager
    def recording(self) -> Iterator[dict[str, Any]]:
        """The gaps by comparison. Of one that is made several times, the gap nearest to 0."""
        self._gaps, self._operands, self._left = {}, {}, _MOST_OPERANDS
        for function, _, marked in self._swaps:
            function.__code__ = marked
        try:
            yield self._gaps
        finally:
            self._left = 0
            for function, code, _ in self._swaps:
                function.__code__ = code

    def _operand(self, number: int, value: Any) -> Any:
        if self._left > 0:
            self._left -= 1
            self._operands[number] = value
            if number in self._marker.right_sides:
                self._note(str(number), self._operands.get(number - 1), value)
            elif number in self._marker.cases:
                self._note(str(number), value, self._marker.cases[number])
        return value

    def _note(self, site: str, left: Any, right: Any) -> None:
        if type(right) in (tuple, list, set, frozenset, dict, range):
            for place, member in enumerate(
                (right.start, right.stop) if type(right) is range else islice(right, _MOST_MEMBERS)
            ):
                self._keep(f"{site}.{place}", left, member)
        else:
            self._keep(site, left, right)

    def _keep(self, site: str, left: Any, right: Any) -> None:
        is_time = type(left).__module__ == type(right).__module__ == "datetime"
        if is_time or all(isinstance(side, Number) and not isinstance(side, bool) for side in (left, right)):
            with suppress(TypeError, ArithmeticError):
                gap = left - right
                gap = gap / sys.modules["datetime"].timedelta(1) if is_time else gap if type(gap) is int else float(gap)
                if abs(gap) < abs(self._gaps.get(site, 1e100)):
                    self._gaps[site] = gap


recorder = cache(Recorder)
