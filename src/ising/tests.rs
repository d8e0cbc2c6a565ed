use fearless_simd::prelude::*;
use rand::RngExt;

use super::*;
use crate::random::stream;

const PAPER: Sampling = Sampling {
    vertical: 0.2,
    horizontal: 0.3,
    proposals: 100_000,
    snapshots: 100,
};

fn seeds(sites: usize, share: f64, random: &mut Random) -> Seeds {
    Seeds {
        values: Bits::random(sites, random),
        fixed: Bits::from_fn(sites, |_| random.random_bool(share)),
    }
}

fn estimates(
    lattice: Lattice,
    sampling: Sampling,
    by: Estimate,
    chains: &[&Seeds],
    random: &mut Random,
) -> Vec<Bits> {
    sample(lattice, sampling, chains, random)
        .iter()
        .map(|guess| guess.by(by).clone())
        .collect()
}

/// The logarithm of a state's weight, bond by bond.
fn log_weight(Lattice { rows, columns }: Lattice, sampling: Sampling, state: &Bits) -> f64 {
    let bond = |a, b| {
        if state.get(a) == state.get(b) {
            1.0
        } else {
            -1.0
        }
    };
    let bonds = |site| {
        let below = if site % rows + 1 < rows {
            bond(site, site + 1)
        } else {
            0.0
        };
        sampling.vertical * below
            + sampling.horizontal * bond(site, (site + rows) % (rows * columns))
    };
    (0..rows * columns).map(bonds).sum()
}

/// The paper's algorithm, word for word.
fn oracle(lattice: Lattice, sampling: Sampling, seeds: &Seeds, random: &mut Random) -> Bits {
    let (sites, free) = (
        seeds.fixed.len(),
        (!&seeds.fixed).indices().collect::<Vec<_>>(),
    );
    let mut state = &seeds.values ^ &(&Bits::random(sites, random) & &!&seeds.fixed);
    let mut ones = vec![0; sites];
    for _ in 0..sampling.snapshots {
        for _ in 0..sampling.proposals / u64::from(sampling.snapshots) {
            let next =
                &state ^ &Bits::from_indices(sites, [free[random.random_range(0..free.len())]]);
            let gain = log_weight(lattice, sampling, &next) - log_weight(lattice, sampling, &state);
            if random.random::<f64>() < libm::exp(gain) {
                state = next;
            }
        }
        state.indices().for_each(|site| ones[site] += 1);
    }
    Bits::from_fn(sites, |site| 2 * ones[site] >= sampling.snapshots)
}

/// Pearson's test of `states` against the weights of all states, at six standard deviations.
fn assert_exact(lattice: Lattice, sampling: Sampling, seeds: &Seeds, states: &[&Bits]) {
    let sites = seeds.fixed.len();
    let mut seen = vec![0.0; 1 << sites];
    states
        .iter()
        .for_each(|state| seen[state.words()[0] as usize] += 1.0);
    let weight = |word: u64| match (word ^ seeds.values.words()[0]) & seeds.fixed.words()[0] {
        0 => libm::exp(log_weight(
            lattice,
            sampling,
            &Bits::from_words([word], sites),
        )),
        _ => 0.0,
    };
    let scale = states.len() as f64 / (0..1 << sites).map(weight).sum::<f64>();
    let (mut pearson, mut cells) = (0.0, 0.0_f64);
    for (word, seen) in (0..).zip(seen) {
        let expected = weight(word) * scale;
        assert!(expected > 0.0 || seen == 0.0, "a seed changed");
        if expected > 5.0 {
            pearson += (seen - expected) * (seen - expected) / expected;
            cells += 1.0;
        }
    }
    assert!(
        pearson < cells + 6.0 * (2.0 * cells).sqrt(),
        "{lattice:?} {sampling:?}: {pearson} on {cells}"
    );
}

#[test]
fn last_states_match_exact_enumeration() {
    let random = &mut stream(1, "exact", &[]);
    for (rows, columns) in [
        (1, 1),
        (1, 2),
        (1, 6),
        (5, 1),
        (2, 2),
        (4, 2),
        (3, 3),
        (2, 4),
    ] {
        for (vertical, horizontal) in [
            (0.2, 0.3),
            (0.5, 0.1),
            (-0.4, 0.3),
            (0.25, -0.25),
            (-0.1, -0.3),
            (0.0, 0.4),
        ] {
            let (lattice, sites) = (Lattice { rows, columns }, rows * columns);
            let sampling = Sampling {
                vertical,
                horizontal,
                proposals: 1000,
                snapshots: 1,
            };
            let kinds = [0.0, 0.2, 0.5, 1.0].map(|share| seeds(sites, share, random));
            let chains: Vec<&Seeds> = kinds.iter().cycle().take(40_000).collect();
            let states = estimates(lattice, sampling, Estimate::Last, &chains, random);
            for (first, kind) in kinds.iter().enumerate() {
                assert_exact(
                    lattice,
                    sampling,
                    kind,
                    &states[first..].iter().step_by(4).collect::<Vec<_>>(),
                );
            }
        }
    }
}

#[test]
fn narrow_blocks_match_exact_enumeration() {
    let random = &mut stream(1, "narrow", &[]);
    let (lattice, sampling) = (
        Lattice {
            rows: 3,
            columns: 3,
        },
        Sampling {
            proposals: 300,
            ..PAPER
        },
    );
    let seeds = Seeds {
        values: Bits::from_indices(9, [0, 5]),
        fixed: Bits::from_indices(9, [0, 4, 5]),
    };
    for width in [1, 7, 40, 100, 200] {
        let call = |_| {
            estimates(
                lattice,
                sampling,
                Estimate::Last,
                &vec![&seeds; width],
                random,
            )
        };
        let states: Vec<Bits> = (0..8000 / width).flat_map(call).collect();
        assert_exact(
            lattice,
            sampling,
            &seeds,
            &states.iter().collect::<Vec<_>>(),
        );
    }
}

/// A vote sharpens as a chain runs on, so this also checks each chain's number of proposals.
#[test]
fn votes_match_the_plain_algorithm_whatever_runs_beside_them() {
    let random = &mut stream(1, "vote", &[]);
    let lattice = Lattice {
        rows: 3,
        columns: 6,
    };
    let kinds = [1, 9].map(|fixed| Seeds {
        values: Bits::ones(18),
        fixed: Bits::from_indices(18, 0..fixed),
    });
    let chains: Vec<&Seeds> = kinds.iter().cycle().take(4).collect();
    for (proposals, snapshots) in [(12, 1), (24, 2), (200, 20)] {
        let sampling = Sampling {
            proposals,
            snapshots,
            ..PAPER
        };
        let call = |_| estimates(lattice, sampling, Estimate::Vote, &chains, random);
        let votes: Vec<Bits> = (0..5000).flat_map(call).collect();
        for (first, kind) in kinds.iter().enumerate() {
            let plain: Vec<Bits> = (0..10_000)
                .map(|_| oracle(lattice, sampling, kind, random))
                .collect();
            for site in 0..18 {
                let got = votes[first..]
                    .iter()
                    .step_by(2)
                    .filter(|vote| vote.get(site))
                    .count();
                let want = plain.iter().filter(|vote| vote.get(site)).count();
                assert!(
                    got.abs_diff(want) < 300,
                    "{sampling:?}, site {site}: {got} for {want}"
                );
            }
        }
    }
}

#[test]
fn chains_with_the_same_seeds_are_independent() {
    let random = &mut stream(1, "independent", &[]);
    let free = seeds(1024, 0.0, random);
    let states = estimates(
        Lattice {
            rows: 8,
            columns: 128,
        },
        PAPER,
        Estimate::Last,
        &[&free; 600],
        random,
    );
    let mut distances = Vec::new();
    for (at, state) in states.iter().enumerate() {
        distances.extend(
            states[..at]
                .iter()
                .map(|other| (state ^ other).count_ones()),
        );
    }
    let mean = distances.iter().sum::<usize>() as f64 / distances.len() as f64;
    assert!((mean - 512.0).abs() < 0.3, "{mean}");
    assert!(
        distances
            .iter()
            .all(|distance| distance.abs_diff(512) < 130)
    );
}

#[test]
fn nearly_clamped_chains_get_their_proposals_and_slow_no_others() {
    let random = &mut stream(1, "clamped", &[]);
    let free = seeds(1024, 0.0, random);
    let one_free = |site| Seeds {
        values: Bits::ones(1024),
        fixed: !&Bits::from_indices(1024, [site]),
    };
    let clamped: Vec<Seeds> = (0..50).map(one_free).collect();
    let chains: Vec<&Seeds> = clamped.iter().chain([&free; 3]).collect();
    assert_eq!(
        Block::pack(&chains)
            .iter()
            .map(|block| block.chains.len())
            .collect::<Vec<_>>(),
        [3, 50]
    );
    let cold = Sampling {
        vertical: 9.0,
        horizontal: 9.0,
        proposals: 20,
        snapshots: 1,
    };
    let states = estimates(
        Lattice {
            rows: 8,
            columns: 128,
        },
        cold,
        Estimate::Last,
        &chains,
        random,
    );
    assert!(states[..50].iter().all(|state| state.count_ones() == 1024));
}

#[test]
fn a_tied_vote_gives_one() {
    // With no coupling, a lone site flips at every proposal.
    let sampling = Sampling {
        vertical: 0.0,
        horizontal: 0.0,
        proposals: 6,
        snapshots: 6,
    };
    let random = &mut stream(1, "tie", &[]);
    let free = seeds(1, 0.0, random);
    let votes = estimates(
        Lattice {
            rows: 1,
            columns: 1,
        },
        sampling,
        Estimate::Vote,
        &[&free; 50],
        random,
    );
    assert_eq!(votes, vec![Bits::ones(1); 50]);
}

#[test]
fn every_instruction_set_gives_the_known_answer() {
    for level in crate::simd::levels() {
        let random = &mut stream(1, "known", &[]);
        let mut digest = xxhash_rust::xxh3::Xxh3::new();
        for count in [0, 2, 50, 100, 200, 900] {
            let all: Vec<Seeds> = (0..count).map(|_| seeds(5 * 27, 0.25, random)).collect();
            let (lattice, chains) = (
                Lattice {
                    rows: 5,
                    columns: 27,
                },
                all.iter().collect::<Vec<_>>(),
            );
            let votes = sample_at(
                level,
                lattice,
                Sampling {
                    proposals: 5000,
                    ..PAPER
                },
                &chains,
                random,
            );
            votes
                .iter()
                .flat_map(|guess| guess.vote.words())
                .for_each(|word| digest.update(&word.to_le_bytes()));
        }
        assert_eq!(digest.digest(), 11_393_430_277_089_761_366, "{level:?}");
    }
}

/// The expected word is NumPy's `SFC64` from the same state.
#[test]
fn the_generator_is_sfc64() {
    let word = dispatch!(Level::new(), simd => {
        let [a, b, c, counter] = [1, 2, 3, 4].map(|word| u64x2::splat(simd, word));
        let mut generator = sfc::Sfc { a, b, c, counter };
        (0..100).map(|_| generator.next()[1]).collect::<Vec<_>>()[99]
    });
    assert_eq!(word, 1_810_797_240_513_933_078);
}

/// Fresh, spare and late tosses each carry their weight, and a lane's acceptances don't bunch.
#[test]
fn each_digit_of_a_probability_counts() {
    let random = &mut stream(1, "digits", &[]);
    for one in [0, 7, 8, 9, 14, 15, 17] {
        let mut hits = [0.0; 512];
        let steps = 1 << (one + 4).max(10);
        dispatch!(Level::new(), simd => {
            let (mut coins, all) = (coins::Coins::new(simd, random), u64x8::splat(simd, u64::MAX));
            for _ in 0..steps {
                let accepted = coins.accept(simd, all, |k| if k == one { all } else { !all });
                if crate::lanes::any(simd, accepted) {
                    Bits::from_words(accepted.to_array(), 512).indices().for_each(|lane| hits[lane] += 1.0);
                }
            }
        });
        let chance = 1.0 / f64::from(2 << one);
        let (mean, deviation) = (
            f64::from(steps) * chance,
            (f64::from(steps) * chance * (1.0 - chance)).sqrt(),
        );
        let scores = hits.map(|hits| (hits - mean) / deviation);
        let (sum, squares) = (
            scores.iter().sum::<f64>(),
            scores.iter().map(|z| z * z).sum::<f64>(),
        );
        assert!(
            sum.abs() < 100.0 && (squares - 512.0).abs() < 150.0,
            "digit {one}: {sum}, {squares}"
        );
    }
}
