//! No acceptance that the full, current reference wouldn't give.

use super::Check;
use crate::actors::{Claim, Decision, Finding, Version};
use crate::scheme::{Occasion, Rule, Scheme};
use crate::sim::Micros;
use crate::world::book::Page;

/// One claim, and what came of it.
pub struct Hearing<'a> {
    pub claim: &'a Claim,
    /// The version that was acknowledged when the claim was made. No older one is current.
    pub floor: Version,
    pub finding: &'a Finding,
    pub decision: &'a Decision,
    pub rule: Rule,
    pub time: Micros,
}

/// Compares the accepted probes again, with the template as the authority had it before dividing it.
pub fn wrong_acceptance(scheme: &Scheme, page: &Page, hearing: &Hearing) -> Option<Check> {
    let Hearing {
        claim,
        finding,
        rule,
        ..
    } = *hearing;
    let accepted: Vec<usize> = hearing.decision.accepted.indices().collect();
    if accepted.is_empty() {
        return None;
    }
    let issue = page
        .versions
        .get(&finding.version)
        .and_then(|edition| edition.issue.as_ref());
    let (Some(issue), Some(probes), Some(scores)) = (issue, &claim.probes, &finding.scores) else {
        return Some(Check::WrongAcceptance);
    };
    // A whole batch is already laid out for the matcher, which pays when much of it passed.
    let whole = 8 * accepted.len() >= probes.len() && scheme.binding().is_none();
    let again = if whole {
        probes.clone()
    } else {
        probes.select(&accepted)
    };
    let occasion = Occasion {
        record: claim.record,
        now: hearing.time,
        token: claim.token,
        key: issue.key,
    };
    let truth = scheme.score_whole(&issue.stored, &again, occasion, rule);
    let pairs = accepted.iter().enumerate().map(|(place, &probe)| {
        (
            truth[if whole { probe } else { place }],
            scores.under(rule.metric)[probe],
        )
    });
    if finding.version < hearing.floor || pairs.clone().any(|(truth, _)| !rule.accepts(truth)) {
        Some(Check::WrongAcceptance)
    } else {
        pairs
            .clone()
            .any(|(truth, given)| truth != given)
            .then_some(Check::WrongScore)
    }
}
