//! Counts packets as they meet the real socket, and what the emulator keeps from it.

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, SocketAddr},
};

use parking_lot::{Mutex, MutexGuard};

use crate::{
    base::path::is_iroh_alias,
    trace::{Direction, Flow, SocketSample},
};

/// iroh does not say which family a packet went by, and the internet's is mostly IPv4.
fn header_bytes(address: SocketAddr) -> u32 {
    if address.is_ipv4() || is_iroh_alias(address) { 28 } else { 48 }
}

/// A flood from forged addresses is counted under one.
const MOST_ADDRESSES: usize = 256;

#[derive(Debug, Default)]
struct Counts {
    total: SocketSample,
    unread: BTreeMap<SocketAddr, [Flow; 2]>,
}

#[derive(Debug, Default)]
pub(crate) struct Meter(Mutex<Counts>);

impl Meter {
    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.0.lock()
    }

    pub fn total(&self) -> SocketSample {
        self.lock().total
    }

    /// Takes what was counted since the last call.
    pub fn read(&self) -> Vec<(SocketAddr, [Flow; 2])> {
        std::mem::take(&mut self.lock().unread).into_iter().collect()
    }

    pub fn add(&self, address: SocketAddr, direction: Direction, flow: Flow) {
        let Counts { total, unread } = &mut *self.lock();
        *if direction == Direction::Sent { &mut total.sent } else { &mut total.received } +=
            u64::from(flow.bytes);
        let has_room = unread.len() < MOST_ADDRESSES || unread.contains_key(&address);
        let address = if has_room { address } else { (Ipv4Addr::UNSPECIFIED, 0).into() };
        unread.entry(address).or_default()[direction as usize].add(flow);
    }

    /// Takes the bytes and the packets that iroh has added.
    #[cfg(feature = "internet")]
    pub fn count_iroh(&self, alias: SocketAddr, direction: Direction, flow: Flow) {
        let header_bytes = flow.packets * header_bytes(alias);
        self.add(alias, direction, Flow { header_bytes, iroh_bytes: flow.bytes, ..flow });
    }

    /// `added` is what the carrier added to the packet.
    pub fn count(&self, address: SocketAddr, direction: Direction, bytes: usize, added: usize) {
        let header_bytes = header_bytes(address);
        let bytes = (bytes + added) as u32;
        self.add(
            address,
            direction,
            Flow { bytes, packets: 1, header_bytes, added_bytes: added as u32, ..Flow::default() },
        );
    }
}
