"""Runs the jobs in the order of their keys."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


def decode(keys: NDArray[np.float64], instance: Mapping[str, Any]) -> NDArray[np.intp]:
    """Lists the jobs by rising key."""
    return np.argsort(keys, kind="stable")
