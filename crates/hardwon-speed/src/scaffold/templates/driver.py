"""Reads a case from each line, makes its calls, and prints all their results on one line."""

import json
import sys
from collections.abc import Iterator
from typing import Any


def call(arguments: list[Any]) -> object:
    return arguments


def answer(arguments: list[Any]) -> object:
    result = call(arguments)
    if isinstance(result, (set, frozenset)):
        result = {"set": sorted(map(repr, result))}
    elif isinstance(result, Iterator):
        result = {"iterator": list(result)}
    # What a call does to its lists is part of its answer.
    return result, [argument for argument in arguments if isinstance(argument, list)]


for line in sys.stdin:
    answers: list[object] = []
    errors = []
    for arguments in json.loads(line):
        try:
            answers.append(answer(arguments))
        except Exception as error:  # noqa: BLE001
            answers.append(f"{type(error).__name__}: {error}")
            errors.append(answers[-1])
    if len(errors) > len(answers) / 2:
        sys.exit(
            f"most calls fail, so .hardwon/cases.py has to give other inputs: {errors[-1]}"
        )
    print(ascii(answers), flush=True)
