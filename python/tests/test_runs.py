import json
import subprocess
import sys
from pathlib import Path

import pytest

import hardwon
from models import Jobs, highs_objective

ONE_AGENT_EACH = """
import numpy as np

def decode(keys, instance):
    table = keys.reshape(3, -1)
    return (np.arange(3)[:, None] == table.argmax(axis=0)).ravel()
"""


def open_run(folder, **settings):
    six = [Jobs(6, seed) for seed in range(3)]
    natives = [six[0].pyomo()[0], six[1].pulp()[0], six[2].mathopt()[0]]
    public = [
        hardwon.Case(native, jobs.optimum(), "ENUMERATED", optimal=True)
        for native, jobs in zip(natives, six)
    ]
    settings = {"evaluations": 100, "seeds": 1, "public": public} | settings
    return hardwon.Run.from_models(folder, seed=hardwon.seed_decoder(), **settings)


def test_a_callable_proposes_and_its_constructor_replays_on_seven_jobs(tmp_path):
    sealed = [Jobs(6, seed).pulp()[0] for seed in range(10, 50)]
    run = open_run(
        tmp_path / "task", sealed=sealed, budget={"proposals": 2}, arms="deciding"
    )
    requests = []

    def proposer(request):
        requests.append(request)
        return (
            ONE_AGENT_EACH
            if requests[1:]
            else "def decode(keys, instance):\n    return 3.0\n"
        )

    attempts = run.search(proposer)
    assert [attempt["outcome"] for attempt in attempts] == ["rejected", "shortlisted"]
    assert "a number for every variable" in requests[1]["prompt"]
    assert "ENUMERATED" not in json.dumps(requests) and "public-0" not in json.dumps(
        requests
    )
    assert run.status()["proposals"] == 2
    assert run.confirm()["verdict"] == "promoted"
    assert run.export(tmp_path / "bundle")["status"] == "promoted"

    seven = Jobs(7, 99)
    replayed = hardwon.replay(tmp_path / "bundle", seven.pulp()[0], evaluations=20_000)
    assert replayed["feasible"] and replayed["objective"] == seven.optimum()
    values = zip(replayed["variables"], replayed["solution"])
    assert highs_objective(seven.mps(tmp_path / "7.mps")[0], values) == seven.optimum()


def test_a_proposers_exception_uses_its_slot_and_the_run_goes_on(tmp_path):
    run = open_run(tmp_path / "task")

    def broken(request):
        raise ConnectionError("SECRET")

    with pytest.raises(ConnectionError):
        run.search(broken)
    again = hardwon.Run(tmp_path / "task")
    assert again.folder == run.folder and again.status()["proposals"] == 1
    assert "SECRET" not in json.dumps(again.status())
    with pytest.raises(hardwon.RunError, match="reviewed") as raised:
        run.submit(ONE_AGENT_EACH, hypothesis="one agent each")
    assert raised.value.kind == "input"
    outcome = run.submit(
        ONE_AGENT_EACH,
        parent=run.request()["parent"],
        hypothesis="one agent each",
        reviewed_local_work=True,
    )
    assert outcome["outcome"] == "shortlisted"


def test_no_run_opens_on_a_public_model_without_a_reference_and_its_source(tmp_path):
    model = Jobs(3).pulp()[0]
    for case in (model, hardwon.Case(model, 50, " ")):
        with pytest.raises(hardwon.InputError, match="provenance"):
            open_run(tmp_path / "task", public=[case])
    assert not (tmp_path / "task").exists()
    with pytest.raises(hardwon.RunError, match="hardwon.toml"):
        hardwon.Run(tmp_path)


def test_the_command_is_installed_with_the_package():
    command = Path(sys.executable).with_name("hardwon")
    assert hardwon.__version__ in subprocess.check_output(
        [command, "--version"], text=True
    )
