"""PuLP problems."""

from __future__ import annotations

from typing import Any

import pulp

from hardwon._adapters import Extracted, Row, not_linear
from hardwon._native import Model


def extract(problem: Any) -> Extracted:
    """Copies the problem, with its variables in PuLP's order, which is by name."""
    for name in [*problem.sos1, *problem.sos2]:
        raise not_linear(f'the special ordered set "{name}"')
    # PuLP adds this one to a problem with no objective when it writes or solves it.
    variables = [each for each in problem.variables() if each.name != "__dummy"]
    indices = {id(variable): index for index, variable in enumerate(variables)}

    def terms(expression: Any) -> tuple[list[int], list[float]]:
        pairs = [pair for pair in expression.items() if id(pair[0]) in indices]
        return [indices[id(pair[0])] for pair in pairs], [pair[1] for pair in pairs]

    # PuLP 3.3 turns the mapping into a method.
    held = problem.constraints
    constraints = held() if callable(held) else held.values()
    rows: list[Row] = [
        (row.name or "", row.getLb(), row.getUb(), *terms(row)) for row in constraints
    ]
    objective, goal = [0.0] * len(variables), pulp.LpAffineExpression(problem.objective)
    for column, coefficient in zip(*terms(goal)):
        objective[column] = coefficient
    domains = [
        (each.name, each.lowBound, each.upBound, each.cat != pulp.LpContinuous)
        for each in variables
    ]
    copy = Model(
        domains, rows, objective, goal.constant, problem.sense == pulp.LpMaximize
    )
    return Extracted(copy, variables, "varValue", assign)


def assign(variable: Any, value: float | None) -> None:
    """Sets what `value()` returns."""
    variable.varValue = value
