"""Random scenarios of middling size: any scheme, rule, step, attack, fault and sweep."""

import random

SCHEMES = [
    "Whole()",
    "Split(division: Block, silos: 16)",
    "Split(division: Block, silos: 4, matching: Central)",
    "Split(division: RDispersion, silos: 16)",
    "Split(division: RDispersion, silos: 200)",
    "Split(division: RDispersion, silos: 7, cut_at: Terminal, blind: true)",
    "Split(division: ZDispersion, silos: 8, replicas: 2)",
    "Defended(by: (cohort: true), then: Whole())",
    "Defended(by: (lockout: 5, reply: Score), then: Whole())",
    "Shared()",
    "Shared(reveal: Shifts)",
    "Shared(reveal: Decision)",
    "Homomorphic()",
    "OnCard()",
    "Fragile()",
    "Grit()",
    "SIris()",
    "Bloom()",
    "Salted()",
    "Salted(then: Split(division: Block, silos: 4))",
    "Encrypted()",
    "TwoShare()",
    "Watermark()",
    "Commitment()",
    "Commitment(code: TwoBch())",
    "Extractor()",
    "Vault()",
]
GEOMETRIES = [
    *["rows: 8, columns: 128"] * 5,
    "rows: 4, columns: 128",
    "rows: 20, columns: 240",
    "planes: 4, rows: 16, columns: 256",
]
LEAKED = "Leak(from: AnySilos(1))"
BREACHES = [
    LEAKED,
    "Leak(from: AllSilos)",
    "Leak(from: AllSilos, share: 0.3)",
    "Leak(from: AllSilos), Replace()",
    "Leak(from: AllSilos), Leak(from: Tokens)",
    "Tap(on: Tally)",
    'Tap(on: Silo(0)), Genuine(label: "overheard")',
    "Breach(of: [Terminal])",
    "Wait(ms: 1)",
]
# Each with what it needs, if not just any breach.
OFFLINE = {
    "Wolf()": None,
    "Occlusion()": LEAKED,
    "Ising()": LEAKED,
    "Donor()": LEAKED,
    "Learned()": LEAKED,
    "Invert()": LEAKED,
    "Preimage()": LEAKED,
    "Statistical()": LEAKED,
    "LinearAlgebra()": LEAKED,
    "FalseAccept()": LEAKED,
    "Replay()": 'Tap(on: Terminal), Genuine(label: "overheard")',
    "Strongest()": None,
}
ADAPTIVE = {
    "HillClimb": "Tap(on: Tally)",
    "TallyOracle": "Tap(on: Tally)",
    "ShiftOracle": "Tap(on: Tally)",
    "CentreSearch": None,
    "Strongest": None,
}


def between(low: float, high: float, draw: random.Random) -> int:
    """Every factor is as likely."""
    return round(low * (high / low) ** draw.random())


def attack(label: str, draw: random.Random) -> str:
    if draw.random() < 0.65:
        method, needed = draw.choice(list(OFFLINE.items()))
        attempts = draw.choice([1, 1, 1, 5, 40])
    else:
        name, needed = draw.choice(list(ADAPTIVE.items()))
        method = f"{name}(budget: {between(2, 500, draw)})"
        attempts = draw.choice([1, 1, 1, 3])
    return f'{needed or draw.choice(BREACHES)}, Attack(label: "{label}", method: {method}, attempts: {attempts})'


def steps(label: str, draw: random.Random) -> str:
    limit = between(1e3, 3e6, draw)
    genuine, times = f'Genuine(label: "{label}")', between(2, 100, draw)
    return draw.choice(
        [
            genuine,
            f'Impostor(label: "{label}")',
            f'Impostor(label: "{label}", limit: {limit})',
            f'Identify(label: "{label}", limit: {between(10, 3000, draw)})',
            *[attack(label, draw) for _ in range(6)],
            f'Audit(label: "{label}", up_to: {draw.choice([1, 2])}, budget: {draw.choice([0, 4, 32])})',
            f'Leak(from: AllSilos), Replace(), Leak(from: AllSilos), Link(label: "{label}")',
            f'Network(loss: 0.05, jitter_ms: 3), Impostor(label: "{label}", limit: {limit // 20}), Network()',
            f"Repeat(times: {times}, steps: [Replace(), {genuine}])",
            f"Repeat(times: {times // 8 + 2}, steps: [{attack(label, draw)}])",
        ]
    )


def scenario(draw: random.Random) -> str:
    """It may be one that is refused, such as an attack that applies to no scheme."""
    schemes = draw.sample(SCHEMES, draw.choice([1, 1, 1, 2, 3]))
    population = f"eyes: {between(30, 3000, draw)}, captures: {draw.choice([3, 6, 10])}, {draw.choice(GEOMETRIES)}"
    rule = draw.choice(["threshold: 0.43", "fmr: 0.01", "fmr: 0.001", "fmr: 0.00001"])
    seeds = list(range(draw.choice([0, 0, 0, 0, 2, 8])))
    played = [steps(f"row {row}", draw) for row in range(draw.choice([1, 1, 2, 3]))]
    return f"""Scenario(
    seed: {draw.randrange(1000)},
    population: Synthetic({population}),
    schemes: [{", ".join(schemes)}],
    rules: [Rule({rule})],
    sweep: Sweep(seeds: {seeds}),
    steps: [Enrol(), {", ".join(played)}],
)
"""
