"""Evaluations a second of Rust decoders, in the sandbox and linked into the engine."""

import json
import subprocess
from pathlib import Path
from statistics import median

from benchmarks.instances import parser_with_instances
from benchmarks.project import (
    RELEASE,
    new_project,
    print_header,
    print_row,
    use_one_core,
)

SECONDS = 0.2
ROWS = [
    ("knapsack", "knapsack/knapPI_3_100_1000_1", "seed"),
    ("knapsack", "knapsack/knapPI_3_1000_1000_1", "seed"),
    ("scheduling", "weighted_tardiness/wt100.txt", "seed"),
    ("set-cover", "set_cover/scp41.txt", "seed"),
    ("tsp", "tsp/kroA100.tsp", "seed"),
    ("knapsack", "knapsack/knapPI_3_1000_1000_1", "default"),
    ("tsp", "tsp/kroA100.tsp", "default"),
]


def rates(family: str, path: Path, decoder: str, seed: int) -> tuple[float, float]:
    """In process, and then the same source in the sandbox."""
    words = [RELEASE / "examples/in_process", family, path, decoder, SECONDS, seed]
    linked = json.loads(subprocess.check_output([str(word) for word in words]))
    with new_project() as project:
        project.write("decoder.rs", linked["source"])
        options = ["--decoder", "decoder.rs", "--seconds", SECONDS, "--seed", seed]
        solved = project.hardwon("solve", family, path, *options)
    return linked["rate"], solved["evaluations"] / solved["seconds"]


def main() -> None:
    """Prints medians over the seeds as a Markdown table."""
    parser = parser_with_instances(__doc__)
    parser.add_argument("--seeds", type=int, default=9)
    options = parser.parse_args()

    use_one_core()
    print_header("Instance, decoder", "In process, k/s", "Sandbox, k/s", "Share")
    for family, file, decoder in ROWS:
        path = options.instances / file
        pairs = [rates(family, path, decoder, seed) for seed in range(options.seeds)]
        thousands = [f"{median(side) / 1e3:,.0f}" for side in zip(*pairs)]
        share = median(sandboxed / linked for linked, sandboxed in pairs)
        print_row(f"`{path.name}`, {decoder}", *thousands, f"{share:.0%}")


if __name__ == "__main__":
    main()
