"""Times each command and Python call on a small and a large input: python -m benchmarks.commands"""

import json
import os
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from random import Random
from statistics import median

import hardwon
from benchmarks.engine.shapes import cities, items, jobs, subsets
from benchmarks.limits import model
from benchmarks.project import ROOT, Project, new_project, print_header, print_row

SLOW = "def distinct(words: list[str]) -> list[str]:\n    return [w for i, w in enumerate(words) if w not in words[:i]]\n"
FAST = "def distinct(words: list[str]) -> list[str]:\n    return list(dict.fromkeys(words))\n"
REPEATABLE = ("--help", "completions", "status", "verify", "study", "report")
TIMES: dict[str, list[float]] = defaultdict(list)


def measure(name: str, call: Callable[[], object], repeats: int = 1) -> None:
    """Keeps the median, in seconds."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    TIMES[name].append(median(times))


def commands(kind: str, project: Project, *lines: str) -> None:
    """Runs them in order."""
    for line in lines:
        run = project.text if line.startswith(REPEATABLE[:2]) else project.hardwon
        repeats = 5 if line.startswith(REPEATABLE) else 1
        measure(f"{kind}: `{line}`", partial(run, *line.split()), repeats)


def speed(project: Project, files: int) -> None:
    """A Python library with so many other modules, of 100 lines each."""
    project.write("words.py", SLOW)
    project.write("../fast.md", FAST)
    for file in range(files):
        text = "".join(f"def f{n}(x):\n    return x + {file}\n" for n in range(50))
        project.write(f"library/part{file // 100}/module{file}.py", text)
    commands("Speed", project, "--help", "completions bash", "init --function distinct")
    commands("Speed", project, "check", "request --out ../request.md")
    commands("Speed", project, "submit ../fast.md --parent baseline", "confirm")
    commands("Speed", project, "status", "verify", "report", "apply", "apply --undo")
    commands("Speed", project, "prove ../fast.md")


def decoder(project: Project, sealed: int, n_keys: int) -> None:
    """Searches are short, so that hardwon's own time shows."""
    budget = "[budget]\ncpu_minutes = 600"
    project.configure_search(f"evaluations = 20\ngenerated_sealed = {sealed}\n{budget}")
    project.write("../new.rs", (ROOT / "examples/decoders/knapsack.rs").read_text())
    instance = {"family": "knapsack", "data": items(Random(0), n_keys)}
    project.write("in.json", json.dumps(instance))
    commands("Decoder", project, "check", "request --out ../request.md")
    submit = "submit ../new.rs --parent baseline --reviewed-local-work"
    commands("Decoder", project, submit, "confirm", "status", "study", "verify")
    commands("Decoder", project, "report", "export best out")
    commands("Decoder", project, "replay out in.json --evaluations 1")
    os.environ["HARDWON_HOME"] = str(project.home)
    out, path = project.root / "out", project.root / "in.json"
    measure("Python: `replay`", lambda: hardwon.replay(out, path, evaluations=1))
    measure("Python: `Run`", lambda: hardwon.Run(project.root).status())


def solve(project: Project, n_keys: int) -> None:
    """Up to the first solution."""
    chance = Random(0)
    for family, data in {
        "knapsack": items(chance, n_keys),
        "scheduling": jobs(chance, n_keys),
        "set-cover": subsets(chance, n_keys, 100),
        "tsp": cities(chance, n_keys, n_keys),
    }.items():
        project.write("in", json.dumps({"family": family, "data": data}))
        commands("Solve", project, f"solve {family} in --evaluations 1")
        call = partial(hardwon.solve, family, data, evaluations=1)
        measure(f"Python: `solve`, {family}", call)
    commands("Solve", project, "solve tsp in --evaluations 1 --report")
    project.write("in.mps", model(n_keys))
    commands("Solve", project, "solve linear-model in.mps --evaluations 1")
    path = project.root / "in.mps"
    measure("Python: `solve_model`", lambda: hardwon.solve_model(path, evaluations=1))


if __name__ == "__main__":
    for files, sealed, n_keys in ((1, 20, 200), (5_000, 2_000, 200_000)):
        with new_project() as fresh:
            speed(fresh, files)
        with new_project("knapsack-rust") as fresh:
            decoder(fresh, sealed, n_keys)
        with new_project() as fresh:
            solve(fresh, n_keys)
    print_header("Call", "Small, ms", "Large, ms")
    for call_name, seconds in TIMES.items():
        print_row(call_name, *(f"{1e3 * each:,.0f}" for each in seconds))
