//! The attacker. It has public parameters, public eyes, leaks, taps and replies, and nothing else.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::campaign::Campaign;
use super::dossiers::Dossiers;
use super::intrusion::{Writes, overwrite};
use super::{
    Actor, Charter, Claim, Decision, Forgeries, Message, Order, RecordId, RequestId, Series, Ticket,
};
use crate::attack::{Bench, Public, Target};
use crate::random::stream;
use crate::scheme::Batch;
use crate::sim::{Outbox, Role, fingerprint};

/// Files what it learns, and forges probes when the world says so.
pub struct Attacker {
    charter: Charter,
    dossiers: Dossiers,
    bench: Bench,
    /// By order and record, with the fingerprint of the knowledge that they came from.
    forged: BTreeMap<(u64, RecordId), (u64, Forgeries)>,
    campaigns: BTreeMap<Ticket, Campaign>,
    /// What it has overwritten and not yet put back, by order and silo.
    displaced: BTreeMap<Ticket, BTreeMap<u16, Writes>>,
}

impl Attacker {
    pub fn new(charter: Charter) -> Self {
        let (dossiers, bench) = (Dossiers::new(charter.clone()), Bench::new(charter.seed));
        Self {
            charter,
            dossiers,
            bench,
            forged: BTreeMap::new(),
            campaigns: BTreeMap::new(),
            displaced: BTreeMap::new(),
        }
    }

    fn public(&self, order: &Order) -> Public {
        Public {
            scheme: self.charter.scheme.clone(),
            rule: order.rule,
        }
    }

    /// Forges anew only for records on which there is news.
    fn forge(&mut self, order: &Order) -> Vec<Forgeries> {
        let (public, key) = (
            self.public(order),
            fingerprint((&order.name, order.rule, order.attempts)),
        );
        let targets: Vec<Arc<Target>> = order
            .records
            .iter()
            .map(|&record| self.dossiers.target(record))
            .collect();
        let is_news = |target: &&Target| {
            self.forged
                .get(&(key, target.record))
                .is_none_or(|(from, _)| *from != target.fingerprint)
        };
        let news: Vec<&Target> = targets.iter().map(AsRef::as_ref).filter(is_news).collect();
        if !news.is_empty() {
            for (target, probes) in news.iter().zip(order.attack.forge_all(
                &public,
                &news,
                order.attempts,
                &mut self.bench,
            )) {
                let fits = probes.len() == order.attempts
                    && probes
                        .iter()
                        .all(|probe| probe.template.geometry() == public.geometry());
                assert!(
                    fits,
                    "`{}` must forge {} probes of {}",
                    order.name,
                    order.attempts,
                    public.geometry()
                );
                let probes = Some(Batch::captured(probes, public.scheme.setting().max_shift));
                let claim = Claim {
                    record: target.record,
                    probes,
                    token: target.token,
                };
                let forgeries = Forgeries {
                    claim,
                    known: Arc::new(target.known()),
                    queries: 0,
                    work: self.bench.work.remove(&target.record),
                    thwarted: false,
                };
                self.forged
                    .insert((key, target.record), (target.fingerprint, forgeries));
            }
        }
        order
            .records
            .iter()
            .map(|&record| self.forged[&(key, record)].1.clone())
            .collect()
    }

    fn launch(&mut self, order: Arc<Order>, attempt: usize, series: Series) -> Campaign {
        let (public, starts) = (self.public(&order), self.forge(&order));
        let trials = starts.into_iter().map(|mut start| {
            let record = start.claim.record;
            start.claim.probes = start.claim.probes.map(|probes| probes.select(&[attempt]));
            let search = start.claim.probes.as_ref().and_then(|probes| {
                let random = stream(
                    self.charter.seed,
                    "search",
                    &[record.into(), attempt as u64],
                );
                order.attack.search(
                    &public,
                    &self.dossiers.target(record),
                    probes.capture(0),
                    random,
                )
            });
            (start, search)
        });
        Campaign::new(order.clone(), series, trials)
    }

    /// Sends a campaign's next queries, or its results.
    fn press_on(&mut self, ticket: Ticket, mut campaign: Campaign, out: &mut Outbox<Message>) {
        let claims = campaign.queries(&self.charter.scheme);
        if claims.is_empty() {
            out.hand(
                Actor::World,
                Message::Forged {
                    ticket,
                    forgeries: campaign.results().collect(),
                },
            );
        } else {
            out.hand(
                Actor::Terminal,
                Message::Present {
                    ticket,
                    series: campaign.series,
                    claims: claims.into(),
                },
            );
            self.campaigns.insert(ticket, campaign);
        }
    }

    fn hear(
        &mut self,
        ticket: Ticket,
        outcome: Option<(RequestId, &[Decision])>,
        out: &mut Outbox<Message>,
    ) {
        let Some(mut campaign) = self.campaigns.remove(&ticket) else {
            return;
        };
        campaign.hear(outcome, &self.public(&campaign.order), &mut self.dossiers);
        self.press_on(ticket, campaign, out);
    }
}

impl Role<Message> for Attacker {
    fn handle(&mut self, _: Actor, message: Message, out: &mut Outbox<Message>) {
        match message {
            Message::Loot { loot, .. } => {
                loot.iter().for_each(|(record, version, exposure)| {
                    self.dossiers.file(*record, *version, exposure.clone())
                });
            }
            Message::Overheard { login, message } => {
                // What it has planted itself is no news of the victim.
                if self.displaced.is_empty() || login.is_some() {
                    self.dossiers.overhear(&message, login);
                }
                self.campaigns
                    .values_mut()
                    .for_each(|campaign| campaign.overhear(&message));
            }
            Message::Forge { ticket, order } => match order.round {
                None => out.hand(
                    Actor::World,
                    Message::Forged {
                        ticket,
                        forgeries: self.forge(&order).into(),
                    },
                ),
                Some((attempt, series)) => {
                    let campaign = self.launch(order, attempt, series);
                    self.press_on(ticket, campaign, out);
                }
            },
            Message::Outcome {
                ticket,
                request,
                decisions,
            } => {
                self.hear(
                    ticket,
                    decisions.as_deref().map(|decisions| (request, decisions)),
                    out,
                );
            }
            Message::Link {
                ticket,
                method,
                pairs,
            } => {
                let distances =
                    method.distances(&self.charter.scheme, &self.dossiers.leaked_twice(), &pairs);
                out.hand(Actor::World, Message::Linked { ticket, distances });
            }
            Message::Forget => self.dossiers = Dossiers::new(self.charter.clone()),
            Message::Tamper { ticket, intrusion } => {
                self.displaced.insert(
                    ticket,
                    intrusion.carry_out(ticket, &self.charter, &mut self.dossiers, out),
                );
            }
            Message::Restore { ticket, of } => {
                overwrite(self.displaced.remove(&of).unwrap_or_default(), out);
                out.hand(
                    Actor::World,
                    Message::Tampered {
                        ticket,
                        claims: Arc::default(),
                    },
                );
            }
            Message::Silence => {
                for ticket in self.campaigns.keys().copied().collect::<Vec<_>>() {
                    self.hear(ticket, None, out);
                }
            }
            _ => {}
        }
    }
}
