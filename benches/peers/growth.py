"""How time and memory grow with ten times the work."""

from generated import SCHEMES
from timing import Cost

from scenario import BLOCKS, DISPERSED, FIXED, attack, run

GENUINE = 'Genuine(label: "genuine")'
RENEWED = "Leak(from: AllSilos), Replace()"
LEAKED = "Leak(from: AnySilos(1))"
TAPPED = "Tap(on: Tally)"
STEPS = {
    "Enrol": 'Identify(label: "one", limit: 1)',
    "Genuine": GENUINE,
    "Impostor": 'Impostor(label: "impostor", limit: {}000)',
    "Identify": 'Identify(label: "search", limit: 512)',
    "Identify with forgeries": 'Identify(label: "search", limit: 4, method: Wolf())',
    "Leak, Replace, Link": f'{RENEWED}, Leak(from: AllSilos), Link(label: "link")',
    "Tap, Breach, Forget": f"{TAPPED}, Breach(of: [Silo(0)]), {GENUINE}, Forget()",
    "Revoke, UseRule, Wait": f"Revoke(share: 0.5), UseRule(rule: 0), Wait(ms: 1), {GENUINE}",
    "Audit": 'Audit(label: "audit", up_to: 1, budget: 1)',
    "Tamper": 'Tamper(label: "tamper", how: Plant())',
    "Network": f"Network(loss: 0.05, jitter_ms: 3), {GENUINE}",
    "Crash, Restart": f"Crash(actor: Silo(0)), {GENUINE}, Restart(actor: Silo(0))",
    "Partition, Heal": f"Partition(from: [Silo(0)]), {GENUINE}, Heal()",
    "Meanwhile": f"Meanwhile(steps: [Replace()]), {GENUINE}",
    "Lie, Honest": f"Lie(silos: [0], to: LockOut), {GENUINE}, Honest()",
}
# Each with a scheme and a breach that it applies to.
ATTACKS = {
    "Wolf()": (BLOCKS, LEAKED),
    "Occlusion()": (DISPERSED, LEAKED),
    "Ising()": (DISPERSED, LEAKED),
    "Donor()": (BLOCKS, LEAKED),
    "Learned()": (DISPERSED, LEAKED),
    "Replay()": (BLOCKS, f"{TAPPED}, {GENUINE}"),
    "HillClimb()": (BLOCKS, TAPPED),
    "TallyOracle()": (BLOCKS, TAPPED),
    "CentreSearch()": (BLOCKS, LEAKED),
    "ShiftOracle(budget: 100)": ("Shared(reveal: Shifts)", "Tap(on: Silo(0))"),
    "Malformed()": ("Shared()", "Breach(of: [Terminal])"),
    "DecisionOracle(budget: 100)": (
        "Shared(reveal: Decision)",
        "Lie(silos: [0], to: Admit)",
    ),
    "Invert(guesses: 256)": ("Bloom()", LEAKED),
    "Preimage()": ("Salted()", LEAKED),
    "StolenToken()": ("Salted()", "Leak(from: Tokens)"),
    "Statistical()": ("Commitment(code: HadamardReedSolomon())", LEAKED),
    "LinearAlgebra()": ("Commitment()", LEAKED),
    "FalseAccept()": ("Commitment()", LEAKED),
    "Strongest()": (BLOCKS, LEAKED),
}


def report(name: str, size: str, small: Cost, large: Cost) -> None:
    print(
        f"{name}: {small.cpu_s:.2f} s and {small.megabytes:.0f} MB for {size}; "
        f"ten times take {large.cpu_s / small.cpu_s:.1f} times, and {large.megabytes:.0f} MB",
        flush=True,
    )


def tenfold(name: str, scheme: str, steps: str) -> None:
    """On enough eyes that starting up and learning are a small part. `{}` stands for their number."""
    rules = (
        "rules: [Rule(metric: Hamming, threshold: 0.38)]"
        if "Bloom" in scheme
        else FIXED
    )

    def on(eyes: int) -> Cost:
        population = f"eyes: {eyes}, captures: 6, public_eyes: 16"
        return run(population, scheme, steps.format(eyes), rest=rules)

    start_s, eyes = on(2).cpu_s, 4
    while (small := on(eyes)).cpu_s < max(0.15, 3 * start_s):
        eyes *= 2
    report(name, f"{eyes} eyes", small, on(10 * eyes))


def growth() -> None:
    """Ten times the records, and so ten times the work, for each step, attack and scheme."""
    for name, steps in STEPS.items():
        tenfold(name, BLOCKS, steps)
    for method, (scheme, before) in ATTACKS.items():
        tenfold(method, scheme, attack(method, before=before))
    for scheme in SCHEMES:
        tenfold(scheme, scheme, GENUINE)


def repeats() -> None:
    """Ten times the repeats, on two records, while the attacker's history grows."""
    tapped = f"Tap(on: Silo(0)), {GENUINE}"
    features = [
        ("Replace", 2000, "Whole()", f"Replace(), {GENUINE}"),
        ("Leaks", 1000, "Whole()", attack("Occlusion()", before=RENEWED)),
        (
            "Dispersed leaks",
            300,
            DISPERSED,
            attack("Occlusion()", before="Leak(from: AnySilos(1)), Replace()"),
        ),
        ("Logins", 500, BLOCKS, attack("Replay()", before=tapped)),
        (
            "Tapped attacks",
            500,
            BLOCKS,
            attack("Occlusion()", before=f"Tap(on: Tally), {RENEWED}"),
        ),
        ("Learned", 100, "Whole()", attack("Learned()", before=RENEWED)),
        (
            "Link",
            100,
            "Whole()",
            f'{RENEWED}, Leak(from: AllSilos), Link(label: "link", method: Bits())',
        ),
        (
            "HillClimb",
            30,
            "Whole()",
            attack("HillClimb(budget: 4)", before="Tap(on: Tally)"),
        ),
        (
            "TallyOracle",
            30,
            "Whole()",
            attack("TallyOracle(budget: 4)", before="Tap(on: Tally), Replace()"),
        ),
        (
            "CentreSearch",
            100,
            "Whole()",
            attack("CentreSearch(budget: 4)", before="Wait(ms: 1)"),
        ),
    ]
    for name, times, scheme, steps in features:
        small, large = (
            run(
                "eyes: 2, captures: 3, public_eyes: 16",
                scheme,
                f"Repeat(times: {count}, steps: [{steps}])",
            )
            for count in (times, 10 * times)
        )
        report(name, f"{times} repeats", small, large)


def sweeps() -> None:
    """Ten times the seeds."""
    features = [
        ("Rows", 200, "eyes: 2", FIXED, GENUINE),
        ("Calibration", 4, "eyes: 200", "rules: [Rule(fmr: 0.01)]", GENUINE),
        ("Impostor", 4, "eyes: 200", FIXED, 'Impostor(label: "impostor")'),
        ("Strongest", 2, "eyes: 8, public_eyes: 200", FIXED, attack("Strongest()")),
    ]
    for name, seeds, population, rules, steps in features:
        small, large = (
            run(
                population,
                BLOCKS,
                steps,
                rest=f"{rules}, sweep: Sweep(seeds: {list(range(count))})",
            )
            for count in (seeds, 10 * seeds)
        )
        report(name, f"{seeds} seeds", small, large)
