"""Timings, kept apart from the tests. `python -m benchmarks` runs them all."""

import os

# Before NumPy loads: idle BLAS threads spin, and their processor time would be charged to whatever is timed next.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
