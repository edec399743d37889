"""The best-known values of the public instances, and gaps to them."""

import csv
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Known:
    """One row of best_known.csv."""

    file: str
    index: int
    maximize: bool
    value: float

    @property
    def cost(self) -> float:
        """The value as a number to minimise."""
        return -self.value if self.maximize else self.value

    def gap(self, cost: float) -> float:
        """How much worse a cost is, in percent. Missing a zero counts as 100."""
        if self.value == 0:
            return 0.0 if cost == 0 else 100.0
        return 100 * (cost - self.cost) / self.value


def read_known(folder: Path) -> list[Known]:
    """Reads best_known.csv in the folder of instances."""
    with (folder / "best_known.csv").open(newline="") as file:
        return [
            Known(
                row["file"],
                int(row["index"] or 1),
                row["sense"] == "max",
                float(row["value"]),
            )
            for row in csv.DictReader(file)
        ]
