"""Times this package against Otter in one run: `python -m benchmarks`."""
