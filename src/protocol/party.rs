//! Who takes part.

use std::fmt;

use serde::de::{EnumAccess, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Name;

/// A part of the system, which a scenario can breach, tap, crash or cut off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Party {
    /// Enrols, and then forgets.
    Authority,
    /// Holds pieces.
    Silo(u16),
    /// Knows each record's version, and gives the terminal its reply.
    Tally,
    /// Takes probes.
    Terminal,
    /// One that only some protocol has. A scenario writes just its name.
    Named(Name),
}

/// Whoever sends or receives a message: a `Party`, or someone outside the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the first five are the parties")]
pub enum Actor {
    Authority,
    Silo(u16),
    Tally,
    Terminal,
    Named(Name),
    /// Forges probes.
    Attacker,
    /// The users, the passing of events, and the experimenter who keeps the score.
    World,
}

impl Party {
    /// One of a protocol's own, such as `Party::named("KeyHolder")`.
    pub const fn named(name: &'static str) -> Self {
        Self::Named(Name(name))
    }

    /// Its number, if it is a silo.
    pub fn silo(self) -> Option<u16> {
        if let Self::Silo(silo) = self {
            Some(silo)
        } else {
            None
        }
    }

    /// Reads the rest of a party whose first word has been read.
    pub(crate) fn read<'de, V: VariantAccess<'de>>(word: &str, rest: V) -> Result<Self, V::Error> {
        if word == "Silo" {
            return rest.newtype_variant().map(Self::Silo);
        }
        rest.unit_variant()?;
        let shared = [Self::Authority, Self::Tally, Self::Terminal];
        let shared = shared.into_iter().find(|party| party.word() == word);
        Ok(shared.unwrap_or_else(|| Self::Named(Name::kept(word))))
    }

    /// Its name, without a silo's number.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Authority => "Authority",
            Self::Silo(_) => "Silo",
            Self::Tally => "Tally",
            Self::Terminal => "Terminal",
            Self::Named(Name(name)) => name,
        }
    }
}

impl Actor {
    /// The party that it is, unless it stands outside the system.
    pub fn party(self) -> Option<Party> {
        match self {
            Self::Authority => Some(Party::Authority),
            Self::Silo(silo) => Some(Party::Silo(silo)),
            Self::Tally => Some(Party::Tally),
            Self::Terminal => Some(Party::Terminal),
            Self::Named(name) => Some(Party::Named(name)),
            Self::Attacker | Self::World => None,
        }
    }
}

impl From<Party> for Actor {
    fn from(party: Party) -> Self {
        match party {
            Party::Authority => Self::Authority,
            Party::Silo(silo) => Self::Silo(silo),
            Party::Tally => Self::Tally,
            Party::Terminal => Self::Terminal,
            Party::Named(name) => Self::Named(name),
        }
    }
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silo(silo) => write!(f, "Silo({silo})"),
            other => f.write_str(other.word()),
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.party() {
            Some(party) => party.fmt(f),
            None => write!(f, "{self:?}"),
        }
    }
}

/// In text, any word is a party. A journal numbers the variants of an enum, and so gets an `Actor`.
impl Serialize for Party {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            _ if !serializer.is_human_readable() => Actor::from(*self).serialize(serializer),
            Self::Silo(silo) => serializer.serialize_newtype_variant("Party", 0, "Silo", silo),
            other => serializer.serialize_unit_variant("Party", 0, other.word()),
        }
    }
}

impl<'de> Deserialize<'de> for Party {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return deserializer.deserialize_enum("Party", &[], PartyVisitor);
        }
        let party = Actor::deserialize(deserializer)?.party();
        party.ok_or_else(|| serde::de::Error::custom("this actor is no party"))
    }
}

struct PartyVisitor;

impl<'de> Visitor<'de> for PartyVisitor {
    type Value = Party;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a party, such as `Tally` or `Silo(0)`")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<Party, A::Error> {
        let (crate::ron_text::Word::Any(word), rest) = data.variant()?;
        Party::read(&word, rest)
    }
}
