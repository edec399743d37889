"""What every search shares: its options, and the fields of its result."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, TypeVar

import numpy as np

from hardwon._native import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

T = TypeVar("T")


class Progress(NamedTuple):
    """A moment in a search."""

    seconds: float
    evaluations: int
    best: float | None
    """The best cost, or a family's or model's best objective; None while none is feasible."""


class Options(TypedDict, total=False):
    """The engine's options, which `solve` and `solve_model` take as keywords."""

    seconds: float | None
    """Wall time. By default 1, unless `evaluations` is given."""
    evaluations: int | None
    """The most evaluations. On one thread, the result then repeats exactly."""
    target: float | None
    """Stops early at a cost, or a feasible objective, that is this good."""
    seed: int
    """Seeds every random choice. By default 0."""
    threads: int
    """Threads that share their best solutions. Python code holds the GIL, and gains little."""
    algorithms: Sequence[str] | str | None
    """Uses only these, such as "brkga". By default, the whole portfolio."""
    adaptation: str
    """Either "q-learning", the default, or "fixed"."""
    parameters: Mapping[str, Mapping[str, float]]
    """Pins parameters, as in {"brkga": {"elite": 0.2}}."""
    pool_size: int
    """Elite solutions kept. By default 10."""
    warm_start: ArrayLike | None
    """Keys, or rows of keys, that are evaluated first."""
    callback: Callable[[Progress], object] | None
    """Called about 20 times a second, on the calling thread. A true result stops the search."""


@dataclass(frozen=True, eq=False)
class Searched:
    """How a search went."""

    keys: NDArray[np.float64] = field(repr=False)
    """The best keys."""
    cost: float
    """What the engine minimised, at exactly those keys."""
    evaluations: int
    seconds: float
    stopped: str
    """Why it ended: "seconds", "evaluations", "target", "callback", "no_keys" or "error"."""
    history: list[Progress] = field(repr=False)
    """The best as it improved."""
    efforts: dict[str, int] = field(repr=False)
    """The evaluations of each algorithm."""


def count(name: str, value: Any, least: int = 0) -> int:
    """A whole number, which may be written as 1e6."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not hasattr(value, "__index__") or not least <= value < 2**64:
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}")
    return operator.index(value)


def for_engine(options: Options) -> dict[str, Any]:
    """Every option, with the defaults filled in."""
    for name in options.keys() - Options.__optional_keys__:
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"there is no option {name!r}; choose from {known}")
    seconds, most = options.get("seconds"), options.get("evaluations")
    names, callback = options.get("algorithms"), options.get("callback")
    starts = options.get("warm_start")
    pinned = options.get("parameters", {})
    return {
        "seconds": 1.0 if seconds is None and most is None else seconds,
        "evaluations": None if most is None else count("evaluations", most, 1),
        "target": options.get("target"),
        "seed": count("seed", options.get("seed", 0)),
        "threads": count("threads", options.get("threads", 1), 1),
        "algorithms": [names] if isinstance(names, str) else names,
        "adaptation": options.get("adaptation", "q-learning"),
        "parameters": {name: dict(values) for name, values in pinned.items()},
        "pool_size": count("pool_size", options.get("pool_size", 10), 1),
        "warm_starts": [] if starts is None else np.atleast_2d(starts).tolist(),
        "callback": callback and (lambda *moment: callback(Progress(*moment))),
    }


def finish(
    report: tuple[dict[str, Any] | None, BaseException | None],
    result: Callable[..., T],
) -> T:
    """The result, or else the exception that ended the search, with the best so far."""
    fields, error = report
    if fields is not None:
        fields["history"] = [Progress(*moment) for moment in fields["history"]]
    if error is None:
        return result(**fields or {})
    if fields is not None:
        fields["stopped"] = "error"
    vars(error).setdefault("best", fields and result(**fields))
    raise error


def as_json(family: str, data: Mapping[str, Any]) -> bytes:
    """An instance's fields, which may hold arrays, as the content of a file."""
    import json

    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else list(value)

    whole = data if "data" in data else {"family": family, "data": dict(data)}
    try:
        return json.dumps(dict(whole), default=plain, allow_nan=False).encode()
    except ValueError as error:
        raise InputError(f"the instance holds NaN or an infinity: {error}") from None
