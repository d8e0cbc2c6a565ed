//! Random faults among a scenario's steps.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::protocol::Party;
use crate::random::Random;
use crate::sim::Network;
use crate::step::{
    Crash, Enrol, Genuine, Heal, Leak, Meanwhile, Partition, Repeat, Replace, Restart, Revoke,
    Step, Store, Wait,
};

/// Longer than any fault below, and than the retries that it causes.
const CALM_MS: f64 = 600_000.0;

/// The steps with faults among them; then calm, and a last round of logins that must succeed.
pub fn disturbed(steps: &[Step], own_parties: &[Party], random: &mut Random) -> Vec<Step> {
    let (mut disturbed, mut enrolled) = (Vec::new(), false);
    // Each run has its own mix, so that rare kinds of fault also get runs to themselves.
    let kinds: Vec<u8> = (0..6).filter(|_| random.random_bool(0.6)).collect();
    for step in steps {
        let takes_time = step.get().label().is_some()
            || matches!(
                step,
                Step::Enrol(Enrol { .. })
                    | Step::Replace(Replace { .. })
                    | Step::Repeat(Repeat { .. })
            );
        for _ in 0..if takes_time {
            random.random_range(0..=2)
        } else {
            0
        } {
            disturbed.extend(
                kinds
                    .choose(random)
                    .and_then(|&kind| fault(kind, own_parties, enrolled, random)),
            );
        }
        disturbed.push(step.clone());
        enrolled |= matches!(step, Step::Enrol(Enrol { .. }));
    }
    let calm = [
        Step::Network(Network::default()),
        Step::Wait(Wait { ms: CALM_MS }),
        Step::Genuine(Genuine {
            label: "after the faults".into(),
            captures: Default::default(),
        }),
    ];
    disturbed.extend(calm);
    disturbed
}

fn fault(kind: u8, own_parties: &[Party], enrolled: bool, random: &mut Random) -> Option<Step> {
    let lasting = Step::Wait(Wait {
        ms: *[1.0, 3.0, 30.0, 300.0, 3000.0].choose(random)?,
    });
    let replace = Step::Replace(Replace {
        share: 1.0,
        only_leaked: false,
        wrap: true,
    });
    let steps = match kind {
        0 => return Some(Step::Network(network(random))),
        1 => {
            let actor = actor(own_parties, random);
            vec![
                Step::Crash(Crash { actor }),
                lasting,
                Step::Restart(Restart { actor }),
            ]
        }
        2 => {
            let (from, other) = (actor(own_parties, random), actor(own_parties, random));
            let to = if other == from || random.random_bool(0.5) {
                Vec::new()
            } else {
                vec![other]
            };
            vec![
                Step::Partition(Partition {
                    from: vec![from],
                    to,
                    one_way: random.random_bool(0.5),
                }),
                lasting,
                Step::Heal(Heal {}),
            ]
        }
        _ if !enrolled => return None,
        3 => vec![replace],
        4 => vec![
            Step::Revoke(Revoke {
                share: 1.0,
                only_leaked: false,
            }),
            lasting,
            replace,
        ],
        _ => vec![Step::Leak(Leak {
            from: Store::of(*own_parties.choose(random)?),
            share: 1.0,
        })],
    };
    // A trial takes 4 to 30 ms and an enrolment 8, so most of these start in the middle of one.
    let latest = *[8, 32, 512].choose(random)?;
    Some(Step::Meanwhile(Meanwhile {
        after_ms: f64::from(random.random_range(0..=2 * latest)) / 2.0,
        steps,
    }))
}

fn network(random: &mut Random) -> Network {
    let mut pick = |choices: [f64; 4]| choices[random.random_range(0..4)];
    Network {
        loss: pick([0.0, 0.0, 0.05, 0.3]),
        duplicate: pick([0.0, 0.0, 0.1, 0.5]),
        reorder: pick([0.0, 0.0, 0.1, 0.4]),
        jitter_ms: pick([0.0, 1.0, 5.0, 150.0]),
        reorder_ms: pick([10.0, 500.0, 500.0, 3000.0]),
        ..Network::default()
    }
}

fn actor(own_parties: &[Party], random: &mut Random) -> Party {
    match random.random_range(0..6) {
        0 => Party::Authority,
        1 => Party::Tally,
        2 => Party::Terminal,
        _ => own_parties.choose(random).copied().unwrap_or(Party::Tally),
    }
}
