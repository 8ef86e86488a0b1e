"""Certificates on disk: the way to the checker from a file."""

from collections.abc import Mapping
from typing import Any

from verify import checker
from verify.errors import InputError, located
from verify.reading.arguments import require_flags, require_path
from verify.reading.files import FileName, parse_json, read_text, shown
from verify.reading.notes import reads_files
from verify.rendering.report import FORMAT


@reads_files
def check(
    certificate: FileName | Mapping[str, Any], *, encoding: str | None = None, verified: bool = False
) -> checker.Verdict:
    """Judge a certificate against its own problem, with no solver.

    Parameters
    ----------
    certificate : path or dict
        A file that `--certificate` wrote, or what a result's `certificate()` returns.
    encoding : str, optional
        Of the file, such as "cp1251". By default it is detected.
    verified : bool
        Also run the checker that is proved right in Lean. That needs Lean 4, and the first use builds it.

    Returns
    -------
    Verdict
        A false or malformed certificate gets a verdict too, which is not `accepted`.

    Raises
    ------
    InputError
        If the file is no certificate at all, or one of a later format. With `verified`, if Lean is missing.

    Examples
    --------
    >>> import verify
    >>> verdict = check(verify.distance("twist").certificate())
    >>> verdict.complete, verdict.claim
    (True, 'the distance on the same states is exactly 1/4')
    """
    require_flags(verified=verified)
    document, text = (dict(certificate), None) if isinstance(certificate, Mapping) else _read(certificate)
    if verified:
        from verify.lean.checking import check_verified

        return check_verified(document, text)
    return checker.check(document)


def _read(certificate: FileName) -> tuple[dict[str, Any], str]:
    require_path("certificate", certificate)
    with located(shown(certificate)):
        document = parse_json(text := read_text(certificate))
        if not isinstance(document, dict) or not {"problem", "proof"} & set(document):
            raise InputError('not a certificate: it has no "problem" and no "proof"; --certificate FILE writes one')
        if type(document.get("format")) is int and document["format"] > FORMAT:
            raise InputError(f"its format is later than {FORMAT}, the latest that this version reads")
    return document, text
