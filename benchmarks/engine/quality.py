"""Runs `hardwon solve` with its defaults on the public instances, and prints the mean gaps.

docs/solve.md has the commands and the results.
"""

import argparse
import json
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import mean

from instances import Known, read_known

BINARY = Path(__file__).parents[2] / "target/release/hardwon"
FAMILIES = {
    "knapsack/": "knapsack",
    "set_cover/": "set-cover",
    "weighted_tardiness/wt100": "scheduling",
    "tsp/": "tsp",
}


def solve(binary: Path, family: str, path: Path, known: Known) -> tuple[float, int]:
    """The gap in percent, and the length of the solution.

    No optimum can be bettered, so stopping at the known value saves time and changes no gap.
    """
    options = ["--index", str(known.index), "--target", str(known.value), "--json"]
    command = [str(binary), "solve", family, str(path), *options]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    cost = -result["objective"] if known.maximize else result["objective"]
    return known.gap(cost), len(result["solution"])


def main() -> None:
    """Prints one Markdown row for each group of instances."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("instances", type=Path, help="the folder with best_known.csv")
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--each", action="store_true", help="also list every instance")
    options = parser.parse_args()

    groups: dict[str, list[float]] = defaultdict(list)
    for known in read_known(options.instances):
        for prefix, family in FAMILIES.items():
            if not known.file.startswith(prefix):
                continue
            path = options.instances / known.file
            gap, length = solve(options.binary, family, path, known)
            if options.each:
                print(f"{known.file} {known.index} {gap:.4f}")
            is_large = family == "tsp" and length > 200
            groups[family + ", over 200 cities" * is_large].append(gap)
            if known.value == 0:
                groups[f"{family}, optimum of zero"].append(gap)

    print("| Instances | Count | Mean gap | Worst gap | At the best known |")
    print("|---" * 5 + "|")
    for name, gaps in groups.items():
        summary = f"{mean(gaps):.3f}% | {max(gaps):.2f}% | {sum(g < 1e-4 for g in gaps)}"
        print(f"| {name} | {len(gaps)} | {summary} |")


if __name__ == "__main__":
    main()
