//! One array of a NumPy archive, read as a stream.

use std::io::{BufReader, Read};

use npyz::{DType, Endianness, NpyFile, NpyHeader, Order, TypeChar, TypeStr};

use super::error::Problem;
use super::limits::{MAX_UNPACKED_BYTES, check_bytes};
use super::number::{Kind, Number};
use crate::template::{Bits, Geometry};

const MAX_HEADER_BYTES: usize = 4096;
/// With no more digits than this in a header, the product of its shape fits 64 bits.
const MAX_HEADER_DIGITS: usize = 19;
const MAX_NAME_BYTES: usize = 4 * 1024;

/// An array whose header has been checked against its size.
pub(super) struct Array<R> {
    name: &'static str,
    header: NpyHeader,
    element: TypeStr,
    data: BufReader<R>,
}

/// For each bit of a template, its place in C order.
pub(super) fn c_order(geometry: Geometry) -> Vec<u32> {
    let (rows, columns) = (geometry.rows(), geometry.columns());
    geometry
        .sites()
        .map(|site| ((site.plane * rows + site.row) * columns + site.column) as u32)
        .collect()
}

impl<R: Read> Array<R> {
    /// Reads the header of `source`, which holds `bytes` bytes in all.
    pub fn open(name: &'static str, source: R, bytes: u64) -> Result<Self, Problem> {
        let what = format!("`{name}`, unpacked,");
        let mut data = BufReader::with_capacity(1 << 16, source);
        let text = header_text(&mut data)?;
        // npyz multiplies the shape unchecked, and recurses into brackets.
        let count = |wanted: fn(&u8) -> bool| text[10..].iter().filter(|byte| wanted(byte)).count();
        if count(|byte| b"([{".contains(byte)) > 2 {
            return Err(Problem::new(
                format!("`{name}` is a structured array"),
                "save a plain one",
            ));
        }
        if count(u8::is_ascii_digit) > MAX_HEADER_DIGITS {
            return Err(Problem::damaged(format!(
                "`{name}` claims a shape far over the limit"
            )));
        }
        let header = NpyHeader::from_reader(&text[..])?;
        let (DType::Plain(element), false) = (header.dtype(), header.uses_pickled_array()) else {
            let way_out = "convert it with `.astype(str)` or `.astype(int)` before saving";
            return Err(Problem::new(
                format!("`{name}` holds pickled Python objects"),
                way_out,
            ));
        };
        let data_bytes = header
            .len()
            .saturating_mul(element.num_bytes().unwrap_or(usize::MAX) as u64);
        check_bytes(&what, data_bytes, MAX_UNPACKED_BYTES)?;
        if text.len() as u64 + data_bytes != bytes {
            return Err(Problem::damaged(format!(
                "`{name}` does not fill its shape"
            )));
        }
        Ok(Self {
            name,
            header,
            element,
            data,
        })
    }

    pub fn shape(&self) -> &[u64] {
        self.header.shape()
    }

    /// The bits of `count` templates.
    pub fn bits(mut self, count: usize, geometry: Geometry) -> Result<Vec<Bits>, Problem> {
        let (name, number, len) = (self.name, self.number()?, geometry.bits());
        let mut all = Vec::with_capacity(count);
        if self.header.order() == Order::C {
            let places = c_order(geometry);
            self.runs(len * number.bytes, |run| {
                let bits = number.narrow_to_bits(name, run)?;
                let word = |places: &[u32]| {
                    places
                        .iter()
                        .rev()
                        .fold(0, |word, &at| word << 1 | u64::from(bits[at as usize]))
                };
                all.push(Bits::from_words(places.chunks(64).map(word), len));
                Ok(())
            })?;
        } else {
            all.resize(count, Bits::zeros(len));
            let mut indices = fortran_order(geometry);
            self.runs(count * number.bytes, |run| {
                let index = indices.next().expect("the shape was checked");
                let bits = number.narrow_to_bits(name, run)?;
                all.iter_mut()
                    .zip(bits)
                    .for_each(|(template, &bit)| template.set(index, bit == 1));
                Ok(())
            })?;
        }
        Ok(all)
    }

    /// The filter responses of `count` templates.
    pub fn responses(
        mut self,
        count: usize,
        geometry: Geometry,
    ) -> Result<Vec<Box<[f32]>>, Problem> {
        let (number, len) = (self.number()?, geometry.bits());
        let value =
            |run: &[u8], at: usize| number.value(&run[at * number.bytes..][..number.bytes]) as f32;
        let mut all: Vec<Box<[f32]>> = Vec::with_capacity(count);
        if self.header.order() == Order::C {
            let places = c_order(geometry);
            self.runs(len * number.bytes, |run| {
                all.push(places.iter().map(|&at| value(run, at as usize)).collect());
                Ok(())
            })?;
        } else {
            all.resize(count, vec![0.0; len].into());
            let mut indices = fortran_order(geometry);
            self.runs(count * number.bytes, |run| {
                let index = indices.next().expect("the shape was checked");
                all.iter_mut()
                    .enumerate()
                    .for_each(|(at, response)| response[index] = value(run, at));
                Ok(())
            })?;
        }
        match all
            .iter()
            .position(|response| response.iter().any(|value| !value.is_finite()))
        {
            None => Ok(all),
            Some(at) => Err(Problem::new(
                format!("`response` of template {at} holds NaN or an infinity"),
                "put 0 there, or leave `response` out",
            )),
        }
    }

    /// Strings or whole numbers, as text.
    pub fn names(mut self) -> Result<Vec<String>, Problem> {
        if matches!(
            self.element.type_char(),
            TypeChar::UnicodeStr | TypeChar::ByteStr
        ) {
            if self
                .element
                .num_bytes()
                .is_none_or(|bytes| bytes > MAX_NAME_BYTES)
            {
                return Err(Problem::new(
                    "the names in `eye` are over 1024 letters long",
                    "shorten them",
                ));
            }
            let names = NpyFile::with_header(self.header.clone(), &mut self.data).into_vec()?;
            return self.finish().map(|()| names);
        }
        let (number, mut names) = (self.number()?, Vec::new());
        self.runs(number.bytes, |element| {
            names.push(match (number.kind, number.value(element)) {
                (Kind::Unsigned, _) => number.unsigned(element).to_string(),
                (Kind::Signed, _) => number.signed(element).to_string(),
                (Kind::Float, whole) if whole.fract() == 0.0 => (whole + 0.0).to_string(),
                (Kind::Float, other) => {
                    return Err(Problem::new(
                        format!("`eye` holds {other}"),
                        "save integers or strings",
                    ));
                }
            });
            Ok(())
        })?;
        Ok(names)
    }

    fn number(&self) -> Result<Number, Problem> {
        let bytes = self.element.size_field() as usize;
        let kind = match (self.element.type_char(), bytes) {
            (TypeChar::Bool | TypeChar::Uint, 1 | 2 | 4 | 8) => Kind::Unsigned,
            (TypeChar::Int, 1 | 2 | 4 | 8) => Kind::Signed,
            (TypeChar::Float, 2 | 4 | 8) => Kind::Float,
            _ => {
                let cause = format!("`{}` has the dtype {}", self.name, self.element);
                return Err(Problem::new(
                    cause,
                    "save it as booleans, integers or real floats",
                ));
            }
        };
        Ok(Number {
            kind,
            bytes,
            big_endian: self.element.endianness() == Endianness::Big,
        })
    }

    /// Hands over all the data, `bytes` at a time.
    fn runs(
        &mut self,
        bytes: usize,
        mut take: impl FnMut(&mut [u8]) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let mut run = vec![0; bytes];
        for _ in 0..self.header.len() * self.element.size_field() / bytes as u64 {
            self.data.read_exact(&mut run)?;
            take(&mut run)?;
        }
        self.finish()
    }

    /// The archive tests its checksum on reaching the end.
    fn finish(&mut self) -> Result<(), Problem> {
        match self.data.read(&mut [0])? {
            0 => Ok(()),
            _ => Err(Problem::damaged(format!(
                "`{}` is longer than it says",
                self.name
            ))),
        }
    }
}

/// The index of each bit of a template, in Fortran order.
fn fortran_order(geometry: Geometry) -> impl Iterator<Item = usize> {
    let mut sites: Vec<_> = geometry.sites().collect();
    sites.sort_by_key(|site| (site.column, site.row, site.plane));
    sites.into_iter().map(move |site| geometry.index(site))
}

/// The magic string, version, length and text of a header, if it is of a sane length.
fn header_text(source: &mut impl Read) -> Result<Vec<u8>, Problem> {
    let mut text = vec![0; 12];
    source.read_exact(&mut text)?;
    let bytes = match text[6..] {
        [1, _, a, b, ..] => 10 + usize::from(u16::from_le_bytes([a, b])),
        [_, _, a, b, 0, 0] => 12 + usize::from(u16::from_le_bytes([a, b])),
        _ => usize::MAX,
    };
    if !(12..=MAX_HEADER_BYTES).contains(&bytes) {
        return Err(Problem::damaged("an array has no NumPy header"));
    }
    text.resize(bytes, 0);
    source.read_exact(&mut text[12..])?;
    Ok(text)
}
