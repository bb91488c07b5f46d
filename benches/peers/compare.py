"""Runs the same add in kernscope, CubeCL, CuPy, Triton and Numba, and prints one table."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
CACHES = ["KERNSCOPE_CACHE", "CUPY_CACHE_DIR", "TRITON_CACHE_DIR", "NUMBA_CACHE_DIR", "CUDA_CACHE_PATH"]
HEADINGS = ["first, cold", "next, cold", "first, disk", "next, disk", "with sync", "back to back"]


def run(command: list[str], folder: Path) -> list[float]:
    """The seconds that one process prints. Every cache is in `folder`."""
    environment = os.environ | {name: str(folder / name) for name in CACHES} | {"KERNSCOPE_DEVICE": "gpu"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return [float(word) for word in done.stdout.splitlines()[-1].split()]


def cold_then_warm(command: list[str]) -> list[float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cubecl.toml").write_text('[compilation]\ncache = "local"\n')
        cold, warm = run(command, folder), run(command, folder)
    return cold[:2] + warm


def build(*arguments: str, folder: Path) -> list[str]:
    """Builds with cargo, and gives the command that runs the program."""
    subprocess.run(["cargo", "build", "--release", *arguments], cwd=folder, check=True)
    manifest = ["--manifest-path", str(folder / "Cargo.toml")]
    return [
        "cargo",
        "bench" if "--bench" in arguments else "run",
        "--profile=release",
        *manifest,
        *arguments,
        "--",
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="pairs of processes for each row")
    parser.add_argument("--kernscope", type=Path, help="the launch benchmark, already built")
    parser.add_argument("--cubecl", type=Path, help="the program in cubecl/, already built")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")

    ours = (
        [str(options.kernscope.resolve())]
        if options.kernscope
        else build("--bench", "launch", folder=HERE.parents[1])
    )
    cubecl = [str(options.cubecl.resolve())] if options.cubecl else build(folder=HERE / "cubecl")
    commands = {"kernscope": [*ours, "--peer"], "CubeCL": cubecl}
    for name in ["CuPy", "Triton", "Numba"]:
        commands[name] = [sys.executable, "-B", str(HERE / f"with_{name.lower()}.py")]

    print("Medians. First calls are in ms and include a sync; later launches are in us.")
    print(" " * 10 + "".join(f"{heading:>14}" for heading in HEADINGS), flush=True)
    status = 0
    for name, command in commands.items():
        try:
            columns = zip(*(cold_then_warm(command) for _ in range(options.repeats)), strict=True)
            figures = [median(column) * (1e3 if index < 4 else 1e6) for index, column in enumerate(columns)]
            print(f"{name:<10}" + "".join(f"{figure:>14.2f}" for figure in figures), flush=True)
        except (subprocess.CalledProcessError, OSError) as error:
            print(f"{name:<10}  FAILED: {getattr(error, 'stderr', error)}"[:3000], flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
