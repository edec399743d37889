import os
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HARDWON_HOME", str(tmp_path / "home"))


@pytest.fixture
def instances():
    folder = Path(__file__).parents[3] / "shared/instances"
    folder = Path(os.environ.get("HARDWON_INSTANCES", folder))
    if not folder.is_dir():
        pytest.skip("../shared/instances is absent")
    return folder
