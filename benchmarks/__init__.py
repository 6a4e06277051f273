"""Benchmarks (`python -m benchmarks`) and the papers' experiments (`-m benchmarks.experiments`)."""
