"""How time and memory grow with ten times the work."""

from timing import Cost

from scenario import BLOCKS, DISPERSED, FIXED, attack, run

GENUINE = 'Genuine(label: "genuine")'
RENEWED = "Leak(from: AllSilos), Replace()"


def report(name: str, size: str, small: Cost, large: Cost) -> None:
    print(
        f"{name}: {small.cpu_s:.2f} s and {small.megabytes:.0f} MB for {size}; "
        f"ten times take {large.cpu_s / small.cpu_s:.1f} times, and {large.megabytes:.0f} MB",
        flush=True,
    )


def growth() -> None:
    """Ten times the records, and so ten times the work."""
    features = [
        ("Impostor", 2000, BLOCKS, 'Impostor(label: "impostor", limit: {}000)'),
        ("Identify", 2000, BLOCKS, 'Identify(label: "search", limit: 512)'),
        ("Ising", 1000, DISPERSED, attack("Ising()", 10)),
        ("Learned", 400, DISPERSED, attack("Learned()")),
        ("HillClimb", 64, BLOCKS, attack("HillClimb()", before="Tap(on: Tally)")),
        ("TallyOracle", 64, BLOCKS, attack("TallyOracle()", before="Tap(on: Tally)")),
        (
            "Link",
            1000,
            "Whole()",
            'Leak(from: AllSilos), Replace(), Leak(from: AllSilos), Link(label: "link")',
        ),
        ("Faults", 1000, BLOCKS, f"Network(loss: 0.05, jitter_ms: 3), {GENUINE}"),
        ("64 silos", 1000, "Split(division: RDispersion, silos: 64)", GENUINE),
    ]
    schemes = [
        "Shared()",
        "Fragile()",
        "SIris()",
        "Bloom()",
        "Salted()",
        "Encrypted()",
        "TwoShare()",
        "Watermark()",
        "Commitment()",
        "Vault()",
    ]
    features += [(scheme, 256, scheme, GENUINE) for scheme in schemes] + [
        ("Grit()", 16, "Grit()", GENUINE)
    ]
    for name, eyes, scheme, steps in features:
        rules = (
            "rules: [Rule(metric: Hamming, threshold: 0.38)]"
            if scheme == "Bloom()"
            else FIXED
        )
        small, large = (
            run(f"eyes: {count}", scheme, steps.format(count), rest=rules)
            for count in (eyes, 10 * eyes)
        )
        report(name, f"{eyes} eyes", small, large)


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
