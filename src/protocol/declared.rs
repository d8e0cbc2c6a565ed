//! Only what a scheme declares may travel.

use super::Actor::{Authority, Silo, Tally, Terminal};
use super::{Actor, Message};
use crate::scheme::{Answer, Cutter, Disclosure, Scheme};

/// Whether the scheme lets this message cross the network between these two.
pub fn is_declared(scheme: &Scheme, from: Actor, to: Actor, message: &Message) -> bool {
    let terms = scheme.terms();
    let (tally_cuts, terminal_cuts) = (
        terms.cutter == Cutter::Tally,
        terms.cutter == Cutter::Terminal,
    );
    let holds = |silo: u16, piece: usize| {
        scheme
            .holders(piece)
            .any(|holder| holder == usize::from(silo))
    };
    match (from, to, message) {
        (Authority, Silo(silo), Message::Store { pieces, .. }) => {
            pieces.iter().all(|&(_, piece, _)| holds(silo, piece))
        }
        (Authority, Terminal, Message::Equip { .. }) | (Tally, Terminal, Message::Cut { .. }) => {
            terminal_cuts
        }
        (Authority, Tally, Message::Commit { entries, .. }) => {
            tally_cuts
                || entries
                    .iter()
                    .filter_map(|(_, entry)| entry.as_ref())
                    .all(|entry| entry.layout.is_empty())
        }
        (Authority, Silo(_) | Terminal, Message::Retire { .. })
        | (_, Authority, Message::Done { .. }) => true,
        (Terminal, Tally, Message::Verify { claims, .. }) => claims.iter().all(|claim| {
            (tally_cuts || claim.probes.is_none())
                && (scheme.sends_token() || claim.token.is_none())
        }),
        (Tally, Silo(silo), Message::Query { piece, .. }) => tally_cuts && holds(silo, *piece),
        (Terminal, Silo(silo), Message::Query { piece, .. }) => {
            terminal_cuts && holds(silo, *piece)
        }
        (Silo(_), Tally, Message::Answer { answers, .. }) => {
            terms.joins
                || !answers
                    .iter()
                    .any(|(.., answer)| matches!(answer, Some(Answer::Piece(_))))
        }
        (Tally, Terminal, Message::Verdict { decisions, .. }) => {
            scheme.setting().defences.reply == Disclosure::Score
                || decisions
                    .iter()
                    .flat_map(|decisions| decisions.iter())
                    .all(|decision| decision.scores.is_none())
        }
        _ => false,
    }
}
