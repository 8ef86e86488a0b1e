"""Two laws of independent trials, proved for all chances and all numbers of trials."""

from verify.claims import Check


def all_succeed(check: Check, failure: str, claimed: str) -> None:
    """The chance that t trials all succeed is 1 less the chances that the first failure is at each of them."""
    first_at = f"{failure}*(1 - {failure})**j"
    check.formula(f"1 - sum({first_at} for j in range(t)) == {claimed}", t="0..", **{failure: "[0, 1]"})


def until_success(check: Check) -> None:
    """Attempt j + 1 is made with chance (1 − s)^j. The sum of these chances rises to 1/s, the mean of the attempts."""
    sizes = {"s": "(0, 1]", "m": "0.."}
    check.formula("sum((1 - s)**j for j in range(m)) == (1 - (1 - s)**m)/s", **sizes)
    check.formula("(1 - s)**m >= 0 and (1 - s)**m*(1 + m*s) <= 1", **sizes)
