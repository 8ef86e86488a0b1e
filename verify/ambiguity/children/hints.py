"""The contract that functions' type hints make: an input has a field for each parameter that they share.

Parameters are matched by name, or failing that by position. One with no hint takes that of another function. One that
cannot be an input, but has a default, keeps it. Results are compared as they are, whatever their hint.
"""

import json
import pickle
import sys
from collections.abc import Sequence
from inspect import Parameter
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from verify.ambiguity.children.arguments import adapt, model_of
from verify.ambiguity.children.contracts import Host, json_schema, run_host
from verify.ambiguity.children.loading import PICKLE, Unusable, find, import_module, import_root
from verify.ambiguity.children.mentions import mentioned
from verify.ambiguity.children.models import Hinted, outline
from verify.ambiguity.children.packing import dumps
from verify.ambiguity.children.replies import OUTPUT, Replies
from verify.ambiguity.children.signatures import EMPTY, Signature, classes_in, shown, signature_of


def serve(folder: str, *builds: str) -> None:
    """Each build is four words: its name, its file, its function, and the file for its binding."""
    sys.path.append(folder)
    run_host(lambda channel: _Hints(channel, [builds[k : k + 4] for k in range(0, len(builds), 4)]))


class _Function(NamedTuple):
    name: str
    signature: Signature
    constants: list[Any]
    root: str  # of its imports
    lent: dict[str, bytes]  # each hint as a pickle, which is made while the names of its modules still mean them


class _Imports:
    """Two folders may both hold a `helper.py`. So the modules of one are put away before a file of the next is read."""

    def __init__(self) -> None:
        self._path, self._root, self._modules = list(sys.path), "", dict[str, ModuleType]()
        self._before = set(sys.modules)

    def __call__(self, path: str) -> ModuleType:
        if (root := import_root(path)[0]) != self._root:
            for name, module in list(sys.modules.items()) if self._root else ():
                top = Path(self._root, name.partition(".")[0].removeprefix("_build_"))
                file = Path(getattr(module, "__file__", None) or "")
                if name not in self._before and (file == top.with_suffix(".py") or top in file.parents):
                    del sys.modules[name]
            sys.path[:], self._root, self._modules = self._path, root, {}
        if path not in self._modules:
            self._modules[path] = import_module(path)
        return self._modules[path]


class _Hints(Host):
    def __init__(self, channel: Replies, builds: Sequence[Sequence[str]]) -> None:
        self._channel, self._notes, imports = channel, list[str](), _Imports()
        self._functions = [self._read(name, path, function, imports) for name, path, function, _ in builds]
        lead = max(
            self._functions, key=lambda f: sum(p.annotation is not EMPTY for p in f.signature.parameters.values())
        )
        matched = [self._matched(each, lead) for each in self._functions]
        shared = {field: [each[field] for each in matched] for field in matched[0] if all(field in m for m in matched)}
        lenders = {field: k for field, same in shared.items() if (k := self._lender(field, same)) is not None}
        lenders = {field: lenders[field] for field in lead.signature.parameters if field in lenders}
        for function, own in zip(self._functions, matched, strict=True):
            self._leave_out(function, {own[field].name for field in lenders}, {own[field].name for field in shared})
        if not lenders:
            raise Unusable("the functions share no parameter that has a type hint, so there is no input to try")
        optional = {field for field in lenders if all(each.default is not EMPTY for each in shared[field])}
        self._models = []
        for own, (name, *_, binding) in zip(matched, builds, strict=True):
            borrowed = {field: k for field, k in lenders.items() if own[field].annotation is EMPTY}
            for lender in sorted(set(borrowed.values())):
                fields = ", ".join(f"'{field}'" for field, k in borrowed.items() if k == lender)
                self._notes.append(f"{name} takes the type hints of {self._functions[lender].name} for {fields}.")
            hints = {
                field: (shared[field][k] if field in borrowed else own[field]).annotation
                for field, k in lenders.items()
            }
            self._models.append(model_of(hints, optional))
            lent = {field: self._functions[k].lent[shared[field][k].name] for field, k in borrowed.items()}
            folders = [self._functions[k].root for k in borrowed.values() if self._functions[k].root]
            Path(binding).write_bytes(pickle.dumps(({field: own[field].name for field in lenders}, lent, folders)))
        returns = {f.name: shown(f.signature.returns) for f in self._functions if f.signature.returns is not EMPTY}
        if len({hint.rpartition(".")[2] for hint in returns.values()}) > 1:
            listed = ", ".join(f"{hint} in {name}" for name, hint in returns.items())
            self._notes.append(f"The return hints differ ({listed}); the results are compared as JSON all the same.")

    def _read(self, name: str, path: str, attribute: str, imports: _Imports) -> _Function:
        try:
            function, signature = find(path, attribute, imports)
            signature = signature or signature_of(function)
        except Unusable as error:
            raise Unusable(f"{name if path.endswith(PICKLE) else Path(path).name}: {error}") from None
        lent = {}
        for own, each in signature.parameters.items():
            try:
                is_plain = not any(record in signature.fields for record in classes_in(each.annotation))
                lent[own] = dumps((each.annotation, {} if is_plain else signature.fields))
            except Exception:  # it is needed only by a function that has no hint of its own, which then says so
                lent[own] = b""
        adapt(signature.fields)
        for each in signature.parameters.values():
            _outline(each.annotation)  # this resolves what a model has left open, while its module is at hand
        root = "" if path.endswith(PICKLE) else import_root(path)[0]
        return _Function(name, signature, mentioned(function), root, lent)

    def _matched(self, function: _Function, lead: _Function) -> dict[str, Parameter]:
        """A function's parameters, by the names that they have in `lead`."""
        ours, theirs = function.signature.parameters, lead.signature.parameters
        found = {name: ours[name] for name in theirs if name in ours}
        for own, other in zip(ours.values(), theirs.values(), strict=False):
            is_free = own.name not in theirs and other.name not in ours
            are_options = own.default is not EMPTY and other.default is not EMPTY
            if is_free and not are_options and Parameter.KEYWORD_ONLY not in (own.kind, other.kind):
                found[other.name] = own
                self._notes.append(f"'{own.name}' of {function.name} is taken for '{other.name}', by its position.")
        return found

    def _lender(self, field: str, same: Sequence[Parameter]) -> int | None:
        """The first function that has a hint for a field. None if the field can be no input, and need not be."""
        hints = {k: each.annotation for k, each in enumerate(same) if each.annotation is not EMPTY}
        names, has_defaults = [f.name for f in self._functions], all(each.default is not EMPTY for each in same)
        outlines = {k: _outline(hint) for k, hint in hints.items()}
        unusable = next((k for k, found in outlines.items() if found is None), None)
        if has_defaults and (not hints or unusable is not None):
            return None
        if not hints:
            raise Unusable(f"'{field}' has no type hint in {' or '.join(names)}; give it one, as in '{field}: int'")
        if unusable is not None:
            hint = shown(hints[unusable])
            raise Unusable(f"{names[unusable]}: no inputs can be made for '{field}: {hint}', as JSON cannot hold one")
        first: int = next(iter(hints))
        for k in hints:
            if outlines[k] != outlines[first]:
                one, other = (f"{shown(hints[j])} in {names[j]}" for j in (first, k))
                raise Unusable(f"the type hints of '{field}' allow different values: {one}, and {other}")
        return first

    def _leave_out(self, function: _Function, inputs: set[str], shared: set[str]) -> None:
        for name, each in function.signature.parameters.items():
            if name in inputs:
                continue
            if each.default is EMPTY:
                lists = "; ".join(f"{f.name}({', '.join(f.signature.parameters)})" for f in self._functions)
                raise Unusable(f"{function.name} needs '{name}', which not all the functions take: {lists}")
            why = (
                "it has no type hint that inputs can be made for" if name in shared else "not all the functions take it"
            )
            self._notes.append(f"'{name}' of {function.name} keeps its default, as {why}.")
        self._notes += [f"{function.name} gets nothing for {rest}." for rest in function.signature.rest]

    def description(self) -> Any:
        schema = json_schema(self._models[0], "validation", schema_generator=Hinted)
        returned = (getattr(each.signature.returns, "__annotations__", ()) for each in self._functions)
        return {
            "input": (schema := json.loads(json.dumps(schema, default=str))),
            "accepted": schema,
            "fields": sorted({name for names in returned for name in names}),
            "constants": [each.constants for each in self._functions],
            "notes": self._notes,
        }

    def accepts(self, text: str) -> bytes:
        """Validators may differ where hints do not. One function's refusal of what another takes is a disagreement."""
        for model in self._models:
            self._input = model
            if (verdict := super().accepts(text)) == OUTPUT + b"true":
                break
        return verdict

    def output(self, text: str) -> bytes:
        return OUTPUT + text.encode()


def _outline(hint: Any) -> str | None:
    """What a hint allows, apart from the names of its classes. None if it is of no use."""
    try:
        return outline(model_of({"value": hint}, set()).model_json_schema(schema_generator=Hinted))
    except Exception:
        return None
