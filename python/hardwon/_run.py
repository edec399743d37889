"""Runs, driven from Python. Candidates are built and run in the sandbox, never here."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from hardwon import _native
from hardwon._model import Model
from hardwon._native import InputError
from hardwon._options import count

# The modules that only a run needs are imported when it does, to keep `import hardwon` quick.
if TYPE_CHECKING:
    from pathlib import Path

Proposer = Callable[[dict[str, Any]], str]


class Case(NamedTuple):
    """A model with its reference value. A proposer sees neither that nor its source."""

    model: object
    """Anything that `Model` takes."""
    reference: float
    source: str
    """Where the value comes from, such as "HiGHS, 60 s"."""
    optimal: bool = False
    """Whether it is proved. Beating an optimal value halts the run."""


class Run:
    """One budgeted campaign on the task in a project's `hardwon.toml`.

    Opening it continues the search that is under way, unless `new` is set, and measures
    the baseline. The `hardwon` command sees the same run. Methods return what the command
    of their name prints with `--json`, and raise RunError where it fails.
    """

    project: Path
    folder: Path
    """Where its evidence is kept."""

    def __init__(self, project: str | os.PathLike[str] = ".", *, new: bool = False):
        from pathlib import Path

        from hardwon import _program

        self.project = Path(project).resolve()
        self._place = {"project": self.project, "launcher": _program.path(), "new": new}
        self.folder, _ = _native.drive(self._place | {"run": None}, str, 0)

    @classmethod
    def from_models(
        cls,
        project: str | os.PathLike[str],
        *,
        seed: str,
        public: Iterable[Case],
        sealed: Iterable[object] = (),
        budget: Mapping[str, float] | None = None,
        new: bool = False,
        **settings: object,
    ) -> Self:
        """Writes a task on copies of native models into the folder `project`, and opens it.

        seed: the Python source of the first constructor, such as `seed_decoder()`.
        public: a `Case` for each model that the search is measured on.
        sealed: 20 or more cases, or bare models, for `confirm`.
        budget, settings: the keys of `[budget]`, and more keys of `[decoder]`.
        """
        from hardwon import _task

        decoder = {"python": sys.executable, **settings}
        _task.write(project, seed, list(public), list(sealed), decoder, budget or {})
        return cls(project, new=new)

    def search(
        self, proposer: Proposer, proposals: int | None = None
    ) -> list[dict[str, Any]]:
        """Takes proposals until the budget is spent, or so many, and returns the attempts.

        `proposer(request)` returns a reply as text: a whole decoder, a patch, or a model's
        message. `request["prompt"]` is the request as text for a model. An exception in it
        uses up its slot, and is raised here.
        """
        import json

        def reply(request: str) -> str:
            text: object = proposer(json.loads(request))
            if not isinstance(text, str):
                raise TypeError(f"the proposer must return text, not {text!r:.80}")
            return text

        most = sys.maxsize if proposals is None else count("proposals", proposals)
        _, attempts = _native.drive(self._place | {"run": self.folder}, reply, most)
        return list(json.loads(attempts))

    def request(self, parent: str | None = None) -> dict[str, Any]:
        """The packet that a proposer would get. It uses no slot."""
        import json

        with scratch("request.json") as file:
            self._ask("request", "--out", file, *[f"--parent={parent}"] * bool(parent))
            return dict(json.loads(file.read_bytes()))

    def submit(
        self,
        reply: str,
        *,
        hypothesis: str,
        parent: str = "baseline",
        reviewed_local_work: bool = False,
    ) -> dict[str, Any]:
        """Hands in one proposal. A decoder needs your word that its local work is bounded."""
        options = [f"--parent={parent}", f"--hypothesis={hypothesis}"]
        options += ["--reviewed-local-work"] * reviewed_local_work
        with scratch("reply") as file:
            file.write_bytes(reply.encode())
            return self._ask("submit", file, *options)

    def status(self) -> dict[str, Any]:
        """Where the run stands."""
        return self._ask("status")

    def confirm(self) -> dict[str, Any]:
        """Freezes the finalist, runs the sealed comparison once, and ends the run."""
        return self._ask("confirm")

    def export(
        self, folder: str | os.PathLike[str], candidate: str = "best"
    ) -> dict[str, Any]:
        """Writes a decoder and its evidence into a new folder."""
        return self._ask("export", candidate, os.path.abspath(folder))

    def _ask(self, *arguments: object) -> dict[str, Any]:
        from hardwon import _program

        return _program.ask("-C", self.project, "--run", self.folder, *arguments)


def replay(
    bundle: str | os.PathLike[str], instance: object, **options: float
) -> dict[str, Any]:
    """Runs an exported decoder in the sandbox, on an instance's file or on a model.

    The options are those of `hardwon replay`, such as `seconds`, `evaluations` and `seed`.
    """
    from hardwon import _program

    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
        if value is not False
    ]
    with scratch("model.json") as file:
        if isinstance(instance, (str, os.PathLike)):
            path = os.path.abspath(instance)
        else:
            file.write_bytes(Model(instance).to_json().encode())
            path = str(file)
        arguments = ["replay", os.path.abspath(bundle), path, *flags]
        return _program.ask(*arguments, own_python=True)


def seed_decoder(family: str = "linear-model") -> str:
    """The source of a family's plain seed. For linear models, that is the domain mapper."""
    from hardwon import _program

    with scratch("decoder.py") as file:
        _program.ask("-C", file.parent, "init", f"--example={family}")
        if not file.exists():
            raise InputError(f"{family!r} has no Python seed")
        return file.read_text()


@contextmanager
def scratch(name: str) -> Iterator[Path]:
    """A path in a private folder that is then removed."""
    from pathlib import Path
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        yield Path(folder, name)
