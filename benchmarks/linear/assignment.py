"""Writes an OR-Library generalized assignment instance as a model in the LP format."""

from pathlib import Path


def as_lp(path: Path) -> str:
    """One binary variable for each agent and job, a row for each job and for each agent."""
    agents, jobs, *numbers = map(int, path.read_text().split())
    cells = agents * jobs
    costs, uses, capacities = numbers[:cells], numbers[cells:], numbers[2 * cells :]

    def total(coefficients: list[int], chosen: range) -> str:
        return "\n + ".join(f"{coefficients[cell]} x{cell}" for cell in chosen)

    ones = [1] * cells
    lines = ["Minimize", total(costs, range(cells)), "Subject To"]
    lines += [f"{total(ones, range(job, cells, jobs))} = 1" for job in range(jobs)]
    for agent, capacity in enumerate(capacities):
        lines += [
            f"{total(uses, range(agent * jobs, (agent + 1) * jobs))} <= {capacity}"
        ]
    lines += ["Binary", *(f"x{cell}" for cell in range(cells)), "End", ""]
    return "\n".join(lines)
