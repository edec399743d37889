"""Imports an evaluator in OpenEvolve's form, and calls it in a fresh fork for each request."""

import ctypes
import gc
import importlib.util
import json
import math
import os
import shutil
import sys
import tempfile
import traceback
import types
from dataclasses import dataclass, field
from typing import Any, NoReturn

PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 4, 36
MAX_TEXT = 4000


@dataclass
class EvaluationResult:
    metrics: dict[str, Any]
    artifacts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, metrics: dict[str, Any]) -> "EvaluationResult":
        return cls(metrics)

    def to_dict(self) -> dict[str, Any]:
        return self.metrics

    def has_artifacts(self) -> bool:
        return bool(self.artifacts)

    def get_artifact_keys(self) -> list[str]:
        return list(self.artifacts)


def load(path: str) -> types.ModuleType:
    for name in ("openevolve", "openevolve.evaluation_result"):
        sys.modules[name] = types.ModuleType(name)
        vars(sys.modules[name]).update(EvaluationResult=EvaluationResult, __path__=[])
    sys.path[0] = os.path.dirname(os.path.abspath(path))
    spec = importlib.util.spec_from_file_location(
        "evaluation_module", os.path.abspath(path)
    )
    assert spec and spec.loader
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def as_text(value: object) -> str:
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value))[
        :MAX_TEXT
    ]


def as_metric(value: Any) -> float | str | None:
    if (
        isinstance(value, (str, bool))
        or not hasattr(value, "__float__")
        or getattr(value, "shape", None)
    ):
        return as_text(value)
    return float(value) if math.isfinite(value) else None


def evaluate(
    function: str, program: str, arguments: dict[str, Any], results: int
) -> NoReturn:
    try:
        for descriptor in (requests.fileno(), answers.fileno()):
            os.close(descriptor)
        os.dup2(nowhere, 2)
        # Each fork would otherwise draw the template's numbers.
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()
        try:
            result = getattr(evaluator, function)(program, **arguments)
            metrics, artifacts = (
                getattr(result, "metrics", result),
                getattr(result, "artifacts", {}),
            )
            answer: dict[str, Any] = {
                "metrics": {
                    as_text(name): as_metric(value) for name, value in metrics.items()
                },
                "artifacts": {
                    as_text(name): as_text(text) for name, text in artifacts.items()
                },
            }
        except BaseException:  # noqa: BLE001
            answer = {
                "error": traceback.format_exc()[-MAX_TEXT:].replace(scratch + "/", "")
            }
        os.write(results, json.dumps(answer).encode(errors="replace"))
    finally:
        os._exit(0)


def has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def serve(request: dict[str, Any]) -> dict[str, Any]:
    program = os.path.join(scratch, request["name"])
    with open(program, "w", encoding="utf-8", newline="") as source:
        source.write(request["source"])
    function = (
        f"evaluate_stage{request['stage']}"
        if request["stage"] and stages
        else "evaluate"
    )
    with tempfile.TemporaryFile() as results:
        if (child := os.fork()) == 0:
            evaluate(function, program, request["arguments"], results.fileno())
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        results.seek(0)
        try:
            answer = dict(json.loads(results.read(1 << 20)))
        except (ValueError, TypeError):
            answer = {"error": f"the process ended with code {code} and no result"}
    for entry in os.scandir(scratch):
        if entry.name not in own_files:
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path, ignore_errors=True)
            else:
                os.unlink(entry.path)
    is_tainted = has_children() or stamps() != own_files
    return answer | {
        "stages": stages if request["stage"] else 0,
        "is_tainted": is_tainted,
    }


def stamps() -> dict[str, int]:
    """What the evaluator's import left in the scratch folder, with when each last changed."""
    tops = [entry.path for entry in os.scandir(scratch)]
    below = [
        os.path.join(above, name)
        for top in tops
        for above, _, names in os.walk(top)
        for name in [".", *names]
    ]
    return {
        os.path.relpath(path, scratch): os.lstat(path).st_ctime_ns
        for path in tops + below
    }


requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
nowhere = os.open(os.devnull, os.O_RDWR)
os.dup2(nowhere, 0)
os.dup2(nowhere, 1)
# A fork can then reach neither this process's memory nor its pipes, and leaves no orphan unseen.
ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
scratch, evaluator = tempfile.gettempdir(), load(sys.argv[1])
stages = next(
    n for n in range(4) if n == 3 or not hasattr(evaluator, f"evaluate_stage{n + 1}")
)
own_files = stamps()
gc.freeze()
for line in requests:
    print(json.dumps(serve(json.loads(line))), file=answers, flush=True)
