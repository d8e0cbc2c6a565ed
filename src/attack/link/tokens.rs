//! Linking rewritten templates with stolen tokens.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Linker;
use crate::attack::Access;
use crate::random::stream;
use crate::scheme::{Batch, Exposure, Scheme, Secret};
use crate::template::{Metric, Reference};

/// Undoes each template with its own token, rewrites both under one token, and compares them as the
/// scheme does.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tokens {}

impl Linker for Tokens {
    /// The enrolment under the common token, as a reference and as a probe.
    type Trace = (Reference, Arc<Batch>);

    fn trace(&self, scheme: &Scheme, record: u32, exposure: &Exposure) -> Option<Self::Trace> {
        let distort = scheme.distortion()?;
        let capture = scheme.preimage(record, exposure, None)?;
        let common = Secret::draw(&mut stream(0, "common token", &[]));
        let reference = Reference::new(distort.reference(&capture, common));
        let probe = Batch::captured([capture], scheme.setting().max_shift);
        Some((reference, scheme.prepare(&probe, Some(common))))
    }

    fn distance(
        &self,
        scheme: &Scheme,
        (old, _): &Self::Trace,
        (_, new): &Self::Trace,
    ) -> Option<f64> {
        Some(
            old.count(new.laid_out()).best(
                scheme.metric(Metric::Daugman),
                scheme.compared().bits(),
                0,
            )[0],
        )
    }

    fn objection(&self, access: &Access, scheme: &Scheme) -> Option<String> {
        if scheme.distortion().is_none() {
            Some("this scheme doesn't rewrite templates under a token".into())
        } else {
            (!access.tokens && !access.probes)
                .then(|| "no token has leaked; put `Leak(from: Tokens)` beside each leak".into())
        }
    }
}
