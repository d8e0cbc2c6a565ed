//! `Statistical`'s search of a commitment whose code is made of Hadamard blocks.

use rand::RngExt;

use super::Context;
use super::beam::{Beam, Block, BlockBit, Choice};
use super::chain::Chain;
use super::enrolment::{LeakedEnrolment, Others};
use super::placement::{Placement, sign};
use crate::codes::HadamardReedSolomon;
use crate::template::{Template, shifts};
use crate::transform::Offset;

/// The width of the searches that only pick a rotation.
const NARROW: usize = 16;
/// The widest search, which bounds its memory.
const WIDEST: u64 = 1 << 16;
/// How many of a search's likeliest choices are decoded.
const DECODED_CHOICES: usize = 64;

pub struct HadamardSearch<'a> {
    offset: &'a Offset<'a>,
    code: &'a HadamardReedSolomon,
    placement: &'a Placement,
    blocks: Vec<Block>,
    size: usize,
    guesses: u64,
}

impl<'a> HadamardSearch<'a> {
    /// `None` if the code has no blocks, or too few have leaked to settle the key.
    pub fn new(offset: &'a Offset, placement: &'a Placement, guesses: u64) -> Option<Self> {
        let code = offset.blocks()?;
        let size = offset.bits.len() / code.outer().length();
        let blocks = blocks(offset, size, placement, 0);
        let leaked = blocks.iter().filter(|block| !block.bits.is_empty());
        (leaked.count() >= code.outer().dimension()).then_some(Self {
            offset,
            code,
            placement,
            blocks,
            size,
            guesses,
        })
    }

    pub fn open(&self, context: &mut Context) -> Option<Template> {
        self.open_by_chain(context).or_else(|| {
            self.open_by_beam(
                &Beam::new(&self.blocks, self.size, None, self.placement),
                context,
            )
        })
    }

    pub fn open_with(&self, others: &Others, context: &mut Context) -> Option<Template> {
        let with_copy = others.copies.iter().find_map(|copy| {
            let signs = self.placement.signs(copy);
            self.open_at_best_shift(context, |shift| {
                let copy = self.placement.rolled(&signs, shift);
                Beam::new(&self.blocks, self.size, Some(&copy), self.placement)
            })
        });
        with_copy.or_else(|| {
            others
                .closed
                .iter()
                .find_map(|other| self.open_jointly(other, context))
        })
    }

    /// Searches two enrolments' blocks together. Where they overlap, the sum of their offsets is a
    /// sum of two words and a little noise, so each settles the other.
    fn open_jointly(&self, other: &LeakedEnrolment, context: &mut Context) -> Option<Template> {
        let theirs = blocks(other.locks[0].offset()?, self.size, &other.placement()?, 1);
        self.open_at_best_shift(context, |shift| {
            let mut all = [&self.blocks[..], &theirs].concat();
            for bit in all[self.blocks.len()..]
                .iter_mut()
                .flat_map(|block| &mut block.bits)
            {
                bit.place = self.placement.shifted(bit.place, shift);
            }
            Beam::new(&all, self.size, None, self.placement)
        })
    }

    fn open_at_best_shift(
        &self,
        context: &mut Context,
        beam_at: impl Fn(isize) -> Beam,
    ) -> Option<Template> {
        let (_, beam) = shifts(context.scheme.setting().max_shift)
            .map(beam_at)
            .map(|beam| {
                (
                    beam.search(NARROW, &mut context.work.guesses)[0].log_likelihood,
                    beam,
                )
            })
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        self.open_by_beam(&beam, context)
    }

    /// The cheaper search, for blocks that are sectors of the eye and have mostly leaked.
    fn open_by_chain(&self, context: &mut Context) -> Option<Template> {
        let needed = self.code.outer().dimension();
        let is_full = |block: usize| 4 * self.blocks[block].bits.len() >= self.size;
        let full = (0..self.blocks.len()).filter(|&block| is_full(block));
        let spare = full
            .count()
            .checked_sub(needed)
            .filter(|_| self.placement.is_in_order())?;
        let sums: Vec<f32> = (self.offset.bits.iter())
            .map(|bit| bit.map_or(0.0, |(_, sum)| sign(sum)))
            .collect();
        let chain = Chain::new(&sums, self.size, &self.placement.correlations);
        context.work.guesses += 2 * sums.len() as u64;
        // A slip at one seam spoils every block after it, so most guesses use a short stretch.
        (0..self.guesses.div_ceil(2)).find_map(|_| {
            let extra = (2 * context.random.random_range(1..=4_u32) as usize).min(spare);
            let start = context.random.random_range(0..=(spare - extra) as u32) as usize;
            let drawn = chain
                .draw(context.random)
                .into_iter()
                .filter(|&(block, _)| is_full(block));
            let stretch: Vec<_> = drawn.skip(start).take(needed + extra).collect();
            self.decode(&stretch, context)
        })
    }

    /// Widens the search until the key is found or the widest has failed.
    fn open_by_beam(&self, beam: &Beam, context: &mut Context) -> Option<Template> {
        let widest = (self.guesses / 2).min(WIDEST) as usize;
        [widest / 16, widest].into_iter().find_map(|width| {
            let choices = beam.search(width.max(1), &mut context.work.guesses);
            let best = choices
                .iter()
                .take(DECODED_CHOICES)
                .cycle()
                .take(width / 4 + 1);
            best.enumerate().find_map(|(guess, choice)| {
                let kept = self.trusted_symbols(choice, guess == 0, context);
                self.decode(&kept, context)
            })
        })
    }

    /// All leaked blocks, or a sample that favours the fuller ones. An erasure costs the outer
    /// code half as much as an error.
    fn trusted_symbols(
        &self,
        choice: &Choice,
        all: bool,
        context: &mut Context,
    ) -> Vec<(usize, u16)> {
        let mut ranked: Vec<(f32, usize)> = (self.blocks.iter().enumerate())
            .filter(|(_, block)| !block.bits.is_empty())
            .map(|(number, block)| {
                (
                    block.bits.len() as f32 * context.random.random::<f32>(),
                    number,
                )
            })
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        if !all {
            ranked.truncate(
                self.code.outer().dimension() + 2 * context.random.random_range(1..=5_u32) as usize,
            );
        }
        ranked
            .iter()
            .map(|&(_, block)| (block, choice.symbols[block]))
            .collect()
    }

    /// Tries some blocks' symbols, and their negatives, which look just as much like an iris.
    fn decode(&self, kept: &[(usize, u16)], context: &mut Context) -> Option<Template> {
        [0, self.size as u16].into_iter().find_map(|inversion| {
            let mut symbols = vec![None; self.blocks.len()];
            for &(block, symbol) in kept {
                symbols[block] = Some(symbol ^ inversion);
            }
            context.work.guesses += 1;
            self.offset.confirm(&self.code.decode_symbols(&symbols)?)
        })
    }
}

fn blocks(offset: &Offset, size: usize, placement: &Placement, capture: usize) -> Vec<Block> {
    let bit = |(at, bit): (usize, &Option<(usize, bool)>)| {
        let (site, sum) = (*bit)?;
        let (place, inverted) = placement.locate(site)?;
        Some(BlockBit {
            at,
            place,
            sign: sign(sum ^ inverted),
        })
    };
    let block = |bits: &[_]| Block {
        capture,
        bits: bits.iter().enumerate().filter_map(bit).collect(),
    };
    offset.bits.chunks(size).map(block).collect()
}
