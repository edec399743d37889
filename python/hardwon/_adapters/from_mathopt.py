"""OR-Tools MathOpt models. Their variables hold no values, so there is no writing back."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from hardwon._adapters import Extracted, Row, not_linear
from hardwon._native import InputError, Model

NOT_LINEAR = (
    "quadratic_constraints",
    "second_order_cone_constraints",
    "sos1_constraints",
    "sos2_constraints",
    "indicator_constraints",
)


def extract(model: Any) -> Extracted:
    """Copies the model from its exported form, whose ids rise and may have gaps."""
    proto = model.export_model()
    columns, goal, sides = proto.variables, proto.objective, proto.linear_constraints
    ids, given = np.array(columns.ids, np.int64), list(columns.names)
    # MathOpt lets names be empty or repeated.
    uses = Counter(given)
    names = [
        name if name and uses[name] == 1 else f"{name}#{number}"
        for name, number in zip(given or [""] * len(ids), ids.tolist())
    ]

    def places(of: Any) -> Any:
        return np.searchsorted(ids, np.array(of, np.int64)).tolist()

    for kind in NOT_LINEAR:
        for number, part in getattr(proto, kind).items():
            raise not_linear(
                f'the {kind[:-1].replace("_", " ")} "{part.name or number}"'
            )
    for place in places(goal.quadratic_coefficients.row_ids):
        raise not_linear(f'the objective, in the variable "{names[place]}",')
    for number, other in proto.auxiliary_objectives.items():
        raise InputError(f'there is a second objective, "{other.name or number}"')

    matrix = proto.linear_constraint_matrix
    indices, values = places(matrix.column_ids), list(matrix.coefficients)
    ends = np.searchsorted(list(matrix.row_ids), list(sides.ids), "right").tolist()
    titles = list(sides.names) or [""] * len(ends)
    rows: list[Row] = [
        (name, lower, upper, indices[start:end], values[start:end])
        for name, lower, upper, start, end in zip(
            titles, sides.lower_bounds, sides.upper_bounds, [0, *ends], ends
        )
    ]
    objective, costs = [0.0] * len(ids), goal.linear_coefficients
    for place, coefficient in zip(places(costs.ids), costs.values):
        objective[place] = coefficient
    domains = zip(names, columns.lower_bounds, columns.upper_bounds, columns.integers)
    copy = Model(list(domains), rows, objective, goal.offset, goal.maximize)
    return Extracted(copy, [model.get_variable(number) for number in ids.tolist()])
