//! What an audit says of each design: the smallest groups that break it, and whom it must trust.

use super::{MAX_SCHEMES, Paragraph};
use crate::report::rates;
use crate::report::study::{Group, Study};
use crate::report::text::{list, percent};
use crate::scenario::Measurement;
use crate::step::{Audited, Broken};

/// By how many standard errors a group must beat no breach on the same records, to break a design.
const CLEAR_LEAD: f64 = 2.5;

/// From this share of records on, a design is broken with no breach at all.
const BROKEN_ANYWAY: f64 = 0.5;

const LIMITS: &str = "A breached server reads and listens, but follows the protocol: `Lie` and `Tamper` show what a silo that cheats can do. \
    The tally gives the verdict, and is always trusted not to change it.";

/// One group's row, where it did worst in the sweep.
struct Finding<'a> {
    audited: &'a Audited,
    broken: Broken,
    /// Whether a silo lied throughout.
    has_liars: bool,
    /// Whether it broke clearly more than no breach did.
    adds: bool,
}

/// A paragraph for each scheme that was audited, or with many schemes one for all.
pub(super) fn paragraphs(study: &Study) -> Vec<Paragraph> {
    let audits = |scheme: &Group| -> Vec<(String, Vec<String>)> {
        let mut labels: Vec<&String> = scheme
            .rows
            .iter()
            .filter(|row| row.audited().is_some())
            .map(|row| &row.step_label)
            .collect();
        let mut seen = std::collections::BTreeSet::new();
        labels.retain(|&label| seen.insert(label));
        let subject = |label: &str| {
            if labels.len() > 1 {
                format!("{} in \"{label}\"", scheme.name)
            } else {
                scheme.name.clone()
            }
        };
        labels
            .iter()
            .filter_map(|label| Some((subject(label), sentences(&findings(scheme, label))?)))
            .collect()
    };
    let all: Vec<_> = study.schemes.iter().flat_map(audits).collect();
    let mut paragraphs: Vec<Paragraph> = if study.schemes.len() > MAX_SCHEMES && !all.is_empty() {
        let line = |(subject, sentences): (String, Vec<String>)| {
            format!("{subject}: {}", sentences.join(" "))
        };
        vec![Paragraph::of("Audit", all.into_iter().map(line))]
    } else {
        all.into_iter()
            .map(|(subject, sentences)| Paragraph::of(format!("Audit of {subject}"), sentences))
            .collect()
    };
    if let Some(last) = paragraphs.last_mut() {
        last.sentences.push(LIMITS.into());
    }
    paragraphs
}

/// The first is that of no breach.
fn findings<'a>(scheme: &Group<'a>, label: &str) -> Vec<Finding<'a>> {
    let is_in_force = |row: &&Measurement| {
        row.step_label == label
            && row
                .attack()
                .is_some_and(|attack| attack.situation.rule == row.rule)
    };
    let rows: Vec<&Measurement> = scheme.rows.iter().copied().filter(is_in_force).collect();
    let mut findings: Vec<Finding> = Vec::new();
    for case in rows.chunk_by(|a, b| a.is_of_case(b)) {
        for found in case.iter().filter_map(|row| Finding::new(row, case[0])) {
            match findings
                .iter_mut()
                .find(|known| known.audited.group.names == found.audited.group.names)
            {
                Some(known) => known.take_worse(found),
                None => findings.push(found),
            }
        }
    }
    findings
}

fn sentences(findings: &[Finding]) -> Option<Vec<String>> {
    let (baseline, groups) = findings.split_first()?;
    let (trusted, servers): (Vec<&Finding>, Vec<&Finding>) = groups
        .iter()
        .partition(|found| found.audited.group.is_trusted);
    let fewest = servers
        .iter()
        .filter(|found| found.adds)
        .map(|found| found.size())
        .min();
    let is_smallest = |found: &&&Finding| {
        found.adds
            && !servers
                .iter()
                .any(|part| part.adds && part.is_part_of(found))
    };
    let smallest: Vec<String> = servers
        .iter()
        .filter(is_smallest)
        .map(|found| found.in_words())
        .collect();
    let holding: Vec<&Finding> = servers
        .iter()
        .copied()
        .filter(|found| fewest.is_none_or(|fewest| found.size() < fewest))
        .collect();

    let queries = match baseline.audited.budget {
        0 => "no queries".into(),
        budget => format!(
            "up to {} for each record",
            if budget == 1 {
                "1 query".into()
            } else {
                format!("{budget} queries")
            }
        ),
    };
    let mut sentences = vec![match baseline.broken.share() {
        _ if baseline.broken.unknown > 0 => format!(
            "With no breach and {queries}, some trials got no decision, so the share of records that fall is not known."
        ),
        _ if baseline.has_liars => format!(
            "With only the silos that lie already, and {queries}, {} of the records fall.",
            baseline.share()
        ),
        share if share >= BROKEN_ANYWAY => format!(
            "It needs no breach: with {queries}, {} of the records fall.",
            percent(share)
        ),
        _ => format!(
            "With no breach and {queries}, {} of the records fall.",
            baseline.share()
        ),
    }];
    if let Some(worst) = holding
        .iter()
        .max_by(|a, b| a.broken.worst_share().total_cmp(&b.broken.worst_share()))
    {
        let who = match holding.iter().map(|found| found.size()).max() {
            Some(size @ 2..) => format!("group of up to {size} servers"),
            _ if servers.len() == 1 => "server".into(),
            _ => "single server".into(),
        };
        sentences.push(if holding.iter().any(|found| found.broken.unknown > 0) {
            format!("Some trials got no decision, so it is not shown that no {who} adds to that.")
        } else if baseline.broken.share() == 1.0 {
            "That leaves nothing for a breach to add.".into()
        } else if worst.broken.share() > baseline.broken.share() {
            format!("No {who} is shown to break it, but {} did better than no breach; more eyes or a larger `budget` would tell.", worst.in_words())
        } else if let Some(listener) = holding.iter().find(|found| found.audited.hears_details) {
            format!("With {queries}, no {who} adds to that. But {} hears more of each query than yes or no, so a larger `budget` may well break it.", listener.audited.group.name())
        } else {
            format!("No {who} adds anything to that.")
        });
    }
    if !smallest.is_empty() {
        sentences.push(format!(
            "The smallest groups that break it: {}.",
            smallest.join("; ")
        ));
    }
    // Such a party can do more than any attack here, so a low figure would mislead.
    let in_words = |found: &&Finding| {
        if found.adds {
            found.in_words()
        } else {
            found.audited.group.name()
        }
    };
    let trusted: Vec<String> = trusted.iter().map(in_words).collect();
    if !trusted.is_empty() {
        sentences.push(format!(
            "It must trust outright, as they see eyes in the clear: {}.",
            list(&trusted)
        ));
    }
    if baseline.audited.has_tokens {
        sentences.push("No user's token or card was stolen; `Leak(from: Tokens)` and an `Attack` show what a thief gains.".into());
    }
    Some(sentences)
}

impl<'a> Finding<'a> {
    fn new(row: &'a Measurement, baseline: &Measurement) -> Option<Self> {
        let (broken, [gained, lost]) = (
            row.broken()?,
            row.attack()?
                .records
                .beside(&baseline.attack()?.records, row.rule),
        );
        let is_clear = gained as f64 - lost as f64 > CLEAR_LEAD * ((gained + lost) as f64).sqrt();
        let takes_the_rest = gained > 0 && broken.broken == broken.records;
        Some(Self {
            audited: row.audited()?,
            broken,
            has_liars: !row.attack()?.situation.breach.liars.is_empty(),
            adds: is_clear || takes_the_rest,
        })
    }

    fn take_worse(&mut self, other: Self) {
        self.adds |= other.adds;
        if other.broken.worst_share() > self.broken.worst_share() {
            self.broken = other.broken;
        }
    }

    fn size(&self) -> usize {
        self.audited.group.names.len()
    }

    fn is_part_of(&self, larger: &Self) -> bool {
        self.size() < larger.size()
            && self
                .audited
                .group
                .names
                .iter()
                .all(|name| larger.audited.group.names.contains(name))
    }

    fn share(&self) -> String {
        let Broken {
            unknown, interval, ..
        } = self.broken;
        rates::of_intruders(self.broken.share(), unknown > 0, interval.high)
    }

    /// Such as "Silo(0) + Silo(1) or the like (100%)".
    fn in_words(&self) -> String {
        let group = &self.audited.group;
        format!(
            "{}{} ({})",
            group.name(),
            if group.stands_for_others {
                " or the like"
            } else {
                ""
            },
            self.share()
        )
    }
}
