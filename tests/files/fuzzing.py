"""Seeded damage to each kind of input. For a long run: python -m tests.files.fuzzing ROUNDS [SEED]"""

import copy
import json
import random
import re
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import verify
from tests.checker import test_answers, test_interfaces, test_pebbling
from tests.checker.tampering import places
from tests.files.samples import SAMPLES
from tests.interfaces import test_parts
from verify import checker
from verify.reading.files import json_text
from verify.search import expressions
from verify.search.formulas.domains import box_of, described

PIECES = [
    *"\"',;:|\t\n {}[]()<>=-+*/\\#%.&01^",
    *["->", "--", "..", "**", "1e999999999", "9" * 5000, "-1", "1/0", "0.5", "1,200", "NaN", "null", "true", "inf"],
    *["\x00", "\x1b[31m", "\\ud800", "²", "٣", "é", "\ufeff", "\u2028", "[]", "{}", "1e400", "1e-400", "0x10"],
]
JUNK = [
    None,
    True,
    False,
    -1,
    0,
    1,
    2,
    64,
    10**6,
    10**30,
    -(10**30),
    0.5,
    "",
    "x",
    "0",
    "1",
    "-1",
    "1/0",
    "²",
    "\ud800",
]
JUNK += [[], {}, [[]], [None], [0, 0], [{}], {"kind": []}, "0 0 0 0", "f" * 40 + " 0 0 0", "9" * 5000, 10**5000]


def damaged_text(text, rng):
    tokens = re.findall(r"\w+|\W", text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(tokens) + 1)
        new = rng.choice([[], [rng.choice(PIECES)], [rng.choice(PIECES)], rng.choices(tokens or PIECES)])
        tokens[at : at + rng.choice([0, 1, 1, 3])] = new
    return "".join(tokens)


def damaged_document(document, rng):
    """Each kind of place is as likely as any other, however many of its kind there are."""
    document, kinds = copy.deepcopy(document), {}
    for path in places(document):
        kinds.setdefault(tuple(key if isinstance(key, str) else 0 for key in path), []).append(path)
    *above, key = rng.choice(rng.choice(list(kinds.values())))
    holder = document
    for step in above:
        holder = holder[step]
    old, choice = holder[key], rng.random()
    if choice < 0.1:
        del holder[key]
    elif choice < 0.4 and isinstance(old, str):
        holder[key] = damaged_text(old, rng)
    elif choice < 0.4 and isinstance(old, int):
        holder[key] = old + rng.choice([-2, -1, 1, 2])
    elif choice < 0.4 and isinstance(old, list):
        holder[key] = rng.choices(old, k=rng.randrange(len(old) + 2)) if old else [0]
    else:
        holder[key] = rng.choice(JUNK)
    return document


def cleanly(read, given):
    """Whether it was read. Anything but an answer or a refusal in one line is raised."""
    try:
        read(given)
    except verify.InputError as error:
        message = str(error)
    else:
        return True
    assert message.isprintable(), message
    assert len(message) < 1000, message
    return False


def fuzz_file(name, rng, folder):
    text, read = SAMPLES[name]
    if name.endswith(".json") and rng.random() < 0.6:
        text = json_text(damaged_document(json.loads(text), rng))
    else:
        text = damaged_text(text, rng)
    path = folder / (name if rng.random() < 0.8 else "bare")
    path.write_bytes(text.encode())
    return cleanly(read, path)


@cache
def certificates():
    found = [source.true(name) for source in (test_interfaces, test_pebbling) for name in source.QUESTIONS]
    found.append(verify.replay("pyramid:2", ["p1_0", "p1_1", "p2_0"], 3).certificate())
    found.append(verify.frontier("fft:4", 3, recompute=False).certificate())
    found.append(test_parts.certificate())
    found += [question().certificate() for question, _, _ in test_answers.ANSWERS.values()]
    return found


def fuzz_certificate(rng):
    verdict = checker.check(damaged_document(rng.choice(certificates()), rng))
    assert len(str(verdict)) < 1000
    return verdict.accepted


def fuzz_expression(rng):
    text = rng.choice(["(1-x)**(-k) <= 1 + 2*k*x and not x > 1/2", "min(sqrt(2), log(8, 2)) % 3 < comb(5, 2) // 2^x"])
    text = rng.choice([text, "implies(floor(exp(2)) == gcd(4, 6), factorial(3) != ceil(ln(pi)) * abs(log2(0.5)))"])
    return cleanly(lambda text: expressions.statement(text, ["x", "k"]), damaged_text(text, rng))


def fuzz_domain(rng):
    text = damaged_text(rng.choice(["(0, 1/2]", "[-inf, 10%)", "2..100", "-3..", "1e-6"]), rng)
    return cleanly(lambda text: described(box_of({"x": text})), text)


def targets(folder):
    files = {name: lambda rng, name=name: fuzz_file(name, rng, folder) for name in SAMPLES}
    return files | {"certificate": fuzz_certificate, "expression": fuzz_expression, "domain": fuzz_domain}


def main(argv):
    rounds, first, faults = int(argv[0]), int(argv[1]) if argv[1:] else 0, 0
    with tempfile.TemporaryDirectory() as folder:
        for name, target in targets(Path(folder)).items():
            for seed in range(first, first + rounds * (10 if name == "certificate" else 1)):
                began = time.process_time()
                try:
                    target(random.Random(seed))
                except Exception as error:
                    faults += 1
                    sys.stdout.write(f"{name}, seed {seed}: {error!r:.150}\n")
                if time.process_time() - began > 2:
                    sys.stdout.write(f"{name}, seed {seed}: slow\n")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
