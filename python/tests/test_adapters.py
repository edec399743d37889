import math

import pulp
import pyomo.environ as pyomo
import pytest
from ortools.math_opt.python import mathopt

import hardwon
from models import Jobs, highs_objective


def in_pyomo():
    model = pyomo.ConcreteModel()
    model.n = pyomo.Var(bounds=(0, 3), domain=pyomo.Integers)
    model.y = pyomo.Var(domain=pyomo.NonNegativeReals)
    model.z = pyomo.Var()
    model.z.fix(2)
    model.zero = pyomo.Param(initialize=0, mutable=True)
    model.gain = pyomo.Objective(expr=3 * model.n - model.y + 10, sense=pyomo.maximize)
    model.ranged = pyomo.Constraint(expr=(2, model.n + 1, 3.5))
    model.equal = pyomo.Constraint(expr=2 * model.y + model.z == model.n + 1)
    model.empty = pyomo.Constraint(expr=model.zero * model.n <= 1)
    model.off = pyomo.Constraint(expr=model.n**2 <= 0)
    model.off.deactivate()
    return model, (model.n, model.y, model.z)


def in_pulp():
    model = pulp.LpProblem("all", pulp.LpMaximize)
    n, y = model.add_variable("n", 0, 3, "Integer"), model.add_variable("y", 0)
    z = model.add_variable("z", 2, 2)
    model += 3 * n - y + 10
    for row in (n >= 1, n <= 2.5, 2 * y + z == n + 1, pulp.lpSum([]) <= 1):
        model += row
    return model, (n, y, z)


def in_mathopt():
    model = mathopt.Model()
    model.delete_variable(model.add_variable())
    n, y = (
        model.add_integer_variable(lb=0, ub=3, name="n"),
        model.add_variable(lb=0, name="y"),
    )
    z = model.add_variable(lb=2, ub=2, name="z")
    model.maximize(3 * n - y + 10)
    model.add_linear_constraint(lb=2, ub=3.5, expr=n + 1)
    model.add_linear_constraint(ub=1)
    model.add_linear_constraint(2 * y + z == n + 1)
    return model, (n, y, z)


@pytest.mark.parametrize("build", [in_pyomo, in_pulp, in_mathopt])
def test_every_kind_of_row_and_variable_comes_through(build):
    model, variables = build()
    result = hardwon.solve_model(model, evaluations=500)
    assert [result.values[variable] for variable in variables] == [2, 0.5, 2]
    assert (result.objective, result.model.n_keys) == (15.5, 2)
    assert dict(result.values) == {"n": 2, "y": 0.5, "z": 2}


@pytest.mark.parametrize("build", [pyomo.ConcreteModel, pulp.LpProblem, mathopt.Model])
def test_a_model_with_no_variables_is_checked_once(build):
    result = hardwon.solve_model(build(), seconds=600)
    assert (result.objective, result.evaluations, dict(result.values)) == (0, 1, {})


def test_the_files_that_the_libraries_write_are_read(tmp_path):
    jobs = Jobs(4)
    for name in ("pyomo.lp", "pyomo.mps"):
        jobs.pyomo()[0].write(str(tmp_path / name))
        result = hardwon.solve_model(tmp_path / name, evaluations=1000)
        agreed = highs_objective(tmp_path / name, result.values)
        assert result.objective == agreed == jobs.optimum()
    model, _ = in_pulp()
    # PuLP leaves the constant out of its files.
    model.objective.constant = 0
    model.writeMPS(tmp_path / "pulp.mps")
    model.writeLP(tmp_path / "pulp.lp")
    for name in ("pulp.lp", "pulp.mps"):
        assert hardwon.solve_model(tmp_path / name, evaluations=500).objective == 5.5


def add(name, make):
    return lambda model, variables: model.add_component(name, make(*variables))


@pytest.mark.parametrize(
    ("build", "spoil", "cause"),
    [
        (in_pyomo, add("loose", lambda *_: pyomo.Var()), '"loose" has no lower'),
        (in_pyomo, lambda m, _: m.off.activate(), 'row "off".* not linear'),
        (in_pyomo, lambda m, _: m.zero.set_value(math.nan), '"empty" is [Nn]a[Nn]'),
        (in_pyomo, add("too", lambda n, *_: pyomo.Objective(expr=n)), "gain and too"),
        (in_pyomo, add("logic", lambda *_: pyomo.BooleanVar()), '"logic" is not'),
        (in_pulp, lambda m, v: setattr(v[2], "lowBound", math.nan), '"z" is NaN'),
        (in_pulp, lambda m, v: m.sos1.update(set={v[0]: 1}), '"set" is not linear'),
        (in_mathopt, lambda m, v: m.maximize(v[1] * v[1]), '"y", is not linear'),
        (in_mathopt, lambda m, v: m.add_variable(name="loose"), '"loose" has no'),
        (
            in_mathopt,
            lambda m, v: m.add_quadratic_constraint(v[0] * v[1] <= 1, name="product"),
            '"product" is not linear',
        ),
    ],
)
def test_what_cant_be_taken_is_named_and_the_model_is_unchanged(build, spoil, cause):
    model, variables = build()
    spoil(model, variables)
    state = {
        in_pyomo: lambda: [(each.value, each.bounds) for each in variables],
        in_pulp: lambda: [(each.varValue, each.upBound) for each in variables],
        in_mathopt: lambda: model.export_model().SerializeToString(),
    }[build]
    before = state()
    with pytest.raises(hardwon.InputError, match=cause):
        hardwon.solve_model(model, write_back=build is not in_mathopt)
    assert state() == before


@pytest.mark.parametrize(
    ("build", "field"), [(in_pyomo, "value"), (in_pulp, "varValue")]
)
def test_write_back_is_asked_for_and_is_all_or_nothing(build, field, monkeypatch):
    model, (n, y, _) = build()

    def held():
        return [getattr(n, field), getattr(y, field)]

    result = hardwon.solve_model(model, evaluations=500)
    extracted = result.model._extracted

    def fail_at_y(variable, value):
        if variable is y:
            raise KeyboardInterrupt
        extracted.assign(variable, value)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(result.model, "_extracted", extracted._replace(assign=fail_at_y))
        result.write_back()
    with pytest.raises(hardwon.InputError, match="not feasible"):
        result.model.write_back([0, 0, 2])
    n.setub(1) if build is in_pyomo else n.bounds(0, 1)
    with pytest.raises(hardwon.InputError, match="changed"):
        result.write_back()
    assert held() == [None, None]
    hardwon.solve_model(model, evaluations=500, write_back=True)
    assert held() == [1, 0]
