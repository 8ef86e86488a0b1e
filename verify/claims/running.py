"""Running a ledger: each claim in a child with a time limit, so that none can stop the others."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from verify.claims.baselines import Baseline
from verify.claims.ledger import Ledger
from verify.claims.loading import claim_task, files_in, listing_task
from verify.claims.outcomes import Heading, Outcome, Trial, Twin
from verify.errors import InputError, Interrupted, printable, quoted, suggestion
from verify.exact import Number, count_of, seconds
from verify.reading.arguments import require_flags, require_function, require_path
from verify.reading.files import FileName, first_repeat
from verify.reading.notes import reads_files
from verify.reading.specs import shipped_folder
from verify.runtime.anytime import Deadline, Ending
from verify.runtime.pool import Done, Pool, worker_count

_PATIENCE, _THOROUGH_PATIENCE = 120, 3600  # seconds for a claim with its twins
_IMPORT_PATIENCE = 120


@reads_files
def run_claims(
    *targets: FileName,
    thorough: bool = False,
    twins: bool = False,
    baseline: FileName | None = None,
    workers: Number | None = None,
    timeout: Number | None = None,
    claim_timeout: Number | None = None,
    seed: Number = 0,
    progress: Callable[[int, int], None] | None = None,
    encoding: str | None = None,
    margins: bool = False,
) -> Ledger:
    """Run the claims in some files or folders, by default those of the source papers.

    Files of claims are code, which is run in child processes with the caller's rights.

    Parameters
    ----------
    *targets : path or str
        Python files or folders of them. Any other text selects claims by id: a glob, or words such as "lemma-25".
    thorough : bool
        Ask each claim for a wider scope.
    twins : bool
        Also run each claim's twins, the false variants that its check has to refute.
    baseline : path, optional
        The JSON of an earlier run. Any verdict or value that differs from it is a failure.
    workers : int, optional
        How many claims run at once. By default, one for each core.
    timeout : number, optional
        Seconds for the whole run. What has not ended by then is undecided.
    claim_timeout : number, optional
        Seconds for each claim with its twins. By default the claim's own limit, or else 120, or 3,600 if `thorough`.
    seed : int
        Of the random instances.
    progress : callable, optional
        Called with the number of claims that are done, and their total.
    encoding : str, optional
        That of the files that are read, such as "cp1251". By default it is detected.
    margins : bool
        Also find how far each constant can move before its claim's check fails. This runs the check many times.

    Returns
    -------
    Ledger
        Each claim's verdict and evidence. A claim that is refuted or crashes raises nothing: see `passed`.

    Raises
    ------
    InputError
        On a bad argument or baseline, a file that cannot be imported, or a target that matches no claim.
    Interrupted
        On Ctrl-C. Its `result` holds the ledger so far.

    Examples
    --------
    >>> [(claim.verdict, claim.evidence) for claim in run_claims("interfaces/lemma-32").claims]
    [('holds', 'proved')]
    """
    deadline, start = Deadline.after(timeout), count_of("seed", seed, 0, 1 << 64) or 0
    patience = seconds("claim timeout", claim_timeout)
    require_flags(thorough=thorough, twins=twins, margins=margins)
    require_function("progress", progress, optional=True)
    if baseline is not None:
        require_path("baseline", baseline)
    paths, patterns = _sorted_out(targets)
    earlier = None if baseline is None else Baseline.read(baseline, thorough, start)
    with Pool(worker_count(workers), Deadline.after(None)) as pool:
        limit = min(_IMPORT_PATIENCE, max(deadline.remaining(), 5))
        listed = _listed(
            {path: pool.submit(listing_task, path, patience=limit, fresh=_is_foreign(path)) for path in paths}
        )
    selects = _selector(patterns, [heading.id for _, heading in listed])
    chosen = [(path, heading) for path, heading in listed if selects(heading.id)]
    futures: list[Future[Done]] = []
    interrupted = False
    with Pool(worker_count(workers), deadline) as pool:
        try:
            for path, heading in chosen:
                limits = (patience, heading.timeout, _THOROUGH_PATIENCE if thorough else _PATIENCE)
                limit = next(given for given in limits if given is not None)
                arguments = path, heading.id, thorough, twins, margins, start
                futures.append(pool.submit(claim_task, *arguments, patience=limit, fresh=_is_foreign(path)))
            for count, _ in enumerate(_as_they_end(futures), 1):
                if progress:
                    progress(count, len(futures))
        except KeyboardInterrupt:
            interrupted = True
    outcomes = tuple(_outcome(h, future, twins, interrupted) for (_, h), future in zip(chosen, futures, strict=False))
    result = Ledger(outcomes, earlier.changes(outcomes, selects) if earlier else None, bool(thorough), start)
    if interrupted:
        raise Interrupted(result)
    return result


def _as_they_end(futures: Iterable[Future[Done]]) -> Iterator[Future[Done]]:
    """In short waits, since on Windows Ctrl-C does not break into one."""
    running = set(futures)
    while running:
        ended, running = wait(running, 0.2, FIRST_COMPLETED)
        yield from ended


def _sorted_out(targets: Sequence[FileName]) -> tuple[list[Path], list[str]]:
    paths, patterns = [], []
    for target in targets:
        require_path("targets", target)
        path, name = Path(target), printable(os.fspath(target))
        try:
            files = files_in(path) if path.is_dir() or (path.suffix == ".py" and path.is_file()) else []
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}") from None
        if not files and (path.suffix == ".py" or not isinstance(target, str) or target.startswith((".", "/"))):
            raise InputError(f"{name}: {'it holds no claims' if path.exists() else 'no such file or folder'}")
        paths += files
        patterns += [os.fspath(target)] * (not files)
    unique = {path.resolve(): path for path in paths or files_in(shipped_folder("proofs"))}
    return list(unique.values()), patterns


def _is_foreign(path: Path) -> bool:
    """Users' claims may change globals, or import different modules of one name. Ours share processes, for speed."""
    return shipped_folder("proofs").resolve() not in path.resolve().parents


def _listed(listings: dict[Path, Future[Done]]) -> list[tuple[Path, Heading]]:
    listed, paths = [], list(listings)
    for path, future in listings.items():
        headings, ending = next(_as_they_end([future])).result()
        if ending is not Ending.FINISHED:
            cause = "did not end in time" if ending is Ending.TIMEOUT else "ended the process"
            raise InputError(f"{printable(str(path))}: importing it {cause}")
        listed += [(path, heading) for heading in headings]
    if not listed:
        raise InputError(f"{printable(str(paths[0]))}: it defines no claim; mark a function with @verify.claims.claim")
    if (twice := first_repeat(heading.id for _, heading in listed)) is not None:
        homes = dict.fromkeys(str(path) for path, heading in listed if heading.id == twice)
        raise InputError(f"{printable(' and '.join(homes))}: the id {quoted(twice)} is repeated")
    return sorted(listed, key=lambda pair: _reading_order(pair[1].id))


def _reading_order(id: str) -> tuple[str, int, list[str]]:
    """Papers number all kinds of statement in one sequence."""
    group, _, name = id.rpartition("/")
    number = re.fullmatch(r"[^\W\d]+-(\d{1,9})((?:\.\d+)*[a-z]?)", name)
    return (
        group,
        int(number[1]) if number else 10**9,
        [part.zfill(9) for part in number[2].split(".")] if number else [],
    )


def _selector(patterns: list[str], ids: list[str]) -> Callable[[str], bool]:
    """A pattern is a glob for an id or its last part, a run of whole words in it, or failing that any text in it."""

    def closest(pattern: str) -> Callable[[str], bool]:
        words = re.compile(rf"(?<![^/-]){re.escape(pattern.strip('/'))}(?:[/-]|(?<=\d)[a-z]?$|$)")
        for matches in (
            lambda id: fnmatchcase(id, pattern) or fnmatchcase(id.rpartition("/")[2], pattern),
            lambda id: bool(words.search(id)),
            lambda id: pattern in id,
        ):
            if any(map(matches, ids)):
                return matches
        hint = suggestion(pattern, [*ids, *(part for id in ids for part in id.split("/"))])
        raise InputError(f"{quoted(pattern)} is no file or folder of claims, and matches no claim's id{hint}")

    tests = list(map(closest, patterns))
    return lambda id: not tests or any(test(id) for test in tests)


def _outcome(heading: Heading, future: Future[Done], twins: bool, interrupted: bool) -> Outcome:
    reports, ending = Done([], Ending.DIED) if future.exception() else future.result()
    died = ending in (Ending.DIED, Ending.MEMORY)
    cause = "its process died" if died else "it was interrupted" if interrupted else "time ran out"
    trial = reports[0] if reports else Trial("undecided", cause)
    found = [report for report in reports if isinstance(report, Twin)]
    found += [Twin(name, "undecided", None, cause) for name in heading.twins[len(found) :]]
    were_run = twins and trial.verdict == heading.expected
    outcome = Outcome.of(
        heading, trial, tuple(found) if were_run else None, reports[-1] if ending is Ending.FINISHED else 0
    )
    if lists := [report for report in reports if isinstance(report, list)]:
        outcome = replace(outcome, margins=tuple(lists[-1]))
    if ending is Ending.FINISHED:
        crashed = any(str(reason).startswith("it crashed") for reason in (trial.reason, *(t.reason for t in found)))
        return replace(outcome, _cause="failure" if crashed else "reach")
    return replace(outcome, _cause="interrupt" if interrupted and not died else ending.cause)
