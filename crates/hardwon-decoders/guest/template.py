"""Calls a user's Python code for the worker.

This process has NumPy and the trusted problem loaded, and never a decoder. It scores
solutions, and forks a fresh process for each use of a decoder.
"""

# Whatever a user's code raises becomes a rejection.
# ruff: noqa: BLE001

from __future__ import annotations

import faulthandler
import gc
import json
import os
import resource
import signal
import socket
import struct
import sys
from array import array
from collections.abc import Mapping
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

HEADER = struct.Struct("=II")
JSON, BYTES, SCORE, SOLUTION = range(4)
LENGTH, PAIR = struct.Struct("=q").pack, struct.Struct("=dd").pack
INT64 = np.dtype(np.int64)
KINDS = {"real": "float64", "whole": "int64", "ragged": "int64", "flag": "bool"}
DECODER = "decoder.py"


class Refusal(Exception):
    """A reason, as hardwon names them, and what exactly happened."""


def refuse_change(*_: object) -> NoReturn:
    raise ValueError("the instance is read-only")


def read_only(base: type, methods: str) -> Any:
    members: dict[str, object] = dict.fromkeys(methods.split(), refuse_change)
    members.update(__setitem__=refuse_change, __delitem__=refuse_change)
    members["__reduce_ex__"] = lambda self, _: (base, (base(self),))
    return type(base.__name__, (base,), members)


ReadOnlyDict = read_only(dict, "__ior__ clear pop popitem setdefault update")
ReadOnlyList = read_only(
    list, "__iadd__ __imul__ append clear extend insert pop remove reverse sort"
)


def frozen(value: Any) -> Any:
    """A copy that can't be changed. An array on `bytes` can't be made writable again."""
    if isinstance(value, np.ndarray) and value.size and not value.dtype.hasobject:
        return np.frombuffer(value.tobytes(), value.dtype).reshape(value.shape)
    if isinstance(value, Mapping):
        return ReadOnlyDict((key, frozen(item)) for key, item in value.items())
    if type(value) in (list, tuple):
        return (tuple if type(value) is tuple else ReadOnlyList)(map(frozen, value))
    return frozenset(value) if isinstance(value, set) else value


def packed(value: Any) -> Any:
    """A solution as JSON, from which `unpacked` makes the same types again."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"array": value.tolist(), "dtype": value.dtype.str}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {"dict": [[packed(key), packed(item)] for key, item in value.items()]}
    if isinstance(value, (list, range, array)):
        return [packed(item) for item in value]
    if isinstance(value, (tuple, set, frozenset)):
        kind = "tuple" if isinstance(value, tuple) else "set"
        return {kind: [packed(item) for item in value]}
    if value is None or isinstance(value, (int, float, str)):
        return value
    raise Refusal("malformed", f"a solution can't hold a {type(value).__name__}")


def unpacked(value: Any) -> Any:
    if isinstance(value, list):
        return [unpacked(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return np.array(value["array"], np.dtype(value["dtype"]))
    ((kind, items),) = value.items()
    return {"dict": dict, "tuple": tuple, "set": set}[kind](unpacked(items))


def plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else list(value)


def indices(solution: Any) -> bytes:
    if isinstance(solution, np.ndarray) and solution.ndim == 1:
        if solution.dtype is INT64:
            return solution.tobytes()
        if solution.dtype.kind in "iu" or not solution.size:
            return solution.astype(INT64).tobytes()
        what = f"an array of {solution.dtype}"
    elif isinstance(solution, (Mapping, str, bytes)):
        what = f"a {type(solution).__name__}"
    else:
        items = solution if hasattr(solution, "__len__") else iterated(solution)
        try:
            return array("q", items).tobytes()
        except (TypeError, OverflowError):
            what = f"{solution!r:.120}"
    advice = "it must return whole-number indices, and never a score"
    raise Refusal("malformed", f"decode returned {what}; {advice}")


def assignment(solution: Any) -> bytes:
    try:
        values = np.asarray(iterated(solution))
        if values.ndim == 1 and values.dtype.kind in "biuf":
            return values.astype(np.float64, copy=False).tobytes()
    except ValueError:
        pass
    advice = "it must return a number for every variable, and never a score"
    raise Refusal("malformed", f"decode returned {solution!r:.120}; {advice}")


def iterated(solution: Any) -> Any:
    return list(solution) if hasattr(solution, "__next__") else solution


def traceback(error: BaseException, file: str) -> str:
    """The frames in `file` alone, since no other file's text may reach a proposer."""
    lines, entry = [], error.__traceback__
    while entry is not None:
        code, number = entry.tb_frame.f_code, entry.tb_lineno
        if code.co_filename == file:
            text = entry.tb_frame.f_globals["__lines__"][number - 1].decode().strip()
            lines.append(f"  {file}, line {number}, in {code.co_name}: {text:.200}")
        entry = entry.tb_next
    return "\n".join([f"{type(error).__name__}: {error!s:.500}", *lines[-6:]])


def rejection(error: BaseException, otherwise: str, file: str) -> dict[str, Any]:
    reason, detail = otherwise, traceback(error, file)
    if isinstance(error, Refusal):
        reason, detail = error.args
    elif isinstance(error, MemoryError):
        reason, detail = "limit", f"it went past the memory limit: {detail}"
    elif file == DECODER and ("read-only" in str(error) or "WRITEABLE" in str(error)):
        reason, detail = "contract", f"it changes its inputs: {detail}"
    return {"Err": {"reason": reason, "detail": detail}}


def load(path: str) -> Any:
    name = os.path.basename(path)
    with open(path, "rb") as file:
        source = file.read()
    module = sys.modules[name[:-3]] = ModuleType(name[:-3])
    module.__dict__.update(__file__=path, __lines__=source.splitlines())
    code = compile(source, name, "exec", dont_inherit=True)
    exec(code, module.__dict__)  # noqa: S102
    return module


class Channel:
    """Messages of a kind and a length."""

    def __init__(self, descriptor: int) -> None:
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)

    def receive(self) -> tuple[int, bytes]:
        """Ends the process once the worker has hung up."""
        header = self.socket.recv(HEADER.size, socket.MSG_WAITALL)
        if not header:
            os._exit(0)
        kind, length = HEADER.unpack(header)
        return kind, self.socket.recv(length, socket.MSG_WAITALL)

    def send(self, kind: int, data: bytes) -> None:
        self.socket.sendall(HEADER.pack(kind, len(data)) + data)

    def reply(self, value: object) -> None:
        self.send(JSON, json.dumps(value, allow_nan=False).encode())


class Template:
    """The worker's commands are this class's methods."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.problem: Any = None
        self.instance: Any = None
        self.frozen_instance: Any = None
        self.words = indices

    def load_problem(self, path: str) -> None:
        self.problem = load(path)
        for name in ("read", "n_keys", "evaluate"):
            if not hasattr(self.problem, name):
                raise Refusal("build", f"it doesn't define `{name}`")

    def open_fields(self, fields: list[tuple[str, str, list[int]]]) -> None:
        """A field called `a.b` goes into the inner mapping `a`."""
        groups: dict[str, dict[str, Any]] = {"": {}}
        for path, kind, shape in fields:
            values: Any = np.frombuffer(self.channel.receive()[1], KINDS[kind])
            if kind == "ragged":
                values = tuple(map(values.__getitem__, map(slice, shape, shape[1:])))
            else:
                values = values.reshape(shape) if shape else values.item()
            group, _, name = path.rpartition(".")
            groups.setdefault(group, {})[name] = values
        inner = {name: ReadOnlyDict(group) for name, group in groups.items() if name}
        self.frozen_instance = ReadOnlyDict(groups[""] | inner)
        self.words = assignment if "variables" in inner else indices

    def read(self, path: str) -> list[Any]:
        found = self.problem.read(path)
        instances = found if isinstance(found, list) else [found]
        if not all(isinstance(instance, Mapping) for instance in instances):
            raise Refusal("malformed", "`read` must return a dict, or a list of them")
        return instances

    def open_file(self, path: str, index: int) -> None:
        self.instance = self.read(path)[index - 1]
        self.frozen_instance = frozen(self.instance)

    def inspect(self, path: str) -> object:
        baseline = getattr(self.problem, "baseline", lambda _: None)
        instances = [
            (int(self.problem.n_keys(instance)), packed(baseline(instance)))
            for instance in self.read(path)
        ]
        return bool(getattr(self.problem, "MAXIMIZE", False)), instances

    def score(self, solution: Any) -> tuple[float, float]:
        try:
            score = self.problem.evaluate(solution, self.instance)
            is_pair = isinstance(score, (tuple, list)) or getattr(score, "ndim", False)
            objective, violation = score if is_pair else (score, 0)
            return float(objective), float(violation)
        except MemoryError:
            raise
        except Exception as error:
            cause = traceback(error, "problem.py")
            detail = f"`evaluate` refused the solution: {cause}"
            raise Refusal("malformed", detail) from None

    def packed_score(self, solution: Any) -> bytes:
        return PAIR(*self.score(solution))

    def judge(self, solution: Any) -> object:
        text = json.dumps(unpacked(solution), default=plain, skipkeys=True)
        return self.score(unpacked(solution)), json.loads(text)

    def fork(self, path: str, n_keys: int, seconds: float) -> object:
        """Answers twice: with the child's id, and when it has ended."""
        (descriptor,) = socket.recv_fds(self.channel.socket, 1, 1)[1]
        gc.freeze()
        child = os.fork()
        if child == 0:
            try:
                self.channel.socket.close()
                resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
                faulthandler.register(signal.SIGPROF, chain=True, all_threads=False)
                signal.setitimer(signal.ITIMER_PROF, seconds)
                self.serve_decoder(Channel(descriptor), path, n_keys)
            finally:
                os._exit(1)
        os.close(descriptor)
        self.channel.reply({"Ok": child})
        _, status, used = os.wait4(child, 0)
        return status, used.ru_utime + used.ru_stime

    def serve_decoder(self, channel: Channel, path: str, n_keys: int) -> None:
        stage, own = "build", self.problem is not None
        scored = self.packed_score if own else self.words
        done: list[bytes] = []
        try:
            decoder = load(path)
            decode, instance, stage = decoder.decode, self.frozen_instance, "crash"
            if hasattr(decoder, "prepare"):
                instance = decoder.prepare(instance)
            channel.reply({"Ok": None})
            while True:
                kind, data = channel.receive()
                rows = np.frombuffer(data).reshape(-1 if n_keys else 1, n_keys)
                done = []
                if kind == SOLUTION:
                    solution = decode(rows[0], instance)
                    if not own:
                        solution = array("Q", self.words(solution))
                    channel.reply({"Ok": packed(solution) if own else list(solution)})
                    continue
                for keys in rows:
                    answer = scored(decode(keys, instance))
                    done.append(LENGTH(len(answer)) + answer)
                channel.send(BYTES, b"".join(done))
        except BaseException as error:
            # The rows that were done tell the worker which one failed.
            if done:
                channel.send(BYTES, b"".join(done))
            channel.reply(rejection(error, stage, DECODER))

    def serve(self) -> NoReturn:
        self.channel.reply({"Ok": None})
        while True:
            command, *arguments = json.loads(self.channel.receive()[1])
            try:
                self.channel.reply({"Ok": getattr(self, command)(*arguments)})
            except Exception as error:
                self.channel.reply(rejection(error, "malformed", "problem.py"))


if __name__ == "__main__":
    Template(Channel(0)).serve()
