"""Time everything that is built in. `python -m benchmarks.sweep --help` says how."""
