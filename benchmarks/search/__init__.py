"""The search beside OpenEvolve. docs/benchmarks/search.md has the method."""
