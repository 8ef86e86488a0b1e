"""The implications among eleven lens laws, each proved for all sets, and a smallest countermodel for all other pairs.

One lens is smaller than another if it has fewer states and values together, or as many and fewer states.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from verify.claims import Check, claim

from .tools.laws import LAWS, Arbitrary, Size, is_reached, lenses, obeys

SOURCE = "the laws of Nakano, arXiv 1910.10421"
MOST = 5  # states and values together, in the largest lens that is needed

# A row for each hypothesis and a column for each conclusion, both in the order of LAWS. "=>" is an implication, and
# "2x3" says that a smallest countermodel has 2 states and 3 values.
_GRID = """
    .    =>   1x2  2x3  =>   =>   2x3  =>   =>   1x2  1x2
    2x1  .    1x2  2x2  2x2  2x2  2x2  =>   =>   1x2  1x2
    2x1  2x1  .    2x1  =>   2x1  2x1  2x1  2x1  =>   =>
    2x1  2x1  1x2  .    2x2  2x1  =>   2x1  2x1  1x2  1x2
    2x1  2x1  1x2  2x1  .    2x1  2x1  2x1  2x1  1x2  1x2
    2x1  2x1  1x2  2x1  =>   .    2x1  2x1  =>   1x2  1x2
    2x1  2x1  1x2  2x2  2x2  2x1  .    2x1  2x1  1x2  1x2
    2x1  2x2  1x2  2x2  2x2  2x2  2x2  .    =>   1x2  1x2
    2x1  2x1  1x2  2x1  2x2  2x2  2x1  2x1  .    1x2  1x2
    2x1  2x1  2x2  2x1  2x2  2x1  2x1  2x1  2x1  .    =>
    2x1  2x1  2x2  2x1  2x2  2x1  2x1  2x1  2x1  2x2  .
"""
IMPLIED = "=>"
TABLE = {
    given: {law: cell for law, cell in zip(LAWS, line.split(), strict=True) if law != given}
    for given, line in zip(LAWS, _GRID.strip().splitlines(), strict=True)
}
Rule = tuple[str, str, str]  # two hypotheses, and their conclusion
RULES: Sequence[Rule] = (
    ("weak_put_get", "source_stability", "get_put"),
    ("weak_put_get", "put_injectivity", "put_get"),
    ("get_put", "view_determination", "put_get"),
    ("strong_get_put", "put_get", "put_put"),
    ("get_put", "put_put", "undoability"),
    ("source_stability", "view_determination", "put_twice"),
    ("put_twice", "put_surjectivity", "source_stability"),
    ("put_twice", "put_injectivity", "view_determination"),
)


def _cell(size: Size) -> str:
    return f"{size[0]}x{size[1]}"


def _prove(check: Check, given: str, law: str) -> None:
    lens, what = Arbitrary(), f"{given} implies {law}"
    if (given, law) != ("undoability", "put_surjectivity"):
        check.valid(what, LAWS[law](lens), LAWS[given](lens))
        return
    # Z3 does not guess the write that leads to an arbitrary state s, so it is told.
    (s,) = lens.point("s")
    comes_back = lens.put(lens.put(s, lens.get(s)), lens.get(s)) == s
    check.valid("writing the reading twice comes back", comes_back, LAWS[given](lens))
    check.valid(what, is_reached(lens, s), comes_back)


def _declare(given: str) -> None:
    """The claim of one row. One twin adds an implication, and one takes a countermodel for larger than it is."""
    true_row = TABLE[given]
    implied = [law for law, cell in true_row.items() if cell == IMPLIED]
    hardest = max((law for law in true_row if law not in implied), key=lambda law: true_row[law])

    def implications(check: Check, row: Mapping[str, str] = true_row) -> None:
        if conclusions := [law for law, cell in row.items() if cell == IMPLIED]:
            with check.proved("each implication, for all sets"):
                for law in conclusions:
                    _prove(check, given, law)
        others = [law for law in row if law not in conclusions]
        for law in check.exhaustive("for each other law, all lenses up to its smallest countermodel", others):
            first = next((it for it in lenses(MOST) if obeys(it, given) and not obeys(it, law)), None)
            check.equal("the size of a smallest countermodel", first and _cell(first.size), row[law])
            check.record(f"without {law}", first and f"reads {first.reads}, writes {first.writes}")

    implications.__doc__ = (
        f"Of the other ten lens laws, {given} implies {'just ' + ', '.join(implied) if implied else 'none'}."
    )
    twins = {
        f"it implies {hardest}": {"row": true_row | {hardest: IMPLIED}},
        f"refuting {hardest} takes 3 states": {"row": true_row | {hardest: "3x2"}},
    }
    claim(f"lenses/{given.replace('_', '-')}", source=SOURCE, twins=twins)(implications)


for _given in LAWS:
    _declare(_given)


def _two_hypotheses(check: Check, rules: Sequence[Rule] = RULES) -> None:
    with check.proved("all sets"):
        lens = Arbitrary()
        for one, other, law in rules:
            check.valid(f"{one} and {other} imply {law}", LAWS[law](lens), [LAWS[one](lens), LAWS[other](lens)])


_two_hypotheses.__doc__ = "; ".join(f"{one} and {other} imply {law}" for one, other, law in RULES) + "."
_UNDO_BY_PUT_TWICE = {"rules": [("get_put", "put_twice", "undoability")]}
claim("lenses/two-hypotheses", source=SOURCE, twins={"put_twice for put_put": _UNDO_BY_PUT_TWICE})(_two_hypotheses)


def _consequences(given: Iterable[str], rules: Sequence[Rule]) -> set[str]:
    known, size = set(given), 0
    while size < (size := len(known)):
        known |= {law for one in known for law, cell in TABLE[one].items() if cell == IMPLIED}
        known |= {law for one, other, law in rules if {one, other} <= known}
    return known


@claim(
    "lenses/two-hypotheses-no-more",
    source=SOURCE,
    twins={"without the first": {"rules": RULES[1:]}, "without the last": {"rules": RULES[:-1]}},
)
def no_more(check: Check, rules: Sequence[Rule] = RULES) -> None:
    """Whatever two lens laws imply follows by chaining those eight implications and the ones with one hypothesis."""
    small = list(lenses(MOST))
    for one, other in check.exhaustive("all pairs of laws, with a countermodel for all else", combinations(LAWS, 2)):
        models = [lens for lens in small if obeys(lens, one) and obeys(lens, other)]
        unrefuted = [law for law in LAWS if all(obeys(lens, law) for lens in models)]
        check.equal("what no small lens refutes", sorted(unrefuted), sorted(_consequences([one, other], rules)))
