"""Checks a packing in exact arithmetic, with no tolerance, and prints the sum of its radii."""

import json
import sys
from fractions import Fraction
from itertools import combinations

with open(sys.argv[1]) as answer:
    circles = [
        [Fraction(float(word)) for word in line.split()]
        for line in answer
        if line.strip()
    ]
if len(circles) != 26 or any(len(circle) != 3 for circle in circles):
    sys.exit("there must be 26 lines, each with x, y and a radius")
for number, (x, y, radius) in enumerate(circles, 1):
    if not 0 <= radius <= min(x, y, 1 - x, 1 - y):
        sys.exit(f"circle {number} is not inside the square")
for (first, (x, y, r)), (second, (u, v, s)) in combinations(enumerate(circles, 1), 2):
    if (x - u) ** 2 + (y - v) ** 2 < (r + s) ** 2:
        sys.exit(f"circles {first} and {second} overlap")
print(json.dumps({"score": float(sum(radius for _, _, radius in circles))}))
