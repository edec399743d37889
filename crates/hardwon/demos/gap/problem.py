"""Generalized assignment: give each job an agent, within capacity, at the least cost."""

from pathlib import Path
from typing import Any

import numpy as np

Instance = dict[str, Any]


def read(path: str) -> list[Instance]:
    """OR-Library's format. A file of several instances begins with their count."""
    text = Path(path).read_text(encoding="utf-8-sig").strip()
    numbers = np.array(text.split(), dtype=np.int64)[len(text.splitlines()[0].split()) == 1 :]
    instances = []
    while len(numbers):
        agents, jobs = numbers[:2]
        tables, capacities, numbers = np.split(numbers[2:], 2 * agents * jobs + np.array([0, agents]))
        costs, uses = tables.reshape(2, agents, jobs)
        instances.append({"costs": costs, "uses": uses, "capacities": capacities.reshape(agents)})
    return instances


def n_keys(instance: Instance) -> int:
    return int(instance["costs"].shape[1])


def evaluate(solution: Any, instance: Instance) -> tuple[float, float]:
    """A solution is each job's agent. Returns its cost, and the load past capacity."""
    agents, jobs = np.asarray(solution), np.arange(n_keys(instance))
    if agents.shape != jobs.shape or agents.dtype.kind not in "iu" or agents.min() < 0:
        raise ValueError("a solution is one agent's index for each job")
    capacities = instance["capacities"]
    loads = np.bincount(agents, instance["uses"][agents, jobs], len(capacities))
    return instance["costs"][agents, jobs].sum(), np.maximum(loads - capacities, 0).sum()
