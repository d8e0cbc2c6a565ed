"""CPU time of a function, and CPU time, wall time and memory of a command."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    megabytes: float
    output: str


def best_of(run: Callable[[], object], times: int = 3) -> float:
    """After a warm-up, which lets numba compile."""

    def once() -> float:
        start = time.process_time()
        run()
        return time.process_time() - start

    return min([once() for _ in range(times + 1)][1:])


def command(*words: str) -> Cost:
    # A child of this process would start with its memory, so GNU time stands between.
    with tempfile.NamedTemporaryFile("r") as memory:
        before, start = os.times(), time.perf_counter()
        finished = subprocess.run(
            ["time", "-f", "%M", "-o", memory.name, *words],
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        )
        # A failed expectation or a violation gives 1, and the run is whole all the same.
        if finished.returncode != 1:
            finished.check_returncode()
        wall_s, after = time.perf_counter() - start, os.times()
        cpu_s = (
            after.children_user
            + after.children_system
            - before.children_user
            - before.children_system
        )
        return Cost(
            cpu_s, wall_s, int(memory.read().split()[-1]) * 1024 / 1e6, finished.stdout
        )
