"""Python decoders in hardwon's sandbox, beside rko-solver with the same file."""

import importlib
import runpy
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.decoders.scoring import READERS
from benchmarks.engine.compare import OWN_SECONDS, PEER_SECONDS
from benchmarks.instances import parser_with_instances, read_known
from benchmarks.project import DEMOS, new_project, print_header, print_row, use_one_core

THRESHOLD = Path(__file__).with_name("threshold.py")
ROWS = [
    ("knapsack", "knapsack/knapPI_3_100_1000_1", THRESHOLD),
    ("knapsack", "knapsack/knapPI_3_1000_1000_1", THRESHOLD),
    ("knapsack", "knapsack/knapPI_3_1000_1000_1", DEMOS / "seeds/knapsack.py"),
    ("tsp", "tsp/kroA100.tsp", DEMOS / "seeds/tsp.py"),
    ("set-cover", "set_cover/scp41.txt", DEMOS / "seeds/set_cover.py"),
]


def run_peer(family: str, path: Path, decoder: Path, seed: int) -> tuple[float, float]:
    """The best cost and the evaluations a second of rko-solver's Rust engine."""
    scored, module = READERS[family](path), runpy.run_path(str(decoder))
    prepared = module.get("prepare", dict)(scored.instance)
    decode, calls = module["decode"], 0

    def counted(keys: Any) -> Any:
        nonlocal calls
        calls += 1
        return decode(np.asarray(keys), prepared)

    peer = importlib.import_module("rko_solver")
    problem = peer.Callbacks(counted, scored.cost, scored.n_keys)
    solver = peer.RKO(problem, engine="rust", n_jobs=1, random_state=seed)
    return solver.solve(time_limit=PEER_SECONDS).cost, calls / PEER_SECONDS


def run_own(family: str, path: Path, decoder: Path, seed: int) -> tuple[float, float]:
    """The same for `hardwon solve`. The peer's cost function scores its solution."""
    options = ["--decoder", decoder, "--seconds", OWN_SECONDS, "--seed", seed]
    with new_project() as project:
        solved = project.hardwon("solve", family, path, *options)
    cost = READERS[family](path).cost(np.array(solved["solution"], dtype=np.intp))
    return cost, solved["evaluations"] / solved["seconds"]


def main() -> None:
    """Prints medians over the seeds as a Markdown table."""
    parser = parser_with_instances(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    use_one_core()
    known = {row.file: row for row in read_known(options.instances)}
    titles = ["Peer's gap in 5 s", "Peer's k evals/s", "Gap in 0.5 s", "k evals/s"]
    print_header("Instance, decoder", *titles)
    for family, file, decoder in ROWS:
        path, cells = options.instances / file, []
        for run in (run_peer, run_own):
            runs = [run(family, path, decoder, seed) for seed in range(options.seeds)]
            cost, rate = map(median, zip(*runs))
            cells += [f"{known[file].gap(cost):.2f}%", f"{rate / 1e3:.1f}"]
        print_row(f"`{path.name}`, `{decoder.name}`", *cells)


if __name__ == "__main__":
    main()
