"""`hardwon.solve`"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Unpack, overload

from hardwon import _compiled, _native
from hardwon._native import InputError
from hardwon._options import Options, Searched, as_json, count, finish, for_engine

LARGEST_BATCH = 65_536


@dataclass(frozen=True, eq=False)
class Result(Searched):
    """The best that `solve` found. It is not claimed to be optimal."""

    objective: float
    """The cost, or a built-in family's objective in its own sense."""
    feasible: bool = True
    """False if a built-in family's constraints are broken."""
    solution: Any = field(default=None, repr=False)
    """What the decoder makes of the keys, if there is one."""


@overload
def solve(
    family: str,
    instance: str | os.PathLike[str] | Mapping[str, Any],
    /,
    *,
    index: int = 1,
    **options: Unpack[Options],
) -> Result: ...
@overload
def solve(
    cost: Any,
    n_keys: int,
    *,
    decoder: Callable[[Any], Any] | None = None,
    validator: Callable[[Any], object] | None = None,
    batch_size: int | None = None,
    **options: Unpack[Options],
) -> Result: ...
def solve(*arguments: Any, **keywords: Any) -> Result:
    """Searches for the keys in [0, 1) that minimise a cost.

    solve(cost, n_keys, ...)
        `cost(keys)` gets a NumPy array and returns a finite number, always the same
        for the same keys. A `numba.njit` function, a `numba.cfunc` or a ctypes
        function runs without the GIL, and so gains from `threads`.

        decoder: `cost` then gets `decoder(keys)`, and the result has that `solution`.
        validator: checks the best solution. If it returns False, InputError is raised.
        batch_size: `cost` then gets up to so many rows of keys, and returns a cost for each.

    solve(family, instance, ...)
        Runs the built-in decoder of "knapsack", "scheduling", "set-cover", "tsp" or
        "linear-model" on a file or a dict of fields. `index` picks among a file's
        instances, from 1.

    The other keywords are those of `Options`, such as `seconds`, `evaluations` and `seed`.
    An exception in your code, or Ctrl-C, is raised with the best result so far as its `best`.
    """
    is_family = bool(arguments) and isinstance(arguments[0], str)
    return (solve_family if is_family else solve_cost)(*arguments, **keywords)


def solve_family(
    family: str, instance: Any, *, index: int = 1, **options: Unpack[Options]
) -> Result:
    is_data = isinstance(instance, Mapping)
    source = as_json(family, instance) if is_data else os.fsdecode(instance)
    engine = for_engine(options)
    report = _native.solve_instance(family, source, count("index", index), engine)
    return finish(report, Result)


def solve_cost(
    cost: Any,
    n_keys: int,
    *,
    decoder: Callable[[Any], Any] | None = None,
    validator: Callable[[Any], object] | None = None,
    batch_size: int | None = None,
    **options: Unpack[Options],
) -> Result:
    engine, n_keys = for_engine(options), count("n_keys", n_keys)
    if not callable(cost):
        raise TypeError(f"the cost must be a function or a family's name, not {cost!r}")
    if batch_size is not None:
        batch_size = count("batch_size", batch_size, 1)
        if decoder is not None or batch_size > LARGEST_BATCH:
            raise InputError(f"batch_size is up to {LARGEST_BATCH}, with no decoder")

    def result(**fields: Any) -> Result:
        solution = decoder and decoder(fields["keys"].copy())
        return Result(**fields, objective=fields["cost"], solution=solution)

    compiled = None if decoder or batch_size else _compiled.native(cost)
    if compiled is None:
        report = _native.minimize(cost, decoder, None, n_keys, batch_size, engine)
    else:
        with _compiled.swallowed_exceptions() as caught:
            callback = engine["callback"]
            engine["callback"] = lambda *at: caught or callback and callback(*at)
            report = _native.minimize(
                compiled[0], None, compiled[1], n_keys, None, engine
            )
        # Its best may be the 0 that stood for the exception.
        report = (None, caught[0]) if caught else report
    best = finish(report, result)
    verdict = validator and validator(best.solution if decoder else best.keys.copy())
    if verdict is not None and not verdict:
        error = InputError("the validator refuses the best solution")
        vars(error)["best"] = best
        raise error
    return best
