"""`diff`, the public call."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, cast

from verify.ambiguity.reading.builds import Source, Sources, read_builds
from verify.ambiguity.reading.contract import positive
from verify.ambiguity.reading.functions import is_function
from verify.ambiguity.reading.request import PoolFile, Request, resolve, scale_of
from verify.ambiguity.results import Diff
from verify.ambiguity.study import carry_out
from verify.errors import InputError, located
from verify.exact import Number, nonnegative, whole
from verify.reading.arguments import mapping_of, refuse, require_flags, require_function, require_path
from verify.reading.files import FileName
from verify.reading.notes import reads_files
from verify.runtime.anytime import Deadline

CALL_SECONDS = Fraction(5)
_MAX_BUDGET = 10**6


@reads_files
def diff(
    contract: Source | Sources,
    builds: Source | Sources = (),
    *more: Source,
    exact: bool = False,
    reference: str | None = None,
    pool: FileName | Sequence[FileName] = (),
    pool_only: bool = False,
    realistic: FileName | None = None,
    property_cases: Number = 50,
    mutations: Number = 500,
    schema_cases: Number | None = None,
    search: Number = 300,
    seed: Number = 0,
    weights: Mapping[str, Number] | None = None,
    severity: Mapping[str, Number] | None = None,
    max_ambiguity: Number | None = None,
    timeout: Number | None = 900,
    call_timeout: Number | None = None,
    progress: Callable[[str], None] | None = None,
    encoding: str | None = None,
) -> Diff:
    """Run builds of a contract on the same inputs, and measure and explain where they disagree.

    The contract and the builds are code, which is run in child processes with the caller's rights.

    Parameters
    ----------
    contract : path, str or function
        A folder with `symbolon.toml` and `schema.py`, or the name of a contract in the gallery.
        Functions need none, as their type hints are one: give the first here, or a list or a mapping of them all.
    builds : sequence of paths or functions, or mapping from names to them
        At least two. Each is a Python file, a folder with `symbolon-impl.toml`, or a function, which is a callable or
        text such as "fees.py:floor". Text may start with `NAME=`.
        A gallery contract knows its builds by name, and brings them all if none is given.
    *more : path or function
        Further builds, as in `diff(f, g, h)`.
    exact : bool
        Run every input of a finite domain.
    reference : str, optional
        The name of a build that is compared with the others, but left out of the ambiguity.
    pool : path or sequence of paths
        Files of more inputs, one on each line.
    pool_only : bool
        Count the inputs of those files and no others.
    realistic : path, optional
        A file of inputs from real use, for an estimate on them alone.
    property_cases : int
        How many cases each of the contract's properties is run on, for the inputs that it makes.
    mutations : int
        Attempts to make an input by editing an example or a case.
    schema_cases : int, optional
        Inputs to make from the schema: by default 500, or 100 for a contract of a command-line program.
    search : int
        Attempts to find more disagreements.
    seed : int
        Of the inputs, of the sample that is repeated, and of the intervals.
    weights : mapping, optional
        The weight of a build, by its name. The default is 1.
    severity : mapping, optional
        The cost of a disagreement, by tier. The defaults are 1 for "crash" and "value", and 1/10 for "format".
    max_ambiguity : number, optional
        A threshold. The result's `gate` says whether it is met, both on all inputs and on symbola's pool.
    timeout : number or None
        Seconds for the whole run, after which it reports on the inputs that all builds have answered.
    call_timeout : number, optional
        Seconds for one call: by default 5, or the contract's own limit for a command-line program.
    progress : callable, optional
        Called from another thread, with a few words on the step at hand.
    encoding : str, optional
        That of the files that are read, such as "cp1251". By default it is detected.

    Returns
    -------
    Diff
        The ambiguity, the splits that make it up, and the builds in trouble.

    Raises
    ------
    InputError
        On a bad argument or file, if `exact` meets a domain that is open or too large, or if fewer than two builds
        answer.
    Interrupted
        On Ctrl-C. Its `result` holds the report so far.

    Examples
    --------
    >>> result = diff("refund", ["plain", "closed"], exact=True)
    >>> result.ambiguity, [split.condition for split in result.splits]
    (Fraction(1, 64), ['days_ahead == 0'])
    >>> def is_adult(age: int) -> bool:
    ...     return age >= 18
    >>> diff(is_adult, lambda age: age > 18).splits[0].witness
    {'age': 18}
    """
    deadline = Deadline.after(timeout)
    require_flags(exact=exact, pool_only=pool_only)
    require_function("progress", progress, optional=True)
    if _are_functions(contract):
        contract = _named_builds(contract)
    elif not callable(contract):
        require_path("contract", contract)
    if realistic is not None:
        require_path("realistic", realistic)
    paths = _paths("pool", pool)
    if exact and (paths or pool_only):
        raise InputError("--exact runs the whole domain, so it takes no --pool or --pool-only")
    if pool_only and not paths and realistic is None:
        raise InputError("--pool-only needs a file: give --pool")
    found, given = resolve(contract, _named_builds(builds, more))
    read = read_builds(given, found)
    scale = scale_of(read, reference, mapping_of("weights", weights), mapping_of("severity", severity))
    with located("max-ambiguity"):
        limit = None if max_ambiguity is None else nonnegative(max_ambiguity)
        if limit is not None and not scale.pair_weights:
            raise InputError("it takes two builds besides the reference to have an ambiguity")
    is_cli = found.driver == "cli"  # each call starts a program
    with located("call-timeout"):
        usual = found.seconds if is_cli else min(found.seconds, CALL_SECONDS)
        share = max(2, round(min(deadline.remaining(), 1e9) / 5))  # so that one hang does not use up a short run
        usual = usual if exact else min(usual, Fraction(share))  # an exact figure must not depend on the timeout
        seconds = float(usual if call_timeout is None else positive(call_timeout))
    real = None if realistic is None else PoolFile.read(realistic, found)
    request = Request(
        contract=found,
        builds=sorted(read, key=lambda build: build.name),
        scale=scale,
        pools=[PoolFile.read(path, found) for path in paths] or ([real] if real and pool_only else []),
        realistic=real,
        exact=exact,
        pool_only=pool_only,
        property_cases=_budget("property-cases", property_cases),
        mutations=_budget("mutations", mutations),
        schema_cases=(100 if is_cli else 500) if schema_cases is None else _budget("schema-cases", schema_cases),
        search=_budget("search", search),
        seed=_budget("seed", seed, -(10**30), 10**30),
        call_seconds=seconds,
        adapt=call_timeout is None and not exact,
        limit=limit,
    )
    return carry_out(request, deadline, progress or (lambda text: None))


def _paths(name: str, given: FileName | Iterable[FileName]) -> list[FileName]:
    """One path, or several."""
    paths: list[Any] = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    for path in paths:
        require_path(name, path)
    return paths


def _are_functions(given: object) -> bool:
    items = list(given.values() if isinstance(given, Mapping) else given if isinstance(given, list | tuple) else ())
    return bool(items) and all(map(is_function, items))


def _named_builds(given: Source | Sources, more: Sequence[Source] = ()) -> Sources:
    if isinstance(given, Mapping):
        for name in given:
            if not isinstance(name, str):
                refuse("builds", "text as a name", name)
        if more:
            refuse("builds", "one mapping, or builds without names", more[0])
        return dict(zip(given, _sources(given.values()), strict=True))
    is_one = callable(given) or isinstance(given, str | bytes) or not isinstance(given, Iterable)
    return _sources([given, *more] if is_one else [*cast(Iterable[Source], given), *more])


def _sources(given: Iterable[Any]) -> list[Source]:
    return [each if callable(each) else _paths("builds", [each])[0] for each in given]


def _budget(name: str, value: Number, least: int = 0, most: int = _MAX_BUDGET) -> int:
    with located(name):
        return whole(value, least, most)
