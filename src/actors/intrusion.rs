//! The attacker writing to silos, and putting back what it found.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::dossiers::Dossiers;
use super::{Actor, Charter, Claim, Message, RecordId, Ticket, Version};
use crate::attack::Tampering;
use crate::random::stream;
use crate::scheme::{Batch, Occasion, Piece};
use crate::sim::Outbox;

/// What the attacker is to write, and where.
#[derive(Debug)]
pub struct Intrusion {
    pub how: Tampering,
    pub silos: Vec<u16>,
    /// Each victim, with a record of another eye.
    pub records: Vec<[RecordId; 2]>,
}

/// Pieces, each with its record, version and number.
pub type Writes = Vec<(RecordId, Version, usize, Arc<Piece>)>;

impl Intrusion {
    /// Overwrites what it can, tells the world which records those are, and returns what was there.
    pub(super) fn carry_out(
        &self,
        ticket: Ticket,
        charter: &Charter,
        dossiers: &mut Dossiers,
        out: &mut Outbox<Message>,
    ) -> BTreeMap<u16, Writes> {
        let scheme = &charter.scheme;
        let (mut written, mut displaced) =
            <(BTreeMap<u16, Writes>, BTreeMap<u16, Writes>)>::default();
        let mut claims = Vec::new();
        for &[record, donor] in &self.records {
            let token = dossiers.target(record).token;
            let Some(((version, victim), (_, donor))) =
                dossiers.stored(record).zip(dossiers.stored(donor))
            else {
                continue;
            };
            let random = &mut stream(charter.seed, "tampering", &[record.into()]);
            let occasion = Occasion {
                record,
                now: out.now(),
                token,
                key: None,
            };
            let (template, own) = self.how.apply(scheme, victim, donor, occasion, random);
            for (number, piece) in scheme.refill(&victim.pieces, &template, random) {
                let holders = scheme.holders(number).map(|silo| silo as u16);
                for silo in holders.filter(|silo| self.silos.contains(silo)) {
                    written
                        .entry(silo)
                        .or_default()
                        .push((record, version, number, piece.clone()));
                    displaced.entry(silo).or_default().push((
                        record,
                        version,
                        number,
                        victim.pieces[&number].clone(),
                    ));
                }
            }
            let probes = own.map(|own| Batch::captured([own], scheme.setting().max_shift));
            claims.push(Claim {
                record,
                probes,
                token,
            });
        }
        overwrite(written, out);
        out.hand(
            Actor::World,
            Message::Tampered {
                ticket,
                claims: claims.into(),
            },
        );
        displaced
    }
}

pub(super) fn overwrite(by_silo: BTreeMap<u16, Writes>, out: &mut Outbox<Message>) {
    by_silo
        .into_iter()
        .for_each(|(silo, writes)| out.hand(Actor::Silo(silo), Message::Overwrite(writes.into())));
}

/// What is written is in the log already.
impl Hash for Intrusion {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.silos, &self.records).hash(state);
    }
}
