"""Numba's row of compare.py."""

from typing import Any

import numpy

from measure import LEN, THREADS, Action, measure

# Numba's CUDA target still names this alias, which NumPy 2.5 has dropped.
vars(numpy).setdefault("row_stack", numpy.vstack)

from numba import cuda  # noqa: E402


@cuda.jit(cache=True)
def add(r: Any, x: Any, y: Any) -> None:
    i = cuda.grid(1)
    if i < r.size:
        r[i] = x[i] + y[i]


@cuda.jit(cache=True)
def sub(r: Any, x: Any, y: Any) -> None:
    i = cuda.grid(1)
    if i < r.size:
        r[i] = x[i] - y[i]


r, x = cuda.to_device(numpy.zeros(LEN)), cuda.to_device(numpy.ones(LEN))


def launcher(kernel: Any) -> Action:
    configured = kernel[LEN // THREADS, THREADS]
    return lambda: configured(r, x, x)


measure(launcher(add), launcher(sub), cuda.default_stream().synchronize, lambda: r.copy_to_host().tolist())
