"""Benchmarks that drive the release build. Run each as `python -m benchmarks.NAME`."""
