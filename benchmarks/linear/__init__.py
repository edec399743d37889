"""Linear models. docs/benchmarks/linear-models.md has the results."""
