"""The engine alone. docs/benchmarks/engine.md has the results."""
