"""Maps each key onto its variable's domain."""

from typing import Any

import numpy as np


def prepare(instance: Any) -> Any:
    """Picks out the domains of the variables that have a key."""
    variables, free = instance["variables"], instance["free"]
    lower, upper, integer = (
        variables[part][free] for part in ("lower", "upper", "integer")
    )
    return variables["lower"], free, lower, upper, integer, upper - lower + integer


def decode(keys: Any, prepared: Any) -> Any:
    """Gives a value for every variable, fixed ones too."""
    fixed, free, lower, upper, integer, widths = prepared
    offsets, values = keys * widths, fixed.copy()
    values[free] = np.minimum(
        lower + np.where(integer, np.floor(offsets), offsets), upper
    )
    return values
