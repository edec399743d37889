"""`hardwon.solve` beside rko-solver, in one process and with the same NumPy decoder."""

import importlib
import math
import runpy
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np

import hardwon
from benchmarks.decoders.peer import ROWS
from benchmarks.decoders.scoring import READERS
from benchmarks.engine.compare import PEER_SECONDS
from benchmarks.instances import Known, parser_with_instances, read_known
from benchmarks.project import print_header, print_row, use_one_core


def compare(family: str, path: Path, file: Path, known: Known, seeds: int) -> float:
    """Prints one row, and returns its speedup."""
    scored, module = READERS[family](path), runpy.run_path(str(file))
    prepared, decode = module.get("prepare", dict)(scored.instance), module["decode"]
    decoder: Callable[[Any], Any] = lambda keys: decode(np.asarray(keys), prepared)

    peer, costs, times = importlib.import_module("rko_solver"), [], []
    for seed in range(seeds):
        began, reached = time.perf_counter(), [PEER_SECONDS]

        def cost(solution: Any, began: float = began, at: Any = reached) -> float:
            value = scored.cost(solution)
            if value <= known.cost:
                at.append(time.perf_counter() - began)
            return value

        problem = peer.Callbacks(decoder, cost, scored.n_keys)
        solver = peer.RKO(problem, engine="rust", n_jobs=1, random_state=seed)
        costs.append(solver.solve(time_limit=PEER_SECONDS).cost)
        times.append(min(reached))
    goal, peer_seconds, times = median(costs), median(times), []

    for seed in range(seeds):
        began = time.perf_counter()
        result = hardwon.solve(
            scored.cost,
            scored.n_keys,
            decoder=decoder,
            target=goal,
            seconds=PEER_SECONDS / 10,
            seed=seed,
        )
        times.append(time.perf_counter() - began if result.cost <= goal else math.inf)
    speedup = peer_seconds / median(times)
    theirs = f"{known.gap(goal):.2f}%", f"{peer_seconds:.2f}"
    name = f"`{path.name}`, `{file.name}`"
    print_row(name, *theirs, f"{median(times):.3f}", f"{speedup:.0f}×")
    return speedup


def main() -> None:
    """Prints medians over the seeds as a Markdown table."""
    parser = parser_with_instances(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    use_one_core()
    known = {row.file: row for row in read_known(options.instances)}
    titles = ["Peer's gap in 5 s", "Peer's time, s", "hardwon's time to it, s"]
    print_header("Instance, decoder", *titles, "Speedup")
    speedups = [
        compare(family, options.instances / file, decoder, known[file], options.seeds)
        for family, file, decoder in ROWS
    ]
    print(f"\nGeometric mean: {geometric_mean(speedups) if all(speedups) else 0:.0f}×")


if __name__ == "__main__":
    main()
