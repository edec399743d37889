"""Each line says which kernel to run, on how much data and from what seed."""

import sys


def checksum(data: list[int]) -> int:
    # filler
    total = 0
    for value in data:
        total = (total * 31 + value) % 1_000_003
    return total


def distinct(data: list[int]) -> int:
    # filler
    return len({str(value % 1000) for value in data})


def median(data: list[int]) -> int:
    # filler
    return sorted(data, key=str)[len(data) // 2]


def answer(kernel: int, length: int, seed: int) -> int:
    data = [(seed + index) * 2_654_435_761 % 2**30 for index in range(length)]
    result = 0
    for _ in range(222):
        result = [checksum, distinct, median][kernel](data)
    return result


for line in sys.stdin:
    print(answer(*map(int, line.split())), flush=True)
