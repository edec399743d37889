"""A random-key optimizer, linear models, and runs that keep only proven gains.

>>> import hardwon
>>> result = hardwon.solve(lambda keys: keys.sum(), n_keys=3, evaluations=1000)
>>> result.evaluations
1000

`solve` minimises a function of keys or solves a built-in family, `solve_model` searches
a linear model, and `Run` drives a campaign.
"""

from hardwon._model import Assignment, Model, ModelResult, Values, solve_model
from hardwon._native import InputError, RunError, __version__
from hardwon._options import Options, Progress
from hardwon._run import Case, Run, replay, seed_decoder
from hardwon._solve import Result, solve

__all__ = [
    "Assignment",
    "Case",
    "InputError",
    "Model",
    "ModelResult",
    "Options",
    "Progress",
    "Result",
    "Run",
    "RunError",
    "Values",
    "__version__",
    "replay",
    "seed_decoder",
    "solve",
    "solve_model",
]
