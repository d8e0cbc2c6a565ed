//! Finishing one-to-many searches, once every slice of the gallery has answered.

use super::Kind;
use crate::scheme::Rule;
use crate::stats::Hits;
use crate::world::Ledger;

/// Turns a ledger's searches into its trials.
///
/// A user's search succeeds if their own eye passes and beats every other; a forger's, if anyone passes.
pub fn finish(ledger: &mut Ledger, kind: Kind, rules: &[Rule]) {
    for found in std::mem::take(&mut ledger.searches).into_values() {
        let Some(searcher) = found.searcher else {
            continue;
        };
        ledger.unavailable += u64::from(found.unavailable);
        for (at, (rule, [own, other])) in rules.iter().zip(found.best).enumerate() {
            let (column, stranger) = (
                &mut ledger.by_rule[at],
                !found.unavailable && rule.accepts(other),
            );
            let accepted = if kind == Kind::Trawl {
                stranger
            } else {
                !found.unavailable && rule.accepts(own) && own < other
            };
            column.eyes.add(
                searcher,
                Hits {
                    trials: 1,
                    accepted: accepted.into(),
                },
            );
            column.false_positives += u64::from(stranger);
            if own.is_finite() && !found.unavailable {
                column.histogram.add(own);
                column.score.add(own, 1);
            }
        }
    }
}
