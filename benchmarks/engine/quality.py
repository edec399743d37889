"""Runs `hardwon solve` with its defaults on the public instances, and prints the mean gaps.

docs/benchmarks/engine.md has the commands and the results.
"""

from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks.instances import Known, parser_with_instances, read_known
from benchmarks.project import new_project, print_header, print_row

FAMILIES = {
    "knapsack/": "knapsack",
    "set_cover/": "set-cover",
    "weighted_tardiness/wt100": "scheduling",
    "tsp/": "tsp",
}


def solve(family: str, path: Path, known: Known) -> tuple[float, int]:
    """The gap in percent, and the length of the solution.

    No optimum can be bettered, so stopping at the known value saves time and changes no gap.
    """
    options = ["--index", known.index, "--target", known.value]
    with new_project() as project:
        result = project.hardwon("solve", family, path, *options)
    return known.gap_of_objective(result["objective"]), len(result["solution"])


def main() -> None:
    """Prints one Markdown row for each group of instances."""
    parser = parser_with_instances(__doc__)
    parser.add_argument("--each", action="store_true", help="also list every instance")
    options = parser.parse_args()

    groups: dict[str, list[float]] = defaultdict(list)
    for known in read_known(options.instances):
        for prefix, family in FAMILIES.items():
            if not known.file.startswith(prefix):
                continue
            path = options.instances / known.file
            gap, length = solve(family, path, known)
            if options.each:
                print(f"{known.file} {known.index} {gap:.4f}")
            is_large = family == "tsp" and length > 200
            groups[family + ", over 200 cities" * is_large].append(gap)
            if known.value == 0:
                groups[f"{family}, optimum of zero"].append(gap)

    print_header("Instances", "Count", "Mean gap", "Worst gap", "At the best known")
    for name, gaps in groups.items():
        reached = sum(gap < 1e-4 for gap in gaps)
        print_row(name, len(gaps), f"{mean(gaps):.3f}%", f"{max(gaps):.2f}%", reached)


if __name__ == "__main__":
    main()
