//! Rankings and limits use the share of records broken, and an attempt that a lockout prevented is no trial.

use rand::RngExt;

use super::generator::{NAMED_ATTACKS, PLAIN, pick};

#[test]
fn risk_is_counted_in_people() {
    super::check("risk is counted in people", 40, |mut draft, random| {
        draft.schemes.push(pick(PLAIN, random));
        draft.add_history(3, random);
        draft.add_row("Genuine", "");
        let (method, attempts) = (pick(&NAMED_ATTACKS[..4], random), random.random_range(2..8));
        let (lockout, mut locked) = (random.random_range(1..4), draft.clone());
        (draft.defences, locked.defences) = (String::new(), format!("lockout: {lockout}"));
        // A lockout stops earlier adaptive attacks early, so they would teach less.
        let fields = format!("method: {method}, attempts: {attempts}, afresh: true");
        let [label, _] = [&mut draft, &mut locked].map(|draft| draft.add_row("Attack", &fields));
        let (open, results) = (draft.run(), locked.run());
        let (Some(open), Some(row)) = (
            open.row(0, &label),
            results.row(0, &label).filter(|row| row.trials > 0),
        ) else {
            return false;
        };
        let (text, records) = (locked.text(), locked.eyes as u64);
        let broken = (row.records_broken.unwrap() * records as f64).round() as u64;
        // A record that was never broken takes exactly as many trials as the lockout allows.
        let allowed = lockout.min(attempts);
        assert_eq!(row.trials + row.locked_out, records * attempts, "{text}");
        assert!(
            (records * allowed..=(records - broken) * allowed + broken * attempts)
                .contains(&row.trials),
            "{text}"
        );
        assert!(
            broken <= row.accepted && row.records_broken <= open.records_broken,
            "{text}"
        );
        for standing in &results.ranking {
            for risk in &standing.incidents {
                for row in risk
                    .labels
                    .iter()
                    .map(|label| results.row(standing.scheme, label).unwrap())
                {
                    assert!(risk.broken >= row.records_broken, "{text}");
                }
                let is_past = risk.high.is_some_and(|high| high > locked.risk_limit);
                assert_eq!(risk.meets_limit == Some(false), is_past, "{text}");
            }
            let shares = standing
                .incidents
                .iter()
                .map(|risk| risk.broken.unwrap_or(1.0));
            assert!(
                (shares.sum::<f64>() / standing.incidents.len() as f64 - standing.mean_risk).abs()
                    < 1e-9,
                "{text}"
            );
        }
        let cost =
            |at: usize| results.ranking[at].mean_risk + results.ranking[at].failed_logins.unwrap();
        assert!(cost(0) <= cost(1), "{text}");
        row.locked_out > 0 && broken > 0
    });
}
