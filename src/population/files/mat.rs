//! Masek's templates in MATLAB's level 5 files.
//!
//! The MAT crates inflate every variable without a bound. This reader inflates a variable only as
//! far as its name, and the two that it needs only after checking their size.

use std::io::{self, Read};

use flate2::bufread::ZlibDecoder;

use super::error::Problem;
use super::number::{Kind, Number};
use crate::template::{Bits, Geometry, Site, Template};

const HEADER_BYTES: usize = 128;
const MATRIX: usize = 14;
const COMPRESSED: usize = 15;
/// Room for a variable's flags, dimensions or name.
const MAX_FIELD_BYTES: usize = 1024;
const SAVE_AGAIN: &str =
    "save it again with `save(file, 'template', 'mask', '-v7')` or scipy.io.savemat";

/// One byte per bit, column by column.
struct Matrix {
    rows: usize,
    width: usize,
    bits: Vec<u8>,
}

pub(super) fn parse(file: &[u8]) -> Result<Template, Problem> {
    let (template, mask) = match variables(file)? {
        [Some(template), Some(mask)] => (template, mask),
        [None, None] => return Err(Problem::Foreign("the variables `template` and `mask`")),
        [None, _] => return Err(Problem::Missing("template")),
        [_, None] => return Err(Problem::Missing("mask")),
    };
    let (rows, width) = (template.rows, template.width);
    if (mask.rows, mask.width) != (rows, width) {
        let cause = format!(
            "`template` is {rows} x {width}, but `mask` is {} x {}",
            mask.rows, mask.width
        );
        return Err(Problem::new(cause, "save them in the same shape"));
    }
    if width % 2 == 1 || width < rows {
        let way_out = "save one row per ring, with real and imaginary bits alternating along it, as in 20 x 480";
        return Err(Problem::new(
            format!("`template` is {rows} x {width}"),
            way_out,
        ));
    }
    let geometry = Geometry::new(2, rows, width / 2)?;
    // Column-major order with alternating parts is the order of our own bits.
    debug_assert_eq!(
        geometry.index(Site {
            plane: 1,
            row: 0,
            column: 1
        }),
        3 * rows
    );
    let pack = |matrix: &Matrix| Bits::from_fn(geometry.bits(), |index| matrix.bits[index] == 1);
    Ok(Template::new(geometry, pack(&template), !&pack(&mask)))
}

/// `template` and `mask`, where the file has them.
fn variables(file: &[u8]) -> Result<[Option<Matrix>; 2], Problem> {
    let (header, mut rest) = file
        .split_at_checked(HEADER_BYTES)
        .ok_or(Problem::damaged("it ends too soon"))?;
    let big_endian = match &header[HEADER_BYTES - 4..] {
        b"\0\x01IM" => false,
        b"\x01\0MI" => true,
        b"\0\x02IM" => return Err(Problem::new("it is a MATLAB 7.3 (HDF5) file", SAVE_AGAIN)),
        _ => return Err(Problem::new("it is not a MATLAB level 5 file", SAVE_AGAIN)),
    };
    let mut found = [None, None];
    while !rest.is_empty() {
        let mut tag = Elements {
            source: &mut rest,
            big_endian,
        };
        let (kind, bytes) = (tag.word()?, tag.word()?);
        let mut body = rest
            .split_off(..bytes)
            .ok_or(Problem::damaged("it ends too soon"))?;
        if kind == MATRIX {
            Elements {
                source: &mut body,
                big_endian,
            }
            .variable(&mut found)?;
        } else if kind == COMPRESSED {
            let mut inflated = Elements {
                source: &mut ZlibDecoder::new(body),
                big_endian,
            };
            if let (MATRIX, _) = (inflated.word()?, inflated.word()?) {
                inflated.variable(&mut found)?;
            }
        }
    }
    Ok(found)
}

/// A stream of tagged data elements.
struct Elements<'a> {
    source: &'a mut dyn Read,
    big_endian: bool,
}

impl Elements<'_> {
    fn variable(&mut self, found: &mut [Option<Matrix>; 2]) -> Result<(), Problem> {
        const OPAQUE: usize = 17;
        const COMPLEX: usize = 0x800;
        let flags = self.words()?.first().copied().unwrap_or(0);
        let class = flags & 0xff;
        if class == OPAQUE {
            return Ok(());
        }
        let shape = self.words()?;
        let (name, slot) = match &self.element(MAX_FIELD_BYTES)?.1[..] {
            b"template" => ("template", 0),
            b"mask" => ("mask", 1),
            _ => return Ok(()),
        };
        let (&[rows, width], 6..=15, 0) = (&shape[..], class, flags & COMPLEX) else {
            let cause = format!("`{name}` is not a full, real matrix of two dimensions");
            return Err(Problem::new(
                cause,
                "save one template to a file, as a matrix of 0 and 1",
            ));
        };
        let count = Geometry::new(1, rows, width)?.bits();
        let (kind, mut data) = self.element(8 * count)?;
        let number = self
            .number(kind)
            .filter(|number| number.bytes * count == data.len());
        let number =
            number.ok_or_else(|| Problem::damaged(format!("`{name}` does not fill its shape")))?;
        // Reaching the end tests the checksum.
        if self.source.read(&mut [0])? > 0 {
            return Err(Problem::damaged(format!("`{name}` is longer than it says")));
        }
        found[slot] = Some(Matrix {
            rows,
            width,
            bits: number.narrow_to_bits(name, &mut data)?.to_vec(),
        });
        Ok(())
    }

    /// The type and data of the next element.
    fn element(&mut self, max_bytes: usize) -> Result<(usize, Vec<u8>), Problem> {
        // Up to four bytes may share eight with their tag.
        let (kind, bytes, stored) = match self.word()? {
            kind @ ..=0xffff => self
                .word()
                .map(|bytes| (kind, bytes, bytes.next_multiple_of(8)))?,
            tag => (tag & 0xffff, tag >> 16, 4),
        };
        if bytes > max_bytes.min(stored) {
            return Err(Problem::damaged("a variable is larger than it says"));
        }
        let mut data = vec![0; bytes];
        self.source.read_exact(&mut data)?;
        io::copy(
            &mut self.source.take((stored - bytes) as u64),
            &mut io::sink(),
        )?;
        Ok((kind, data))
    }

    fn word(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.source.read_exact(&mut bytes)?;
        Ok(self.decode(bytes))
    }

    fn words(&mut self) -> Result<Vec<usize>, Problem> {
        let (_, data) = self.element(MAX_FIELD_BYTES)?;
        Ok(data
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| self.decode(bytes))
            .collect())
    }

    fn decode(&self, bytes: [u8; 4]) -> usize {
        (if self.big_endian {
            u32::from_be_bytes(bytes)
        } else {
            u32::from_le_bytes(bytes)
        }) as usize
    }

    fn number(&self, element_kind: usize) -> Option<Number> {
        let (kind, bytes) = match element_kind {
            1 => (Kind::Signed, 1),
            2 => (Kind::Unsigned, 1),
            3 => (Kind::Signed, 2),
            4 => (Kind::Unsigned, 2),
            5 => (Kind::Signed, 4),
            6 => (Kind::Unsigned, 4),
            7 => (Kind::Float, 4),
            9 => (Kind::Float, 8),
            12 => (Kind::Signed, 8),
            13 => (Kind::Unsigned, 8),
            _ => return None,
        };
        Some(Number {
            kind,
            bytes,
            big_endian: self.big_endian,
        })
    }
}
