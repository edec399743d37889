"""Runs `hardwon solve` for 1 s on the public instances, beside the general decoders and CP-SAT.

docs/results.md has the commands and the results.
"""

import math
from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks.engine.solvers import cp_sat
from benchmarks.instances import Known, parser_with_instances, read_known
from benchmarks.project import (
    general,
    new_project,
    print_header,
    print_row,
    use_one_core,
)

FAMILIES = {
    "knapsack": "knapsack/",
    "set-cover": "set_cover/",
    "scheduling": "weighted_tardiness/wt100",
    "tsp": "tsp/",
}


def gaps_on(family: str, path: Path, known: Known) -> tuple[list[float], int]:
    """The three gaps in percent, and the length of a solution.

    No optimum can be bettered, so stopping at the known value saves time and changes no gap.
    """
    line = ["solve", family, path, "--index", known.index, "--target", known.value]
    with new_project() as project:
        own = project.hardwon(*line)
    objectives = [own["objective"], general(family, path, known.index, known.value)]
    objectives.append(cp_sat(family, path, known.index, 1.0))
    gaps = [math.inf if o is None else known.gap_of_objective(o) for o in objectives]
    return gaps, len(own["solution"])


def cell(gaps: tuple[float, ...]) -> str:
    """The mean gap where there is a solution, and how often the published value is reached."""
    found = [gap for gap in gaps if math.isfinite(gap)]
    figures = (
        f"{mean(found):.3f}% ({sum(gap < 1e-4 for gap in found)})" if found else "–"
    )
    unsolved = len(gaps) - len(found)
    return figures + f", no solution on {unsolved}" * (unsolved > 0)


def main() -> None:
    """Prints one Markdown row for each group of instances."""
    parser = parser_with_instances(__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES)
    parser.add_argument("--each", action="store_true", help="also list every instance")
    options = parser.parse_args()

    use_one_core()
    groups: dict[str, list[list[float]]] = defaultdict(list)
    for family in options.families:
        for known in read_known(options.instances):
            if not known.file.startswith(FAMILIES[family]):
                continue
            gaps, length = gaps_on(family, options.instances / known.file, known)
            if options.each:
                print(
                    known.file, known.index, *(f"{gap:.4f}" for gap in gaps), flush=True
                )
            is_large = family == "tsp" and length > 200
            groups[family + ", over 200 cities" * is_large].append(gaps)
            if known.value == 0:
                groups[f"{family}, optimum of zero"].append(gaps)

    print_header("Instances", "Count", "Default", "General", "CP-SAT")
    for name, rows in groups.items():
        print_row(name, len(rows), *map(cell, zip(*rows)))


if __name__ == "__main__":
    main()
