"""Controllers that guard against errors: retrying a step, voting on it, and rolling a segment back."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from verify.errors import InputError, counted, printable, quoted
from verify.machine.blocks import Block
from verify.machine.core import Machine
from verify.machine.journal import digest
from verify.machine.metered_calls import Halt
from verify.pebbling.dag import Dag
from verify.reading.files import FileName
from verify.rendering.report import Result
from verify.saved_plans import opened_plan


@dataclass(frozen=True)
class Guard:
    """`segments` are the lengths of a chain's checked parts, and `attempts` bounds every retry and every rollback."""

    attempts: int
    votes: int = 1
    checks: int = 0
    segments: tuple[int, ...] = ()
    paid: Callable[[Sequence[Hashable]], int] | None = None  # the calls paid for so far at some nodes
    why: Callable[[], str] = str  # the reason of the last rejection

    def tries(self, nodes: Sequence[Hashable]) -> Iterator[None]:
        """An attempt that came from the journal is not counted, or a resumed run would only fail again."""
        left = self.attempts
        while left:
            before = self.paid and self.paid(nodes)
            yield
            left -= self.paid is None or self.paid(nodes) != before

    def exhausted(self, what: str) -> Halt:
        why = f", last because: {printable(self.why()[:300])}" if self.why() else ""
        return Halt("failed", f"{what} {counted(self.attempts, 'time')}{why}")


def chain_of(dag: Dag) -> list[Hashable]:
    following = {parents[0]: v for v, parents in enumerate(dag.parents) if len(parents) == 1}
    path = [v for v, parents in enumerate(dag.parents) if not parents]
    if len(path) != 1 or len(following) != len(dag.nodes) - 1 or not following:
        raise InputError("policy: it is for a chain, in which each step reads the one before and nothing else")
    while path[-1] in following:
        path.append(following[path[-1]])
    return [dag.nodes[v] for v in path]


def read_guard(saved: Result | Mapping[str, Any] | FileName, steps: int, attempts: int) -> Guard:
    """The policy of a result of `verify cost`, or of its JSON."""
    with opened_plan(saved) as plan:
        if plan.kind == "whole":
            raise InputError("the plan has no policy that goes step by step")
        if plan.steps != steps:
            raise InputError(f"the plan is for {plan.steps:,} steps, and the chain has {steps:,}")
    return Guard(attempts, plan.votes, plan.checks, tuple(k for k, count in plan.segments for _ in range(count)))


def accepted(
    machine: Machine, guard: Guard, node: Hashable, arguments: Sequence[Block], over: Block | None = None
) -> Block:
    """Make a node until its checks accept it. Checking stops at the first rejection."""
    for _ in guard.tries([node]):
        block = (
            _plurality(machine, guard.votes, node, arguments)
            if guard.votes > 1
            else machine.call(node, *arguments, over=over)
        )
        if all(machine.verify(("check", node), *arguments, block) for _ in range(guard.checks)):
            return block
        machine.evict(block)
    raise guard.exhausted(f"the check rejected node {quoted(str(node))}")


def _plurality(machine: Machine, votes: int, node: Hashable, arguments: Sequence[Block]) -> Block:
    """Each distinct answer waits in memory. A tie goes to the earliest, which is as good as a draw."""
    tally: dict[str, int] = {}
    for _ in range(votes):
        block = machine.call(node, *arguments)
        if (key := digest(machine.observe(block))) not in tally:
            machine.store(block, ("vote", key))
        tally[key] = tally.get(key, 0) + 1
        machine.evict(block)
    winner = machine.load(("vote", max(tally, key=tally.__getitem__)))
    for key in tally:
        machine.delete(("vote", key))
    return winner


def follow(machine: Machine, guard: Guard, chain: list[Hashable], block: Block) -> Block:
    """Run a chain from the block of its source, and return that of its end."""

    def advanced(block: Block, nodes: Sequence[Hashable]) -> Block:
        for node in nodes:
            block, old = accepted(machine, guard, node, [block]), block
            machine.evict(old)
        return block

    if not guard.segments:
        return advanced(block, chain[1:])
    done = 0
    for length in guard.segments:
        first, last = chain[done], chain[done + length]
        machine.store(block, chain[0])  # the checkpoint takes the source's cell
        for _ in guard.tries(nodes := chain[done + 1 : done + length + 1]):
            block = advanced(block, nodes)
            checkpoint = machine.load(chain[0])
            passed = machine.verify(("segment check", last, first), checkpoint, block)
            machine.evict(checkpoint if passed else block)
            if passed:
                break
            block = checkpoint
        else:
            segment = f"from {quoted(str(first))} to {quoted(str(last))}"
            raise guard.exhausted(f"the segment check rejected the steps {segment}")
        done += length
    return block
