"""Times kernscope's tensor-core kernels and PyTorch's in turns, on the same inputs, and prints one table."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from compare import HERE, build

ROUNDS = 15
ROUND_SECONDS = 0.01
# Of the difference between the two sides' results, over their size. One rounding to bf16 gives 0.002.
TOLERANCE = 0.02

Timer = Callable[[int], float]


@contextmanager
def ours(command: list[str], case: str, tiles: str = "best") -> Iterator[tuple[list[Tensor], Timer]]:
    """A case's inputs and then its output, and what times it."""
    environment = os.environ | {"KERNSCOPE_DEVICE": "gpu", "KERNSCOPE_TILES": tiles, "KERNSCOPE_LOG": "off"}
    with tempfile.TemporaryDirectory() as folder:
        line, pipe = [*command, folder, *case.split()], subprocess.PIPE
        with subprocess.Popen(line, env=environment, stdin=pipe, stdout=pipe, text=True) as child:
            requests, replies = child.stdin, child.stdout
            if not requests or not replies or not replies.readline():
                sys.exit(f"kernscope could not run {case}")

            def timer(count: int) -> float:
                print(count, file=requests, flush=True)
                return float(replies.readline())

            files = sorted(Path(folder).iterdir(), key=lambda file: int(file.name))
            contents = (bytearray(file.read_bytes()) for file in files)
            yield [torch.frombuffer(each, dtype=torch.bfloat16).cuda() for each in contents], timer


def race(name: str, peer: str, flops: int, timer: Timer, work: Callable[[], object]) -> None:
    def theirs(count: int) -> float:
        work()  # The GPU first switches to this process, as it does on the other side.
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            work()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / count

    theirs(3)
    count = max(3, int(ROUND_SECONDS / theirs(3)))
    mine, other = (
        median(side) for side in zip(*((timer(count), theirs(count)) for _ in range(ROUNDS)), strict=True)
    )
    figures = "".join(f"{each * 1e6:>10.1f}{flops / each / 1e12:>9.0f}" for each in (mine, other))
    print(f"{name:<36}{peer:<9}{figures}{other / mine:>8.3f}", flush=True)


def agree(name: str, found: Tensor, expected: Tensor) -> None:
    error = ((found.float() - expected.flatten().float()).norm() / expected.float().norm()).item()
    if not error < TOLERANCE:
        sys.exit(f"{name}: the results differ by {error}")


def product(command: list[str], n: int, tiles: str) -> None:
    """Each way has the shape of tile that suits it."""
    name, shape = (f"product {n}^3, mma.sync", "tall") if tiles == "mma" else (f"product {n}^3", "wide")
    with ours(command, f"{shape} {n} {n} {n}", tiles) as ([a, b, found], timer):
        a, b = a.view(n, n), b.view(n, n).T
        out = a @ b
        agree(name, found, out)
        race(name, "cuBLAS", 2 * n**3, timer, lambda: torch.mm(a, b, out=out))


def dense(command: list[str], m: int, n: int, k: int) -> None:
    """The peer's time is that of the product alone."""
    name = f"{m} x {n} x {k}, bias and GELU"
    with ours(command, f"dense {m} {n} {k}") as ([x, weights, bias, found], timer):
        x, weights = x.view(m, k), weights.view(n, k).T
        out = x @ weights
        agree(name, found, F.gelu(out + bias, approximate="tanh"))
        race(name, "cuBLAS", 2 * m * n * k, timer, lambda: torch.mm(x, weights, out=out))


def attention(command: list[str], batch: int, heads: int, tokens: int) -> None:
    name = f"attention {batch} x {heads} x {tokens} x 128"
    with ours(command, f"attention {batch * heads} {tokens}") as ([*inputs, found], timer):
        q, k, v = (each.view(batch, heads, tokens, 128) for each in inputs)

        def work() -> Tensor:
            return F.scaled_dot_product_attention(q, k, v, is_causal=True)

        for peer, backend in [("Flash", SDPBackend.FLASH_ATTENTION), ("cuDNN", SDPBackend.CUDNN_ATTENTION)]:
            with sdpa_kernel(backend):
                agree(name, found, work())
                race(name, peer, 2 * q.numel() * tokens, timer, work)


def block(x: Tensor, layers: list[Tensor]) -> Tensor:
    tokens, width = x.shape

    def norm(x: Tensor, at: int) -> Tensor:
        return F.layer_norm(x, (width,), layers[2 * at], layers[2 * at + 1])

    def linear(x: Tensor, at: int) -> Tensor:
        return F.linear(x, layers[2 * at].view(-1, x.shape[1]), layers[2 * at + 1])

    q, k, v = linear(norm(x, 0), 1).view(1, tokens, 3, -1, 64).permute(2, 0, 3, 1, 4)
    mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
    x = x + linear(mixed[0].transpose(0, 1).reshape(tokens, width), 2)
    return x + linear(F.gelu(linear(norm(x, 3), 4), approximate="tanh"), 5)


def blocks(command: list[str], tokens: int = 512, width: int = 768) -> None:
    name = "GPT-2's twelve blocks, as a graph"
    with ours(command, "blocks") as ([start, *layers, found], timer):

        def forward() -> Tensor:
            x = start.view(tokens, width)
            for at in range(0, len(layers), 12):
                x = block(x, layers[at : at + 12])
            return x

        agree(name, found, forward())
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            forward()
        race(name, "PyTorch", 12 * 2 * tokens * width * (12 * width + tokens), timer, graph.replay)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernscope", type=Path, help="the tiles benchmark, already built")
    program = parser.parse_args().kernscope
    command = [str(program.resolve())] if program else build("--bench", "tiles", folder=HERE.parents[1])
    print(
        f"Medians of {ROUNDS} rounds on an {torch.cuda.get_device_name()}, with PyTorch {torch.__version__}."
    )
    print(f"{'':<36}{'peer':<9}{'our us':>10}{'TFLOP/s':>9}{'its us':>10}{'TFLOP/s':>9}{'speed':>8}")
    for n, tiles in [(2048, "best"), (4096, "best"), (8192, "best"), (4096, "mma")]:
        product(command, n, tiles)
    dense(command, 8192, 3072, 768)
    attention(command, 4, 16, 4096)
    blocks(command)


if __name__ == "__main__":
    main()
