//! People on the same network. Each dials every other, and on that link sends a card whenever it
//! changes. A card holds state and not events, so nothing is lost with a link.

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Relation, contacts::FriendIntent};
use crate::{
    base::{
        PlayerKey, Text, limits,
        rate_limit::{Origin, RateLimit},
    },
    core::context::Context,
    link::{Lane, LinkEvent, LinkId, Opened, Order, Orders, SocketRole, decode},
    protocol::{target::Target, version::PROTOCOL},
};

const DIAL_TIME: Duration = Duration::from_secs(3);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const CARDS_PER_SECOND: u32 = 20;
const LONGEST_CARD: usize = 4096;

/// What one person tells another. Only a friend gets more than the name and the intent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Card {
    pub name: Text,
    pub intent: FriendIntent,
    pub doing: Text,
    /// The game's id, and the key and addresses of the session's host.
    pub session: Option<(Text, PlayerKey, Vec<SocketAddr>)>,
    /// The number of an invitation to that session, and its label.
    pub invitation: Option<(u64, Text)>,
    /// The number of the receiver's invitation that was declined.
    pub declined: Option<u64>,
}

enum Outgoing {
    Due(Duration),
    Dialling(LinkId),
    Open { link: LinkId, port: u16, sent: Option<Card> },
}

pub(super) struct Incoming {
    link: LinkId,
    pub address: SocketAddr,
    cards: RateLimit,
    pub card: Option<Card>,
}

pub(super) struct Neighbour {
    target: Target,
    is_announced: bool,
    pause: Duration,
    outgoing: Outgoing,
    pub incoming: Option<Incoming>,
}

impl Neighbour {
    fn outgoing_link(&self) -> Option<LinkId> {
        match self.outgoing {
            Outgoing::Dialling(link) | Outgoing::Open { link, .. } => Some(link),
            Outgoing::Due(_) => None,
        }
    }

    fn links(&self) -> impl Iterator<Item = LinkId> {
        self.outgoing_link().into_iter().chain(self.incoming.as_ref().map(|incoming| incoming.link))
    }

    fn dial_anew(&mut self, now: Duration, orders: &mut Orders) {
        if let Some(link) = self.outgoing_link() {
            orders.push(Order::Abort(link));
        }
        self.outgoing = Outgoing::Due(now);
        self.pause = Duration::ZERO;
    }
}

#[derive(Default)]
pub(crate) struct Nearby {
    is_on: bool,
    pub(super) neighbours: BTreeMap<PlayerKey, Neighbour>,
}

impl Nearby {
    pub(crate) fn switch(&mut self, orders: &mut Orders, is_on: bool) {
        if std::mem::replace(&mut self.is_on, is_on) != is_on {
            self.neighbours.clear();
            orders.push(Order::Presence(is_on));
        }
    }

    pub(super) fn card_of(&self, key: PlayerKey) -> Option<&Card> {
        self.neighbours.get(&key)?.incoming.as_ref()?.card.as_ref()
    }

    pub fn owns(&self, link: LinkId) -> bool {
        matches!(link, LinkId::Neighbour(_))
            || self.neighbours.values().any(|other| other.outgoing_link() == Some(link))
    }

    /// None if there is no room. Keys cost nothing, so strangers cannot take a friend's.
    fn entry(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        key: PlayerKey,
    ) -> Option<&mut Neighbour> {
        let is_stranger = |key| context.contacts.relation(key) != Some(Relation::Friend);
        if !self.is_on || key == context.settings.key() {
            return None;
        }

        if !self.neighbours.contains_key(&key)
            && is_stranger(key)
            && self.neighbours.keys().filter(|key| is_stranger(**key)).count() >= limits::NEIGHBOURS
        {
            let (&silent, _) = self
                .neighbours
                .iter()
                .find(|(key, other)| other.incoming.is_none() && is_stranger(**key))?;
            for link in self.neighbours.remove(&silent)?.links() {
                orders.push(Order::Abort(link));
            }
        }

        let target = Target::with_key(key, &[]);
        let outgoing = Outgoing::Due(context.now);
        Some(self.neighbours.entry(key).or_insert(Neighbour {
            target,
            is_announced: false,
            pause: Duration::ZERO,
            outgoing,
            incoming: None,
        }))
    }

    pub fn on_sighting(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        key: PlayerKey,
        addresses: Option<Vec<SocketAddr>>,
    ) {
        context.contacts.is_stale = true;
        let Some(addresses) = addresses else {
            return {
                if let Some(other) = self.neighbours.get_mut(&key) {
                    other.is_announced = false;
                }
            };
        };

        let Some(other) = self.entry(context, orders, key) else { return };
        let is_news = addresses.iter().any(|address| !other.target.addresses.contains(address));
        other.target.learn(&addresses);
        other.is_announced = true;

        if is_news && !matches!(other.outgoing, Outgoing::Open { .. }) {
            other.dial_anew(context.now, orders);
        }
    }

    fn receive_call(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        link: LinkId,
        Opened { key, address, .. }: Opened,
    ) -> Option<()> {
        let origin = Origin::of(address);
        let from_there = self
            .neighbours
            .values()
            .filter_map(|other| other.incoming.as_ref())
            .filter(|incoming| Origin::of(incoming.address) == origin);

        if context.contacts.is_blocked(key)
            || (from_there.count() >= limits::NEIGHBOURS_PER_ADDRESS && !origin.is_this_machine())
        {
            return None;
        }

        let other = self.entry(context, orders, key)?;
        let incoming =
            Incoming { link, address, cards: RateLimit::per_second(CARDS_PER_SECOND), card: None };
        if let Some(old) = other.incoming.replace(incoming) {
            orders.push(Order::Abort(old.link));
        }

        // They call from the socket that they listen on. Another port means that they started again.
        let is_news = !other.target.addresses.contains(&address);
        other.target.learn(&[address]);
        match other.outgoing {
            Outgoing::Open { port, .. } if port == address.port() => {}
            Outgoing::Dialling(_) if !is_news => {}
            _ => other.dial_anew(context.now, orders),
        }
        Some(())
    }

    pub fn handle(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        link: LinkId,
        news: LinkEvent,
    ) {
        context.contacts.is_stale = true;
        if let (LinkId::Neighbour(_), LinkEvent::Opened(opened)) = (link, &news) {
            return self
                .receive_call(context, orders, link, *opened)
                .unwrap_or_else(|| orders.push(Order::Abort(link)));
        }

        let Some((&key, other)) =
            self.neighbours.iter_mut().find(|(_, other)| other.links().any(|own| own == link))
        else {
            return;
        };

        let incoming = other.incoming.as_mut().filter(|incoming| incoming.link == link);
        let may_speak = incoming.is_some_and(|incoming| incoming.cards.take(context.now));
        match news {
            LinkEvent::Opened(opened) => {
                other.outgoing = Outgoing::Open { link, port: opened.address.port(), sent: None }
            }
            LinkEvent::Message(_, bytes) if may_speak && bytes.len() <= LONGEST_CARD => {
                // A card of another version is ignored.
                if let Ok((PROTOCOL, mut card)) = decode::<(u16, Card)>(&bytes) {
                    card.name = Text::name(&card.name);
                    context.contacts.see(key, &card.name, false);
                    context.handle_intent(key, &card.name, card.intent);
                    if let Some(incoming) = &mut other.incoming {
                        incoming.card = Some(card.clone());
                    }
                }
            }
            LinkEvent::Stats(_) => {}
            _ if other.outgoing_link() == Some(link) => {
                orders.push(Order::Abort(link));
                other.pause = (other.pause * 2).clamp(Duration::from_secs(1), LONGEST_PAUSE);
                other.outgoing = Outgoing::Due(context.now + other.pause);
            }
            _ => {
                orders.push(Order::Abort(link));
                other.incoming = None;
            }
        }
    }

    pub(super) fn deadline(&self) -> Option<Duration> {
        let due = |other: &Neighbour| {
            if let Outgoing::Due(at) = other.outgoing { Some(at) } else { None }
        };
        self.neighbours.values().filter_map(due).min()
    }

    /// Dials whoever is due, and sends each card that has changed.
    pub(super) fn advance(
        &mut self,
        context: &Context,
        orders: &mut Orders,
        card_for: impl Fn(PlayerKey) -> Card,
    ) {
        self.neighbours.retain(|&key, other| {
            let is_blocked = context.contacts.is_blocked(key);
            if is_blocked || !(other.is_announced || other.incoming.is_some()) {
                for link in other.links() {
                    orders.push(Order::Abort(link));
                }
                // One who is unblocked is found again at the addresses that are kept.
                other.incoming = None;
                other.outgoing = Outgoing::Due(context.now + DIAL_TIME);
                return other.is_announced;
            }

            match &mut other.outgoing {
                Outgoing::Due(at) if *at <= context.now => {
                    other.outgoing = Outgoing::Dialling(orders.dial(
                        SocketRole::Presence,
                        other.target.clone(),
                        DIAL_TIME,
                    ));
                }
                Outgoing::Open { link, sent, .. } => {
                    let card = card_for(key);
                    if sent.as_ref() != Some(&card) {
                        orders.send(*link, Lane::Control, &(PROTOCOL, sent.insert(card)));
                    }
                }
                _ => {}
            }
            true
        });
    }
}
