"""What `check` finds on each decoder example. It fails where there is no headroom."""

from benchmarks.project import new_project, print_header, print_row

PROBLEMS = ["knapsack", "scheduling", "set-cover", "tsp", "gap"]


def main() -> None:
    """Prints the seed's loss, the controls and the warnings as a Markdown table."""
    print_header("Example", "The seed", "Warnings")
    for name in [problem + suffix for problem in PROBLEMS for suffix in ("", "-rust")]:
        with new_project(name) as project:
            checked = project.hardwon("check")
        warnings = "; ".join(checked["warnings"]) or "none"
        print_row(f"`{name}`", checked["calibration"]["panel"], warnings)


if __name__ == "__main__":
    main()
