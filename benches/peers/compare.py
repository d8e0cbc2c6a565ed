"""Times irisilo through its command line, beside its peers: compare.py PROGRAM [JOB...]"""

import json
import os
import sys
from collections.abc import Callable

for library in ("OMP", "OPENBLAS", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

import decoding
import matching
import sampling
from estimates import generated_estimates, shipped_estimates
from growth import growth, repeats, sweeps
from timing import command

from scenario import BLOCKS, DISPERSED, LARGE, PROGRAM, attack, run


def beside(job: str, ours: float, peers: dict[str, float]) -> None:
    ratios = "; ".join(
        f"{name} {1e9 * theirs:.4g} ns, {theirs / ours:.3g} times"
        for name, theirs in peers.items()
    )
    print(f"{job}: {1e9 * ours:.3g} ns; {ratios}", flush=True)


def ising() -> None:
    peers = {
        "numba tuned": sampling.numba_tuned(),
        "dwave-samplers": sampling.dwave_samplers(),
    }
    for scheme in (BLOCKS, DISPERSED):
        cost = run("eyes: 1024, captures: 1", scheme, attack("Ising()", 100), times=2)
        beside(
            f"A proposal, {scheme}",
            cost.cpu_s / (1024 * 100 * 2 * sampling.PROPOSALS),
            peers,
        )


def paper() -> None:
    alone, cost = 6.8e10 * sampling.numba_tuned(), command(PROGRAM, "run", "paper")
    print(
        f"The paper: {cost.cpu_s:.1f} s, {cost.megabytes:.0f} MB; numba tuned samples for {alone:.0f} s, {alone / cost.cpu_s:.1f} times"
    )


def match() -> None:
    for shape, eyes in (((2, 8, 128), 8192), ((4, 16, 256), 4096)):
        peers = {
            "numba popcount": matching.numba_popcount(*shape),
            "open-iris": matching.open_iris(*shape),
        }
        for scheme, share in (("Whole()", 1), (BLOCKS, 2), (DISPERSED, 2)):
            population = (
                "eyes: {}, captures: 2, planes: {}, rows: {}, columns: {}".format(
                    eyes // share, *shape
                )
            )
            cost = run(
                population,
                scheme,
                'Impostor(label: "impostor")',
                rest="rules: [Rule(metric: Hamming, threshold: 0.38)]",
            )
            beside(
                f"A pair of {shape}, {scheme}",
                cost.cpu_s / json.loads(cost.output)["rows"][0]["trials"],
                peers,
            )


def codes() -> None:
    for line in command(
        "cargo", "bench", "--quiet", "--bench", "codes"
    ).output.splitlines():
        case = json.loads(line)
        peer = decoding.galois_seconds(case["case"])
        beside(
            case["case"], case["microseconds"] / 1e6, {"galois": peer} if peer else {}
        )


def delivery() -> None:
    print(command("cargo", "bench", "--quiet", "--bench", "delivery").output, end="")


def protection() -> None:
    print(command("cargo", "bench", "--quiet", "--bench", "protection").output, end="")


def explore() -> None:
    steps = 'Genuine(label: "genuine"), Replace()'
    cost = run(
        "captures: 2",
        "Split(division: Block, silos: 4)",
        steps,
        "--runs",
        "20000",
        "--jobs",
        "1",
        verb="explore",
    )
    print(
        f"Explored runs of two records in four silos: {20000 / cost.cpu_s:.0f} a second"
    )


def learned() -> None:
    for size, eyes in (("rows: 8", 4096), (LARGE, 256)):
        cost = run(f"eyes: {eyes}, captures: 1, {size}", BLOCKS, attack("Learned()"))
        print(
            f"Learned, {size}: {eyes / cost.cpu_s:.0f} forgeries a second, {cost.megabytes:.0f} MB"
        )


def cores() -> None:
    print(
        f"The first scenario: {command(PROGRAM, 'run', 'one-silo-breached').wall_s:.2f} s of wall time"
    )
    for name, steps in (
        ("matching", 'Impostor(label: "impostor")'),
        ("sampling", attack("Ising()", 40)),
    ):
        one, two = (
            run(
                "eyes: 4096, captures: 1", BLOCKS, steps, "--jobs", jobs, times=2
            ).wall_s
            for jobs in "12"
        )
        print(f"Two cores against one, {name}: {one / two:.2f} times")


def million() -> None:
    for eyes in (100_000, 1_000_000):
        cost = run(
            f"eyes: {eyes}, captures: 2",
            BLOCKS,
            'Identify(label: "search", limit: 100)',
            "--json",
            rest="rules: [Rule(threshold: 0.38)]",
        )
        print(
            f"{eyes} records enrolled, and searched 100 times: {cost.cpu_s:.1f} s, {cost.megabytes:.0f} MB",
            flush=True,
        )


JOBS: list[Callable[[], None]] = [
    ising,
    paper,
    match,
    codes,
    delivery,
    protection,
    explore,
    learned,
    cores,
    growth,
    repeats,
    sweeps,
    million,
]
# These take a quarter of an hour each, and run only by name.
LONG_JOBS: list[Callable[[], None]] = [shipped_estimates, generated_estimates]

if __name__ == "__main__":
    by_name = {job.__name__: job for job in JOBS + LONG_JOBS}
    if unknown := set(sys.argv[2:]) - set(by_name):
        sys.exit(f"unknown jobs {sorted(unknown)}; the jobs are {list(by_name)}")
    for name in sys.argv[2:] or [job.__name__ for job in JOBS]:
        by_name[name]()
