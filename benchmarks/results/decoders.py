"""One campaign for each family, from its plain Rust seed. The splits were fixed before any proposal."""

import random
import shutil
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.instances import read_known
from benchmarks.linear.assignment import as_lp, random_instance
from benchmarks.project import Project

# The folder of public instances, and the files of it that proposers hear about. All others are sealed.
SPLITS = {
    "knapsack": ("knapsack", ["*_200_*", "*_1000_1000_*"]),
    "set-cover": ("set_cover", ["scp?1.txt"]),
    "tsp": ("tsp", ["eil51.tsp", "gr120.tsp", "a280.tsp"]),
}
PUBLIC_TARDINESS = range(8, 126, 15)
PUBLIC_MODELS = ["p0033", "gt2", "flugpl", "b05100", "c10100", "d05100"]
GENERATED = "generated_public = 8\ngenerated_sealed = 60\n"
GENERATED_MODELS = 24
REPLICATIONS = {"set-cover": 3}


def set_up(project: Project, family: str, instances: Path) -> None:
    """Writes the task, the seed and the instances."""
    project.hardwon("init", "--example", f"{family}-rust")
    if family == "linear-model":
        settings = models(project, instances)
    else:
        shutil.copy(instances / "best_known.csv", project.root / "references.csv")
        lay_out = tardiness if family == "scheduling" else files
        settings = lay_out(project, family, instances) + GENERATED
    project.write(
        "hardwon.toml",
        f"[decoder]\nfamily = '{family}'\nseed = 'decoder.rs'\nreferences = 'references.csv'\n"
        f"replications = {REPLICATIONS.get(family, 1)}\n{settings}",
    )


def files(project: Project, family: str, instances: Path) -> str:
    """For a family with one instance in each file."""
    folder, public = SPLITS[family]
    for path in (instances / folder).iterdir():
        is_public = any(fnmatch(path.name, pattern) for pattern in public)
        side = "public" if is_public else "sealed"
        project.write(f"{side}/{path.name}", path.read_text())
    return "public = 'public/*'\nsealed = 'sealed/*'\n"


def tardiness(project: Project, _: str, instances: Path) -> str:
    """With 300 sealed instances, one seed for each is enough."""
    shutil.copytree(instances / "weighted_tardiness", project.root, dirs_exist_ok=True)
    public = [f"wt100.txt#{n}" for n in PUBLIC_TARDINESS]
    sealed = [f"wt100.txt#{n}" for n in range(1, 126) if n not in PUBLIC_TARDINESS]
    return f"public = {public}\nsealed = {[*sealed, 'wt40.txt']}\nseeds = 1\n"


def models(project: Project, instances: Path) -> str:
    """MIPLIB, the large assignment instances as models, and generated ones of their type C."""
    for side in ("public", "sealed"):
        shutil.rmtree(project.root / side)
    references = "file,value,kind,source\n"
    for known in read_known(instances):
        path = instances / known.file
        is_assignment = known.file.startswith("gap/") and not path.suffix
        if is_assignment or path.suffix == ".mps":
            side = "public" if path.stem in PUBLIC_MODELS else "sealed"
            name = f"{side}/{path.stem}{path.suffix or '.lp'}"
            text = path.read_text()
            project.write(name, as_lp(text) if is_assignment else text)
            references += f"{name},{known.value},best_known,published\n"
    for number in range(GENERATED_MODELS):
        chance = random.Random(number)
        text = random_instance(chance, chance.randint(4, 12), chance.randint(30, 120))
        project.write(f"sealed/generated-{number}.lp", as_lp(text))
    project.write("references.csv", references)
    return "public = 'public/*'\nsealed = 'sealed/*'\nseconds = 0.25\n"
