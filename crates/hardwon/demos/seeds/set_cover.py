"""Adds subsets in the order of their keys, then drops those that aren't needed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Prepared = tuple[list[list[int]], int]


def prepare(instance: Mapping[str, Any]) -> Prepared:
    """Lists are quicker than small arrays."""
    subsets = [subset.tolist() for subset in instance["subsets"]]
    return subsets, instance["universe_size"]


def decode(keys: NDArray[np.float64], instance: Prepared) -> list[int]:
    """Takes each subset that covers something new, and prunes from the last taken."""
    subsets, uncovered = instance
    covers, taken, needed = [0] * uncovered, [], []
    for subset in np.argsort(keys, kind="stable").tolist():
        if uncovered == 0:
            break
        new = sum(covers[element] == 0 for element in subsets[subset])
        if new:
            taken.append(subset)
            uncovered -= new
            for element in subsets[subset]:
                covers[element] += 1
    for subset in reversed(taken):
        if any(covers[element] == 1 for element in subsets[subset]):
            needed.append(subset)
        else:
            for element in subsets[subset]:
                covers[element] -= 1
    return needed
