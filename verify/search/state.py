"""A folder that holds the finished shards of one question, each in a file that is written whole."""

import hashlib
from pathlib import Path
from typing import Any

from verify.errors import InputError, located, quoted
from verify.reading.files import FileName, json_text, parse_json, read_text, shown, write_file
from verify.rendering.report import FORMAT
from verify.search.shards import Job, Space, Tally


class State:
    def __init__(self, folder: FileName, space: Space) -> None:
        self._folder, path = Path(folder), Path(folder) / "question.json"
        goal = space.goal
        question: dict[str, Any] = {"format": FORMAT, "goal": goal.fingerprint(), **space.settings()}
        with located(shown(folder)):
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"it cannot be made a folder: {error.strerror}") from None
            if not path.exists():
                write_file(path, json_text(question | {"expression": goal.text, "where": goal.where_text}, 1))
                return
            saved = parse_json(read_text(path))
            if not isinstance(saved, dict) or saved.get("format") != FORMAT:
                raise InputError("it holds no search that this version can go on with")
            if changed := [key for key, value in question.items() if saved.get(key) != value]:
                what = "its expression" if changed[0] == "goal" else changed[0].replace("_", " ")
                asked = quoted(saved.get("expression"))
                raise InputError(f"it holds another search, for {asked}, which differs in {what}; name a new folder")

    def _path(self, job: Job) -> Path:
        """The name stands for all that the shard depends on."""
        digest = hashlib.sha256(repr([job.shard, *(find and find.row for find in (job.best, job.smaller))]).encode())
        return self._folder / f"{job.size}-{job.method.replace(' ', '-')}-{digest.hexdigest()[:20]}.json"

    def recall(self, job: Job) -> Tally | None:
        """A file that is damaged is as good as none."""
        try:
            return Tally.from_json(parse_json(read_text(self._path(job))))
        except (KeyError, TypeError, ValueError):
            return None

    def keep(self, job: Job, tally: Tally) -> None:
        write_file(self._path(job), json_text({"format": FORMAT} | tally.to_json()))
