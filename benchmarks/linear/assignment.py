"""Writes an OR-Library generalized assignment instance as a model in the LP format."""

from random import Random


def as_lp(text: str) -> str:
    """One binary variable for each agent and job, a row for each job and for each agent."""
    agents, jobs, *numbers = map(int, text.split())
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


def random_instance(chance: Random, agents: int, jobs: int) -> str:
    """Chu and Beasley's type C: uses from 5 to 25, costs from 10 to 50, and 80% of an even share."""
    costs = [chance.randint(10, 50) for _ in range(agents * jobs)]
    uses = [[chance.randint(5, 25) for _ in range(jobs)] for _ in range(agents)]
    capacities = [sum(row) * 4 // 5 // agents for row in uses]
    numbers = [agents, jobs, *costs, *(use for row in uses for use in row), *capacities]
    return " ".join(map(str, numbers))
