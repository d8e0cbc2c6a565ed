"""Peers for seeded Ising sampling. Each returns its CPU seconds for one proposal."""

import numba
import numpy as np
from dimod import BinaryQuadraticModel
from dwave.samplers import SimulatedAnnealingSampler
from numpy.typing import NDArray
from timing import best_of

ROWS, COLUMNS, VERTICAL, HORIZONTAL, PROPOSALS = 8, 128, 0.2, 0.3, 100_000
SITES = ROWS * COLUMNS
U64 = np.uint64
Spins = NDArray[np.int8]


def seeds() -> Spins:
    """A sixteenth of the sites fixed at +1 or -1. Free ones are 0."""
    random, spins = np.random.default_rng(1), np.zeros(SITES, np.int8)
    spins[random.choice(SITES, SITES // 16, replace=False)] = random.choice(
        [-1, 1], SITES // 16
    )
    return spins


@numba.njit(inline="always")
def splitmix(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    state += U64(0x9E3779B97F4A7C15)
    z = (state ^ (state >> U64(30))) * U64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> U64(27))) * U64(0x94D049BB133111EB)
    return state, z ^ (z >> U64(31))


@numba.njit
def tuned_chains(seed: Spins, chains: int) -> Spins:
    """Random-site Metropolis with a table of thresholds, one draw a proposal and no branch."""
    table = np.empty(25, U64)
    for v in range(-2, 3):
        for h in range(-2, 3):
            table[5 * v + h + 12] = U64(
                min(1.0, np.exp(-2 * (VERTICAL * v + HORIZONTAL * h))) * 2.0**32
            )
    free = (np.flatnonzero(seed == 0) + COLUMNS).astype(U64)
    out = np.empty((chains, SITES), np.int8)
    x = np.zeros(SITES + 2 * COLUMNS, np.int8)  # A row of zeros above and below.
    x[COLUMNS:-COLUMNS] = seed
    state, one, width, low = U64(1), U64(1), U64(COLUMNS), U64(COLUMNS - 1)
    for chain in range(chains):
        for k in free:
            state, z = splitmix(state)
            x[k] = 1 if z & one else -1
        for _ in range(PROPOSALS):
            state, z = splitmix(state)
            k = free[((z >> U64(32)) * U64(free.size)) >> U64(32)]
            row, s = k & ~low, x[k]
            h = x[row | ((k + one) & low)] + x[row | ((k - one) & low)]
            v = x[k - width] + x[k + width]
            flip = (z & U64(0xFFFFFFFF)) < table[U64(s * (5 * v + h) + 12)]
            x[k] = s ^ (-2 * flip)
        out[chain] = x[COLUMNS:-COLUMNS]
    return out


def numba_tuned(chains: int = 500) -> float:
    seed = seeds()
    return best_of(lambda: tuned_chains(seed, chains)) / (chains * PROPOSALS)


def dwave_samplers(chains: int = 50) -> float:
    seed = seeds()
    bonds = {
        (k, k - k % COLUMNS + (k + 1) % COLUMNS): -HORIZONTAL for k in range(SITES)
    }
    bonds.update({(k, k + COLUMNS): -VERTICAL for k in range(SITES - COLUMNS)})
    model = BinaryQuadraticModel.from_ising({}, bonds)
    model.fix_variables({int(k): int(seed[k]) for k in np.flatnonzero(seed)})
    sweeps = round(PROPOSALS / model.num_variables)
    settings = {
        "num_reads": chains,
        "seed": 1,
        "beta_schedule_type": "custom",
        "beta_schedule": np.ones(sweeps),
        "randomize_order": True,
    }
    return best_of(lambda: SimulatedAnnealingSampler().sample(model, **settings)) / (
        chains * sweeps * model.num_variables
    )
