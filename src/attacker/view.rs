//! Parts of its knowledge that the attacker may set aside, since a clue can mislead an attack.

use crate::attack::Knowledge;

/// What an attack is not shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ignored {
    Nothing,
    /// Their queries, and what those made the taps hear.
    EarlierAttacks,
    Logins,
    Stores,
    OlderEnrolments,
    NewestEnrolment,
}

impl Ignored {
    /// Takes it out of one record's knowledge. Earlier attacks are left out when that is put together.
    pub(super) fn remove_from(self, knowledge: &mut Knowledge) {
        let leaked = knowledge
            .references
            .iter()
            .rfind(|(_, exposure)| exposure.has_material());
        let newest = leaked.map(|(&version, _)| version);
        let is_ignored = |version: u64| match self {
            Self::Nothing | Self::EarlierAttacks | Self::Logins => false,
            Self::Stores => true,
            Self::OlderEnrolments => Some(version) != newest,
            Self::NewestEnrolment => Some(version) == newest,
        };
        for (_, exposure) in knowledge
            .references
            .iter_mut()
            .filter(|(version, _)| is_ignored(**version))
        {
            // The token is still needed to undo the logins that were heard under it.
            *exposure = crate::scheme::Exposure {
                token: exposure.token,
                ..Default::default()
            };
        }
        if self == Self::Logins {
            knowledge.probes.clear();
        }
    }
}
