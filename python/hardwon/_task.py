"""Writes a task on native models as ordinary files, which are all that a run sees."""

from __future__ import annotations

import csv
import io
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from hardwon._model import Model
from hardwon._native import InputError
from hardwon._run import Case


def write(
    project: str | os.PathLike[str],
    seed: str,
    public: Sequence[object],
    sealed: Sequence[object],
    decoder: Mapping[str, object],
    budget: Mapping[str, object],
) -> None:
    """Files that exist already have to be the same. If one differs, none is written."""
    files, table = {"decoder.py": seed}, io.StringIO()
    references = csv.writer(table, lineterminator="\n")
    references.writerow(["file", "value", "kind", "source"])
    task: dict[str, object] = {"family": "linear-model", "seed": "decoder.py"}
    for side, cases in (("public", public), ("sealed", sealed)):
        names = task[side] = [f"{side}/{side}-{at}.json" for at in range(len(cases))]
        for at, (name, case) in enumerate(zip(names, cases)):
            if isinstance(case, Case) and case.source.strip():
                kind = "optimal" if case.optimal else "best_known"
                references.writerow([name, float(case.reference), kind, case.source])
            elif side == "public" or isinstance(case, Case):
                raise InputError(
                    f"{side} model {at} needs a reference value with its provenance; "
                    "give hardwon.Case(model, reference, source)"
                )
            files[name] = Model(
                case.model if isinstance(case, Case) else case
            ).to_json()
    files["references.csv"] = table.getvalue()
    task |= {"references": "references.csv", **decoder}
    files["hardwon.toml"] = toml("decoder", task) + "\n" + toml("budget", budget)

    paths = {Path(project, name): text.encode() for name, text in files.items()}
    for path, content in paths.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists and differs; use a new folder")
    for path, content in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def toml(name: str, table: Mapping[str, object]) -> str:
    """Numbers, strings and lists of them are written in TOML as in JSON."""
    entries = {
        key: json.dumps(value, ensure_ascii=False) for key, value in table.items()
    }
    return f"[{name}]\n" + "".join(f"{key} = {text}\n" for key, text in entries.items())
