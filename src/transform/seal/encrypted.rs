//! Authenticated encryption at rest.

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit, Nonce, Tag};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::envelope::{Envelope, TAG_BITS};
use super::{from_bytes, to_bytes};
use crate::template::{Bits, Geometry, Template};
use crate::transform::{Assembly, Clue, DesignError, Occasion, Seal, Secret, Transform};

/// ChaCha20-Poly1305 under a key that the tally holds. The tally decrypts for every match.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Encrypted<Then> {
    /// What stores the ciphertext.
    pub then: Box<Then>,
}

struct Cipher(Envelope);

impl<Then> Transform for Encrypted<Then> {
    fn add_to(&self, assembly: Assembly) -> Result<Assembly, DesignError> {
        let cipher = Cipher(Envelope::new(assembly.geometry())?);
        assembly.seal("Encrypted", cipher)
    }
}

impl Cipher {
    /// Each enrolment has a fresh key, and each layer of it another size, so no key encrypts twice
    /// and the nonce can be fixed.
    fn keyed(&self, key: Secret) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::new(
            &key.stream("encryption", self.0.body_bits() as u64)
                .random::<[u8; 32]>()
                .into(),
        )
    }

    fn encrypt(&self, body: &Bits, key: Secret, record: u32) -> (Bits, Bits) {
        let mut bytes = to_bytes(body);
        let tag = self.keyed(key).encrypt_inout_detached(
            &Nonce::default(),
            &record.to_le_bytes(),
            (&mut bytes[..]).into(),
        );
        let tag: Tag = tag.expect("a template is far shorter than the cipher's limit");
        (from_bytes(&bytes, body.len()), from_bytes(&tag, TAG_BITS))
    }

    fn keystream(&self, key: Secret) -> Bits {
        self.encrypt(&Bits::zeros(self.0.body_bits()), key, 0).0
    }
}

impl Seal for Cipher {
    fn geometry(&self) -> Geometry {
        self.0.outer
    }

    fn seal(&self, template: &Template, occasion: Occasion) -> Template {
        let key = occasion.key.expect("whoever seals has a key");
        let (body, tag) = self.encrypt(&self.0.flatten(template), key, occasion.record);
        self.0.close(&body, &tag)
    }

    /// The stored bits need not fill the last word, so this encrypts again in place of decrypting bytes.
    fn open(&self, sealed: &Template, occasion: Occasion) -> Option<Template> {
        let ((body, tag), key) = (self.0.parts(sealed)?, occasion.key?);
        let plain = &body ^ &self.keystream(key);
        (self.encrypt(&plain, key, occasion.record).1 == tag).then(|| self.0.unflatten(&plain))
    }

    /// A stream cipher's bits can be read one by one, whatever its tag says.
    fn peek(&self, sealed: &Clue, occasion: Occasion) -> Clue {
        self.0
            .read(&sealed.bits, occasion.key.map(|key| self.keystream(key)))
    }
}
