"""Packs the items in the order of their keys."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


def decode(keys: NDArray[np.float64], instance: Mapping[str, Any]) -> list[int]:
    """Takes each item that still fits."""
    order = np.argsort(keys, kind="stable")
    room, chosen = instance["capacity"], []
    for item, weight in zip(order.tolist(), instance["weights"][order].tolist()):
        if weight <= room:
            room -= weight
            chosen.append(item)
    return chosen
