"""Submits a campaign's saved proposals in order, and confirms its finalist.

python -m benchmarks.results.replay INSTANCES [NAME...]
"""

from pathlib import Path
from typing import Any

from benchmarks.instances import parser_with_instances
from benchmarks.project import Project, new_project
from benchmarks.results import decoders, libraries

PROPOSALS = Path(__file__).parent / "proposals"
FAMILIES = ["knapsack", "scheduling", "set-cover", "tsp", "linear-model"]
NAMES = [*FAMILIES, *libraries.LIBRARIES, "circles"]


def set_up(project: Project, name: str, instances: Path) -> None:
    """Writes the project of one campaign."""
    if name in FAMILIES:
        decoders.set_up(project, name, instances)
    elif name == "circles":
        project.hardwon("init", "--example", name)
        task = project.read("hardwon.toml")
        project.write("hardwon.toml", task + "[search]\nstrategy = 'refine'\n")
    else:
        libraries.set_up(project, name)


def submit(project: Project, proposal: Path) -> Any:
    """Each proposal answers the run's own request. Every saved decoder was read for its local work."""
    parent = project.hardwon("request", "--out", project.folder / "request")["parent"]
    return project.hardwon(
        "submit", proposal, "--parent", parent, "--reviewed-local-work"
    )


def replay(project: Project, proposals: Path) -> None:
    """One run, from its first proposal to its verdict."""
    print(f"\n## {proposals.name}")
    for proposal in sorted(proposals.iterdir()):
        answer = submit(project, proposal)
        outcome = answer["reason"] or answer["outcome"]
        print(f"{proposal.stem}: {outcome}: {answer['detail'].splitlines()[0]}")
    print(project.text("confirm"), flush=True)


if __name__ == "__main__":
    parser = parser_with_instances(__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help=", ".join(NAMES))
    options = parser.parse_args()
    for campaign in options.names:
        with new_project() as fresh:
            set_up(fresh, campaign, options.instances)
            for replication in sorted(PROPOSALS.glob(f"{campaign}*")):
                replay(fresh, replication)
            if campaign in decoders.REPLICATIONS:
                print(fresh.text("study"))
