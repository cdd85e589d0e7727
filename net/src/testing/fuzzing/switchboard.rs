//! A test double of the driver. It hands real cores' messages straight across, and damages some.

use std::{collections::BTreeMap, net::SocketAddr};

use bytes::Bytes;

use super::game::game;
use crate::{
    base::{Identity, PlayerKey, SessionError, codec, damage::Edit, limits},
    core::{Core, Settings},
    game::TICK,
    link::{Lane, LinkEvent, LinkId, Listening, Opened, Order, Report, SocketRole},
    protocol::{messages::FromHost, succession::HandOverStep, target::Target},
};

/// An edit names a message by its number. No script has many more.
const MESSAGES: u16 = 256;

/// A machine, and one of its links.
type End = (usize, LinkId);

pub(super) struct Switchboard {
    pub cores: [Core; 4],
    other_ends: BTreeMap<End, End>,
    calls: u64,
    ticks: u32,
    edits: Vec<Edit>,
    messages: u16,
}

pub(super) fn address_of(machine: usize) -> SocketAddr {
    ([192, 168, 0, 1 + machine as u8], 1).into()
}

/// The part of a message that is compressed. Damage from outside would never get past zstd.
fn packed_part(message: &mut FromHost) -> Option<&mut Bytes> {
    match message {
        FromHost::HandOver(_, HandOverStep::Transfer(packed))
        | FromHost::Feed { block: packed, .. }
        | FromHost::History(Some(packed)) => Some(packed),
        _ => None,
    }
}

fn damage_inside(message: &[u8], edit: Edit) -> Option<Bytes> {
    let mut message = codec::decode_own(message).ok()?;
    let packed = packed_part(&mut message)?;
    let mut plain = codec::decompress(packed, limits::WORLD_BYTES).ok()?.to_vec();
    edit.apply(&mut plain);
    *packed = codec::compress_fast(&plain)?;
    Some(codec::encode_own(&message))
}

impl Switchboard {
    pub fn new(data: &[u8]) -> Self {
        let cores = [0, 1, 2, 3].map(|number| {
            let settings =
                Settings { identity: Identity::from_secret([number; 32]), ..Settings::new("Name") };
            Core::new(game(), settings, number.into())
        });
        Self {
            cores,
            other_ends: BTreeMap::new(),
            calls: 0,
            ticks: 0,
            edits: Edit::all(data).collect(),
            messages: 0,
        }
    }

    pub fn key_of(&self, machine: usize) -> PlayerKey {
        self.cores[machine].context.settings.key()
    }

    /// Each machine takes this many ticks, in turn.
    pub fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.ticks += 1;
            for machine in 0..self.cores.len() {
                let core = &mut self.cores[machine];
                core.set_time(TICK * self.ticks);
                core.step(Core::advance);
                std::hint::black_box(core.snapshot().shown().count());

                for order in core.online.orders.take() {
                    self.execute(machine, order);
                }
            }
        }
    }

    pub fn report(&mut self, machine: usize, report: Report) {
        self.cores[machine].step(|core| core.handle(report));
    }

    fn tell(&mut self, (machine, link): End, event: LinkEvent) {
        self.report(machine, Report::Link(link, event));
    }

    fn execute(&mut self, machine: usize, order: Order) {
        match order {
            Order::Listen { .. } => {
                let addresses = vec![address_of(machine)];
                let listening = Listening {
                    port: 1,
                    addresses,
                    subnets: Vec::new(),
                    reach: Default::default(),
                };
                self.report(machine, Report::Listening(Ok(listening)));
            }
            Order::Dial { link, role, target, .. } => self.connect((machine, link), role, &target),
            Order::Send(link, lane, message) => self.deliver((machine, link), lane, message),
            Order::Farewell(link, message) => {
                self.deliver((machine, link), Lane::Control, message);
                self.hang_up((machine, link));
            }
            Order::Abort(link) => self.hang_up((machine, link)),
            Order::Release => self.report(machine, Report::Released),
            _ => {}
        }
    }

    fn connect(&mut self, caller: End, role: SocketRole, target: &Target) {
        let is_called =
            |machine: &usize| *machine != caller.0 && target.knows(address_of(*machine));
        let Some(called) = (0..self.cores.len()).find(is_called) else {
            return self.tell(caller, LinkEvent::Closed(SessionError::ConnectionLost));
        };

        self.calls += 1;
        let link = if role == SocketRole::Presence { LinkId::Neighbour } else { LinkId::Accepted };
        let called = (called, link(self.calls));
        for (own, other) in [(caller, called), (called, caller)] {
            self.other_ends.insert(own, other);
            let opened = Opened {
                key: self.key_of(other.0),
                address: address_of(other.0),
                binding: [0; 32],
            };
            self.tell(own, LinkEvent::Opened(opened));
        }
    }

    fn hang_up(&mut self, own: End) {
        if let Some(other) = self.other_ends.remove(&own) {
            self.other_ends.remove(&other);
            self.tell(other, LinkEvent::Closed(SessionError::ConnectionLost));
        }
    }

    fn deliver(&mut self, from: End, lane: Lane, mut message: Bytes) {
        let Some(&to) = self.other_ends.get(&from) else { return };
        self.messages = (self.messages + 1) % MESSAGES;

        for &edit in self.edits.iter().filter(|edit| edit.part % MESSAGES == self.messages) {
            message = damage_inside(&message, edit).unwrap_or_else(|| {
                let mut bytes = message.to_vec();
                edit.apply(&mut bytes);
                bytes.into()
            });
        }
        self.tell(to, LinkEvent::Message(lane, message));
    }
}
