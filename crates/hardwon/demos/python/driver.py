import sys

from words import distinct

for line in sys.stdin:
    print(*distinct(line.split()), flush=True)
