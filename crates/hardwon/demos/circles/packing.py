"""Prints 26 circles in the unit square, one on each line: x, y and the radius."""

import math

Point = tuple[float, float]


# EVOLVE-BLOCK-START
def centres() -> list[Point]:
    margin, stretch, squeeze = 0.14, 0.05, 0.05
    steps = [margin, 0.32 - stretch, 0.5, 0.68 + squeeze, 1 - margin]
    return [(x, y) for x in steps for y in steps] + [(0.41, 0.41)]


def pack() -> list[tuple[float, float, float]]:
    points = centres()
    radii = [min(math.dist(a, b) for b in points if b is not a) / 2 for a in points]
    radii = [min(r, x, y, 1 - x, 1 - y) for r, (x, y) in zip(radii, points)]
    for index, (x, y) in enumerate(points):
        others = [(p, r) for p, r in zip(points, radii) if p is not points[index]]
        radii[index] = min(
            x, y, 1 - x, 1 - y, *(math.dist((x, y), p) - r for p, r in others)
        )
    return [(x, y, radius) for (x, y), radius in zip(points, radii)]


# EVOLVE-BLOCK-END

for x, y, radius in pack():
    print(x, y, radius - 1e-12)
