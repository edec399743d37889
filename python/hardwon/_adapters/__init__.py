"""Each adapter extracts a library's model, and says how to set its variables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from hardwon import _native

Row = tuple[str, float | None, float | None, Sequence[int], Sequence[float]]

ADAPTERS = {
    "pyomo.core.base.block.BlockData": "from_pyomo",
    "pyomo.core.base.block._BlockData": "from_pyomo",
    "LpProblem": "from_pulp",
    "ortools.math_opt.python.model.Model": "from_mathopt",
}


class Extracted(NamedTuple):
    """A copy of a model, and the way back to the original."""

    copy: _native.Model
    variables: Sequence[Any] = ()
    """The library's own objects, in the copy's order."""
    attribute: str | None = None
    """Where a variable keeps its value, if it does."""
    assign: Callable[[Any, Any], object] | None = None
    """Sets that value."""


def extract(model: object) -> Extracted:
    """Goes by the names of the model's classes, so that no library is imported to ask."""
    for kind in type(model).__mro__:
        adapter = ADAPTERS.get(f"{kind.__module__}.{kind.__name__}")
        if adapter := adapter or ADAPTERS.get(kind.__name__):
            extracted: Extracted = import_module(f"{__name__}.{adapter}").extract(model)
            return extracted
    raise TypeError(
        f"{type(model)} is no model; give a concrete Pyomo model, a PuLP "
        "problem, a MathOpt model, a dict, or the path of an MPS, LP or JSON file"
    )


def not_linear(what: str) -> _native.InputError:
    """The error for a part that can't be taken."""
    advice = "hardwon takes linear rows over continuous and integer variables."
    return _native.InputError(f"{what} is not linear\n{advice}")
