"""maturin's build backend, with the `hardwon` program added to the wheel.

maturin builds a module or a program, and the package needs both: the program is the
command, and also the sandbox's launcher.
"""

import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import maturin

DATA = Path("python/wheel-data")


def build_program(settings: Any) -> str:
    """Builds it in the module's profile, and returns its path."""
    arguments = maturin.get_maturin_pep517_args(settings)
    words = [word for argument in arguments for word in argument.split("=", 1)]
    profile = words[words.index("--profile") + 1] if "--profile" in words else "release"
    # With both packages named, their dependencies get one set of features and one build.
    command = ["cargo", "build", "--locked", "--profile", profile, "--bin", "hardwon"]
    command += ["-p", "hardwon", "-p", "hardwon-python"]
    command += ["--message-format", "json-render-diagnostics"]
    lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    built = (json.loads(line).get("executable") for line in lines.splitlines())
    return str(next(filter(None, built)))


def with_data(hook: Callable[..., str], *, has_program: bool) -> Callable[..., str]:
    """Runs a hook while the wheel's data folder exists."""

    def run(folder: str, config_settings: Any = None, *rest: Any, **named: Any) -> str:
        (DATA / "scripts").mkdir(parents=True, exist_ok=True)
        try:
            if has_program:
                shutil.copy(build_program(config_settings), DATA / "scripts")
            return hook(folder, config_settings, *rest, **named)
        finally:
            shutil.rmtree(DATA)

    return run


build_wheel = with_data(maturin.build_wheel, has_program=True)
build_editable = with_data(maturin.build_editable, has_program=True)
build_sdist = with_data(maturin.build_sdist, has_program=False)
prepare_metadata_for_build_wheel = with_data(
    maturin.prepare_metadata_for_build_wheel, has_program=False
)
prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel
