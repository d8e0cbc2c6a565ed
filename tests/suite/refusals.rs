//! Bad scenarios are refused before any work, with their line and their cause.

use irisilo::random::stream;
use irisilo::scenario::{Error, Options, Scenario};
use rand::RngExt;

const GOOD: &str = r#"// A comment, with an accent: é.
Scenario(
    seed: 7,
    population: Synthetic(eyes: 12, captures: 2),
    schemes: [Split(division: Block, silos: 16)],
    rules: [Rule(metric: ModifiedHamming, threshold: 0.431)],
    steps: [
        Enrol(),
        Genuine(label: "genuine"),
        Leak(from: Silos([3])),
        Attack(label: "kept", method: Ising(), attempts: 1),
    ],
    expect: [Rate(label: "kept", at_most: 0.5)],
)
"#;

fn plan(text: &str) -> Result<(), Error> {
    Scenario::parse(text)?.plan(&Options::default()).map(drop)
}

/// What to replace, with what, the line to blame, and part of the cause.
const SLIPS: &[(&str, &str, usize, &str)] = &[
    ("Genuine(", "Genuin(", 9, "did you mean `Genuine`"),
    ("Enrol()", "enroll()", 8, "`Impostor`"),
    ("captures: 2", "capture: 2", 4, "did you mean `captures`"),
    ("seed: 7,", "seed: 7, seed: 8,", 3, "given twice"),
    ("seed: 7,", "seed: 7", 4, "comma is missing"),
    ("seed: 7", "seed = 7", 3, "not `=`"),
    ("seed: 7", "seed: -7", 3, "negative"),
    ("seed: 7", "seed: 7.5", 3, "whole number"),
    ("// A comment", "# A comment", 1, "comments start with"),
    ("    seed", "\u{a0}   seed", 3, "non-breaking"),
    ("seed: 7", "seed:\u{a0}7", 3, "non-breaking"),
    ("seed: 7", "seed: 7\u{200b}", 3, "U+200B"),
    ("eyes: 12", "eyes: 1,000", 4, "as 1000"),
    ("Ising()", "Wolf(stripes: 4000000000)", 11, "at most 64"),
    (
        "2),\n    schemes: [Split(division: Block, silos: 16",
        "2, planes: 1, rows: 1, columns: 1), max_shift: 0,\n    schemes: [Split(division: ZDispersion, silos: 2",
        5,
        "at least 2 bits",
    ),
    ("    seed", "    # seed", 3, "comments start with"),
    (
        "Enrol(),",
        "Enrol(),\n        Replace,",
        9,
        "write `Replace()`",
    ),
    ("Enrol(),", "Enrol()", 9, "comma is missing"),
    ("Ising()", "Ising", 11, "write `Ising()`"),
    ("Block", "Block()", 5, "takes no brackets"),
    ("Block", "\"Block\"", 5, "no quotes"),
    ("\"genuine\"", "“genuine”", 9, "plain double quotes"),
    ("\"genuine\"", "genuine", 9, "double quotes"),
    ("0.431", "NaN", 6, "from 0 to 1"),
    ("0.431", "0,431", 6, "take a point"),
    ("0.431", "0.431, fmr: 0.1", 6, "not both"),
    ("0.5", "5%", 13, "0.05"),
    ("0.5", "50", 13, "50% is 0.5"),
    (", at_most: 0.5", "", 13, "expects nothing"),
    ("at_most: 0.5", "at_most: 0.5, scheme: 1", 13, "from 0 to 0"),
    (
        "Rate(label: \"kept\"",
        "Rate(label: \"keep\"",
        13,
        "`genuine`, `kept`",
    ),
    (
        "label: \"genuine\"",
        "label: \"kept\"",
        11,
        "already labels genuine trials",
    ),
    (
        "[3]",
        "[3, 16]",
        10,
        "no silo 16; they are numbered from 0 to 15",
    ),
    ("Silos([3])", "Tokens", 10, "no tokens"),
    ("Silos([3])", "Silos(3)", 10, "square brackets"),
    ("silos: 16", "silos: 129", 5, "room for 1 to 128 silos"),
    ("silos: 16", "silos: 0", 5, "room for 1 to 128 silos"),
    ("Block", "Grid(rows: 3)", 5, "try 15 or 18"),
    (
        "silos: 16",
        "silos: 16, matching: Central, blind: true",
        5,
        "remove it",
    ),
    ("Enrol(),", "", 9, "put `Enrol()` before"),
    ("Leak(from: Silos([3])),", "", 11, "put a `Leak`"),
    ("Ising()", "Ising(bags: 0)", 11, "`bags`"),
    ("Ising()", "Ising(vertical: NaN)", 11, "`vertical`"),
    (
        "Ising()",
        "Ising(proposals: 18446744073709551615)",
        11,
        "the limit is",
    ),
    (
        "Ising()",
        "Custom(name: \"mine\")",
        11,
        "no attack is registered",
    ),
    ("attempts: 1", "attempts: 0", 11, "from 1 to"),
    ("eyes: 12", "eyes: 0", 4, "from 1 to"),
    (
        "eyes: 12",
        "eyes: 12, rows: 4000, columns: 4000",
        4,
        "1048576 bits",
    ),
    (
        "Synthetic(eyes: 12, captures: 2)",
        "Files(path: \"data\\new\")",
        4,
        "control character",
    ),
    (
        "Synthetic(eyes: 12, captures: 2)",
        "Files(path: \"data\\eyes\")",
        4,
        "with `/`",
    ),
    (
        "Enrol(),",
        "Enrol(), Crash(actor: Silo(99)),",
        8,
        "no silo 99",
    ),
    (
        "Enrol(),",
        "Enrol(), Crash(actor: Attacker),",
        8,
        "`Authority`, `Silo`, `Tally`, `Terminal`",
    ),
    (
        "Enrol(),",
        "Enrol(), Restart(actor: Tally),",
        8,
        "has not crashed",
    ),
    ("Enrol(),", "Enrol(), Network(loss: 1.5),", 8, "from 0 to 1"),
    ("Enrol(),", "Enrol(), UseRule(rule: 1),", 8, "from 0 to 0"),
    (
        "Enrol(),",
        "Enrol(), Repeat(times: 9999, steps: [Repeat(times: 9999, steps: [Heal()])]),",
        8,
        "100000 steps",
    ),
    (
        "    ],\n    expect: [Rate(label: \"kept\", at_most: 0.5)],\n)\n",
        "",
        12,
        "ends before",
    ),
];

#[test]
fn each_slip_is_named_with_its_line() {
    plan(GOOD).unwrap();
    let mut wrong = Vec::new();
    for &(good, bad, blamed, part) in SLIPS {
        assert!(GOOD.contains(good), "{good}");
        let text = GOOD.replacen(good, bad, 1);
        for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
            match plan(&text) {
                Err(Error::Scenario {
                    line,
                    quoted,
                    cause,
                    ..
                }) if line == blamed
                    && cause.contains(part)
                    && quoted
                        == text
                            .trim_start_matches('\u{feff}')
                            .lines()
                            .nth(line - 1)
                            .unwrap_or_default() => {}
                other => wrong.push(format!(
                    "{bad}: {}",
                    other.map_or_else(|error| error.to_string(), |()| "accepted".into())
                )),
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn other_spellings_read_the_same() {
    let good = Scenario::parse(GOOD).unwrap();
    let spellings = [
        format!("\u{feff}{}", GOOD.replace('\n', "\r\n")),
        GOOD.replace('\n', "\r"),
        GOOD.replace("Enrol(),\n", "Enrol(), // One odd line end.\r"),
        GOOD.replace("Scenario(", "("),
        GOOD.replace("    ", "\t"),
        GOOD.replace("0.5", ".5"),
    ];
    spellings
        .iter()
        .for_each(|text| assert_eq!(Scenario::parse(text).unwrap(), good));
    assert_eq!(
        Scenario::parse(&GOOD.replace("0.5", "1")).unwrap(),
        Scenario::parse(&GOOD.replace("0.5", "1.0")).unwrap()
    );
}

#[test]
fn work_and_nesting_past_the_limits_are_refused() {
    let vast = GOOD
        .replace("eyes: 12", "eyes: 3000000")
        .replace("Genuine(", "Impostor(");
    assert!(
        plan(&vast)
            .unwrap_err()
            .to_string()
            .contains("comparisons, and the limit is")
    );
    let nested = |depth| {
        GOOD.replace(
            "Enrol(),",
            &format!(
                "Enrol(), {}Heal(){},",
                "Repeat(times: 1, steps: [".repeat(depth),
                "])".repeat(depth)
            ),
        )
    };
    plan(&nested(16)).unwrap();
    assert!(
        plan(&nested(20_000))
            .unwrap_err()
            .to_string()
            .contains("nested too deeply")
    );
}

#[test]
fn no_mutation_of_a_scenario_panics() {
    let pieces = [
        "(",
        ")",
        "[",
        "]",
        ",",
        ":",
        "\"",
        "\\",
        "é",
        "0",
        "9999999999",
        "-",
        ".",
        "/*",
        "//",
        "\n",
        "r#",
        "inf",
        "#![",
        "'",
    ];
    let refused = (0..4000).filter(|&case| {
        let (random, mut text) = (&mut stream(1, "mutation", &[case]), GOOD.to_owned());
        for _ in 0..random.random_range(1..4) {
            let start = text.floor_char_boundary(random.random_range(0..=text.len()));
            let end = text.floor_char_boundary(start + random.random_range(0..6));
            text.replace_range(start..end, pieces[random.random_range(0..pieces.len())]);
        }
        plan(&text).map_err(|error| error.to_string()).is_err()
    });
    assert!((2000..4000).contains(&refused.count()));
}
