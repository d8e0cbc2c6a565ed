//! The counts that a label leaves behind. They add up across slices.

use serde::{Deserialize, Serialize};

use super::Measured;
use super::attack::AttackCounts;
use super::audit::AuditCounts;
use super::genuine::GenuineCounts;
use super::identify::{IdentifyCounts, TrawlCounts};
use super::impostor::ImpostorCounts;
use super::link::LinkCounts;
use super::measured::Measure;
use crate::scheme::Rule;

pub(super) trait LabelCounts {
    fn within(counts: &mut Counts) -> &mut Self;
}

macro_rules! counts {
    ($($(#[$doc:meta])* $kind:ident($counts:ty)),* $(,)?) => {
        /// The kind of trial behind a label.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum Kind {
            $($(#[$doc])* $kind,)*
        }

        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum Counts {
            $($kind(Box<$counts>),)*
        }

        impl Counts {
            pub(super) fn new(kind: Kind) -> Self {
                match kind {
                    $(Kind::$kind => Self::$kind(Box::default()),)*
                }
            }

            pub(super) fn merge(&mut self, mut next: Self) {
                match self {
                    $(Self::$kind(counts) => counts.merge(std::mem::take(<$counts>::within(&mut next))),)*
                }
            }

            /// The figures under one of the rules.
            pub fn measure(&self, rule: usize, rules: &[Rule], seed: u64) -> Vec<Measured> {
                match self {
                    $(Self::$kind(counts) => counts.measure(rule, rules, seed),)*
                }
            }
        }

        $(impl LabelCounts for $counts {
            fn within(counts: &mut Counts) -> &mut Self {
                let Counts::$kind(counts) = counts else { unreachable!("a label has one kind") };
                counts
            }
        })*
    };
}

counts! {
    /// Users' own probes.
    Genuine(GenuineCounts),
    /// Other enrolled eyes.
    Impostor(ImpostorCounts),
    /// Forgeries.
    Attack(AttackCounts),
    /// Pairs of leaked enrolments.
    Link(LinkCounts),
    /// Users' probes, each against the whole gallery.
    Identify(IdentifyCounts),
    /// Forgeries, each against the whole gallery.
    Trawl(TrawlCounts),
    /// Forgeries, after each of several breaches. Its rows are of the kind `Attack`.
    Audit(AuditCounts),
}
