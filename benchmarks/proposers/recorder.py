"""A `command` proposer that saves each prompt in a folder, and gives its next reply."""

import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    turn = len(list(folder.glob("*.prompt")))
    (folder / f"{turn}.prompt").write_text(sys.stdin.read())
    print((folder / f"{turn}.reply").read_text())
