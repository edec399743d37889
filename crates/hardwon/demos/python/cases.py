import random
import sys

random.seed(int(sys.argv[1]))
print(*(f"w{random.randrange(1000)}" for _ in range(2000)))
