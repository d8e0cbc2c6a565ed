"""Holds the estimates of `irisilo check` against real runs, with the default threads."""

import itertools
import random
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import generated
from timing import command

from scenario import PROGRAM

GENERATED = 200
SHORTEST_S = 1.0
# A generated scenario with a longer estimate is passed over. Some shipped ones are far longer.
LONGEST_S = 6.0


class Estimate(NamedTuple):
    seconds: float
    megabytes: float


def estimate(path: Path) -> Estimate | None:
    """None if the scenario is refused."""
    checked = subprocess.run(
        [PROGRAM, "check", path], capture_output=True, text=True, check=False
    )
    found = re.search(r"about ([\d.]+) s.* and (\d+) MB", checked.stdout)
    return Estimate(float(found[1]), float(found[2])) if found else None


def ratios(name: str, path: Path, expected: Estimate) -> Estimate | None:
    """The estimate over the truth. None if the run is too short to count."""
    cost = command(PROGRAM, "run", str(path), "--json")
    if cost.wall_s < SHORTEST_S:
        return None
    print(
        f"{name}: {cost.wall_s:.1f} s and {cost.megabytes:.0f} MB; estimated {expected.seconds} s and {expected.megabytes:.0f} MB",
        flush=True,
    )
    return Estimate(expected.seconds / cost.wall_s, expected.megabytes / cost.megabytes)


def summarise(found: list[Estimate]) -> None:
    within = sum(all(1 / 3 <= ratio <= 3 for ratio in both) for both in found)
    print(f"Within a factor of 3 in both time and memory: {within} of {len(found)}")
    for name, column in zip(("Time", "Memory"), zip(*found, strict=True), strict=True):
        print(f"{name}: from {min(column):.2f} to {max(column):.2f} times the truth")


def shipped_estimates() -> None:
    found = []
    for path in sorted(Path("scenarios").rglob("*.ron")):
        expected = estimate(path)
        assert expected, f"{path} is refused"
        if both := ratios(path.stem, path, expected):
            found.append(both)
    summarise(found)


def generated_estimates() -> None:
    found: list[Estimate] = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "generated.ron"
        for seed in itertools.count():
            path.write_text(generated.scenario(random.Random(seed)))
            expected = estimate(path)
            if not expected or expected.seconds > LONGEST_S:
                continue
            if both := ratios(f"Seed {seed}", path, expected):
                found.append(both)
            if len(found) == GENERATED:
                return summarise(found)
