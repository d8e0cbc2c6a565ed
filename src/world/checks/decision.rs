//! Every decision is the one that the full, current reference gives.

use super::{Check, oracle};
use crate::protocol::{Claim, Decision, Version};
use crate::scheme::{Occasion, Rule, Scheme};
use crate::sim::Micros;
use crate::world::Finding;
use crate::world::ground_truth::RecordTruth;

/// One claim, and what came of it.
pub struct Case<'a> {
    pub claim: &'a Claim,
    /// The probes to score again.
    pub probes: &'a [usize],
    /// The version that was acknowledged when the claim was made. No older one is current.
    pub floor: Version,
    pub finding: &'a Finding,
    pub decision: &'a Decision,
    pub rule: Rule,
    pub time: Micros,
}

/// Scores the probes with the template as the authority had it before dividing it, and gives the worst that it finds.
pub fn wrong_decision(scheme: &Scheme, record: &RecordTruth, case: &Case) -> Option<Check> {
    let Case {
        claim,
        probes,
        finding,
        decision,
        rule,
        ..
    } = *case;
    if probes.is_empty() {
        return None;
    }
    let version = record.versions.get(&finding.version.max(case.floor));
    let truths = match version
        .and_then(|version| version.issue.as_ref())
        .filter(|issue| !scheme.lacks_device(claim.token, issue.token))
    {
        Some(issue) => {
            let occasion = Occasion {
                record: claim.record.0,
                now: case.time,
                token: claim.token,
                key: issue.key,
            };
            oracle::scores(scheme, &issue.stored, claim, probes, occasion, rule)
        }
        None => vec![f64::INFINITY; probes.len()],
    };
    let given = finding
        .scores
        .as_ref()
        .map(|scores| scores.under(rule.metric));
    let wrong = |(&probe, truth): (&usize, f64)| {
        let is_accepted = !decision.accepted.is_empty() && decision.accepted.get(probe);
        let should_accept = truth <= rule.threshold;
        if is_accepted && (!should_accept || finding.version < case.floor) {
            Some(Check::WrongAcceptance)
        } else if should_accept && !is_accepted {
            Some(Check::WrongRefusal)
        } else {
            given
                .is_some_and(|given| given[probe] != truth)
                .then_some(Check::WrongScore)
        }
    };
    probes.iter().zip(truths).filter_map(wrong).min()
}
