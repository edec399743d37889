import ctypes
import os
import signal
import subprocess
import sys
import threading
import traceback

import numba
import numpy as np
import pytest

import hardwon

DOUBLES = ctypes.POINTER(ctypes.c_double)
SIGNATURE = "float64(CPointer(float64), intp)"


def distance(keys):
    return np.abs(keys - 0.25).sum()


def test_the_result_is_the_lowest_cost_at_its_keys_and_repeats():
    seen = []

    def cost(keys):
        seen.append(keys)
        return distance(keys)

    result = hardwon.solve(cost, n_keys=5, evaluations=3e3, seed=3)
    assert result.cost == distance(result.keys) == min(map(distance, seen)) < 0.05
    assert (result.evaluations, len(seen), result.stopped) == (
        3000,
        3000,
        "evaluations",
    )
    assert (
        sum(result.efforts.values()) <= 3000 and result.history[-1].best == result.cost
    )
    assert hardwon.solve(distance, 5, evaluations=3000, seed=3).cost == result.cost
    assert hardwon.solve(distance, 5, evaluations=3000, seed=4).cost != result.cost


@pytest.mark.parametrize(
    "spoil", [np.ndarray.sort, lambda keys: keys.resize(2, refcheck=False)]
)
def test_a_cost_may_change_the_keys_that_it_gets(spoil):
    def cost(keys):
        value = keys[0] - keys[3]
        spoil(keys)
        return value

    result = hardwon.solve(cost, 4, evaluations=500)
    assert result.cost == result.keys[0] - result.keys[3]


def test_a_decoders_solution_is_returned_and_validated():
    def solve(validator):
        return hardwon.solve(
            lambda order: np.abs(order - np.arange(6)).sum(),
            6,
            decoder=np.argsort,
            validator=validator,
            target=0,
            seconds=600,
        )

    result = solve(lambda order: len(set(order)) == 6)
    assert (result.solution.tolist(), result.stopped) == (list(range(6)), "target")
    with pytest.raises(hardwon.InputError, match="validator"):
        solve(lambda order: order[0] == 5)


def test_a_vectorised_cost_gets_rows():
    shapes = set()

    def costs(rows):
        shapes.add(rows.shape)
        return np.abs(rows - 0.25).sum(axis=1)

    result = hardwon.solve(costs, 5, batch_size=16, evaluations=5000)
    assert max(shapes) == (16, 5) and result.cost == pytest.approx(
        distance(result.keys)
    )
    with pytest.raises(hardwon.InputError, match="one cost for each row"):
        hardwon.solve(np.sum, 5, batch_size=16)


def test_native_costs_agree_with_python_and_run_without_the_gil():
    def first(keys, n):
        return abs(keys[0] - keys[n - 1] - 0.5)

    expected = hardwon.solve(lambda keys: first(keys, 4), 4, evaluations=500).cost
    for cost in (
        numba.cfunc(SIGNATURE)(first),
        numba.njit(lambda keys: abs(keys[0] - keys[-1] - 0.5)),
        ctypes.CFUNCTYPE(ctypes.c_double, DOUBLES, ctypes.c_ssize_t)(first),
    ):
        assert hardwon.solve(cost, 4, evaluations=500).cost == expected

    holds_gil = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))
    negated = numba.cfunc(SIGNATURE)(lambda keys, n: -holds_gil())
    result = hardwon.solve(negated, 4, evaluations=10_000, threads=2)
    assert (result.cost, result.evaluations) == (0, 10_000)
    with pytest.raises(hardwon.InputError, match="ssize_t"):
        hardwon.solve(numba.cfunc("float64(float64)")(lambda key: key), 4)


@pytest.mark.parametrize("threads", [1, 2])
def test_an_exception_comes_back_with_its_traceback_and_the_best_so_far(threads):
    calls = iter(range(50))

    def fragile(keys):
        return 1 / (49 - next(calls, 49))

    with pytest.raises(ZeroDivisionError) as raised:
        hardwon.solve(fragile, 3, seconds=600, threads=threads)
    assert traceback.extract_tb(raised.tb)[-1].name == "fragile"
    assert (raised.value.best.cost, raised.value.best.stopped) == (1 / 49, "error")


def test_an_exception_in_compiled_code_is_not_taken_for_a_cost():
    @numba.njit
    def picky(keys):
        if keys[0] < 0.1:
            raise ValueError("too low")
        return keys[0]

    with pytest.raises(ValueError, match="too low"):
        hardwon.solve(picky, 3, seconds=600)


@pytest.mark.parametrize("compile", [numba.njit, lambda function: function])
def test_ctrl_c_ends_a_search(compile):
    # A shell's background jobs begin with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupt = threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt) as raised:
        hardwon.solve(
            compile(distance),
            3,
            seconds=600,
            callback=lambda _: interrupt.ident is None and interrupt.start(),
        )
    assert raised.value.best.cost == distance(raised.value.best.keys)


def test_the_engines_options_reach_it():
    result = hardwon.solve(
        distance,
        2,
        evaluations=300,
        algorithms="brkga",
        adaptation="fixed",
        parameters={"brkga": {"elite": 0.2}},
        pool_size=3,
        warm_start=[0.25, 0.25],
    )
    assert (result.cost, list(result.efforts)) == (0, ["brkga"])
    stopped = hardwon.solve(
        distance, 2, seconds=600, callback=lambda at: at.evaluations
    )
    assert stopped.stopped == "callback"


@pytest.mark.parametrize(
    ("cost", "options", "cause"),
    [
        (lambda _: np.nan, {}, "NaN"),
        (lambda _: None, {}, "one number"),
        (distance, {"second": 1}, "no option 'second'"),
        (distance, {"seconds": -1}, "-1 seconds"),
        (distance, {"seed": -1}, "seed"),
        (distance, {"algorithms": ["tabu"]}, "tabu"),
        (distance, {"warm_start": [2, 2]}, "warm start"),
        (distance, {"parameters": {"brkga": {"elite": 7}}}, "elite"),
    ],
)
def test_bad_input_names_its_cause(cost, options, cause):
    with pytest.raises((hardwon.InputError, TypeError), match=cause):
        hardwon.solve(cost, 2, **options)


def test_a_family_is_solved_from_fields_or_a_file(tmp_path):
    items = {"weights": np.array([5, 5, 7]), "profits": [6, 5, 8], "capacity": 10}
    (tmp_path / "items").write_text("3 10\n6 5\n5 5\n8 7\n")
    for instance in (items, tmp_path / "items"):
        result = hardwon.solve("knapsack", instance, target=11)
        assert (result.solution, result.objective, result.feasible) == (
            [0, 1],
            11,
            True,
        )
        assert result.history[-1].best == 11
    with pytest.raises(hardwon.InputError, match="profits"):
        hardwon.solve("knapsack", items | {"profits": [1]})


def test_importing_loads_no_optional_package_and_the_stubs_match(tmp_path):
    code = "import hardwon, sys; print({'pyomo', 'pulp', 'ortools', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"
    command = [sys.executable, "-m", "mypy.stubtest", "hardwon._native"]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert checked.returncode == 0, checked.stdout.decode()
