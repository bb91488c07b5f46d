"""The measurement that every peer makes: the same as `launch --peer` and the CubeCL program."""

from collections.abc import Callable
from statistics import median
from time import perf_counter

LEN = 32_768
THREADS = 128
LAUNCHES = 2000

Action = Callable[[], object]


def measure(add: Action, sub: Action, synchronize: Action, result: Callable[[], list[float]]) -> None:
    """Prints the seconds of two first calls, of a launch and sync, and of a launch back to back."""

    def time(launch: Action, count: int, each: int) -> float:
        launches = range(each)
        start = perf_counter()
        for _ in range(count // each):
            for _ in launches:
                launch()
            synchronize()
        return (perf_counter() - start) / count

    synchronize()
    times = [time(add, 1, 1), time(sub, 1, 1)]
    times += [median(time(add, LAUNCHES, each) for _ in range(5)) for each in (1, LAUNCHES)]
    if result() != [2.0] * LEN:
        raise SystemExit("the sums are wrong")
    print(*times)
