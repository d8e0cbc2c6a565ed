//! Linking by breaking both enrolments first.

use serde::{Deserialize, Serialize};

use super::Linker;
use super::bits::best_aligned;
use crate::attack::keys::{Context, KeySearch, LeakedEnrolment, Placement, lacks_helper_data};
use crate::attack::{Access, LinearAlgebra, Statistical};
use crate::random::stream;
use crate::scheme::{Exposure, Scheme};
use crate::template::Template;

/// Recovers each key, and compares the templates that come with them.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keys {}

impl Linker for Keys {
    type Trace = Template;

    fn trace(&self, scheme: &Scheme, record: u32, exposure: &Exposure) -> Option<Template> {
        let random = &mut stream(
            scheme.setting().public.seed(),
            "linking by keys",
            &[record.into()],
        );
        let mut context = Context::new(scheme, None, random);
        let mut leaked = LeakedEnrolment::new(scheme, record, exposure, None)?;
        leaked.found = match leaked.locks[0].offset() {
            Some(offset) if offset.blocks().is_none() => {
                LinearAlgebra::default().open(&leaked, &mut context)
            }
            _ => Statistical::default().open(&leaked, &mut context),
        };
        leaked.capture()
    }

    fn distance(&self, scheme: &Scheme, old: &Template, new: &Template) -> Option<f64> {
        best_aligned(old, new, scheme.setting().max_shift)
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        lacks_helper_data(access, scheme).or_else(|| Placement::objection(access, scheme))
    }

    fn cost(&self, _: &Scheme) -> f64 {
        4e4
    }
}
