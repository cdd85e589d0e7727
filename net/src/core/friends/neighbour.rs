//! One person's links: this player's call to them, and theirs to this player.
//!
//! A link through a relay costs bytes all day. So once two far friends have each other's call, the one
//! with the greater key hangs up its own, and the other link carries both cards.

use std::{net::SocketAddr, time::Duration};

use super::nearby::Card;
use crate::{
    base::{path::is_iroh_alias, rate_limit::RateLimit},
    link::{LinkId, Order, Orders},
    protocol::target::Target,
};

const CARDS_PER_SECOND: u32 = 20;

pub(super) enum Outgoing {
    Due(Duration),
    Dialling(LinkId),
    Open { link: LinkId, address: SocketAddr, sent: Option<Box<Card>> },
}

pub(super) struct Incoming {
    pub link: LinkId,
    pub address: SocketAddr,
    pub cards: RateLimit,
    pub card: Option<Card>,
}

impl Incoming {
    pub fn new(link: LinkId, address: SocketAddr) -> Self {
        Self { link, address, cards: RateLimit::per_second(CARDS_PER_SECOND), card: None }
    }
}

pub(super) struct Neighbour {
    pub target: Target,
    pub is_announced: bool,
    pub pause: Duration,
    pub outgoing: Outgoing,
    pub incoming: Option<Incoming>,
}

impl Neighbour {
    pub fn outgoing_link(&self) -> Option<LinkId> {
        match self.outgoing {
            Outgoing::Dialling(link) | Outgoing::Open { link, .. } => Some(link),
            Outgoing::Due(_) => None,
        }
    }

    pub fn links(&self) -> impl Iterator<Item = LinkId> {
        self.outgoing_link().into_iter().chain(self.incoming.as_ref().map(|incoming| incoming.link))
    }

    pub fn dial_anew(&mut self, now: Duration, orders: &mut Orders) {
        if let Some(link) = self.outgoing_link() {
            orders.push(Order::Abort(link));
        }
        self.outgoing = Outgoing::Due(now);
        self.pause = Duration::ZERO;
    }

    /// Answers on their call, if that comes from far away and no call of this player's goes over a LAN.
    pub fn share_their_link(&mut self, orders: &mut Orders) {
        let Some(Incoming { link, address, .. }) = self.incoming else { return };
        let is_near = self.is_announced
            || matches!(self.outgoing, Outgoing::Open { address, .. } if !is_iroh_alias(address));
        if is_near || !is_iroh_alias(address) || self.outgoing_link() == Some(link) {
            return;
        }

        if let Some(own) = self.outgoing_link() {
            orders.push(Order::Abort(own));
        }
        self.outgoing = Outgoing::Open { link, address, sent: None };
    }

    /// Takes this player's own far call as theirs too. Their last card stands until the next.
    pub fn share_own_link(&mut self, orders: &mut Orders) {
        if let Outgoing::Open { link, address, .. } = self.outgoing
            && is_iroh_alias(address)
            && self.incoming.as_ref().is_none_or(|incoming| incoming.link != link)
        {
            let mut shared = Incoming::new(link, address);
            if let Some(old) = self.incoming.take() {
                orders.push(Order::Abort(old.link));
                shared.card = old.card;
            }
            self.incoming = Some(shared);
        }
    }

    /// Whether both calls are open, go through a relay, and are still two links.
    pub fn has_two_far_links(&self) -> bool {
        let Outgoing::Open { link, address, .. } = self.outgoing else { return false };
        let theirs = self.incoming.as_ref().filter(|incoming| incoming.link != link);
        is_iroh_alias(address) && theirs.is_some_and(|incoming| is_iroh_alias(incoming.address))
    }
}
