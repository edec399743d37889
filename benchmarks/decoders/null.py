"""How often a study promotes a decoder that differs from the seed only in form."""

import argparse
import itertools
import shutil
from collections.abc import Iterator
from statistics import mean, stdev
from typing import Any

from benchmarks.project import new_project

# Searches are timed: under a budget of evaluations, both arms would tie exactly.
SETTINGS = """\
seconds = 0.002
sizes = [100, 200]
generated_public = 2
generated_sealed = 30
arms = "deciding"
"""
STUDIES_OF_A_CANDIDATE = 20
REWRITES = [
    ("room -= instance.weights[item]", "room = room - instance.weights[item]"),
    ("instance.weights[item] <= room", "room >= instance.weights[item]"),
    ("out.push(item)", "Vec::push(out, item)"),
    ("room", "space"),
]


def studies(old: str, new: str) -> Iterator[Any]:
    """Verdicts on one rewrite, or none if the public panel's noise is against it."""
    with new_project("knapsack-rust") as project:
        project.configure_search(SETTINGS)
        submitted = project.submit_decoder(project.read("decoder.rs").replace(old, new))
        if submitted["outcome"] != "shortlisted":
            if submitted["reason"] != "no_gain":
                raise RuntimeError(submitted["detail"])
            return
        # Each study draws its own instances, and as a first one it gets the largest α.
        shortlisted = shutil.copytree(project.home, project.folder / "shortlisted")
        for _ in range(STUDIES_OF_A_CANDIDATE):
            yield project.hardwon("confirm")
            shutil.rmtree(project.home)
            shutil.copytree(shortlisted, project.home)


def main() -> None:
    """Prints the number of promotions, and how the effects and p-values lie."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    count = parser.parse_args().studies

    endless = (each for pair in itertools.cycle(REWRITES) for each in studies(*pair))
    verdicts = list(itertools.islice(endless, count))
    promoted = sum(verdict["verdict"] == "promoted" for verdict in verdicts)
    effects = [verdict["effect"]["effect"] for verdict in verdicts]
    least = min(verdict["effect"]["p"] for verdict in verdicts)
    print(
        f"Promoted in {promoted} of {count} studies; the least p-value is {least:.3f}"
    )
    print(f"Gain in loss: mean {mean(effects):.4f}, deviation {stdev(effects):.4f}")


if __name__ == "__main__":
    main()
