//! Having the attacker write to the silos, and trying the logins that this is meant to let through.

use std::sync::Arc;

use super::Form;
use super::director::Director;
use super::trials::Trials;
use crate::actors::{Actor, Claim, Intrusion, Message, RecordId, Series};
use crate::attack::Tampering;
use crate::sim::Route;

impl Director<'_> {
    /// One trial for each record. Afterwards the silos hold what they held before.
    pub async fn tamper(&self, ledger: usize, how: Tampering, silos: &[u16]) {
        let (present, is_swap) = (self.present_records(ledger), how == Tampering::Swap {});
        let with_donor = |(at, &record)| {
            Some([
                record,
                if is_swap {
                    self.strangers(&present, at).next()?
                } else {
                    record
                },
            ])
        };
        let records: Vec<[RecordId; 2]> =
            present.iter().enumerate().filter_map(with_donor).collect();
        let intrusion = Arc::new(Intrusion {
            how,
            silos: silos.to_vec(),
            records: records.clone(),
        });
        let order = |ticket| Message::Tamper { ticket, intrusion };
        let (ticket, errand) = self
            .ask(Actor::Attacker, Route::Direct, present, order)
            .await;
        let Some(Message::Tampered { claims, .. }) = errand.reply else {
            return;
        };

        let trial = |&[record, user]: &[RecordId; 2]| {
            let claim = claims.iter().find(|claim| claim.record == record)?;
            Some(Trials::all(if claim.probes.is_some() {
                claim.clone()
            } else {
                self.login(user, record)
            }))
        };
        let trials: Vec<Trials> = records.iter().filter_map(trial).collect();
        // A silo whose pieces have been changed gives other scores, as a lying one does.
        self.stage().intrusions += 1;
        self.present(
            ledger,
            Series::Attack(self.next_series()),
            &trials,
            |_, _, _| {},
        )
        .await;
        self.stage().intrusions -= 1;
        self.ask(Actor::Attacker, Route::Direct, Vec::new(), |done| {
            Message::Restore {
                ticket: done,
                of: ticket,
            }
        })
        .await;
    }

    /// The user of one record claims another, with a capture that was not enrolled if there is one.
    fn login(&self, user: RecordId, record: RecordId) -> Claim {
        let (eye, used) = (
            self.setup.roster.eye(user) as usize,
            self.captures_in_use(user),
        );
        let fresh =
            (0..self.setup.population.captures(eye)).find(|capture| !used.contains(capture));
        let capture = self.setup.population.capture(eye, fresh.unwrap_or(0));
        let probes = Form::of(&self.setup.charter.scheme, true).pack([capture]);
        Claim {
            record,
            probes: Some(probes),
            token: self.token(user),
        }
    }
}
