"""The evolved decoders beside the general ones, on shapes that no campaign saw.

python -m benchmarks.engine.shapes
"""

import json
from collections.abc import Callable
from random import Random
from statistics import mean
from typing import Any

from benchmarks.project import ROOT, general, new_project, print_header, print_row

Data = dict[str, Any]
SEEDS = range(3)


def items(chance: Random, count: int) -> Data:
    """Strongly correlated, with large numbers."""
    weights = [chance.randint(1, 10**6) for _ in range(count)]
    profits = [weight + 10**5 for weight in weights]
    return {"weights": weights, "profits": profits, "capacity": sum(weights) // 3}


def jobs(chance: Random, count: int) -> Data:
    """Most of them late."""
    times = [chance.randint(1, 100) for _ in range(count)]
    total = sum(times)
    return {
        "processing_times": times,
        "weights": [chance.randint(1, 10) for _ in times],
        "due_dates": [int(total * chance.uniform(0.1, 0.7)) for _ in times],
    }


def subsets(chance: Random, count: int, dearest: int) -> Data:
    """Of 20 elements each, over a tenth as many elements as subsets."""
    return {
        "universe_size": count // 10,
        "subsets": [chance.sample(range(count // 10), 20) for _ in range(count)],
        "costs": [chance.randint(1, dearest) for _ in range(count)],
    }


def cities(chance: Random, count: int, clusters: int) -> Data:
    """With as many clusters as cities, they are spread evenly."""
    centres = [(chance.random(), chance.random()) for _ in range(clusters)]
    around = (centres[city % clusters] for city in range(count))
    return {"coordinates": [[chance.gauss(at, 0.01) for at in xy] for xy in around]}


SHAPES: list[tuple[str, str, Callable[..., Data], list[int]]] = [
    ("knapsack", "{} items", items, [50_000]),
    ("scheduling", "{} jobs", jobs, [400]),
    ("scheduling", "{} jobs", jobs, [3_000]),
    ("set-cover", "{} subsets, costs up to {}", subsets, [10_000, 100]),
    ("set-cover", "{} subsets, costs up to {}", subsets, [10_000, 1]),
    ("tsp", "{} cities in {} clusters", cities, [200, 10]),
    ("tsp", "{} cities in {} clusters", cities, [1_000, 10]),
    ("tsp", "{} cities", cities, [10_000, 10_000]),
]


def gain(family: str, data: Data) -> float:
    """Of the evolved decoder, in percent."""
    decoder = ROOT / f"examples/decoders/{family}.rs"
    with new_project() as project:
        project.write("in.json", json.dumps({"family": family, "data": data}))
        evolved = project.hardwon("solve", family, "in.json", "--decoder", decoder)
        ratio = float(evolved["objective"]) / general(
            family, project.root / "in.json", 1
        )
    return 100 * (ratio - 1 if family == "knapsack" else 1 - ratio)


if __name__ == "__main__":
    print_header("Family", "Shape", "The evolved decoder's mean gain")
    for family, shape, make, sizes in SHAPES:
        gains = [gain(family, make(Random(seed), *sizes)) for seed in SEEDS]
        print_row(family, shape.format(*sizes), f"{mean(gains):.3f}%")
