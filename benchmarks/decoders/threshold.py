"""A knapsack decoder that leaves the capacity to a penalty."""

from typing import Any

import numpy as np


def decode(keys: Any, instance: Any) -> Any:
    """Packs each item whose key is above one half."""
    return np.flatnonzero(keys > 0.5)
