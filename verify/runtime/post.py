"""How the tasks of a `team` write to each other. Number 0 is the *lead*, and the others are its *mates*."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple


class Letter(NamedTuple):
    """It stays pickled on its way, so that the parent loads none of the solver's libraries."""

    to: int
    data: bytes


class Recruit(NamedTuple):
    """Asks for mates, each of which is to run this pickled task."""

    data: bytes


class Disbanded:
    """Tells the lead that all its mates are gone."""


@dataclass(frozen=True)
class Post:
    """`report` is the task's way to the parent."""

    report: Callable[[Any], None]

    def recruit(self, task: Callable[[int, "Post"], None]) -> None:
        """Have each mate call the task with its number and its own post."""
        self.report(Recruit(pickle.dumps(task, pickle.HIGHEST_PROTOCOL)))

    def send(self, to: int, content: object) -> None:
        self.report(Letter(to, pickle.dumps(content, pickle.HIGHEST_PROTOCOL)))

    def receive(self, seconds: float) -> Any:
        """The next letter's content, or None if none comes in that time."""
        from verify.runtime.worker import mail

        return (data := mail(seconds)) and pickle.loads(data)


def recruited(data: bytes, number: int, report: Callable[[Any], None]) -> None:
    pickle.loads(data)(number, Post(report))
