"""The best-known values of the public instances, and gaps to them."""

import argparse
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

    def gap_of_objective(self, objective: float) -> float:
        """The same for an objective in the instance's own sense."""
        return self.gap(-objective if self.maximize else objective)


def parser_with_instances(description: str | None) -> argparse.ArgumentParser:
    """Options that begin with the folder of instances."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("instances", type=absolute, help="holds best_known.csv")
    return parser


def absolute(path: str) -> Path:
    """hardwon runs in another folder."""
    return Path(path).resolve()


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
