"""Exact answers about read-write interfaces, red-blue pebbling and the cost of unreliable calls.

The names in `__all__` are the public surface. They load on first use, so that the command starts at once.
"""

from typing import TYPE_CHECKING

from verify.lazy import loader

if TYPE_CHECKING:
    from verify import claims, costs, machine, testing
    from verify.ambiguity.questions import diff
    from verify.ambiguity.results import Diff
    from verify.catalogue import Gallery, gallery
    from verify.certificates import check
    from verify.checker import Verdict
    from verify.claims.ledger import Ledger
    from verify.claims.running import run_claims
    from verify.errors import InputError, Interrupted
    from verify.interfaces.completions import Completion
    from verify.interfaces.distances import Distance
    from verify.interfaces.law_question import laws
    from verify.interfaces.law_results import Laws
    from verify.interfaces.model import Interface
    from verify.interfaces.questions import complete, distance
    from verify.interfaces.reading import read_interface, write_interface
    from verify.interfaces.subject import Subject
    from verify.interfaces.testers.budgets import Budget, budget
    from verify.interfaces.testers.certification import Certification
    from verify.interfaces.testers.certifying import certify
    from verify.machine.running import arun, run
    from verify.machine.runs import Run
    from verify.pebbling.dag import Dag
    from verify.pebbling.questions import capacity, frontier
    from verify.pebbling.reading import read_dag
    from verify.pebbling.results.capacity import Capacity
    from verify.pebbling.results.frontier import Frontier
    from verify.pebbling.results.replay import Replay
    from verify.pebbling.results.schedule import Schedule
    from verify.pebbling.scoring import replay
    from verify.schemas import schema
    from verify.search.dags.question import search_dags
    from verify.search.extrema import Maximum, Minimum
    from verify.search.formulas.question import search_formula
    from verify.search.interfaces.question import search_interfaces
    from verify.search.results import Search
    from verify.sweeps import Sweep, sweep
    from verify.traced_runs import read_trace

__version__ = "0.1.0"
__all__ = [
    "Budget",
    "Capacity",
    "Certification",
    "Completion",
    "Dag",
    "Diff",
    "Distance",
    "Frontier",
    "Gallery",
    "InputError",
    "Interface",
    "Interrupted",
    "Laws",
    "Ledger",
    "Maximum",
    "Minimum",
    "Replay",
    "Run",
    "Schedule",
    "Search",
    "Subject",
    "Sweep",
    "Verdict",
    "arun",
    "budget",
    "capacity",
    "certify",
    "check",
    "claims",
    "complete",
    "costs",
    "diff",
    "distance",
    "frontier",
    "gallery",
    "laws",
    "machine",
    "read_dag",
    "read_interface",
    "read_trace",
    "replay",
    "run",
    "run_claims",
    "schema",
    "search_dags",
    "search_formula",
    "search_interfaces",
    "sweep",
    "testing",
    "write_interface",
]

_HOMES = {
    "ambiguity.questions": ("diff",),
    "ambiguity.results": ("Diff",),
    "catalogue": ("Gallery", "gallery"),
    "certificates": ("check",),
    "checker": ("Verdict",),
    "claims": (),
    "claims.ledger": ("Ledger",),
    "claims.running": ("run_claims",),
    "costs": (),
    "errors": ("InputError", "Interrupted"),
    "interfaces.completions": ("Completion",),
    "interfaces.distances": ("Distance",),
    "interfaces.law_results": ("Laws",),
    "interfaces.model": ("Interface",),
    "interfaces.law_question": ("laws",),
    "interfaces.questions": ("complete", "distance"),
    "interfaces.reading": ("read_interface", "write_interface"),
    "interfaces.subject": ("Subject",),
    "interfaces.testers.budgets": ("Budget", "budget"),
    "interfaces.testers.certification": ("Certification",),
    "interfaces.testers.certifying": ("certify",),
    "machine": (),
    "machine.running": ("arun", "run"),
    "machine.runs": ("Run",),
    "testing": (),
    "pebbling.results.capacity": ("Capacity",),
    "pebbling.dag": ("Dag",),
    "pebbling.results.frontier": ("Frontier",),
    "pebbling.questions": ("capacity", "frontier"),
    "pebbling.reading": ("read_dag",),
    "pebbling.scoring": ("replay",),
    "pebbling.results.replay": ("Replay",),
    "pebbling.results.schedule": ("Schedule",),
    "search.dags.question": ("search_dags",),
    "search.extrema": ("Maximum", "Minimum"),
    "search.formulas.question": ("search_formula",),
    "search.interfaces.question": ("search_interfaces",),
    "search.results": ("Search",),
    "schemas": ("schema",),
    "sweeps": ("Sweep", "sweep"),
    "traced_runs": ("read_trace",),
}

if not TYPE_CHECKING:  # a type checker would take this for a promise of every name
    __getattr__ = loader(__name__, _HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
