//! Probes to try until one is accepted.

use super::{Attack, Learned, Public, Target};
use crate::population::{Field, Texture};
use crate::random::Random;
use crate::scheme::Rule;
use crate::template::{Bits, Capture, Metric, Template};

/// How often noise is passed through the covariance of codes to make a random texture.
const SMOOTHINGS: usize = 3;

/// The ways in, from the likeliest.
pub(super) struct WaysIn {
    target: Target,
    pub tried: usize,
    forged: Vec<Capture>,
}

impl WaysIn {
    /// How many forgeries are tried, before random textures are.
    pub const FORGERIES: usize = 32;

    pub fn new(target: &Target) -> Self {
        Self {
            target: target.clone(),
            tried: 0,
            forged: Vec::new(),
        }
    }

    pub fn next(&mut self, public: &Public, random: &mut Random) -> Template {
        self.tried += 1;
        let (texture, geometry) = (Texture::of(public.eyes()), public.geometry());
        let noise = Template::new(
            geometry,
            Bits::random(geometry.bits(), random),
            Bits::ones(geometry.bits()),
        );
        let smooth = |field: Field, _| texture.covariance.with(&field);
        let stranger = (0..SMOOTHINGS)
            .fold(Field::of_template(&noise), smooth)
            .signs()
            .template();
        if self.tried >= Self::FORGERIES {
            // Forgeries resemble each other, so a record that refused so many needs something else.
            return stranger;
        }
        if self.tried >= self.forged.len() {
            // Under the modified distance, forgeries hide few bits or none.
            let open = Public {
                rule: Rule {
                    metric: Metric::ModifiedHamming,
                    ..public.rule
                },
                ..public.clone()
            };
            self.forged = Learned {}.forge(
                &open,
                &self.target,
                (4 * self.tried).min(Self::FORGERIES),
                random,
            );
        }
        self.forged[self.tried].template.over(&stranger)
    }
}
