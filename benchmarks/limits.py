"""Input past each limit, and at ten times a usual size: python -m benchmarks.limits"""

import gzip
import json
import os
import resource
import subprocess
import time
from collections.abc import Callable, Iterable

from benchmarks.project import RELEASE, Project, new_project, print_header, print_row

CAP_BYTES = 512 << 20
SCORE = "[score]\nedit = 'guess.sh'\nrun = 'sh guess.sh'\njudge = 'cat {answer}'\n"
SOLVE = "--evaluations 1"
Prepare = Callable[[Project], object]


def text(name: str, content: Callable[[], str]) -> Prepare:
    """One file, whose content is made only when it is needed."""
    return lambda project: project.write(name, content())


def sized(names: Iterable[str], size: int) -> Prepare:
    """Files of this size that take no room."""

    def prepare(project: Project) -> None:
        for name in names:
            project.write(name, "")
            os.truncate(project.root / name, size)

    return prepare


def score_task(files: int, cases: int) -> Prepare:
    """A score task with so many other files, and sealed cases."""

    def prepare(project: Project) -> None:
        folders = "public = 'public'\nsealed = 'sealed'\n"
        project.write("hardwon.toml", SCORE + folders)
        project.write("guess.sh", "echo 1\n")
        project.write("../better", "```\necho 2\n```\n")
        project.write("public/0", "public")
        for number in range(files):
            project.write(f"data/{number // 500}/{number}", f"file {number}")
        for number in range(cases):
            project.write(f"sealed/{number}", str(number))

    return prepare


def zipped(project: Project) -> None:
    """600 MiB once it is unpacked."""
    with gzip.open(project.root / "in.gz", "wb", 1) as file:
        for _ in range(600):
            file.write(b"1 1\n" * (1 << 18))


def model(columns: int) -> str:
    """Ten non-zeros for each column."""
    rows = "".join(f" L r{row}\n" for row in range(10))
    entries = "".join(
        f" x{column} r{row} 1 r{row + 1} 1\n"
        for column in range(columns)
        for row in range(0, 10, 2)
    )
    return f"NAME\nROWS\n N c\n{rows}COLUMNS\n{entries}RHS\n b r0 1\nENDATA\n"


def knapsack(items: int) -> str:
    """Of so many items."""
    return f"{items} 999\n" + "".join(f"{n % 97} {n % 89 + 1}\n" for n in range(items))


def long_reply(lines: int) -> str:
    """For the Python example."""
    body = "".join(f"    words = words[{n} * 0 :]\n" for n in range(lines))
    return f"```python\ndef distinct(words: list[str]) -> list[str]:\n{body}    return 0\n```"


def references(project: Project) -> None:
    """A table that is too large."""
    project.configure_search("references = 'best.csv'")
    sized(["best.csv"], 17 << 20)(project)


SUBMIT = "submit ../reply --parent baseline"
REFUSALS: list[tuple[str, str | None, Prepare, str]] = [
    ("task file", None, sized(["hardwon.toml"], 2 << 20), "check"),
    ("its nesting", None, text("hardwon.toml", lambda: "a = " + "[" * 10**5), "check"),
    ("snapshot's files", None, score_task(200_001, 20), "check"),
    ("snapshot's bytes", "python", sized(["data"], 5 << 30), "check"),
    ("editable file", "python", sized(["words.py"], 5 << 20), "check"),
    ("case files", None, score_task(0, 10_001), "check"),
    ("reply", "python", sized(["../reply"], 5 << 20), "prove ../reply"),
    ("decoder", "knapsack", sized(["decoder.py"], 2 << 20), "check"),
    ("references", "knapsack-rust", references, "check"),
    ("instance", None, sized(["in"], 513 << 20), "solve tsp in"),
    ("gzipped instance", None, zipped, "solve knapsack in.gz"),
    ("its items", None, text("in", lambda: "10000001 5\n"), "solve knapsack in"),
    ("its nesting", None, text("in", lambda: '{"a":' * 10**6), "solve tsp in"),
    ("non-zeros", None, text("in", lambda: model(10**6 + 1)), "solve linear-model in"),
    ("bundle", None, sized(["out/manifest.json"], 2 << 30), "replay out in"),
    ("config.yaml", None, sized(["c"], 2 << 20), "openevolve a.py b.py -c c"),
]
GROWTH: list[tuple[str, int, str | None, Callable[[int], Prepare], str]] = [
    ("files in a project", 2000, None, lambda n: score_task(n, 20), "check"),
    ("sealed cases", 100, None, lambda n: score_task(0, n), "prove ../better"),
    (
        "lines in a reply",
        1000,
        "python",
        lambda n: text("../reply", lambda: long_reply(n)),
        SUBMIT,
    ),
    (
        "knapsack items",
        10**5,
        None,
        lambda n: text("in", lambda: knapsack(n)),
        f"solve knapsack in {SOLVE}",
    ),
    (
        "non-zeros",
        10**5,
        None,
        lambda n: text("in", lambda: model(n // 10)),
        f"solve linear-model in {SOLVE}",
    ),
]


def measure(example: str | None, prepare: Prepare, line: str, cap: int) -> list[str]:
    """The seconds, the controller's peak MiB and the error."""
    with new_project(example) as project:
        prepare(project)
        began, peak = time.perf_counter(), 0
        with (
            open(project.folder / "answer", "w+") as answer,
            subprocess.Popen(
                [RELEASE / "hardwon", *line.split(), "--json"],
                cwd=project.root,
                env={**os.environ, "HARDWON_HOME": str(project.home)},
                stdout=answer,
                stderr=subprocess.DEVNULL,
            ) as process,
        ):
            resource.prlimit(process.pid, resource.RLIMIT_DATA, (cap, cap))
            while process.poll() is None:
                with open(f"/proc/{process.pid}/status") as status:
                    words = status.read().partition("VmHWM:")[2].split()
                peak = max([peak, *map(int, words[:1])])
                time.sleep(0.002)
            seconds = time.perf_counter() - began
            answer.seek(0)
            error = json.loads(answer.read() or '{"error": "DIED"}').get("error", "")
        return [f"{seconds:.2f}", f"{peak / 1024:.0f}", error[-70:]]


if __name__ == "__main__":
    print_header("Past the limit on", "Seconds", "Peak MiB", "Message")
    for name, example, prepare, line in REFUSALS:
        print_row(name, *measure(example, prepare, line, CAP_BYTES))
    print_header("Input", "Size", "Seconds", "Peak MiB", "Error")
    for name, size, example, sizing, line in GROWTH:
        for count in (size, 10 * size):
            cells = measure(example, sizing(count), line, resource.RLIM_INFINITY)
            print_row(name, count, *cells)
