//! Packets that were captured twice. On Linux's `any`, one that crosses a bridge is seen on both sides of it.

use std::{collections::VecDeque, hash::BuildHasher, time::Duration};

use foldhash::fast::FixedState;
use pcap_file::DataLink;

use super::{file::Frame, headers::IpPacket};

/// A machine passes a packet on in far less than this.
const WITHIN: Duration = Duration::from_millis(1);
/// The tools write several interfaces' packets in turns.
const REMEMBERED: usize = 64;
/// Little enough that a snap length leaves it on every link type.
const BYTES_COMPARED: usize = 20;

/// The file's interface, and within `any` the machine's.
type Place = (u32, Option<[u8; 4]>);

#[derive(Default)]
pub(super) struct Copies {
    /// The newest first.
    recent: VecDeque<(Duration, u64, Place)>,
    pub count: u64,
}

impl Copies {
    /// A packet that one interface has twice was sent twice, and is no copy.
    pub fn is_one(&mut self, frame: &Frame, packet: &IpPacket) -> bool {
        let is_of_any = matches!(frame.link, DataLink::LINUX_SLL | DataLink::LINUX_SLL2);
        let Some(time) = frame.time.filter(|_| is_of_any || frame.has_other_interfaces) else {
            return false;
        };
        let index = frame.bytes.get(4..8).filter(|_| frame.link == DataLink::LINUX_SLL2);
        let place = (frame.interface, index.and_then(|bytes| bytes.try_into().ok()));
        // The older cooked form does not name the interface, so there IPv4's own number has to tell.
        let could_be_elsewhere = frame.link == DataLink::LINUX_SLL && packet.id != 0;

        let start = &packet.payload[..packet.payload.len().min(BYTES_COMPARED)];
        let offset = packet.fragment.map(|fragment| fragment.offset);
        let hash =
            FixedState::default().hash_one((packet.ends, packet.id, offset, packet.length, start));

        let is_the_same = |&(then, other, there): &(Duration, u64, Place)| {
            other == hash && then.abs_diff(time) <= WITHIN && (there != place || could_be_elsewhere)
        };
        if self.recent.iter().any(is_the_same) {
            self.count += 1;
            return true;
        }

        self.recent.truncate(REMEMBERED);
        self.recent.push_front((time, hash, place));
        false
    }
}
