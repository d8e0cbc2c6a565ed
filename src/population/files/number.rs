//! Numbers as NumPy and MATLAB store them.

use super::error::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// How the elements of an array are stored.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub kind: Kind,
    /// 1, 2, 4 or 8.
    pub bytes: usize,
    pub big_endian: bool,
}

impl Number {
    #[inline]
    pub fn unsigned(self, element: &[u8]) -> u64 {
        let word = match *element {
            [a] => u64::from(a),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            _ => u64::from_le_bytes(
                element
                    .try_into()
                    .expect("elements have 1, 2, 4 or 8 bytes"),
            ),
        };
        if self.big_endian {
            word.swap_bytes() >> self.spare_bits()
        } else {
            word
        }
    }

    #[inline]
    pub fn signed(self, element: &[u8]) -> i64 {
        (self.unsigned(element) << self.spare_bits()) as i64 >> self.spare_bits()
    }

    #[inline]
    pub fn value(self, element: &[u8]) -> f64 {
        let word = self.unsigned(element);
        match (self.kind, self.bytes) {
            (Kind::Unsigned, _) => word as f64,
            (Kind::Signed, _) => self.signed(element) as f64,
            (Kind::Float, 2) => half::f16::from_bits(word as u16).into(),
            (Kind::Float, 4) => f32::from_bits(word as u32).into(),
            (Kind::Float, _) => f64::from_bits(word),
        }
    }

    /// Narrows the elements of the array `name` in place to one byte each, all 0 or 1.
    pub fn narrow_to_bits<'a>(
        self,
        name: &'static str,
        data: &'a mut [u8],
    ) -> Result<&'a [u8], Problem> {
        if self.bytes == 1 && data.iter().fold(0, |any, byte| any | byte) <= 1 {
            return Ok(data);
        }
        let count = data.len() / self.bytes;
        for at in 0..count {
            let value = self.value(&data[at * self.bytes..][..self.bytes]);
            // Not a short circuit: a branch on a random bit is mispredicted half the time.
            if (value != 0.0) & (value != 1.0) {
                return Err(Problem::NotBinary { name, value });
            }
            data[at] = u8::from(value == 1.0);
        }
        Ok(&data[..count])
    }

    fn spare_bits(self) -> usize {
        64 - 8 * self.bytes
    }
}
