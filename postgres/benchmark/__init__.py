"""The parts of bench.py and bench-update.py."""
