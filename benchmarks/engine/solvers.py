"""The textbook model of each family under CP-SAT, on one thread. Building the model is off the clock."""

import json
import math
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from ortools.sat.python import cp_model

from benchmarks.project import RELEASE

Data = dict[str, Any]


def knapsack(model: Any, data: Data) -> None:
    """One row. It takes whole weights only, and the files have up to six decimals."""
    taken = [model.new_bool_var("") for _ in data["weights"]]
    weights = [round(weight * 1e6) for weight in data["weights"]]
    total = cp_model.LinearExpr.weighted_sum
    model.add(total(taken, weights) <= round(data["capacity"] * 1e6))
    model.maximize(total(taken, data["profits"]))


def set_cover(model: Any, data: Data) -> None:
    """One clause for each element."""
    taken = [model.new_bool_var("") for _ in data["costs"]]
    covering: list[list[Any]] = [[] for _ in range(data["universe_size"])]
    for is_taken, subset in zip(taken, data["subsets"]):
        for element in subset:
            covering[element].append(is_taken)
    for clause in covering:
        model.add_bool_or(clause)
    model.minimize(cp_model.LinearExpr.weighted_sum(taken, [*map(int, data["costs"])]))


def scheduling(model: Any, data: Data) -> None:
    """Intervals that don't overlap."""
    horizon, intervals, cost = int(sum(data["processing_times"])), [], 0
    for job in zip(data["processing_times"], data["due_dates"], data["weights"]):
        length, due, weight = map(int, job)
        start = model.new_int_var(0, horizon - length, "")
        intervals.append(model.new_fixed_size_interval_var(start, length, ""))
        late = model.new_int_var(0, horizon, "")
        model.add_max_equality(late, [0, start + length - due])
        cost += weight * late
    model.add_no_overlap(intervals)
    model.minimize(cost)


def tsp(model: Any, data: Data) -> None:
    """A circuit over all arcs."""
    cities = math.isqrt(len(data["table"]))
    pairs = [(a, b) for a in range(cities) for b in range(cities) if a != b]
    used = [model.new_bool_var("") for _ in pairs]
    model.add_circuit([(a, b, is_used) for (a, b), is_used in zip(pairs, used)])
    lengths = [int(data["table"][a * cities + b]) for a, b in pairs]
    model.minimize(cp_model.LinearExpr.weighted_sum(used, lengths))


MODELS = {
    "knapsack": knapsack,
    "set-cover": set_cover,
    "scheduling": scheduling,
    "tsp": tsp,
}


@cache
def read(family: str, path: Path) -> list[Data]:
    """As hardwon reads it."""
    printed = subprocess.check_output([RELEASE / "examples/as_json", family, path])
    return [json.loads(line) for line in printed.splitlines()]


def cp_sat(family: str, path: Path, index: int, seconds: float) -> float | None:
    """The best objective, if it finds a solution."""
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    MODELS[family](model, read(family, path)[index - 1])
    solver.parameters.num_workers = 1
    solver.parameters.max_time_in_seconds = seconds
    has_one = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return float(solver.objective_value) if has_one else None
