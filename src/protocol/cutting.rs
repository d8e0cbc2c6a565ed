//! Cutting up the probes of one request, which the tally or the terminal does.

use std::sync::Arc;

use super::{Actor, ActorConfig, Claim, Message, RecordId, RequestId, Version};
use crate::random::stream;
use crate::scheme::{Layout, Query};
use crate::sim::Outbox;

/// For each piece, what its holder is asked about each claim.
pub(super) struct Queries(Vec<Arc<[(RecordId, Version, Query)]>>);

impl Queries {
    /// Cuts once, so that asking again repeats the same shares.
    pub fn new(
        config: &ActorConfig,
        request: RequestId,
        claims: &[(&Claim, Version, &Layout)],
    ) -> Self {
        let probes: Vec<_> = claims
            .iter()
            .filter_map(|&(claim, _, layout)| Some((claim.probes.as_ref()?, layout)))
            .collect();
        let first = claims.first().map_or(0, |(claim, ..)| claim.record.0);
        let queries = config.scheme.cut(
            &probes,
            &mut stream(config.seed, "cutting", &[first.into(), request]),
        );
        let mut by_piece = vec![Vec::new(); config.scheme.terms().silos];
        for (&(claim, version, _), queries) in claims.iter().zip(queries) {
            by_piece
                .iter_mut()
                .zip(queries)
                .for_each(|(asks, query)| asks.push((claim.record, version, query)));
        }
        Self(by_piece.into_iter().map(Into::into).collect())
    }

    /// Asks some silos, each for one piece.
    pub fn send(&self, request: RequestId, wanted: &[(u16, usize)], out: &mut Outbox<Message>) {
        for &(silo, piece) in wanted {
            out.send(
                Actor::Silo(silo),
                Message::Query {
                    request,
                    piece,
                    asks: self.0[piece].clone(),
                },
            );
        }
    }
}
