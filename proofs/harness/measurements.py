"""What the paper measured on one language model. No computation can repeat it."""

from verify.claims import Check, claim

from . import source

_MEASURED = {
    "chain-accuracy": ("8.1", "Stepwise prompts with checks solved 70 of 70 held-out chains, and one call solved 64."),
    "chain-traffic": ("8.1", "Prompts that hold only dependencies used 10.9 times fewer input tokens than replay."),
    "checkpoint-cost": ("8.2", "Measured checkpoint costs were least at the intervals that the forecasts gave."),
    "policy-choice": ("8.2", "The policy chosen in advance, rollback at k = 4, was the cheapest that was certified."),
    "prefix-caching": ("G.1", "Prefix caching cut the cost ratio of replay from 11.0 to 3.05 on chained problems."),
    "voting": ("G.2", "The plurality of 15 samples was right at all 96 steps."),
    "verifier-rates": ("G.2", "The verifier treated natural errors otherwise than planted ones."),
}


def _measured(check: Check) -> None:
    check.not_checkable("it is a measurement on a language model")


for _name, (_section, _statement) in _MEASURED.items():
    _measured.__doc__ = _statement
    claim(f"harness/measured-{_name}", source=source(f"section {_section}"), expects="not-checkable")(_measured)
