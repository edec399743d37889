"""What `hardwon.solve` adds to a call of a Python function, and what importing it takes."""

import subprocess
import sys
import time
from statistics import median
from typing import Any

import numpy as np

import hardwon
from benchmarks.project import print_header, print_row, use_one_core

CALLS, REPEATS = 100_000, 11
IMPORT = "import numpy, time; t = time.perf_counter(); import hardwon; print(time.perf_counter() - t)"


def cost(keys: Any) -> Any:
    """Nearly free, so that all else shows."""
    return keys[0] - keys[1] * keys[2]


def added_nanoseconds(n_keys: int, algorithms: str | None) -> float:
    """A search's time for each call, less that of a plain loop over the same function."""
    keys, began = np.random.default_rng(0).random(n_keys), time.perf_counter()
    for _ in range(CALLS):
        cost(keys)
    looped = time.perf_counter()
    hardwon.solve(cost, n_keys, evaluations=CALLS, algorithms=algorithms)
    return (time.perf_counter() - looped - (looped - began)) / CALLS * 1e9


def main() -> None:
    """Prints medians as a Markdown table."""
    use_one_core()
    print_header("Keys", "Default search, ns", "Annealing alone, ns")
    for n_keys in (10, 100, 1000):
        added = (
            median(added_nanoseconds(n_keys, algorithms) for _ in range(REPEATS))
            for algorithms in (None, "sa")
        )
        print_row(n_keys, *(f"{nanoseconds:.0f}" for nanoseconds in added))
    command = [sys.executable, "-c", IMPORT]
    seconds = median(float(subprocess.check_output(command)) for _ in range(REPEATS))
    print(f"\n`import hardwon` after NumPy: {seconds * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
