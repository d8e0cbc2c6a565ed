//! An ideal cipher, and a silo that keeps references under it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::protocol::{Exposure, Opaque, Piece, Prepared, Storage};
use crate::random::Random;
use crate::template::{Bits, Geometry, Reference, Template};
use crate::transform::{Clue, Secret};

/// It encrypts, and no attack can get the secret key from it.
#[derive(Clone, Copy, Hash)]
pub(super) struct PublicKey(Secret);

#[derive(Clone, Hash)]
pub(super) struct Ciphertext<T> {
    plain: T,
    key: PublicKey,
}

pub(super) type EncryptedProbes = Ciphertext<Prepared>;

pub(super) struct EncryptedStore {
    pub geometry: Geometry,
    pub bytes: u64,
}

impl PublicKey {
    /// For the authority, which has made the pair.
    pub fn secret_key(self) -> Secret {
        self.0
    }
}

impl<T> Ciphertext<T> {
    pub fn new(plain: T, key: PublicKey) -> Self {
        Self { plain, key }
    }

    pub fn public_key(&self) -> PublicKey {
        self.key
    }

    pub fn decrypt(&self, key: Option<Secret>) -> Option<&T> {
        (key == Some(self.key.0)).then_some(&self.plain)
    }

    /// For computing on it. Whatever comes of that must be encrypted again.
    pub fn inside(&self) -> &T {
        &self.plain
    }
}

impl EncryptedStore {
    fn piece(&self, stored: &Template, key: PublicKey) -> Piece {
        Piece::new(
            Ciphertext::new(Reference::new(stored.clone()), key),
            self.bytes,
        )
    }
}

fn ciphertext(pieces: &BTreeMap<usize, Arc<Piece>>) -> Option<&Ciphertext<Reference>> {
    Some(pieces.get(&0)?.contents.get())
}

impl Storage for EncryptedStore {
    fn pieces(&self) -> usize {
        1
    }

    fn divide(&self, stored: &Template, random: &mut Random) -> Vec<Piece> {
        vec![self.piece(stored, PublicKey(Secret::draw(random)))]
    }

    fn refill(
        &self,
        pieces: &BTreeMap<usize, Arc<Piece>>,
        stored: &Template,
        _: &mut Random,
    ) -> Vec<Piece> {
        Vec::from_iter(ciphertext(pieces).map(|old| self.piece(stored, old.key)))
    }

    fn join(&self, exposure: &Exposure) -> Clue {
        match ciphertext(&exposure.pieces).and_then(|stored| stored.decrypt(exposure.key)) {
            Some(reference) => Clue::whole(reference.template().clone()),
            None => Clue::nothing(self.geometry),
        }
    }

    fn overhear(&self, parts: &[(usize, &Opaque)], key: Option<Secret>) -> Vec<Vec<Template>> {
        let prepared = parts[0].1.get::<EncryptedProbes>().decrypt(key);
        let batch = prepared.and_then(|prepared| prepared.probes.as_ref());
        batch.map_or(Vec::new(), |batch| {
            (0..batch.len())
                .map(|probe| batch.views(probe).into())
                .collect()
        })
    }

    fn face_value(&self, exposure: &Exposure) -> Template {
        let (geometry, bits) = (self.geometry, self.geometry.bits());
        let noise =
            |stored: &Ciphertext<_>| Bits::random(bits, &mut stored.key.0.stream("ciphertext", 0));
        ciphertext(&exposure.pieces).map_or(Template::blank(geometry), |stored| {
            Template::new(geometry, noise(stored), Bits::ones(bits))
        })
    }

    /// Nothing authenticates a ciphertext, and its bits can be flipped under the encryption.
    fn rewritable(&self, exposure: &Exposure) -> Template {
        ciphertext(&exposure.pieces).map_or(Template::blank(self.geometry), |stored| {
            stored.plain.template().clone()
        })
    }
}
