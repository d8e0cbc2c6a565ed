//! Linking by breaking both enrolments first.

use serde::{Deserialize, Serialize};

use super::Linker;
use super::bits::best_aligned;
use crate::attack::keys::{Job, KeySearch, lacks_helper_data};
use crate::attack::{Access, LinearAlgebra, Statistical};
use crate::random::stream;
use crate::scheme::{Exposure, Scheme};
use crate::template::Template;

/// Recovers each key, and compares the templates that come with them.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keys {}

/// Why a search doesn't suit a scheme.
fn unfit(search: &impl KeySearch, scheme: &Scheme) -> Option<String> {
    search.unfit(scheme, &scheme.binding()?.empty_locks())
}

impl Linker for Keys {
    type Trace = Template;

    fn trace(&self, scheme: &Scheme, record: u32, exposure: &Exposure) -> Option<Template> {
        let random = &mut stream(
            scheme.setting().public.seed(),
            "linking by keys",
            &[record.into()],
        );
        let mut job = Job::new(scheme, None, random);
        match unfit(&Statistical::default(), scheme) {
            None => job.run(&Statistical::default(), record, exposure),
            Some(_) => job.run(&LinearAlgebra::default(), record, exposure),
        }
    }

    fn distance(&self, scheme: &Scheme, old: &Template, new: &Template) -> Option<f64> {
        best_aligned(old, new, scheme.setting().max_shift)
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        lacks_helper_data(access, scheme).or_else(|| {
            unfit(&Statistical::default(), scheme).and(unfit(&LinearAlgebra::default(), scheme))
        })
    }

    fn cost(&self, _: &Scheme) -> f64 {
        4e4
    }
}
