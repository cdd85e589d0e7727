//! Everything that a machine's emulator was told, and what that means for each link.

use std::{collections::BTreeMap, fmt, net::SocketAddr, time::Duration};

use crate::{
    base::Slot,
    protocol::emulation::Emulation,
    trace::{Direction, Emulated},
};

/// An emulation, and when it was set: cuts and spikes count from then.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Rule {
    pub emulation: Emulation,
    pub since: Duration,
}

impl Rule {
    /// The part of a round trip's delay that falls on one direction.
    pub fn share(&self) -> f32 {
        if self.emulation.direction.is_some() { 1.0 } else { 0.5 }
    }

    pub fn is_cut(&self, now: Duration) -> bool {
        now.saturating_sub(self.since).as_secs_f32() < self.emulation.cut_s
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct LinkRules {
    sent: Option<Rule>,
    received: Option<Rule>,
}

impl LinkRules {
    pub fn is_cut(&self, now: Duration) -> bool {
        self.sent.iter().chain(&self.received).any(|rule| rule.is_cut(now))
    }

    /// What is set, for showing beside what is measured.
    pub fn summary(&self, now: Duration) -> Option<Emulated> {
        let is_spent =
            |rule: &Rule| !rule.is_cut(now) && Emulation { cut_s: 0.0, ..rule.emulation }.is_off();
        let [sent, received] =
            [self.sent, self.received].map(|rule| rule.filter(|rule| !is_spent(rule)));
        let delay = |rule: Option<Rule>| {
            rule.map_or(0.0, |rule| rule.emulation.round_trip_ms * rule.share())
        };

        let loss = |rule: Option<Rule>| {
            rule.map_or(
                0.0,
                |rule| if rule.is_cut(now) { 100.0 } else { rule.emulation.loss_percent },
            )
        };

        let round_trip_ms = delay(sent) + delay(received);
        sent.or(received).map(|_| Emulated {
            round_trip_ms,
            loss_sent_percent: loss(sent),
            loss_received_percent: loss(received),
        })
    }
}

/// What the emulator does to the packets of each address.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Rules {
    by_address: BTreeMap<SocketAddr, LinkRules>,
    others: LinkRules,
}

impl Rules {
    pub fn for_everyone(others: LinkRules) -> Self {
        Self { by_address: BTreeMap::new(), others }
    }

    pub(crate) fn get(&self, address: SocketAddr, direction: Direction) -> Option<Rule> {
        let link = self.by_address.get(&address).unwrap_or(&self.others);
        if direction == Direction::Sent { link.sent } else { link.received }
    }
}

/// Later rules override earlier ones on the links and directions that they name.
#[derive(Debug, Default)]
pub(crate) struct Plan(Vec<Rule>);

impl Plan {
    pub fn set(&mut self, emulation: Emulation, now: Duration) {
        let is_covered = |old: &Emulation| {
            emulation.peer.is_none_or(|peer| old.peer == Some(peer))
                && emulation.direction.is_none_or(|way| old.direction == Some(way))
        };
        self.0.retain(|old| !is_covered(&old.emulation));
        self.0.push(Rule { emulation, since: now });

        if self.0.iter().all(|rule| rule.emulation.is_off()) {
            self.0.clear();
        }
    }

    pub fn rules(&self) -> Vec<Emulation> {
        self.0.iter().map(|rule| rule.emulation).collect()
    }

    /// With no slot, the rules for observers, beacons and callers who are not seated yet.
    pub fn for_peer(&self, slot: Option<Slot>) -> LinkRules {
        let latest = |direction| {
            let applies = |e: &Emulation| {
                (e.peer.is_none() || e.peer == slot)
                    && e.direction.is_none_or(|way| way == direction)
            };
            self.0
                .iter()
                .rfind(|rule| applies(&rule.emulation))
                .copied()
                .filter(|rule| !rule.emulation.is_off())
        };
        LinkRules { sent: latest(Direction::Sent), received: latest(Direction::Received) }
    }

    pub fn for_links(&self, seated: impl IntoIterator<Item = (Slot, SocketAddr)>) -> Rules {
        let by_address = seated
            .into_iter()
            .map(|(slot, address)| (address, self.for_peer(Some(slot))))
            .collect();
        Rules { by_address, others: self.for_peer(None) }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rules: Vec<_> = self.0.iter().map(|rule| rule.emulation.to_string()).collect();
        formatter.write_str(&if rules.is_empty() { "off".into() } else { rules.join("; ") })
    }
}
