"""Runs hardwon's engine beside rko-solver, on one core and with the same native decoders.

docs/benchmarks/engine.md has the commands, the method and the results.
"""

import ctypes
import importlib
import math
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from types import SimpleNamespace

from benchmarks.instances import Known, parser_with_instances, read_known
from benchmarks.project import RELEASE, use_one_core

PEER_SECONDS = 5.0
OWN_SECONDS = 0.5
LIBRARY = RELEASE / "examples/libpeer_bridge.so"


@dataclass(frozen=True)
class Row:
    """A decoder of the bridge on one instance."""

    decoder: str
    file: str

    @property
    def sorts(self) -> bool:
        """Whether the decoder can use the order that the engine keeps."""
        return self.decoder not in ("threshold", "assignment")


SETS = {
    "development": [
        Row("threshold", "knapsack/knapPI_3_100_1000_1"),
        Row("threshold", "knapsack/knapPI_3_1000_1000_1"),
        Row("knapsack", "knapsack/knapPI_3_1000_1000_1"),
        Row("tsp", "tsp/kroA100.tsp"),
        Row("set-cover", "set_cover/scp41.txt"),
    ],
    "held-out": [
        Row("threshold", "knapsack/knapPI_1_2000_1000_1"),
        Row("knapsack", "knapsack/knapPI_1_500_1000_1"),
        Row("tsp", "tsp/gr120.tsp"),
        Row("set-cover", "set_cover/scp53.txt"),
        Row("assignment", "gap/c10200"),
    ],
}


class Bridge:
    """The shared library that holds the decoders, the clock and hardwon's engine."""

    def __init__(self, library: Path, folder: Path) -> None:
        self.folder = folder
        self.native = native = ctypes.CDLL(str(library))
        double, text = ctypes.c_double, ctypes.c_char_p
        native.bridge_open.argtypes = [text, text, ctypes.c_size_t]
        native.bridge_search.argtypes = [double, ctypes.c_uint64, ctypes.c_bool]
        native.bridge_evaluations.restype = ctypes.c_uint64
        for query in (native.bridge_cost_after, native.bridge_seconds_until):
            query.argtypes, query.restype = [double], double

    def open(self, row: Row) -> int:
        """Clears the record for a run on this row, and returns its number of keys."""
        path = bytes(self.folder / row.file)
        return int(self.native.bridge_open(row.decoder.encode(), path, 1))

    def run_peer(self, row: Row, seed: int) -> None:
        """Runs rko-solver in its fastest form: the Rust engine with a native callback."""
        peer = importlib.import_module("rko_solver")
        function = self.native.bridge_cost
        address = ctypes.cast(function, ctypes.c_void_p).value
        callback = SimpleNamespace(address=address, ctypes=function)
        problem = peer.Numba(callback, self.open(row))
        solver = peer.RKO(problem, engine="rust", n_jobs=1, random_state=seed)
        solver.solve(time_limit=PEER_SECONDS)

    def run_own(self, row: Row, seed: int, keeps_order: bool) -> None:
        """Runs hardwon's default search."""
        self.open(row)
        self.native.bridge_search(OWN_SECONDS, seed, keeps_order)

    def cost_after(self, seconds: float) -> float:
        """The last run's best cost within so many seconds."""
        return float(self.native.bridge_cost_after(seconds))

    def seconds_until(self, cost: float) -> float:
        """The last run's time to a cost this low, or infinity."""
        return float(self.native.bridge_seconds_until(cost))

    def evaluations(self) -> int:
        """The last run's number of evaluations."""
        return int(self.native.bridge_evaluations())


def compare(bridge: Bridge, row: Row, known: Known, seeds: int) -> float:
    """Prints one row's lines of the table, and returns its black-box speedup."""
    costs, times, rates = [], [], []
    for seed in range(seeds):
        bridge.run_peer(row, seed)
        costs.append(bridge.cost_after(math.inf))
        times.append(min(bridge.seconds_until(known.cost), PEER_SECONDS))
        rates.append(bridge.evaluations() / PEER_SECONDS)
    goal, peer_time = median(costs), median(times)
    peer = f"{known.gap(goal):.2f}% | {peer_time:.3f} | {median(rates) / 1e3:,.0f}"

    speedups = []
    for keeps_order in (False, True) if row.sorts else (False,):
        costs, times, rates = [], [], []
        for seed in range(seeds):
            bridge.run_own(row, seed, keeps_order)
            costs.append(bridge.cost_after(OWN_SECONDS))
            times.append(bridge.seconds_until(goal))
            rates.append(bridge.evaluations() / OWN_SECONDS)
        speedups.append(peer_time / median(times))
        name = f"`{Path(row.file).name}`, {row.decoder}" + ", kept order" * keeps_order
        own = f"{known.gap(median(costs)):.2f}% | {median(times):.4f}"
        rate = f"{median(rates) / 1e3:,.0f}"
        print(f"| {name} | {peer} | {own} | {rate} | {speedups[-1]:.0f}× |", flush=True)
    return speedups[0]


def main() -> None:
    """Prints the comparison as a Markdown table."""
    parser = parser_with_instances(__doc__)
    parser.add_argument("--set", choices=SETS, default="development")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--library", type=Path, default=LIBRARY)
    options = parser.parse_args()

    use_one_core()
    bridge = Bridge(options.library, options.instances)
    known = {row.file: row for row in read_known(options.instances)}
    print(
        "| Instance, decoder | Peer's gap in 5 s | Peer's time to it, s | Peer's k evals/s "
        "| Gap in 0.5 s | Time to the peer's gap, s | k evals/s | Speedup |"
    )
    print("|---" * 8 + "|")
    rows = SETS[options.set]
    speedups = [compare(bridge, row, known[row.file], options.seeds) for row in rows]
    mean = geometric_mean(speedups) if all(speedups) else 0.0
    print(f"\nGeometric mean of the black-box speedups: {mean:.0f}×")


if __name__ == "__main__":
    main()
