"""CuPy's row of compare.py: unchecked CUDA C in a RawKernel."""

import cupy
import numpy

from measure import LEN, THREADS, Action, measure

SOURCE = """
extern "C" __global__ void %s(double *r, const double *x, const double *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) r[i] = x[i] %s y[i];
}
"""

r, x = cupy.asarray(numpy.zeros(LEN)), cupy.asarray(numpy.ones(LEN))


def launcher(name: str, operator: str) -> Action:
    kernel, arguments = cupy.RawKernel(SOURCE % (name, operator), name), (r, x, x, numpy.int32(LEN))
    return lambda: kernel((LEN // THREADS,), (THREADS,), arguments)


measure(launcher("add", "+"), launcher("sub", "-"), cupy.cuda.get_current_stream().synchronize, r.tolist)
