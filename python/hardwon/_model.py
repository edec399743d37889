"""`hardwon.solve_model`, and the copy of a model that it works on."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from hardwon import _native
from hardwon._adapters import Extracted, extract
from hardwon._native import InputError
from hardwon._options import Options, Searched, as_json, count, finish, for_engine

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


class Assignment(NamedTuple):
    """A value for every variable, in the model's order, and what they are worth."""

    solution: NDArray[np.float64]
    objective: float
    violation: float
    """The sum of what rows are broken by. It is 0 if the assignment is feasible."""


class Model:
    """A checked copy of a linear model, which later changes to the original don't reach.

    `source` is a concrete Pyomo model, a PuLP problem, a MathOpt model, the path of an
    MPS, LP or JSON file, or the fields of that JSON as a dict. An unbounded variable, a
    nonlinear part or NaN raises InputError, which names it.
    """

    def __init__(self, source: object) -> None:
        self._source: object = source._source if isinstance(source, Model) else source
        self._extracted: Extracted
        if isinstance(source, Model):
            self._extracted = source._extracted
        elif isinstance(source, (str, os.PathLike)):
            self._extracted = Extracted(_native.Model.read(os.fsdecode(source)))
        elif isinstance(source, dict) and type(source).__module__ == "builtins":
            content = as_json("linear-model", source)
            self._extracted = Extracted(_native.Model.read(content))
        else:
            self._extracted = extract(source)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The variables' names, in the model's order."""
        return tuple(self._extracted.copy.names())

    @property
    def n_keys(self) -> int:
        """The number of variables that are not fixed."""
        return self._extracted.copy.n_keys()

    @cached_property
    def fingerprint(self) -> str:
        """The SHA-256 of `to_json()`."""
        return self._extracted.copy.fingerprint()

    @cached_property
    def instance(self) -> Mapping[str, Any]:
        """The read-only mapping that a constructor gets."""
        groups: dict[str, dict[str, Any]] = {"": {}}
        for path, value in self._extracted.copy.fields().items():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            group, _, name = path.rpartition(".")
            groups.setdefault(group, {})[name] = value
        inner = {name: MappingProxyType(part) for name, part in groups.items() if name}
        return MappingProxyType(groups[""] | inner)

    def to_json(self) -> str:
        """The text of a file that `hardwon solve linear-model` and campaigns read."""
        return self._extracted.copy.to_json()

    def check(self, solution: ArrayLike) -> Assignment:
        """Scores values, in the model's order, as they stand."""
        values = np.array(solution, np.float64)
        return Assignment(values, *self._extracted.copy.check(values.tolist()))

    def write_back(self, solution: ArrayLike) -> None:
        """Sets every variable of the Pyomo or PuLP model, or else none.

        The values have to be feasible, and the model unchanged since it was copied.
        """
        attribute, assign = self._writer()
        checked, now = self.check(solution), extract(self._source)
        if checked.violation > 0:
            raise InputError("the assignment is not feasible, so nothing was written")
        if now.copy.fingerprint() != self.fingerprint:
            raise InputError("the model has changed since, so nothing was written")
        earlier = [getattr(variable, attribute) for variable in now.variables]
        done = 0
        try:
            for variable, value in zip(now.variables, checked.solution.tolist()):
                assign(variable, value)
                done += 1
        except BaseException:
            for variable, value in zip(now.variables[: done + 1], earlier):
                if getattr(variable, attribute) != value:
                    assign(variable, value)
            raise

    def _writer(self) -> tuple[str, Callable[[Any, Any], object]]:
        _, _, attribute, assign = self._extracted
        if attribute is None or assign is None:
            raise InputError("only Pyomo and PuLP variables hold values; use `values`")
        return attribute, assign

    @cached_property
    def _places(self) -> dict[object, int]:
        """By name, and by the identity of each native variable."""
        places: dict[object, int] = {name: at for at, name in enumerate(self.names)}
        natives = enumerate(self._extracted.variables)
        return places | {identity(variable): at for at, variable in natives}


def identity(variable: Any) -> object:
    """Native variables overload `==`, and MathOpt makes a new object at each access."""
    if hasattr(variable, "elemental"):
        return id(variable.elemental), variable.id
    return id(variable)


class Values(Mapping[Any, float]):
    """Each variable's value by its name. The native variable works as a key too."""

    def __init__(self, model: Model, solution: NDArray[np.float64]) -> None:
        self._model, self._solution = model, solution

    def __getitem__(self, variable: Any) -> float:
        key = variable if isinstance(variable, str) else identity(variable)
        if key not in self._model._places:
            raise KeyError(variable)
        return float(self._solution[self._model._places[key]])

    def __iter__(self) -> Iterator[str]:
        return iter(self._model.names)

    def __len__(self) -> int:
        return len(self._solution)

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclass(frozen=True, eq=False, repr=False)
class ModelResult(Searched):
    """What `solve_model` found. Nothing is claimed to be optimal."""

    model: Model
    best_feasible: Assignment | None
    """The best assignment that breaks no row, if there was any."""
    best_search: Assignment
    """The best by the search's own cost, which may break rows."""

    @property
    def feasible(self) -> bool:
        """Whether a feasible assignment was found. If not, one may still exist."""
        return self.best_feasible is not None

    @property
    def status(self) -> str:
        """Either "feasible" or "no_feasible_found"."""
        return "feasible" if self.feasible else "no_feasible_found"

    @property
    def objective(self) -> float | None:
        """The best feasible objective, in the model's own sense."""
        return None if self.best_feasible is None else self.best_feasible.objective

    @property
    def solution(self) -> NDArray[np.float64] | None:
        """The best feasible values, in the model's order."""
        return None if self.best_feasible is None else self.best_feasible.solution

    @property
    def values(self) -> Values | None:
        """The same, by name or by native variable."""
        return None if self.solution is None else Values(self.model, self.solution)

    def write_back(self) -> None:
        """Sets every variable of the Pyomo or PuLP model, or else none."""
        if self.solution is None:
            raise InputError("nothing feasible was found, so nothing was written")
        self.model.write_back(self.solution)

    def __repr__(self) -> str:
        shown = ("status", "objective", "evaluations", "seconds", "stopped")
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in shown)
        return f"ModelResult({fields})"


def solve_model(
    model: object,
    *,
    construction: Callable[[Any, Mapping[str, Any]], ArrayLike] | None = None,
    repair_sweeps: int = 1024,
    write_back: bool = False,
    **options: Unpack[Options],
) -> ModelResult:
    """Searches a linear model for a good feasible assignment.

    model: anything that `Model` takes.
    construction: `construction(keys, instance)` returns a value for every variable, in
        place of the default constructor. It is trusted, and runs in this process.
    repair_sweeps: the most sweeps of repair for continuous variables, up to 10,000.
    write_back: sets the variables of a Pyomo or PuLP model, if the result is feasible.
        Otherwise the model is never changed.

    The other keywords are those of `Options`, such as `seconds`, `evaluations` and `seed`.
    """
    if construction is not None and not callable(construction):
        raise TypeError(
            "`construction` must be a function that you trust; "
            "`hardwon.replay` runs an exported bundle, in the sandbox"
        )
    engine, copy = for_engine(options), Model(model)
    if write_back:
        copy._writer()
    construct: Callable[[Any], Any] | None = None
    if construction is not None:
        construct = lambda keys: construction(keys, copy.instance)
    sweeps = min(count("repair_sweeps", repair_sweeps), 2**31)

    def result(best_feasible: Any, best_search: Any, **fields: Any) -> ModelResult:
        return ModelResult(
            **fields,
            model=copy,
            best_feasible=best_feasible and Assignment(*best_feasible),
            best_search=Assignment(*best_search),
        )

    found = finish(copy._extracted.copy.solve(construct, sweeps, engine), result)
    if write_back and found.feasible:
        found.write_back()
    return found
