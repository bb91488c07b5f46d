"""Triton's row of compare.py."""

import torch
import triton
import triton.language as tl

from measure import LEN, THREADS, Action, measure


@triton.jit
def add(r: tl.tensor, x: tl.tensor, y: tl.tensor, n: tl.tensor, block: tl.constexpr) -> None:
    i = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(r + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def sub(r: tl.tensor, x: tl.tensor, y: tl.tensor, n: tl.tensor, block: tl.constexpr) -> None:
    i = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(r + i, tl.load(x + i, i < n) - tl.load(y + i, i < n), i < n)


r, x = (torch.full((LEN,), value, dtype=torch.float64).cuda() for value in (0.0, 1.0))


def launcher(kernel: triton.JITFunction) -> Action:
    configured = kernel[(LEN // THREADS,)]
    return lambda: configured(r, x, x, LEN, THREADS)


measure(launcher(add), launcher(sub), torch.cuda.current_stream().synchronize, r.tolist)
