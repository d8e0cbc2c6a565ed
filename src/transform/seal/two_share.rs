//! One share in a silo, and one on the user's card.

use serde::{Deserialize, Serialize};

use super::authenticate;
use super::envelope::{Envelope, TAG_BITS};
use crate::template::{Bits, Geometry, Template};
use crate::transform::{Assembly, Clue, DesignError, Occasion, Seal, Secret, Transform};

/// The template is the XOR of two shares, which the tally joins. The card is the user's token, and
/// holds the seed of its share. A tag under the tally's key covers both, so neither can be replaced.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TwoShare<Then> {
    /// What stores the share that is not on the card.
    pub then: Box<Then>,
}

struct Sharer(Envelope);

impl<Then> Transform for TwoShare<Then> {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        let sharer = Sharer(Envelope::new(assembly.geometry())?);
        assembly.seal("TwoShare", sharer)
    }
}

impl Sharer {
    fn card_share(&self, card: Secret) -> Bits {
        Bits::random(
            self.0.body_bits(),
            &mut card.stream("share", self.0.body_bits() as u64),
        )
    }
}

impl Seal for Sharer {
    fn geometry(&self) -> Geometry {
        self.0.outer
    }

    fn uses_token(&self) -> bool {
        true
    }

    fn seal(&self, template: &Template, occasion: Occasion) -> Template {
        let (card, key) = occasion
            .token
            .zip(occasion.key)
            .expect("whoever seals has a card and a key");
        let on_card = self.card_share(card);
        let in_silo = &self.0.flatten(template) ^ &on_card;
        self.0.close(
            &in_silo,
            &authenticate(key, occasion.record, &[&in_silo, &on_card], TAG_BITS),
        )
    }

    fn open(&self, sealed: &Template, occasion: Occasion) -> Option<Template> {
        let ((in_silo, tag), on_card) = (self.0.parts(sealed)?, self.card_share(occasion.token?));
        let intact = authenticate(
            occasion.key?,
            occasion.record,
            &[&in_silo, &on_card],
            TAG_BITS,
        ) == tag;
        intact.then(|| self.0.unflatten(&(&in_silo ^ &on_card)))
    }

    fn peek(&self, sealed: &Clue, occasion: Occasion) -> Clue {
        self.0.read(
            &sealed.bits,
            occasion.token.map(|card| self.card_share(card)),
        )
    }
}
