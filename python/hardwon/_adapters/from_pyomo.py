"""Concrete Pyomo models. Only active components count, as for a solver."""

from __future__ import annotations

from typing import Any

import pyomo.core as pyomo
from pyomo.repn import generate_standard_repn

from hardwon._adapters import Extracted, Row, not_linear
from hardwon._native import InputError, Model

# Any other active component could constrain the model unseen.
UNDERSTOOD = {
    *("Block", "BuildAction", "BuildCheck", "Constraint", "Expression", "Objective"),
    *("Param", "Port", "RangeSet", "Set", "SetOf", "Suffix", "Var"),
}


def extract(model: Any) -> Extracted:
    """Copies the model without changing it."""
    if not model.is_constructed():
        raise InputError("the Pyomo model is abstract; call its create_instance()")
    for kind in model.collect_ctypes(active=True):
        if kind.__name__ not in UNDERSTOOD:
            for part in model.component_objects(kind, active=True):
                raise not_linear(f'the {kind.__name__} "{part.name}"')

    variables: list[Any] = []
    indices: dict[int, int] = {}

    def index(variable: Any) -> int:
        if indices.setdefault(id(variable), len(variables)) == len(variables):
            variables.append(variable)
        return indices[id(variable)]

    def terms(expression: Any, what: str) -> tuple[list[int], Any, float]:
        try:
            form = generate_standard_repn(expression, quadratic=False)
        except (ValueError, TypeError, ArithmeticError) as error:
            raise InputError(f"{what} can't be evaluated: {error}") from error
        if not form.is_linear():
            raise not_linear(f"{what}, with {form.nonlinear_expr!s:.80},")
        return list(map(index, form.linear_vars)), form.linear_coefs, form.constant

    for variable in model.component_data_objects(pyomo.Var, active=True):
        index(variable)
    rows: list[Row] = []
    for row in model.component_data_objects(pyomo.Constraint, active=True):
        name = row.name
        try:
            sides, body = (row.lb, row.ub), row.body
        except ValueError as error:
            raise InputError(f'the row "{name}" has a bad side: {error}') from error
        columns, coefficients, constant = terms(body, f'the row "{name}"')
        if constant - constant != 0:
            raise InputError(f'the constant in the row "{name}" is {constant}')
        lower, upper = (None if side is None else side - constant for side in sides)
        rows.append((name, lower, upper, columns, coefficients))

    goals = list(model.component_data_objects(pyomo.Objective, active=True))
    if len(goals) > 1:
        names = " and ".join(goal.name for goal in goals)
        raise InputError(f"the objectives {names} are all active; keep one")
    columns, coefficients, constant = [], [], 0.0
    for goal in goals:
        columns, coefficients, constant = terms(
            goal.expr, f'the objective "{goal.name}"'
        )
    objective = [0.0] * len(variables)
    for column, coefficient in zip(columns, coefficients):
        objective[column] += coefficient
    maximize = any(goal.sense == pyomo.maximize for goal in goals)
    copy = Model(list(map(domain, variables)), rows, objective, constant, maximize)
    return Extracted(copy, variables, "value", assign)


def domain(variable: Any) -> tuple[str, float | None, float | None, bool]:
    """A fixed variable's domain is its value."""
    name, is_integer = variable.name, variable.is_integer()
    if not is_integer and not variable.is_continuous():
        raise not_linear(f'the domain of the variable "{name}"')
    try:
        lower, upper = variable.bounds
    except ValueError as error:
        raise InputError(f'the variable "{name}" has a bad bound: {error}') from error
    if not variable.fixed:
        return name, lower, upper, is_integer
    value = variable.value
    if (
        value is None
        or (lower is not None and value < lower - 1e-6)
        or (upper is not None and value > upper + 1e-6)
    ):
        raise InputError(
            f'the variable "{name}" is fixed at {value}, outside its bounds'
        )
    return name, value, value, is_integer


def assign(variable: Any, value: float | None) -> None:
    """The value has been checked, and an earlier one is put back as it was."""
    variable.set_value(value, skip_validation=True)
