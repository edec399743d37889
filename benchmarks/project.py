"""A throwaway project with a state folder of its own, and hardwon run on it."""

import json
import os
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
RELEASE = ROOT / "target/release"
DEMOS = ROOT / "crates/hardwon/demos"


@dataclass(frozen=True)
class Project:
    """`folder` holds the project, hardwon's state and what is handed in."""

    folder: Path

    @property
    def root(self) -> Path:
        """The project's own folder."""
        return self.folder / "project"

    @property
    def home(self) -> Path:
        """hardwon's state folder."""
        return self.folder / "home"

    def read(self, name: str) -> str:
        """The text of one of the project's files."""
        return (self.root / name).read_text()

    def write(self, name: str, text: str) -> None:
        """Writes one of the project's files."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def configure_search(self, settings: str) -> None:
        """Puts `settings` in place of a decoder example's time for each search."""
        task = self.read("hardwon.toml")
        self.write("hardwon.toml", task.replace("seconds = 0.1", settings + "\n"))

    def text(self, *arguments: object) -> str:
        """What a command prints as its result."""
        return subprocess.run(
            [str(word) for word in (RELEASE / "hardwon", *arguments)],
            cwd=self.root,
            env={**os.environ, "HARDWON_HOME": str(self.home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        ).stdout

    def hardwon(self, *arguments: object) -> Any:
        """The JSON of a command that worked, whether its answer is yes or no."""
        answer = json.loads(self.text(*arguments, "--json"))
        if answer.get("error"):
            raise RuntimeError(f"hardwon {arguments[0]}: {answer['error']}")
        return answer

    def submit_decoder(self, source: str) -> Any:
        """Hands in a whole decoder as a change to the seed."""
        path = self.folder / "reply"
        path.write_text(source)
        options = ["--parent", "baseline", "--hypothesis", "a benchmark's change"]
        return self.hardwon("submit", path, *options, "--reviewed-local-work")

    def records(self) -> list[Any]:
        """The evidence of the newest run."""
        path = Path(self.hardwon("status")["run"]) / "events.sqlite"
        with closing(sqlite3.connect(path)) as database:
            rows = database.execute("select record from events order by sequence")
            return [json.loads(record) for (record,) in rows]


@contextmanager
def new_project(example: str | None = None) -> Iterator[Project]:
    """An empty project, or one of `hardwon init --example`."""
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder).resolve())
        project.root.mkdir()
        if example:
            project.hardwon("init", "--example", example)
        yield project


def general(*arguments: object) -> float:
    """The objective that the general decoder reaches in 1 s: family, file, index and any target."""
    words = [RELEASE / "examples/general", *arguments]
    return float(subprocess.check_output([str(word) for word in words]))


def use_one_core() -> None:
    """Keeps this process, and all that it starts, on one core."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def print_header(*titles: str) -> None:
    """Begins a Markdown table."""
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells: object) -> None:
    """Adds a row to a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
