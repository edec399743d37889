"""The `hardwon` program that was installed with the package."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from hardwon._native import RunError


@cache
def path() -> Path:
    """Never another one from the PATH, since a run records the program's hash."""
    files = metadata.files("hardwon") or []
    places = [Path(file.locate()) for file in files if file.name == "hardwon"]
    # `pip install --target` moves it after writing the record.
    places.append(Path(__file__).parents[1] / "bin/hardwon")
    for place in places:
        if place.is_file():
            return place.resolve()
    problem = "the hardwon program is missing from this installation"
    raise failure(problem, "infrastructure", "Install the package again, with pip.")


def failure(message: str, kind: str, remedy: str | None) -> RunError:
    """The exception for an error that the program reports."""
    error = RunError(f"{message}\n{remedy}" if remedy else message)
    error.kind, error.remedy = kind, remedy
    return error


def ask(*arguments: object, own_python: bool = False) -> dict[str, Any]:
    """The JSON of a command that worked, whether its answer is yes or no."""
    environment = dict(os.environ)
    if own_python:
        folders = [os.path.dirname(sys.executable), *os.get_exec_path()]
        environment["PATH"] = os.pathsep.join(folders)
    with subprocess.Popen(
        [path(), "--json", *map(str, arguments)],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # It gets one signal, from here, since a second would end it before it has recorded.
        process_group=0,
    ) as process:
        try:
            output, errors = process.communicate()
        except BaseException:
            process.send_signal(signal.SIGINT)
            process.communicate()
            raise
    if not output:
        words = errors.decode(errors="replace")[-1000:]
        raise failure(f"hardwon gave no answer: {words}", "infrastructure", None)
    answer: dict[str, Any] = json.loads(output)
    if answer.get("error"):
        raise failure(answer["error"], answer["kind"], answer["remedy"])
    return answer
