//! Putting the words of Bloom filters back in order, as an attacker would.

/// Orders the words of each block of one band so that the phases turn smoothly, whichever way fits better.
pub fn likeliest_order(blocks: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let ordered = [false, true].map(|backwards| {
        let (mut last, mut total) = (None, 0);
        let order = |words: &Vec<usize>| {
            let from = |first: usize| {
                let (chain, cost) = chain(words, first, backwards);
                (
                    cost + last.map_or(0, |last| step(last, chain[0], backwards)),
                    chain,
                )
            };
            let (cost, chain) = (0..words.len().min(16)).map(from).min().unwrap_or_default();
            (last, total) = (chain.last().copied(), total + cost);
            chain
        };
        let chains: Vec<Vec<usize>> = blocks.iter().map(order).collect();
        (total, chains)
    });
    ordered.into_iter().min().unwrap_or_default().1
}

/// From one word, always on to the nearest that is left.
fn chain(words: &[usize], first: usize, backwards: bool) -> (Vec<usize>, u32) {
    let (mut chain, mut total) = (words.to_vec(), 0);
    chain.swap(0, first);
    for at in 1..chain.len() {
        let onward =
            (at..chain.len()).map(|next| (step(chain[at - 1], chain[next], backwards), next));
        let (cost, next) = onward.min().unwrap_or((0, at));
        chain.swap(at, next);
        total += cost;
    }
    (chain, total)
}

/// A turning phase changes its real bit when the two are equal, and otherwise its imaginary one.
fn step(from: usize, to: usize, backwards: bool) -> u32 {
    const REAL: usize = 0x5555;
    let unequal = (from ^ from >> 1) & REAL;
    let expected = (unequal << 1 | (!unequal & REAL)) ^ if backwards { usize::MAX } else { 0 };
    (from ^ to).count_ones() + 2 * ((from ^ to) & !expected).count_ones()
}
