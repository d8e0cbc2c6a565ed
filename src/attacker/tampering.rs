//! The attacker works out what to write to silos.

use std::collections::BTreeMap;

use super::knowledge::View;
use super::{Attacker, Task, TaskKind};
use crate::attack::Tampering;
use crate::protocol::{Claim, Party, RecordId, Write};
use crate::random::stream;
use crate::scheme::{Batch, Occasion, Secret};
use crate::sim::Micros;

#[derive(Hash)]
pub struct Rewrite {
    pub how: Tampering,
    pub silos: Vec<u16>,
    /// Each victim, with the record that may be copied over it.
    pub records: Vec<[RecordId; 2]>,
    pub now: Micros,
}

#[derive(Default, Hash)]
pub struct Rewritten {
    /// By silo, what to write there.
    pub writes: BTreeMap<u16, Vec<Write>>,
    /// By silo, what was there before.
    pub originals: BTreeMap<u16, Vec<Write>>,
    /// The records that are changed, each with the attacker's own claim if it is the one to log in.
    pub claims: BTreeMap<RecordId, Option<Claim>>,
}

/// Asks for the newest of the tally's keys to a record that the attacker has.
#[derive(Hash)]
pub struct KnownKey(pub RecordId);

impl Task for KnownKey {
    const KIND: TaskKind = TaskKind::Tamper;
    type Output = Option<Secret>;

    fn run(&self, Attacker { knowledge, .. }: &mut Attacker) -> Option<Secret> {
        let references = knowledge.of(self.0, View::ALL).references;
        references.values().rev().find_map(|exposure| exposure.key)
    }
}

impl Task for Rewrite {
    const KIND: TaskKind = TaskKind::Tamper;
    type Output = Rewritten;

    fn run(
        &self,
        Attacker {
            config, knowledge, ..
        }: &mut Attacker,
    ) -> Rewritten {
        let (scheme, mut rewritten) = (&config.scheme, Rewritten::default());
        knowledge.begin_lesson();
        knowledge.has_rewritten = true;
        for &[record, donor] in &self.records {
            let targets = [record, donor].map(|record| knowledge.target(record, View::ALL));
            let newest = targets.each_ref().map(|target| {
                let mut known = target.knowledge.references.iter();
                known.rfind(|(_, exposure)| !exposure.pieces.is_empty())
            });
            let [Some((&version, victim)), Some((_, donor))] = newest else {
                continue;
            };
            let (token, random) = (
                targets[0].token,
                &mut stream(config.seed, "tampering", &[record.into()]),
            );
            let occasion = Occasion {
                record: record.0,
                now: self.now,
                token,
                key: None,
            };
            let (template, own) = self.how.apply(scheme, victim, donor, occasion, random);
            for (number, piece) in scheme.refill(&victim.pieces, &template, random) {
                let holders = scheme.holders(number).into_iter().filter_map(Party::silo);
                for silo in holders.filter(|silo| self.silos.contains(silo)) {
                    let original = victim.pieces[&number].clone();
                    rewritten.writes.entry(silo).or_default().push((
                        record,
                        version,
                        number,
                        piece.clone(),
                    ));
                    rewritten
                        .originals
                        .entry(silo)
                        .or_default()
                        .push((record, version, number, original));
                }
            }
            let claim = |own| {
                Claim::new(
                    record,
                    Batch::captured([own], scheme.setting().max_shift),
                    token,
                )
            };
            rewritten.claims.insert(record, own.map(claim));
        }
        rewritten
    }
}
