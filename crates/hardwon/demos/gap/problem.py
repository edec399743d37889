"""Generalized assignment: give each job an agent, within capacity, at the least cost."""

from pathlib import Path
from typing import Any

import numpy as np

Instance = dict[str, Any]


def read(path: str) -> list[Instance]:
    """OR-Library's format. A file of several instances begins with their count."""
    text = Path(path).read_text(encoding="utf-8-sig").strip()
    has_count = len(text.splitlines()[0].split()) == 1
    numbers, instances = np.array(text.split()[has_count:], dtype=np.int64), []
    while len(numbers):
        agents, jobs = numbers[:2]
        tables, rest = np.split(numbers[2:], [2 * agents * jobs])
        costs, uses = tables.reshape(2, agents, jobs)
        capacities, numbers = rest[:agents].reshape(agents), rest[agents:]
        instances.append({"costs": costs, "uses": uses, "capacities": capacities})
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
    excess = np.maximum(loads - capacities, 0).sum()
    return instance["costs"][agents, jobs].sum(), excess
