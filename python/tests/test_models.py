import csv
import json

import numpy as np
import pytest

import hardwon
from models import Jobs, highs_objective

SMALL = {
    "variables": [
        {"name": "n", "lower": 0, "upper": 3, "integer": True},
        {"name": "fixed", "lower": 2, "upper": 2},
    ],
    "rows": [{"terms": [[0, 1], [1, 1]], "upper": 4}],
    "objective": [1, 0],
    "maximize": True,
}


@pytest.mark.parametrize("front_end", ["pyomo", "pulp", "mathopt", "mps"])
def test_six_jobs_agree_with_enumeration_and_with_highs(front_end, tmp_path):
    jobs = Jobs(6)
    path, names = jobs.mps(tmp_path / "jobs.mps")
    native, x = (path, names) if front_end == "mps" else getattr(jobs, front_end)()
    model, everything = hardwon.Model(native), list(jobs.enumerate())
    assert len(everything) == 729 and {fits for _, _, fits in everything} == {
        True,
        False,
    }
    for chosen, cost, fits in everything:
        checked = model.check([chosen[cell] for cell in jobs.cells])
        assert (checked.objective, checked.violation == 0) == (cost, fits)

    result = hardwon.solve_model(native, evaluations=3000)
    values = {cell: result.values[x[cell]] for cell in jobs.cells}
    assert result.feasible and result.objective == jobs.optimum() == jobs.cost(values)
    assert (
        highs_objective(path, {names[c]: values[c] for c in jobs.cells})
        == result.objective
    )
    assert highs_objective(path, dict.fromkeys(names.values(), 0)) is None


def test_highs_agrees_on_every_public_model(instances):
    with (instances / "best_known.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["file"].startswith("mip/")]
    assert rows
    for row in rows:
        result = hardwon.solve_model(instances / row["file"], evaluations=10_000)
        assert result.feasible and result.objective > float(row["value"]) - 1e-3
        agreed = highs_objective(instances / row["file"], result.values)
        assert agreed == pytest.approx(result.objective)


def test_a_copy_is_owned_fingerprinted_and_explicit_about_absent_sides():
    native, x = Jobs(2).pyomo()
    model = hardwon.Model(native)
    text, fingerprint = model.to_json(), model.fingerprint
    assert json.loads(text)["data"]["rows"][-1]["lower"] is None
    assert hardwon.Model(json.loads(text)).fingerprint == fingerprint
    x[0, 0].fix(1)
    assert model.to_json() == text and hardwon.Model(native).fingerprint != fingerprint


def test_a_construction_is_a_trusted_callable_and_never_a_path():
    def construction(keys, instance):
        assert instance["n_keys"] == len(keys) == 1 and instance["maximize"]
        assert instance["rows"]["lower"].tolist() == [-np.inf]
        assert not instance["objective"].flags.writeable
        return [int(4 * keys[0]), 2]

    result = hardwon.solve_model(SMALL, construction=construction, evaluations=200)
    assert dict(result.values) == {"n": 2, "fixed": 2}
    with pytest.raises(TypeError, match="trust"):
        hardwon.solve_model(SMALL, construction="bundle")
    with pytest.raises(ZeroDivisionError):
        hardwon.solve_model(SMALL, construction=lambda *_: 1 / 0)


@pytest.mark.parametrize("values", [[1], [9, 2], [0.5, 2], [np.nan, 2], 3.0, None])
def test_a_malformed_assignment_ends_the_search(values):
    with pytest.raises(hardwon.InputError):
        hardwon.solve_model(SMALL, construction=lambda *_: values, seconds=600)


def test_results_are_checked_without_calling_the_construction_again():
    answers = iter([[3, 2], [1, 2], [3, 2]])
    result = hardwon.solve_model(
        SMALL, construction=lambda *_: next(answers), evaluations=3
    )
    assert (result.status, result.solution.tolist()) == ("feasible", [1, 2])

    result = hardwon.solve_model(SMALL, construction=lambda *_: [3, 2], evaluations=3)
    assert (result.status, result.objective, result.values) == (
        "no_feasible_found",
        None,
        None,
    )
    assert (result.best_search.objective, result.best_search.violation) == (3, 1)
