//! Whole schemes, played through their parties.

mod decisions;
mod planting;
mod storage;

use std::sync::Arc;

use super::*;
use crate::protocol::walkthrough::{RECORD, Walkthrough};
use crate::protocol::{Claim, Message};
use crate::random::Random;
use crate::template::{Bits, Count, Site, Template};

fn assemble(design: &str, setting: Setting) -> Result<Scheme, DesignError> {
    let design: Design = crate::ron_text::options().from_str(design).unwrap();
    design.assemble(setting, &CustomSchemes::default())
}

/// Enrols a reference and presents some probes with its token. Gives the messages of that login.
fn log_in(
    scheme: &Scheme,
    rule: Rule,
    reference: &Template,
    probes: &Arc<Batch>,
    random: &mut Random,
) -> Vec<Message> {
    let (enrolment, mut walkthrough) = (
        scheme.enrol(&[reference.clone().into()], 0, 0, random),
        Walkthrough::new(scheme, rule, 0),
    );
    walkthrough.enrol(&enrolment, random);
    walkthrough.messages.clear();
    walkthrough.present(Claim::new(RECORD, probes.clone(), enrolment.token));
    walkthrough
        .messages
        .into_iter()
        .map(|envelope| envelope.message)
        .collect()
}

fn accepted(messages: &[Message]) -> &Bits {
    match messages.last() {
        Some(Message::Outcome {
            decisions: Some(decisions),
            ..
        }) => &decisions[0].accepted,
        other => panic!("no decision: {other:?}"),
    }
}

fn oracle(probe: &Template, reference: &Template, shift: isize) -> Count {
    let geometry = probe.geometry();
    let mut count = Count::default();
    for site in geometry.sites() {
        let column =
            (site.column as isize + shift).rem_euclid(geometry.columns() as isize) as usize;
        let met = reference.get(geometry.index(Site { column, ..site }));
        if let Some((a, b)) = probe.get(geometry.index(site)).zip(met) {
            count.valid += 1;
            count.differing += u32::from(a != b);
        }
    }
    count
}
