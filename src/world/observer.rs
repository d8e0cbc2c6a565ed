//! What the experimenter learns of a request from the parties, none of whom hears it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::protocol::{Claim, Conclusion, Decision, Message, RecordId, Ruling, Scoring, Version};
use crate::scheme::{Rule, Scheme, Scores};
use crate::sim::Micros;
use crate::template::Counts;
use crate::transform::{Comparison, Damage};

/// What has come in about one try at a presentation.
#[derive(Default)]
pub(super) struct RequestNotes {
    /// For each live claim, if some party scored it.
    scorings: Option<Arc<[Scoring]>>,
    /// Otherwise by piece, its part of each live claim's counts.
    parts: BTreeMap<usize, Arc<[Counts]>>,
    pub conclusion: Option<Arc<Conclusion>>,
    /// When the probes were compared.
    pub time: Micros,
}

/// What was found for one claim.
#[derive(Clone, Debug)]
pub struct Finding {
    pub record: RecordId,
    /// The version that was compared.
    pub version: Version,
    /// `None` if the record is revoked.
    pub scores: Option<Scores>,
    /// What was wrong with the helper data.
    pub damage: Option<Damage>,
    /// How many of the last probes came after a lockout. No rule accepts them.
    pub locked_out: usize,
}

impl RequestNotes {
    pub fn add(&mut self, message: &Message, now: Micros) {
        match message {
            _ if self.conclusion.is_some() => {}
            Message::Scored { scorings, .. } => {
                (self.scorings, self.time) = (Some(scorings.clone()), now)
            }
            Message::Observed { piece, counts, .. } => {
                self.parts.entry(*piece).or_insert_with(|| counts.clone());
            }
            Message::Concluded { conclusion, .. } => self.conclusion = Some(conclusion.clone()),
            _ => {}
        }
    }

    /// One for each claim, once the tally has concluded.
    pub fn findings(
        &self,
        scheme: &Scheme,
        rules: &[Rule],
        claims: &[Claim],
        decisions: &[Decision],
    ) -> Vec<Finding> {
        let mut live = 0..;
        let finding = |((ruling, claim), decision): ((&Ruling, &Claim), &Decision)| {
            let at = ruling.is_live.then(|| live.next()).flatten();
            let scoring = at.and_then(|at| self.scorings.as_ref()?.get(at));
            let mut scores = at.map(|at| match scoring {
                Some(scoring) => scoring.scores.clone(),
                None => scheme.score(
                    &self.comparison(scheme, at, decision),
                    scheme.standings(&claim.probes).as_deref(),
                    rules,
                ),
            });
            if let Some(scores) = &mut scores {
                (scores.probes() - ruling.locked_out..scores.probes())
                    .for_each(|probe| scores.refuse(probe));
            }
            let Ruling {
                record,
                version,
                locked_out,
                ..
            } = *ruling;
            Finding {
                record,
                version,
                scores,
                damage: scoring.and_then(|scoring| scoring.damage),
                locked_out,
            }
        };
        let rulings = self
            .conclusion
            .iter()
            .flat_map(|conclusion| &conclusion.rulings);
        rulings.zip(claims).zip(decisions).map(finding).collect()
    }

    /// A protocol that lets nothing be observed gets its decisions for scores, which the checkers refuse.
    fn comparison(&self, scheme: &Scheme, claim: usize, decision: &Decision) -> Comparison {
        let parts: Vec<&Counts> = self
            .parts
            .values()
            .filter_map(|counts| counts.get(claim))
            .collect();
        scheme.total(&parts).map_or_else(
            || Comparison::Passed(decision.accepted.iter().collect()),
            Comparison::Counted,
        )
    }
}
