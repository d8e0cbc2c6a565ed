//! What has really been done to the system so far. Each attack keeps a copy beside its counts, and
//! verdicts are written from that.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::protocol::{Lie, Party};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Situation {
    /// Attacks that follow one another have the same number.
    pub incident: usize,
    /// The rule in force.
    pub rule: usize,
    pub breach: Breach,
    /// What has been done since the last leak.
    pub remedy: Option<Remedy>,
    /// How many `Forget` steps came before.
    pub forgettings: usize,
    /// How many `Replace` and `Revoke` steps came before.
    pub remedies: usize,
    /// Whether silos hold what the attacker wrote there.
    pub is_tampering: bool,
    /// Whether the silos' contents have changed since they last leaked.
    is_renewed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Breach {
    /// The most silos that have leaked for one record.
    pub silos: usize,
    /// Those of them that are the same for every record.
    pub named_silos: BTreeSet<u16>,
    /// Whether silos leaked before the last remedy too.
    pub earlier_silos: bool,
    pub others: BTreeSet<Holder>,
    /// Whether some leak hit only a share of the records.
    pub is_partial: bool,
    pub taps: BTreeSet<Party>,
    /// Whether users have logged in or searched under a tap.
    pub logins: bool,
    /// Whether they have enrolled again for an audit of the authority.
    pub enrolments: bool,
    /// Whether the terminal sends whatever the attacker likes.
    pub runs_terminal: bool,
    pub liars: BTreeMap<u16, Lie>,
}

/// Who stores something, besides the silos.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Holder {
    Party(Party),
    /// They hold the tokens.
    Users,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remedy {
    pub kind: RemedyKind,
    /// The records for which the authority acknowledged it.
    pub records: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RemedyKind {
    Replacement,
    Revocation,
}

impl Situation {
    /// Whether silos lie, or hold what the attacker wrote.
    pub fn is_dishonest(&self) -> bool {
        self.is_tampering || !self.breach.liars.is_empty()
    }

    /// `most` is how many silos have now leaked for a record since it was enrolled.
    pub fn leak_silos(&mut self, most: usize, named: impl Iterator<Item = u16>) {
        let breach = &mut self.breach;
        if std::mem::take(&mut self.is_renewed) {
            breach.earlier_silos |= breach.silos > 0;
            (breach.silos, breach.named_silos) = Default::default();
        }
        breach.silos = breach.silos.max(most);
        breach.named_silos.extend(named);
        self.remedy = None;
    }

    pub fn leak_from(&mut self, holder: Holder) {
        self.breach.others.insert(holder);
        self.remedy = None;
    }

    pub fn note_logins(&mut self) {
        self.breach.logins |= !self.breach.taps.is_empty();
    }

    pub fn note_remedy(&mut self, kind: RemedyKind, records: u64) {
        (self.remedy, self.is_renewed) = (Some(Remedy { kind, records }), true);
        self.remedies += 1;
    }

    /// Lying silos go on lying.
    pub fn forget(&mut self) {
        self.breach = Breach {
            liars: std::mem::take(&mut self.breach.liars),
            ..Breach::default()
        };
        self.remedy = None;
        self.forgettings += 1;
    }

    /// Adds what another slice saw at the same step.
    pub fn merge(&mut self, other: &Self) {
        let breach = &mut self.breach;
        breach.silos = breach.silos.max(other.breach.silos);
        breach.named_silos.extend(&other.breach.named_silos);
        breach.others.extend(&other.breach.others);
        breach.earlier_silos |= other.breach.earlier_silos;
        breach.logins |= other.breach.logins;
        if let Some((remedy, other)) = self.remedy.as_mut().zip(other.remedy) {
            remedy.records += other.records;
        }
    }

    /// Whether the records stand as they did in `earlier`, and the attacker has all that it had then.
    pub fn continues(&self, earlier: &Self) -> bool {
        let state = |of: &Self| (of.rule, of.forgettings, of.remedies);
        let still_lie = earlier.breach.liars == self.breach.liars;
        state(self) == state(earlier) && still_lie && !self.is_tampering && !earlier.is_tampering
    }
}
