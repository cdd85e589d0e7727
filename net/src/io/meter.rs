//! Counts packets as they meet the real socket, and what the emulator keeps from it.

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, SocketAddr},
};

use parking_lot::{Mutex, MutexGuard};

use crate::trace::{Direction, Flow, SocketSample};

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

    /// `added` is what the carrier added to the packet.
    pub fn count(&self, address: SocketAddr, direction: Direction, bytes: usize, added: usize) {
        let header_bytes = if address.is_ipv4() { 28 } else { 48 };
        let bytes = (bytes + added) as u32;
        self.add(
            address,
            direction,
            Flow { bytes, packets: 1, header_bytes, added_bytes: added as u32, ..Flow::default() },
        );
    }
}
