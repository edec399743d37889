"""The Python package. docs/benchmarks/python.md has the results."""
