"""Running a contract's own code: its models, its `observe` and its properties."""

import builtins
import functools
import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from verify.ambiguity.children.functions import DECODER
from verify.ambiguity.children.loading import Unusable, load
from verify.ambiguity.children.replies import NOTE, OUTPUT, Replies, crash, tagged
from verify.errors import error_text
from verify.runtime.channel import leave


def serve(folder: str) -> None:
    sys.path.insert(0, folder)
    run_host(lambda channel: Host(channel, Path(folder)))


def run_host(make: Callable[[Replies], "Host"]) -> None:
    channel = Replies()
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(Path.cwd() / "hypothesis")
    try:
        host = make(channel)
    except Unusable as error:
        channel.send(crash("load", str(error)))
    else:
        channel.send(tagged(OUTPUT, host.description()))
        host.serve()
    leave()


class Host:
    """A message names a method and brings a list of arguments. Each argument gets one line in reply."""

    def __init__(self, channel: Replies, folder: Path) -> None:
        self._channel, self._folder = channel, folder
        self._input, self._output = self._load("schema", "Input", "Output")
        for name, model in (("Input", self._input), ("Output", self._output)):
            if not hasattr(model, "model_validate"):
                raise Unusable(f"schema.py: {name} is not a pydantic model")
        self._output_schema = json_schema(self._output, "serialization")
        self._has_sets = "uniqueItems" in json.dumps(self._output_schema, default=str)

    def _load(self, stem: str, *names: str) -> list[Any]:
        try:
            module = load(stem, str(self._folder / f"{stem}.py"))
        except BaseException as error:
            raise Unusable(f"{stem}.py: importing it raised {error_text(error)}") from None
        if missing := [name for name in names if not hasattr(module, name)]:
            raise Unusable(f"{stem}.py: there is no '{missing[0]}' in it")
        return [getattr(module, name) for name in names] or [module]

    def description(self) -> Any:
        from verify.ambiguity.children.models import Accepted

        schemas = {
            "input": json_schema(self._input, "validation"),
            "accepted": json_schema(self._input, "validation", schema_generator=Accepted),
        }
        return json.loads(json.dumps(schemas, default=str)) | {"fields": [*self._output_schema.get("properties", ())]}

    def serve(self) -> Any:
        """Answer messages, until one brings the outcome that a property is waiting for."""
        for method, arguments in self._channel.messages():
            if method == "resume":
                return arguments
            for argument in arguments:
                try:
                    self._channel.send(getattr(self, method)(argument))
                except Unusable as error:
                    self._channel.send(crash("load", str(error)))
        return leave()

    def accepts(self, text: str) -> bytes:
        """True, false, or what a validator raised that is no refusal."""
        try:
            _validated(self._input, text)
        except ValueError:
            return OUTPUT + b"false"
        except Exception as error:
            return tagged(OUTPUT, error_text(error))
        return OUTPUT + b"true"

    def output(self, text: str) -> bytes:
        try:
            model = _validated(self._output, text)
            dump = model.model_dump(mode="json", warnings=False)
            if self._has_sets or "NaN" in text or "Infinity" in text:
                with suppress(TypeError):  # a set of models has no other dump
                    dump = _faithful(dump, model.model_dump(warnings=False))
            return tagged(OUTPUT, dump)
        except Exception as error:
            return crash("output", f"gave an output that the schema refuses: {_complaint(error)}")

    @functools.cached_property
    def _observe(self) -> Any:
        return self._load("observe", "observe")[0]

    def observed(self, call: str) -> bytes:
        observe, (result, request) = self._observe, map(json.loads, call.split("\n"))
        try:
            text = tagged(b"", observe(request, result)).decode()
        except Exception as error:
            return crash("output", f"gave a result on which observe.py raised {error_text(error)}")
        return self.output(text)

    def matches(self, asked: tuple[str, int]) -> bytes:
        """Some texts that match a pattern."""
        from hypothesis import given, seed, strategies

        _settle_hypothesis(20)
        found: list[str] = []

        def keep(text: str) -> None:
            found.append(text)

        with suppress(Exception):  # pydantic's patterns are not quite Python's
            seed(asked[1])(given(strategies.from_regex(asked[0], fullmatch=True))(keep))()
        return tagged(OUTPUT, found)

    def tests(self, cases: int) -> bytes:
        """The names of the properties."""
        _settle_hypothesis(cases)
        self._properties = vars(self._load("properties")[0])
        ours = (name for name, test in self._properties.items() if getattr(test, "__module__", "") == "properties")
        return tagged(OUTPUT, [name for name in ours if name.startswith("test_") and callable(self._properties[name])])

    def run(self, asked: tuple[str, int, int | None]) -> bytes:
        """Run a property for the inputs that it makes. It goes on after a failure, so that all its cases are seen."""
        name, first_seed, samples = asked
        test = self._properties[name]
        if hasattr(test, "hypothesis"):
            from hypothesis import seed

            test.hypothesis.inner_test = _forgiving(test.hypothesis.inner_test)
            test = seed(first_seed)(test)
        for arguments in [()] if samples is None else [(first_seed + k,) for k in range(samples)]:
            with suppress(BaseException):
                test(self._impl, *arguments)
        return OUTPUT + b"null"

    def _impl(self, given: Any) -> Any:
        self._channel.send(tagged(NOTE, given))
        kind, value = self.serve()
        if kind == "output":
            return _validated(self._output, value, by_name=True)
        error: Any = Exception
        for name in reversed(value if kind == "raises" else ["RuntimeError"]):
            known = getattr(builtins, name, None) or getattr(sys.modules["schema"], name, None)
            error = known if isinstance(known, type) and issubclass(known, Exception) else type(name, (error,), {})
        raise error.__new__(error)


def _settle_hypothesis(cases: int) -> None:
    from hypothesis import HealthCheck, Phase, settings

    quiet: dict[str, Any] = {"database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}
    settings.register_profile("diff", max_examples=cases, phases=[Phase.explicit, Phase.generate], **quiet)
    settings.load_profile("diff")


def _forgiving(test: Callable[..., Any]) -> Callable[..., None]:
    from hypothesis.errors import HypothesisException

    @functools.wraps(test)
    def forgiving(*arguments: Any, **keywords: Any) -> None:
        try:
            test(*arguments, **keywords)
        except HypothesisException:  # such as a failed `assume`
            raise
        except BaseException as error:
            if type(error).__module__.startswith("hypothesis"):
                raise

    return forgiving


def json_schema(model: Any, mode: str, **options: Any) -> Any:
    from pydantic import BaseModel

    try:
        return vars(BaseModel)["model_json_schema"].__func__(model, mode=mode, **options)  # never a model's override
    except Exception:  # a field of an arbitrary class has none
        return {}


def _validated(model: Any, text: str, **options: bool) -> Any:
    """A strict model takes an enum, a tuple or a date from JSON text, but not from the parsed value."""
    try:
        return model.model_validate(DECODER.raw_decode(text)[0], **options)
    except ValueError:
        return model.model_validate_json(text, **options)


def _complaint(error: Any) -> str:
    if not hasattr(error, "errors"):
        return error_text(error)
    first = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))[:200]


def _faithful(dump: Any, original: Any) -> Any:
    """Mend a JSON dump, which gives sets an arbitrary order and may turn NaN into null."""

    def mended() -> Iterator[Any]:
        pairs = (dump.values(), original.values()) if isinstance(dump, dict) else (dump, original)
        return map(_faithful, *pairs)

    if isinstance(original, float) and not math.isfinite(original):
        return original
    if isinstance(original, set | frozenset) and isinstance(dump, list):
        return sorted(dump, key=lambda item: json.dumps(item, sort_keys=True))
    if isinstance(dump, dict) and isinstance(original, dict) and len(dump) == len(original):
        return dict(zip(dump, mended(), strict=True))
    if isinstance(dump, list) and isinstance(original, list | tuple) and len(dump) == len(original):
        return list(mended())
    return dump
