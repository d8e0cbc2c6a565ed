"""Runs a scenario through the program that the command line names."""

import sys
import tempfile

from timing import Cost, command

PROGRAM = sys.argv[1]
FIXED = "rules: [Rule(threshold: 0.431)]"
BLOCKS = "Split(division: Block, silos: 16)"
DISPERSED = "Split(division: RDispersion, silos: 16)"
LARGE = "planes: 4, rows: 16, columns: 256"


def run(
    population: str,
    scheme: str,
    steps: str,
    *words: str,
    rest: str = FIXED,
    verb: str = "run",
    times: int = 1,
) -> Cost:
    """The whole command, on one thread unless `words` say otherwise."""
    with tempfile.NamedTemporaryFile("w", suffix=".ron") as file:
        file.write(
            f"(population: Synthetic({population}), schemes: [{scheme}], {rest}, steps: [Enrol(), {steps}])"
        )
        file.flush()
        return min(
            command(PROGRAM, verb, file.name, *(words or ("--jobs", "1", "--json")))
            for _ in range(times)
        )


def attack(
    method: str, attempts: int = 1, before: str = "Leak(from: AnySilos(1))"
) -> str:
    return f'{before}, Attack(label: "attack", method: {method}, attempts: {attempts})'
