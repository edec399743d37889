"""Times `hardwon.Model` on a model with a million non-zeros, from each source."""

import gzip
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pulp
import pyomo.environ as pyomo
from ortools.math_opt.python import mathopt

import hardwon
from benchmarks.project import print_header, print_row

VARIABLES, ROWS, LENGTH = 100_000, 20_000, 50
RANDOM = np.random.default_rng(0)
COSTS = RANDOM.integers(1, 100, VARIABLES).tolist()
# Covering rows: each has one variable from each of its stretches.
STRETCH = VARIABLES // LENGTH
COVERS = (
    RANDOM.integers(0, STRETCH, (ROWS, LENGTH)) + np.arange(LENGTH) * STRETCH
).tolist()


def in_pulp() -> Any:
    """The model in PuLP, which also writes the files."""
    model = pulp.LpProblem("cover")
    x = [model.add_variable(f"x{at}", cat="Binary") for at in range(VARIABLES)]
    model += pulp.LpAffineExpression(list(zip(x, COSTS)))
    for cover in COVERS:
        model += pulp.LpAffineExpression([(x[at], 1) for at in cover]) >= 1
    return model


def in_pyomo() -> Any:
    """The model in Pyomo."""
    model = pyomo.ConcreteModel()
    model.x = x = pyomo.Var(range(VARIABLES), domain=pyomo.Binary)
    model.cost = pyomo.Objective(
        expr=sum(cost * x[at] for at, cost in enumerate(COSTS))
    )
    model.rows = pyomo.ConstraintList()
    for cover in COVERS:
        model.rows.add(sum(x[at] for at in cover) >= 1)
    return model


def in_mathopt() -> Any:
    """The model in MathOpt."""
    model = mathopt.Model()
    x = [model.add_binary_variable() for _ in range(VARIABLES)]
    for variable, cost in zip(x, COSTS):
        model.objective.set_linear_coefficient(variable, cost)
    for cover in COVERS:
        row = model.add_linear_constraint(lb=1)
        for at in cover:
            row.set_coefficient(x[at], 1)
    return model


def report(name: str, source: object) -> None:
    """Prints the time that copying and checking takes."""
    began = time.perf_counter()
    model = hardwon.Model(source)
    seconds = time.perf_counter() - began
    print_row(name, f"{len(model.instance['rows']['columns']):,}", f"{seconds:.2f}")


def main() -> None:
    """Prints a Markdown table."""
    print_header("Source", "Non-zeros", "Seconds")
    with tempfile.TemporaryDirectory() as name:
        folder, problem = Path(name), in_pulp()
        problem.writeMPS(folder / "m.mps")
        problem.writeLP(folder / "m.lp")
        zipped = gzip.compress((folder / "m.mps").read_bytes(), 1)
        (folder / "m.mps.gz").write_bytes(zipped)
        (folder / "m.json").write_text(hardwon.Model(problem).to_json())
        for file in sorted(folder.iterdir()):
            report(f"`{file.name[1:]}`", file)
    report("PuLP", problem)
    report("Pyomo", in_pyomo())
    report("MathOpt", in_mathopt())


if __name__ == "__main__":
    main()
