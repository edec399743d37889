"""What a study costs beyond its searches, how it uses the cores, and a build's time."""

import os
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.project import ROOT, Project, new_project, print_header, print_row

BUILDS = 7
BUILT_IN = ROOT / "crates/hardwon-problems/src/decoders"
GREEDY = """\
import numpy as np

def decode(keys, instance):
    weights = instance["weights"]
    order = np.argsort(-instance["profits"] / weights * (1 + 0.1 * keys))
    return order[: np.searchsorted(weights[order].cumsum(), instance["capacity"])]
"""


def better_decoder(example: str) -> str:
    """A knapsack decoder that beats the example's seed."""
    if not example.endswith("-rust"):
        return GREEDY
    return (BUILT_IN / "knapsack.rs").read_text()


def last_work(records: list[Any], purpose: str) -> tuple[float, float]:
    """The wall and CPU seconds of the last piece of work with this purpose."""
    began = [record for record in records if record.get("purpose") == purpose][-1]
    ended = next(
        record
        for record in records
        if record["event"] == "settled" and record["id"] == began["id"]
    )
    return ended["time"] - began["time"], ended["charge"]["measured"]["cpu_seconds"]


def study(project: Project, example: str) -> None:
    """Runs the default study, and prints its row."""
    project.submit_decoder(better_decoder(example))
    project.hardwon("confirm")
    records = project.records()
    samples = [record["sample"] for record in records if record["event"] == "sampled"]
    searches = [sample for sample in samples if sample["arm"] != "constructive"]
    searching = sum(search["cpu_seconds"] for search in searches)
    wall, cpu = last_work(records, "confirmation")
    offered = wall * len(os.sched_getaffinity(0))
    beyond = [(spent - searching) / len(searches) for spent in (cpu, offered)]
    milliseconds = [f"{1e3 * seconds:.1f}" for seconds in beyond]
    share = f"{searching / offered:.0%}"
    print_row(f"`{example}`", len(searches), f"{wall:.1f}", *milliseconds, share)


def build_seconds(project: Project, source: str) -> list[float]:
    """The wall times of several builds, each of a text that is new to the run."""
    seconds = []
    for number in range(BUILDS):
        project.submit_decoder(f"{source}const UNUSED: usize = {number};\n")
        seconds.append(last_work(project.records(), "build")[0])
    return seconds


def main() -> None:
    """Prints two Markdown tables."""
    costs = ["CPU beyond a search, ms", "Core time beyond a search, ms"]
    print_header("Example", "Searches", "Wall, s", *costs, "Core time in searches")
    for example in ("knapsack-rust", "knapsack"):
        with new_project(example) as project:
            study(project, example)
    print()
    print_header("Decoder, lines", "Median build, s", "Longest, s")
    for name in ("seed/knapsack.rs", "seed/set_cover.rs", "knapsack.rs"):
        source = (BUILT_IN / name).read_text()
        with new_project(f"{Path(name).stem}-rust") as project:
            project.configure_search("evaluations = 10\ngenerated_public = 1")
            seconds = build_seconds(project, source)
        figures = [f"{figure:.2f}" for figure in (median(seconds), max(seconds))]
        print_row(f"`{name}`, {len(source.splitlines())}", *figures)


if __name__ == "__main__":
    main()
