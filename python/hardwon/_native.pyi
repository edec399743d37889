from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeAlias, final

__all__ = [
    "InputError",
    "Model",
    "RunError",
    "__version__",
    "drive",
    "minimize",
    "solve_instance",
]
__version__: str

_Report: TypeAlias = tuple[dict[str, Any] | None, BaseException | None]
_Side: TypeAlias = float | None

class InputError(ValueError): ...

class RunError(Exception):
    kind: str
    remedy: str | None

@final
class Model:
    def __new__(
        cls,
        variables: Sequence[tuple[str, _Side, _Side, bool]],
        rows: Sequence[tuple[str, _Side, _Side, Sequence[int], Sequence[float]]],
        objective: Sequence[float],
        objective_constant: float,
        maximize: bool,
    ) -> Self: ...
    @staticmethod
    def read(source: bytes | str) -> Model: ...
    def names(self) -> list[str]: ...
    def n_keys(self) -> int: ...
    def to_json(self) -> str: ...
    def fingerprint(self) -> str: ...
    def fields(self) -> dict[str, Any]: ...
    def check(self, values: Sequence[float]) -> tuple[float, float]: ...
    def solve(
        self,
        construction: Callable[[Any], Any] | None,
        repair_sweeps: int,
        options: Mapping[str, Any],
    ) -> _Report: ...

def minimize(
    cost: object,
    decoder: object,
    address: int | None,
    n_keys: int,
    batch_size: int | None,
    options: Mapping[str, Any],
) -> _Report: ...
def solve_instance(
    family: str, source: bytes | str, index: int, options: Mapping[str, Any]
) -> _Report: ...
def drive(
    place: Mapping[str, Any], proposer: Callable[[str], str], proposals: int
) -> tuple[Path, str]: ...
