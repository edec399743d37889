"""Runs hardwon and OpenEvolve on the same projects: python -m benchmarks.search.compare PART

Use a Python that has `openevolve` installed, after `cargo build --release`.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.project import RELEASE, Project, new_project, print_header, print_row
from benchmarks.search.simulation import (
    EVALUATOR,
    START,
    TASKS,
    Proposer,
    program,
    score,
    serve,
)

TOOLS = {
    "hardwon": [str(RELEASE / "hardwon"), "openevolve", "--consent", "--json"],
    "OpenEvolve": [sys.executable, "-m", "openevolve.cli"],
}
PROPOSALS, SEEDS = 100, 20


def run(
    project: Project,
    tool: str,
    proposer: Proposer,
    count: int,
    watch: Callable[[int, int], None] | None = None,
) -> Any:
    """Each tool has its defaults. `watch` gets its process id and the number of each call."""
    project.write("program.py", program())
    project.write("evaluator.py", EVALUATOR.format(TASKS[proposer.task]))
    with serve(proposer) as url:
        model = (
            f"llm:\n  api_base: {url}\n  api_key: none\n  primary_model: simulated\n"
        )
        limits = "evaluator:\n  timeout: 1\n" if proposer.hazard_share else ""
        project.write("config.yaml", f"random_seed: {proposer.seed}\n{model}{limits}")
        command = [
            *TOOLS.get(tool, TOOLS["hardwon"]),
            "program.py",
            "evaluator.py",
            "-c",
            "config.yaml",
            "-i",
            str(count),
        ]
        if tool == "best-of-N":
            project.write(
                "main.py",
                "from evaluator import evaluate\nprint(evaluate('program.py')['combined_score'])\n",
            )
            task = "[score]\nedit = 'program.py'\nrun = 'python3 -S main.py'\njudge = 'cat {answer}'\n"
            proposing = (
                f"[proposer]\nkind = 'api'\nmodel = 'simulated'\nbase_url = '{url}'\n"
            )
            project.write(
                "hardwon.toml",
                f"{task}{proposing}[search]\nstrategy = 'best-of-n'\n[budget]\nproposals = {count}\n",
            )
            command = [command[0], "run", "--consent", "--json"]
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        environment = {**os.environ, "HARDWON_HOME": str(project.home), "PATH": path}
        with subprocess.Popen(
            command,
            cwd=project.root,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:
            proposer.on_call = lambda call: watch(process.pid, call) if watch else None
            output = process.communicate()[0]
    return output if tool == "OpenEvolve" else json.loads(output)


def usage(pid: int) -> tuple[float, float, float]:
    """The time now, and the controller's own CPU seconds and peak MiB."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return (
        time.perf_counter(),
        (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"),
        int(peak) / 1024,
    )


def disk_mb(*folders: Path) -> float:
    return (
        sum(file.lstat().st_blocks for folder in folders for file in folder.rglob("*"))
        * 512
        / 1e6
    )


def milliseconds(project: Project, command: str) -> str:
    """What one command takes."""
    began = time.perf_counter()
    project.hardwon(command)
    return f"{(time.perf_counter() - began) * 1e3:.0f}"


def measure(tool: str, count: int) -> None:
    """Rates are over the last 900 calls."""
    marks = []
    with new_project() as project:
        run(
            project,
            tool,
            Proposer("rugged", 0),
            count,
            lambda pid, call: (
                marks.append(usage(pid)) if call in (count - 901, count - 1) else None
            ),
        )
        seconds, cpu, _ = (last - first for first, last in zip(*marks))
        disk = disk_mb(project.home, project.root / "openevolve_output")
        commands = [
            milliseconds(project, name) if tool == "hardwon" else "–"
            for name in ("status", "report")
        ]
        print_row(
            tool,
            count,
            f"{900 / seconds:.0f}",
            f"{cpu / 0.9:.2f}",
            f"{marks[1][2]:.0f}",
            f"{disk:.1f}",
            *commands,
        )


def cost(counts: dict[str, int]) -> None:
    print_header(
        "Tool",
        "Candidates",
        "A second",
        "Controller CPU, ms each",
        "Peak MiB",
        "Disk MB",
        "status, ms",
        "report, ms",
    )
    for tool, count in counts.items():
        measure(tool, count)


def mean_curve(tool: str, task: str) -> list[float]:
    """The best score so far after each proposal, averaged over the seeds."""
    curves = []
    for seed in range(1, SEEDS + 1):
        proposer = Proposer(task, seed)
        with new_project() as project:
            run(project, tool, proposer, PROPOSALS)
        curves.append(
            list(accumulate(proposer.scores, max, initial=score(task, START)))[
                1 : PROPOSALS + 1
            ]
        )
    return [fmean(scores) for scores in zip(*curves, strict=True)]


def quality() -> None:
    print_header(
        "Task",
        "Start",
        "hardwon",
        "best-of-N",
        "reached after",
        "OpenEvolve",
        "reached after",
    )
    for task in TASKS:
        ours = mean_curve("hardwon", task)
        cells: list[object] = [task, f"{score(task, START):.2f}", f"{ours[-1]:.2f}"]
        for final in (
            mean_curve(tool, task)[-1] for tool in ("best-of-N", "OpenEvolve")
        ):
            cells += [
                f"{final:.2f}",
                next((n for n, best in enumerate(ours, 1) if best >= final), "never"),
            ]
        print_row(*cells)


def hazards() -> None:
    proposer = Proposer("smooth", 0, hazard_share=0.1)
    with new_project() as project:
        result = run(project, "hardwon", proposer, 1000)
        outcomes = Counter(
            record["outcome"].get("reason", "shortlisted")
            for record in project.records()
            if record["event"] == "decided"
        )
    print(
        f"{result['proposals']} proposals, {proposer.scores.count(float('-inf'))} of them bad: {dict(outcomes)}"
    )
    print(
        f"The winner scores {result['score']}, and the best sound reply {max(proposer.scores)}"
    )


if __name__ == "__main__":
    parts: dict[str, Callable[[], None]] = {
        "cost": lambda: cost({"hardwon": 1000, "OpenEvolve": 1000}),
        "long": lambda: cost({"hardwon": 10_000}),
        "quality": quality,
        "hazards": hazards,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
