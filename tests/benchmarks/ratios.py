"""Chart the best D∞/γ that we know against the number of variables and the mean of the runs.

usage: python -m tests.benchmarks.ratios [PICTURE]

Each point is the better of two tables: the split corner with passive variables, from its two starts or behind one, and
a single state that ignores all writes. Each has a certificate.
"""

import sys
from fractions import Fraction

import verify
from verify.rendering import figures

VARIABLES = range(2, 5)  # with more, the distances take minutes
MEANS = [Fraction(mean) for mean in ("1/8", "1/4", "8/13", "1", "3/2", "2", "4")]
FAMILIES = {"From one start": "lead-in:of=passive,extra={}", "From two starts": "passive:extra={}"}


def stuck(m):
    return {"variables": m, "states": {"x": {"reads": "0" * m, "writes": [["x", "x"]] * m}}}


def ratio(model, mean):
    result = verify.distance(model, run_mean=mean, added_states=True, recheck="always")
    if not result.checked or result.value is None:
        raise RuntimeError(f"{model} at mean {mean} has no certificate")
    return float(result.value / result.violation_rate)


def chart(path):
    with figures.picture(path, 7.6, 3.4) as figure:
        for axes, (title, family) in zip(figure.subplots(1, 2), FAMILIES.items(), strict=True):
            for m, marker in zip(VARIABLES, "os^", strict=True):
                ratios = [max(ratio(model, mean) for model in (family.format(m - 2), stuck(m))) for mean in MEANS]
                print(f"{title}, m = {m}:", *(f"{value:.4f}" for value in ratios), flush=True)
                axes.plot(list(map(float, MEANS)), ratios, marker=marker, markersize=4, label=f"m = {m}")
            axes.set(title=title, xlabel="run mean", ylabel="D∞ / γ", xscale="log")
            axes.set_xticks(list(map(float, MEANS)), list(map(str, MEANS)))
            axes.minorticks_off()
            axes.grid(alpha=0.25)
        axes.set_ylim(bottom=0)
        axes.legend()
    return figure


if __name__ == "__main__":
    chart(sys.argv[1] if len(sys.argv) > 1 else "docs/ratios.svg")
