//! Guessing a key piece by piece, from what irises look like.

use serde::{Deserialize, Serialize};

use super::enrolment::{LeakedEnrolment, Others};
use super::hadamard::HadamardSearch;
use super::placement::Placement;
use super::vault::VaultSearch;
use super::{Context, KeySearch};
use crate::attack::Access;
use crate::scheme::Scheme;
use crate::template::Template;
use crate::transform::Lock;

/// Each Hadamard block, and each position of a vault, leaves a short list of candidates for a few
/// nearby bits. Picks those that look most like an iris, and decodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Statistical {
    /// The most decodings in one search. There are several if the first fails, or several enrolments leaked.
    pub guesses: u64,
}

impl Default for Statistical {
    fn default() -> Self {
        Self { guesses: 4096 }
    }
}

impl Statistical {
    fn search(
        &self,
        enrolment: &LeakedEnrolment,
        others: Option<&Others>,
        context: &mut Context,
    ) -> Vec<Option<Template>> {
        let placement = enrolment.placement();
        enrolment.open_rest(|lock| {
            let (placement, guesses) = (placement.as_ref()?, self.guesses);
            match lock {
                Lock::Offset(offset) => {
                    let search = HadamardSearch::new(offset, placement, guesses)?;
                    match others {
                        Some(others) => search.open_with(others, context),
                        None => search.open(context),
                    }
                }
                Lock::Points(vault) => {
                    let search = VaultSearch {
                        vault,
                        helper: &enrolment.helper,
                        placement,
                        guesses,
                    };
                    match others {
                        Some(others) => search.open_with(others, context),
                        None => search.open(context),
                    }
                }
            }
        })
    }
}

impl KeySearch for Statistical {
    fn open(&self, enrolment: &LeakedEnrolment, context: &mut Context) -> Vec<Option<Template>> {
        self.search(enrolment, None, context)
    }

    fn open_with(
        &self,
        enrolment: &LeakedEnrolment,
        others: &Others,
        context: &mut Context,
    ) -> Vec<Option<Template>> {
        self.search(enrolment, Some(others), context)
    }

    fn unfit(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        match &scheme.binding()?.empty_locks()[0] {
            Lock::Offset(offset) if offset.blocks().is_none() => {
                Some("this code has no blocks to guess one by one; try `LinearAlgebra()`".into())
            }
            _ => Placement::objection(access, scheme),
        }
    }

    fn effort(&self) -> (u64, f64) {
        (self.guesses, 400.0)
    }
}
