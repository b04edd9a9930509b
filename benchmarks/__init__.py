"""Speed measurements beside their peers: `python -m benchmarks`."""
