"""`python -m checker FILE [--json]`, beside a copy of this folder. The exit codes are those of `verify check`."""

import argparse
import json
import sys
from pathlib import Path

from . import check
from .reading import without_repeats


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m checker", description="Check a certificate that verify wrote.")
    parser.add_argument("file", help="the certificate, or - for the standard input")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args()
    sys.set_int_max_str_digits(1_000_000)
    try:
        data = sys.stdin.buffer.read() if options.file == "-" else Path(options.file).read_bytes()
        certificate = json.loads(data, object_pairs_hook=without_repeats)
        if not isinstance(certificate, dict) or not {"problem", "proof"} & certificate.keys():
            raise ValueError('not a certificate: it has no "problem" and no "proof"')
    except (OSError, ValueError, RecursionError) as error:
        sys.stderr.write(f"checker: {options.file!a}: {getattr(error, 'strerror', error)}\n")
        return 2
    verdict = check(certificate)
    text = json.dumps(verdict.to_json()) if options.json else str(verdict)
    sys.stdout.write(text.encode("ascii", "backslashreplace").decode() + "\n")
    return 0 if verdict.complete else 3 if verdict.accepted else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as error:  # Python would end with 1, which means "rejected"
        sys.stderr.write(f"checker: no verdict, because of {error!a:.300}\n")
        sys.exit(3)
