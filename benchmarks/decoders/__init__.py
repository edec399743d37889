"""Decoder tasks. docs/benchmarks/decoders.md has the results."""
