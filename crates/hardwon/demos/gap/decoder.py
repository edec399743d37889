"""Each job's key names its agent."""

from typing import Any


def decode(keys: Any, instance: Any) -> Any:
    return (keys * len(instance["capacities"])).astype(int)
