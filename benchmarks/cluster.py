"""One study here and on Slurm. As root: unshare --net python -m benchmarks.cluster"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.project import (
    RELEASE,
    ROOT,
    Project,
    new_project,
    print_header,
    print_row,
)

INSTANCES, ITEMS = 60, 1000
BETTER = """use crate::api::{Keys, Knapsack, sorted_by};
pub fn decode(keys: Keys, items: &Knapsack, out: &mut Vec<usize>) {
    let (mut room, ratio) = (items.limit(), |i: usize| items.profits[i] / items.weights[i]);
    for item in sorted_by(keys.len(), |i| -ratio(i) * (1.0 + 0.05 * keys[i])) {
        if items.weights[item as usize] <= room {
            room -= items.weights[item as usize];
            out.push(item as usize);
        }
    }
}
"""


@contextmanager
def slurm() -> Iterator[None]:
    """The tests' cluster of one node with two cores."""
    script = ROOT / "crates/hardwon/tests/cli/slurm.sh"
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [script, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as daemons,
    ):
        assert daemons.stdout and daemons.stdout.readline() == b"ready\n"
        os.environ["SLURM_CONF"] = f"{folder}/slurm.conf"
        yield


def knapsack(seed: int) -> str:
    """Strongly correlated, and the same on every machine."""
    weights = [1 + (seed + 1) * (item + 7) ** 3 % 997 for item in range(ITEMS)]
    rows = "".join(f"{weight + 100} {weight}\n" for weight in weights)
    return f"{ITEMS} {sum(weights) // 3}\n{rows}"


def confirm(project: Project) -> tuple[float, float]:
    """The elapsed seconds, and the controller's own CPU seconds."""
    began = time.perf_counter()
    with subprocess.Popen(
        [RELEASE / "hardwon", "confirm"],
        cwd=project.root,
        env={**os.environ, "HARDWON_HOME": str(project.home)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as controller:
        os.waitid(os.P_PID, controller.pid, os.WEXITED | os.WNOWAIT)
        fields = Path(f"/proc/{controller.pid}/stat").read_text().split()
    ticks = int(fields[13]) + int(fields[14])
    return time.perf_counter() - began, ticks / os.sysconf("SC_CLK_TCK")


def study(place: str, table: str, evaluations: int) -> dict[Any, Any]:
    """Prints a row, and returns what each search found."""
    with new_project("knapsack-rust") as project:
        for number in range(INSTANCES + 1):
            project.write(
                f"{'sealed' if number else 'public'}/{number}", knapsack(number)
            )
        files = "public = 'public/*'\nsealed = 'sealed/*'\ngenerated_sealed = 0"
        budget = "[budget]\ncpu_minutes = 600"
        project.configure_search(
            f"evaluations = {evaluations}\n{files}\n{budget}\n{table}"
        )
        project.submit_decoder(BETTER)
        seconds, own_cpu = confirm(project)
        samples = [r["sample"] for r in project.records() if r["event"] == "sampled"]
    searching = sum(sample["cpu_seconds"] for sample in samples)
    cells = f"{seconds:.1f}", f"{searching:.1f}", f"{own_cpu:.2f}"
    print_row(place, len(samples), *cells)
    return {
        (s["instance"], s["arm"], s["engine_seed"]): (s["objective"], s["evaluations"])
        for s in samples
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluations", type=int, default=100_000)
    count = parser.parse_args().evaluations
    print_header("Place", "Samples", "Elapsed s", "Search CPU s", "Controller CPU s")
    local = study("here", "", count)
    with slurm():
        remote = study("Slurm", "[cluster]\njobs = 2", count)
    print("The results are", "the same" if local == remote else "NOT the same")
