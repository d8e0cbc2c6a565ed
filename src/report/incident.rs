//! What has happened by each attack, read from the scenario's steps.

use std::collections::BTreeSet;

use super::text::{list, one_line, percent, plural};
use crate::scenario::{Actor, Kind, Row, RuleChoice, Scenario, Step, Store};

const REVOCATION: &str = "revocation";

/// Attacks that follow one another, and so face the same situation.
#[derive(Clone, Default)]
pub struct Incident {
    pub labels: Vec<String>,
    /// The rule in force.
    pub rule: usize,
    /// What has been done since the last breach, such as "replacement".
    pub remedy: Option<String>,
    /// How many `Forget` steps came before.
    pub epoch: usize,
    /// How many remedies came before.
    remedies: usize,
    breach: Breach,
    /// Whether its labels come again after another breach or remedy, so that their rows are a mixture.
    is_mixed: bool,
    /// Whether the attacker writes to the silos too.
    is_tampering: bool,
}

#[derive(Clone, Default, PartialEq)]
struct Breach {
    named_silos: BTreeSet<u16>,
    drawn_silos: usize,
    /// Whether silos leaked before the last remedy too.
    earlier_silos: bool,
    stores: BTreeSet<&'static str>,
    taps: BTreeSet<Actor>,
    /// Whether users have logged in under a tap.
    logins: bool,
    liars: BTreeSet<u16>,
    /// Whether some leak hit only a share of the records.
    is_partial: bool,
}

/// The incidents in the order in which they come. A label belongs to the first that has it.
pub fn incidents(scenario: &Scenario) -> Vec<Incident> {
    let mut reader = Reader {
        scenario,
        now: Incident::default(),
        found: Vec::new(),
        is_open: false,
        renewed: false,
    };
    reader.read(&scenario.steps);
    reader.found
}

impl Incident {
    /// Whether the row holds trials of one of its attacks, under the rule in force.
    pub fn has(&self, row: &Row) -> bool {
        row.kind == Kind::Attack
            && row.trials > 0
            && row.rule == self.rule
            && self.labels.contains(&row.label)
    }

    /// Its labels, as one heading.
    pub fn name(&self) -> String {
        match &self.labels[..] {
            [first, _, _, ..] => one_line(&format!("{first} and {} more", self.labels.len() - 1)),
            few => one_line(&few.join(", ")),
        }
    }

    /// Whether an attacker in this incident could also make the attacks of `other`.
    pub fn includes(&self, other: &Self, other_is_earlier: bool) -> bool {
        let had_no_more =
            other_is_earlier && (self.epoch, self.remedies) == (other.epoch, other.remedies);
        let needs_nothing = other.breach == Breach::default() && self.is_open_to_wolves();
        self.rule == other.rule
            && !(other.is_mixed || other.is_tampering || self.is_tampering)
            && (had_no_more || needs_nothing)
    }

    /// Whether a forgery that needs no leak is a fair floor for it. A revoked record accepts nothing.
    pub fn is_open_to_wolves(&self) -> bool {
        !self.is_tampering
            && self
                .remedy
                .as_ref()
                .is_none_or(|remedy| !remedy.starts_with(REVOCATION))
    }

    /// Whether it is the breach of `later`, before any remedy.
    pub fn precedes_remedy_of(&self, later: &Self) -> bool {
        self.remedy.is_none()
            && !self.is_tampering
            && (self.epoch, &self.breach) == (later.epoch, &later.breach)
    }

    /// Whether it is the attack with nothing breached, under the same rule as `other`.
    pub fn is_baseline_of(&self, other: &Self) -> bool {
        self.rule == other.rule && !self.is_mixed && self.breach == Breach::default()
    }

    /// Whether it gives the attacker something of any scheme with so many silos.
    pub fn surely_touches(&self, silos: usize) -> bool {
        self.breach.silos(silos) > 0 || self.breach.taps.iter().any(|&actor| exists(actor, silos))
    }

    /// How many of a scheme's silos have leaked, if that is all that has happened.
    pub fn leaked_silos(&self, silos: usize) -> Option<usize> {
        let Breach {
            named_silos,
            drawn_silos,
            ..
        } = self.breach.clone();
        let is_plain = self.breach
            == Breach {
                named_silos,
                drawn_silos,
                ..Breach::default()
            };
        (is_plain && self.remedy.is_none() && !self.is_mixed && !self.is_tampering)
            .then(|| self.breach.silos(silos))
    }

    /// Such as "with silo 3 leaked, after replacement", for a scheme with so many silos.
    pub fn describe(&self, silos: usize) -> String {
        let remedy = self
            .remedy
            .as_ref()
            .map_or(String::new(), |remedy| format!(", after {remedy}"));
        let later = if self.is_mixed {
            ", and in later rounds"
        } else {
            ""
        };
        let writes = if self.is_tampering {
            " and the stored data rewritten"
        } else {
            ""
        };
        format!(
            "with {}{writes}{remedy}{later}",
            self.breach.describe(silos)
        )
    }
}

impl Breach {
    fn silos(&self, of: usize) -> usize {
        let named = self
            .named_silos
            .iter()
            .filter(|&&silo| usize::from(silo) < of)
            .count();
        named.saturating_add(self.drawn_silos).min(of)
    }

    fn describe(&self, silos: usize) -> String {
        let from_silos = match (self.silos(silos), self.named_silos.first()) {
            (0, _) => None,
            (1, _) if silos == 1 => Some("the only silo".into()),
            (leaked, _) if leaked == silos => Some(format!("all {silos} silos")),
            (1, Some(silo)) if self.drawn_silos == 0 => Some(format!("silo {silo} of {silos}")),
            (leaked, _) => Some(format!("{leaked} of {silos} silos")),
        };
        let earlier = self.earlier_silos.then(|| "older pieces".into());
        let leaked: Vec<String> = from_silos
            .into_iter()
            .chain(earlier)
            .chain(self.stores.iter().map(|&store| store.into()))
            .collect();
        let tapped: Vec<String> = self
            .taps
            .iter()
            .filter(|&&actor| exists(actor, silos))
            .map(named)
            .collect();
        let liars = self
            .liars
            .iter()
            .filter(|&&silo| usize::from(silo) < silos)
            .count();
        let share = if self.is_partial {
            ", for some records"
        } else {
            ""
        };
        let logins = if self.logins {
            " while users logged in"
        } else {
            ""
        };
        let parts = [
            (!leaked.is_empty()).then(|| format!("{} leaked{share}", list(&leaked))),
            (!tapped.is_empty()).then(|| format!("{} tapped{logins}", list(&tapped))),
            (liars > 0).then(|| format!("{} lying", plural(liars as u64, "silo"))),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        if parts.is_empty() {
            "nothing leaked".into()
        } else {
            list(&parts)
        }
    }
}

fn exists(actor: Actor, silos: usize) -> bool {
    !matches!(actor, Actor::Silo(silo) if usize::from(silo) >= silos)
}

fn named(actor: &Actor) -> String {
    match actor {
        Actor::Silo(silo) => format!("silo {silo}"),
        actor => format!("the {actor}").to_lowercase(),
    }
}

struct Reader<'a> {
    scenario: &'a Scenario,
    now: Incident,
    found: Vec<Incident>,
    /// Whether the last step began or joined the last incident.
    is_open: bool,
    /// Whether the silos' contents have changed since they last leaked.
    renewed: bool,
}

impl Reader<'_> {
    fn read(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Attack { label, .. } => self.attack(label),
                Step::Tamper { label, silos, .. } => self.tamper(label, silos),
                Step::Repeat { times, steps } => (0..*times).for_each(|_| self.read(steps)),
                Step::Meanwhile { steps, .. } => self.read(steps),
                step => {
                    self.is_open = false;
                    self.follow(step);
                }
            }
        }
    }

    fn attack(&mut self, label: &String) {
        let now = &self.now;
        if let Some(first) = self
            .found
            .iter_mut()
            .find(|incident| incident.labels.contains(label))
        {
            first.is_mixed |= (&first.breach, &first.remedy) != (&now.breach, &now.remedy);
            return;
        }
        if !std::mem::replace(&mut self.is_open, true) {
            self.found.push(now.clone());
        }
        self.found
            .last_mut()
            .into_iter()
            .for_each(|incident| incident.labels.push(label.clone()));
    }

    /// It leaks what it rewrites, and is an incident of its own.
    fn tamper(&mut self, label: &String, silos: &[u16]) {
        self.leak(
            &if silos.is_empty() {
                Store::AllSilos
            } else {
                Store::Silos(silos.into())
            },
            1.0,
        );
        (self.is_open, self.now.is_tampering) = (false, true);
        self.attack(label);
        (self.is_open, self.now.is_tampering) = (false, false);
    }

    fn follow(&mut self, step: &Step) {
        let now = &mut self.now;
        match step {
            Step::Leak { from, share } => self.leak(from, *share),
            Step::Tap { on } => drop(now.breach.taps.insert(*on)),
            Step::Genuine { .. } => now.breach.logins |= !now.breach.taps.is_empty(),
            Step::Lie { silos, .. } => now.breach.liars.extend(silos),
            Step::Honest {} => now.breach.liars.clear(),
            Step::Replace { share, .. } => self.remedy("replacement", *share),
            Step::Revoke { share, .. } => self.remedy(REVOCATION, *share),
            Step::Forget {} => {
                now.breach = Breach {
                    liars: std::mem::take(&mut now.breach.liars),
                    ..Breach::default()
                };
                (now.remedy, now.epoch) = (None, now.epoch + 1);
            }
            Step::UseRule {
                rule: RuleChoice::Index(rule),
            } => now.rule = *rule,
            Step::UseRule {
                rule: RuleChoice::Spelled(rule),
            } => {
                now.rule = self
                    .scenario
                    .all_rules()
                    .iter()
                    .position(|known| known == rule)
                    .unwrap_or(0);
            }
            _ => {}
        }
    }

    fn remedy(&mut self, name: &str, share: f64) {
        let part = if share < 1.0 {
            format!(" of {} of the records", percent(share))
        } else {
            String::new()
        };
        (self.now.remedy, self.renewed) = (Some(format!("{name}{part}")), true);
        self.now.remedies += 1;
    }

    fn leak(&mut self, from: &Store, share: f64) {
        let breach = &mut self.now.breach;
        if matches!(from, Store::Silos(_) | Store::AnySilos(_) | Store::AllSilos)
            && std::mem::take(&mut self.renewed)
        {
            breach.earlier_silos |= breach.silos(usize::MAX) > 0;
            (breach.named_silos, breach.drawn_silos) = Default::default();
        }
        match from {
            Store::Silos(silos) => breach.named_silos.extend(silos),
            Store::AnySilos(count) => {
                breach.drawn_silos = breach.drawn_silos.saturating_add(*count)
            }
            Store::AllSilos => breach.drawn_silos = usize::MAX,
            Store::Tally => drop(breach.stores.insert("what the tally stores")),
            Store::Terminal => drop(breach.stores.insert("what the terminal stores")),
            Store::Tokens => drop(breach.stores.insert("any tokens")),
        }
        breach.is_partial |= share < 1.0;
        self.now.remedy = None;
    }
}
