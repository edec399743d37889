"""Prints one case for a seed: a line of JSON that lists the arguments of many distinct calls.

Make `arguments` give what your callers really pass. A gain is proved for these inputs only.
"""

import json
import random
import sys
from collections.abc import Callable

SIZE = 100  # about the longest list or string, and the largest integer
CALLS = 100
SAME_LENGTHS = 0.9  # how often a list has just the call's length
LETTERS = "aaabcdeeefghiiklmnnooprrsstttuwyABEST0123    .,-_é"


def arguments(n: int) -> list[object]:
    return []


def length(n: int) -> int:
    return n if random.random() < SAME_LENGTHS else random.randint(0, n)


def whole(low: int, high: int) -> int:
    return random.randint(low, min(high, SIZE))


def integers(n: int, low: int, high: int) -> list[int]:
    return random.choices(
        range(max(low, -2 * SIZE), min(high, max(2 * SIZE, 255)) + 1), k=n
    )


def fractions(n: int) -> list[float]:
    return [round(random.uniform(-100, 100), 3) for _ in range(n)]


def text(n: int) -> str:
    return "".join(random.choices(LETTERS, k=random.randint(n // 2, n)))


def words(n: int) -> list[str]:
    return random.choices([text(random.randint(1, 10)) for _ in range(n)], k=n)


def several(n: int, item: Callable[[], object]) -> list[object]:
    return [item() for _ in range(n)]


seed, *sizes = map(int, sys.argv[1:])
SIZE, CALLS = sizes or (SIZE, CALLS)
random.seed(seed)
lengths = [
    random.randint(SIZE // 2, SIZE) if i % 8 else random.randint(1, 4)
    for i in range(CALLS)
]
calls = [
    json.dumps(arguments(n), ensure_ascii=False, separators=(",", ":")) for n in lengths
]
print("[" + ",".join(dict.fromkeys(calls)) + "]")
