"""One assignment problem in every front end, and checks that owe nothing to hardwon."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pulp
import pyomo.environ as pyomo
from ortools.math_opt.python import mathopt

AGENTS = range(3)
CONSTANT = 7

# highspy and OR-Tools each carry a HiGHS, and can't share a process.
HIGHS = """
import json, sys
import highspy, numpy
highs = highspy.Highs()
highs.setOptionValue("output_flag", False)
highs.readModel(sys.argv[1])
values = json.load(sys.stdin)
assert len(values) == highs.getNumCol()
lp = highs.getLp()
fixed = numpy.array([values[name] for name in lp.col_names_])
inside = all(fixed >= numpy.array(lp.col_lower_)) and all(fixed <= numpy.array(lp.col_upper_))
highs.setOptionValue("primal_feasibility_tolerance", 1e-6)
highs.changeColsBounds(len(fixed), numpy.arange(len(fixed), dtype="int32"), fixed, fixed)
highs.run()
holds = inside and highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
print(json.dumps(highs.getObjectiveValue() if holds else None))
"""


def highs_objective(path, values):
    """What HiGHS makes of these values in its own reading of the file; None if infeasible."""
    command = [sys.executable, "-c", HIGHS, str(path)]
    return json.loads(
        subprocess.check_output(command, input=json.dumps(dict(values)).encode())
    )


class Jobs:
    def __init__(self, count, seed=0):
        random = np.random.default_rng(seed)
        self.jobs = range(count)
        self.costs = random.integers(10, 50, (3, count)).tolist()
        self.uses = random.integers(5, 15, (3, count)).tolist()
        self.capacity = 4 * count - 2
        self.cells = list(itertools.product(AGENTS, self.jobs))

    def enumerate(self):
        """Each assignment as zeros and ones, with its cost and whether it fits."""
        for agents in itertools.product(AGENTS, repeat=len(self.jobs)):
            x = {(a, j): int(agents[j] == a) for a, j in self.cells}
            yield x, self.cost(x), all(self.rows(x))

    def optimum(self):
        return min(cost for _, cost, fits in self.enumerate() if fits)

    def cost(self, x):
        return sum(self.costs[a][j] * x[a, j] for a, j in self.cells) + CONSTANT

    def rows(self, x):
        for j in self.jobs:
            yield sum(x[a, j] for a in AGENTS) == 1
        for a in AGENTS:
            yield sum(self.uses[a][j] * x[a, j] for j in self.jobs) <= self.capacity

    def pyomo(self):
        model = pyomo.ConcreteModel()
        model.x = pyomo.Var(self.cells, domain=pyomo.Binary)
        model.cost = pyomo.Objective(expr=self.cost(model.x))
        model.rows = pyomo.ConstraintList()
        for row in self.rows(model.x):
            model.rows.add(row)
        return model, model.x

    def pulp(self):
        model = pulp.LpProblem("jobs")
        x = {
            c: model.add_variable(f"x_{c[0]}_{c[1]}", cat="Binary") for c in self.cells
        }
        model += self.cost(x)
        for row in self.rows(x):
            model += row
        return model, x

    def mathopt(self):
        model = mathopt.Model()
        x = {cell: model.add_binary_variable() for cell in self.cells}
        model.minimize(self.cost(x))
        for row in self.rows(x):
            model.add_linear_constraint(row)
        return model, x

    def mps(self, path):
        lines = ["NAME jobs", "ROWS", " N cost", *(f" E j{j}" for j in self.jobs)]
        lines += [*(f" L a{a}" for a in AGENTS), "COLUMNS"]
        for a, j in self.cells:
            lines += [f" x_{a}_{j} cost {self.costs[a][j]} j{j} 1"]
            lines += [f" x_{a}_{j} a{a} {self.uses[a][j]}"]
        lines += ["RHS", f" r cost {-CONSTANT}", *(f" r j{j} 1" for j in self.jobs)]
        lines += [*(f" r a{a} {self.capacity}" for a in AGENTS), "BOUNDS"]
        lines += [*(f" BV b x_{a}_{j}" for a, j in self.cells), "ENDATA", ""]
        path.write_text("\n".join(lines))
        return path, {(a, j): f"x_{a}_{j}" for a, j in self.cells}
