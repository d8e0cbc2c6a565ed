//! No decision, no attack, a weak attack and no hit never show as 0%, lower a risk or earn a tick.

use irisilo::report::table;
use irisilo::scenario::{Kind, Results};
use rand::RngExt;

use super::generator::{Draft, FAULTS, NAMED_ATTACKS, pick};

#[test]
fn unknown_is_never_safe() {
    super::check("unknown is never safe", 40, |mut draft, random| {
        draft
            .schemes
            .push("Split(division: Block, silos: 4)".into());
        draft.add_history(3, random);
        let mut faulty = draft.clone();
        faulty.steps.push(pick(FAULTS, random));
        // These present the same probes with and without faults.
        let method = pick(
            if random.random_bool(0.15) {
                &["Strongest()"]
            } else {
                &NAMED_ATTACKS[..5]
            },
            random,
        );
        let [label, _] = [&mut draft, &mut faulty].map(|draft| draft.add_attack(&method, 2));
        draft.add_row("Impostor", "limit: 30");
        faulty.add_row("Impostor", "limit: 30");
        let (calm, outage) = (draft.run(), faulty.run());
        nothing_unknown_reassures(&calm, &draft);
        nothing_unknown_reassures(&outage, &faulty);
        let Some((calm, outage)) = calm.row(0, &label).zip(outage.row(0, &label)) else {
            return false;
        };
        if method != "Strongest()" && !draft.defences.contains("lockout") {
            assert!(
                outage.high >= calm.rate && outage.records_broken_high >= calm.records_broken_high,
                "{}",
                faulty.text()
            );
        }
        outage.unavailable > 0
    });
}

fn nothing_unknown_reassures(results: &Results, draft: &Draft) {
    let text = draft.text();
    for row in &results.rows {
        assert!(row.fmr != Some(0.0), "{text}");
        if matches!(row.kind, Kind::Attack | Kind::Impostor) {
            let worst = (row.accepted + row.unavailable) as f64 / row.trials.max(1) as f64;
            assert!(
                row.trials == 0 || (row.high >= Some(worst) && row.high > Some(0.0)),
                "{row:?}\n{text}"
            );
            assert!(
                row.unavailable < row.trials || (row.rate, row.records_broken) == (None, None),
                "{row:?}\n{text}"
            );
        }
    }
    for standing in &results.ranking {
        for risk in &standing.incidents {
            let rows: Vec<_> = risk
                .labels
                .iter()
                .map(|label| results.row(standing.scheme, label).unwrap())
                .collect();
            let met_strongest = rows.iter().any(|row| row.chosen);
            assert!(
                risk.meets_limit != Some(true)
                    || (met_strongest && risk.high <= Some(draft.risk_limit)),
                "{text}"
            );
            if rows.iter().all(|row| row.unavailable == row.trials) {
                assert!(risk.high.is_none_or(|high| high == 1.0), "{text}");
                assert!(
                    standing.mean_risk * standing.incidents.len() as f64 >= 0.999,
                    "{text}"
                );
            }
        }
        let every = standing
            .incidents
            .iter()
            .all(|risk| risk.meets_limit == Some(true));
        assert_eq!(standing.meets_limit == Some(true), every, "{text}");
    }
    let table = table(results);
    let (rows, verdict) = table.split_once("\nVerdict\n").unwrap();
    let ranking = rows.split_once("\nRanking\n").unwrap_or_default().1;
    assert_eq!(ranking.is_empty(), results.ranking.is_empty(), "{table}");
    // The first figure of a scheme's line is its FNMR, which may well be 0.
    let shows_zero = |line: &str| {
        line.split_whitespace()
            .filter(|word| word.contains('%'))
            .skip(1)
            .any(|word| word.starts_with("0%"))
    };
    assert!(
        !ranking.lines().any(shows_zero) && !table.contains("FMR 0%"),
        "{table}"
    );
    assert!(
        !verdict.contains("strongest")
            && (draft.text().contains("Strongest") || !verdict.contains("which chose")),
        "{table}"
    );
}
