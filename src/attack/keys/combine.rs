//! Searching all of a record's leaked enrolments, and making probes of what is found.

use super::enrolment::{LeakedEnrolment, Others};
use super::{Context, KeySearch};
use crate::attack::Target;
use crate::attack::forger::Forger;
use crate::scheme::Clue;
use crate::template::{Capture, Template, shifts};
use crate::transform::Lock;

/// How many overheard captures help a search, which tries each at every rotation.
const MOST_CLUES: usize = 2;
/// Two captures are aligned only if they agree this many deviations better than chance.
const ALIGNED_DEVIATIONS: f64 = 4.0;

pub fn forge(
    search: &impl KeySearch,
    target: &Target,
    attempts: usize,
    context: &mut Context,
) -> Vec<Capture> {
    let scheme = context.scheme;
    let mut enrolments: Vec<_> = (target.knowledge.references.values().rev())
        .filter_map(|exposure| LeakedEnrolment::new(scheme, target.record, exposure, target.token))
        .collect();
    open_all(search, &mut enrolments, &target.clues, context);
    context.work.opened = enrolments.iter().any(LeakedEnrolment::is_confirmed);
    let probes = probes(&enrolments, target, context);
    probes
        .into_iter()
        .cycle()
        .take(attempts)
        .map(Into::into)
        .collect()
}

/// Searches each enrolment alone, newest first, so that further leaks take nothing from its
/// search. Then searches the rest with the help of the others, for as long as more open.
fn open_all(
    search: &impl KeySearch,
    enrolments: &mut [LeakedEnrolment],
    clues: &[Clue],
    context: &mut Context,
) {
    let is_done = |all: &[LeakedEnrolment]| all[0].is_confirmed() && all[0].is_whole();
    for at in 0..enrolments.len() {
        enrolments[at].found = search.open(&enrolments[at], context);
        if is_done(enrolments) {
            return;
        }
    }
    check_unconfirmed(enrolments, context.scheme.setting().max_shift);
    let opened =
        |all: &[LeakedEnrolment]| all.iter().flat_map(|each| &each.found).flatten().count();
    // For each enrolment, how many locks were open at its last search with the others.
    let mut searched_with = vec![None; enrolments.len()];
    while let Some(at) = (0..enrolments.len()).find(|&at| {
        enrolments[at].found.contains(&None) && searched_with[at] != Some(opened(enrolments))
    }) {
        let rest = || enrolments[..at].iter().chain(&enrolments[at + 1..]);
        let heard = clues.iter().take(MOST_CLUES).map(|clue| clue.bits.clone());
        let others = Others {
            copies: rest()
                .filter_map(LeakedEnrolment::capture)
                .chain(heard)
                .collect(),
            closed: rest()
                .filter(|other| other.found.iter().all(Option::is_none))
                .collect(),
        };
        if !others.copies.is_empty() || !others.closed.is_empty() {
            enrolments[at].found = search.open_with(&enrolments[at], &others, context);
        }
        searched_with[at] = Some(opened(enrolments));
        if is_done(enrolments) {
            return;
        }
    }
}

/// Bits that no hash confirms may be wrong or inverted. A confirmed enrolment that overlaps them tells.
fn check_unconfirmed(enrolments: &mut [LeakedEnrolment], max_shift: usize) {
    let confirmed = enrolments.iter().filter(|each| each.is_confirmed());
    let confirmed: Vec<_> = confirmed.filter_map(LeakedEnrolment::capture).collect();
    for enrolment in enrolments
        .iter_mut()
        .filter(|each| !each.locks.iter().all(Lock::can_confirm))
    {
        let Some(bits) = enrolment.capture() else {
            continue;
        };
        let overlaps =
            |other: &&Template| 2 * other.count(&bits).valid as usize > bits.mask().count_ones();
        if let Some(other) = confirmed.iter().find(overlaps)
            && aligned(other, &bits, max_shift).is_none()
        {
            let is_inverted = aligned(other, &negative(&bits), max_shift).is_some();
            for found in &mut enrolment.found {
                *found = found.as_ref().filter(|_| is_inverted).map(negative);
            }
        }
    }
}

/// The probes to present in turn. They start from the newest enrolment that opened, which is the
/// likeliest to be in force.
fn probes(enrolments: &[LeakedEnrolment], target: &Target, context: &mut Context) -> Vec<Template> {
    let mut found: Vec<_> = (enrolments.iter())
        .filter_map(|enrolment| Some((enrolment, enrolment.capture()?)))
        .collect();
    found.sort_by_key(|(enrolment, _)| enrolment.found.contains(&None));
    let Some(((newest, bits), older)) = found.split_first() else {
        return vec![target.known(), negative(&target.known())];
    };
    let mut merged = bits.clone();
    for (_, other) in older {
        if let Some(other) = aligned(other, &merged, context.scheme.setting().max_shift) {
            merged = merged.over(&other);
        }
    }
    let mut probes = if newest.is_whole() && newest.is_confirmed() {
        return vec![filled(merged, context)];
    } else if merged == *bits {
        vec![merged]
    } else if is_best_alone(newest, bits, &merged) {
        vec![bits.clone(), merged]
    } else {
        vec![merged, bits.clone()]
    };
    if !newest.is_confirmed() {
        // Without the hash, a template and its negative are equally likely.
        probes.push(negative(&probes[0]));
    }
    probes.extend(older.iter().map(|(_, bits)| bits.clone()));
    probes
}

/// Beside enough exact bits, those of another capture only add errors. A few in each Hadamard block are enough.
fn is_best_alone(enrolment: &LeakedEnrolment, bits: &Template, merged: &Template) -> bool {
    let has_blocks = enrolment.locks[0]
        .offset()
        .is_some_and(|offset| offset.blocks().is_some());
    has_blocks || 2 * bits.mask().count_ones() >= merged.mask().count_ones()
}

/// A capture at the rotation where it clearly agrees with another.
fn aligned(capture: &Template, with: &Template, max_shift: usize) -> Option<Template> {
    let deviations = |rolled: &Template| {
        let count = rolled.count(with);
        (f64::from(count.valid) - 2.0 * f64::from(count.differing))
            / f64::from(count.valid.max(1)).sqrt()
    };
    let (deviations, rolled) = shifts(max_shift)
        .map(|shift| capture.rolled(shift))
        .map(|rolled| (deviations(&rolled), rolled))
        .max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))?;
    // Half a wavelength away, a capture agrees with its own negative, but less strongly.
    (deviations >= ALIGNED_DEVIATIONS).then_some(rolled)
}

/// Predicts the bits that a key didn't rest on, since its replacement may. It is only for whole
/// helper data: beside bits that didn't leak, a prediction would be decoded as errors.
fn filled(bits: Template, context: &mut Context) -> Template {
    let is_eye = context
        .scheme
        .distortion()
        .is_none_or(|distort| distort.keeps_scores());
    match context.public.filter(|_| is_eye) {
        Some(public) => {
            bits.over(&Forger::new(public, &[Clue::partial(bits.clone())]).forge(0, context.random))
        }
        None => bits,
    }
}

fn negative(template: &Template) -> Template {
    let code = &!template.code() & template.mask();
    Template::new(template.geometry(), code, template.mask().clone())
}
