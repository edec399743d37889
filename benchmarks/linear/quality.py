"""Runs `hardwon solve linear-model` beside HiGHS, each on one core for the same time.

HiGHS also checks every assignment that hardwon reports, on its own reading of the file.
"""

import math
from pathlib import Path
from statistics import median
from typing import Any

import highspy
import numpy as np

from benchmarks.instances import parser_with_instances, read_known
from benchmarks.linear.assignment import as_lp
from benchmarks.project import new_project, print_header, print_row, use_one_core

SETS = {"mip": "mip/", "assignment": "gap/c"}


def highs_on(path: Path, seconds: float) -> Any:
    """HiGHS with its defaults, but quiet and on one thread."""
    highs = highspy.Highs()
    options = {"output_flag": False, "threads": 1, "time_limit": seconds}
    for name, value in options.items():
        highs.setOptionValue(name, value)
    highs.readModel(str(path))
    return highs


def highs_agrees(path: Path, solved: Any) -> bool:
    """Whether the values keep to their bounds, and give that objective once fixed."""
    highs, by_name = (
        highs_on(path, 60.0),
        dict(zip(solved["variables"], solved["solution"])),
    )
    model = highs.getLp()
    values = np.array([by_name[name] for name in model.col_names_])
    inside = np.all(values >= model.col_lower_) and np.all(values <= model.col_upper_)
    highs.setOptionValue("primal_feasibility_tolerance", 1e-6)
    highs.changeColsBounds(
        len(values), np.arange(len(values), dtype="int32"), values, values
    )
    highs.run()
    if not inside or highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return not solved["feasible"]
    return solved["feasible"] and math.isclose(
        highs.getObjectiveValue(), solved["objective"]
    )


def main() -> None:
    """Prints a Markdown row for each model."""
    parser = parser_with_instances(__doc__)
    parser.add_argument("--set", choices=SETS, default="mip")
    parser.add_argument("--seconds", type=float, default=5.0)
    options = parser.parse_args()

    use_one_core()
    titles = ["Variables", "Gap", "Seconds", "k evaluations", "HiGHS agrees"]
    print_header("Model", *titles, "HiGHS's gap", "HiGHS's seconds")
    gaps = []
    for known in read_known(options.instances):
        if not known.file.startswith(SETS[options.set]):
            continue
        with new_project() as project:
            path = options.instances / known.file
            if path.suffix != ".mps":
                project.write("model.lp", as_lp(path.read_text()))
                path = project.root / "model.lp"
            # Stopping at the optimum, as it was rounded, saves time and changes no gap.
            limits = ["--seconds", options.seconds, "--target", known.value + 1e-4]
            solved = project.hardwon("solve", "linear-model", path, *limits)
            agrees, highs = highs_agrees(path, solved), highs_on(path, options.seconds)
            highs.run()
        gaps.append(known.gap(solved["objective"]) if solved["feasible"] else math.inf)
        own = f"{abs(gaps[-1]):.2f}%", f"{solved['seconds']:.2f}"
        print_row(
            f"`{Path(known.file).stem}`",
            len(solved["solution"]),
            *own,
            f"{solved['evaluations'] / 1e3:.1f}",
            "yes" if agrees else "**no**",
            f"{abs(known.gap(highs.getObjectiveValue())):.2f}%",
            f"{highs.getRunTime():.2f}",
        )
    feasible = sum(map(math.isfinite, gaps))
    print(f"\nFeasible: {feasible} of {len(gaps)}. Median gap: {median(gaps):.2f}%")


if __name__ == "__main__":
    main()
