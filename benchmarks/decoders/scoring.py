"""Instances and NumPy cost functions for a peer, which has none of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

PENALTY = 100_000.0


@dataclass(frozen=True)
class Scored:
    """An instance as hardwon gives it to a decoder, with the cost of a solution."""

    n_keys: int
    instance: dict[str, Any]
    cost: Callable[[Any], float]


def knapsack(path: Path) -> Scored:
    """Pisinger's format. Each unit past the capacity costs a penalty."""
    numbers = np.array(path.read_text().split(), dtype=float)
    count, capacity = int(numbers[0]), float(numbers[1])
    profits, weights = numbers[2 : 2 + 2 * count].reshape(count, 2).T.copy()

    def cost(chosen: Any) -> float:
        items = np.asarray(chosen, dtype=np.intp)
        excess = max(weights[items].sum() - capacity, 0.0)
        return float(PENALTY * excess - profits[items].sum())

    instance = {"weights": weights, "profits": profits, "capacity": capacity}
    return Scored(count, instance, cost)


def tsp(path: Path) -> Scored:
    """TSPLIB's EUC_2D."""
    words = path.read_text().split("NODE_COORD_SECTION")[1].replace("EOF", "").split()
    points = np.array(words, dtype=float).reshape(-1, 3)[:, 1:]
    distances = np.floor(np.linalg.norm(points[:, None] - points, axis=2) + 0.5)
    before = np.arange(len(points)) - 1

    def cost(tour: Any) -> float:
        return float(distances[tour[before], tour].sum())

    return Scored(len(points), {"distances": distances}, cost)


def set_cover(path: Path) -> Scored:
    """OR-Library's format. The decoder is trusted to cover every element."""
    numbers = map(int, path.read_text().split())
    elements, count = next(numbers), next(numbers)
    costs = np.array([next(numbers) for _ in range(count)], dtype=float)
    subsets: list[list[int]] = [[] for _ in range(count)]
    for element in range(elements):
        for _ in range(next(numbers)):
            subsets[next(numbers) - 1].append(element)
    instance = {"subsets": list(map(np.array, subsets)), "universe_size": elements}
    return Scored(count, instance, lambda chosen: float(costs[chosen].sum()))


READERS = {"knapsack": knapsack, "tsp": tsp, "set-cover": set_cover}
