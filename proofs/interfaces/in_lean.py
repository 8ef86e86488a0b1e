"""Proposition 9 and Theorem 4(a) for any finite domains, by the theorems of proofs/lean/Verify/Theorems.lean.

Each claim states what it expects, so a theorem that is weakened there no longer counts here.
"""

from verify.claims import Check, claim

from . import source

_THEOREMS, _EXAMPLES = "Verify.Theorems", "Verify.Interfaces.Examples"
_FIRST_BUILD = 1200  # seconds, in which it may have to wait for that of the checker too
_MEASURED = "∀ I : Interface, I.WellFormed → ∀ μ added, (added = false → I.labels.length ∣ I.n) → I.IsDistribution μ →"


@claim(
    "interfaces/proposition-9-in-lean",
    source=source("Proposition 9"),
    twins={"writes that may lead to no state": {"closed": False}},
    timeout=_FIRST_BUILD,
)
def characterisation(check: Check, closed: bool = True) -> None:
    """With any finite domains, the five laws hold at every state exactly when the interface is a record."""
    check.formal(
        "all interfaces",
        f"{_THEOREMS}.lawful_iff_record" if closed else f"{_EXAMPLES}.laws_need_closure",
        f"∀ I : Interface, {'I.WellFormed →' * closed} (I.Lawful ↔ I.IsRecord)",
    )


@claim(
    "interfaces/theorem-4a-in-lean",
    source=source("Theorem 4(a)"),
    twins={"a distance of at most 999/1000 of the chance": {"tight": False}},
    timeout=_FIRST_BUILD,
)
def audit(check: Check, tight: bool = True) -> None:
    """With any finite domains, a round of the audit at full depth accepts every record, and rejects with chance at
    least D∞. With the bridge check the same holds of D."""
    check.formal(
        "all interfaces and measures, with a random target",
        f"{_THEOREMS}.audit_rejects" if tight else f"{_EXAMPLES}.audit_is_tight",
        f"{_MEASURED} I.DistanceAtMost μ added ({'' if tight else '999 / 1000 *'} I.rejectionChance μ added)",
    )
    check.formal(
        "with any fixed target",
        f"{_THEOREMS}.audit_rejects_for_target",
        f"{_MEASURED} ∀ target, I.IsLabel target → I.DistanceAtMost μ added "
        "(I.average fun bridge => I.mass μ fun x => ¬ I.roundPasses added target bridge x)",
    )
    check.formal(
        "all rounds on all records",
        f"{_THEOREMS}.audit_accepts",
        "∀ I : Interface, I.WellFormed → I.IsRecord → ∀ added target bridge, I.IsLabel target → I.IsLabel bridge → "
        "∀ x < I.n, I.roundPasses added target bridge x",
    )
