"""Prompts and models. docs/benchmarks/proposers.md has the results."""
