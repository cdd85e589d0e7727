//! A peer's stream of segments, as a fuzz target. It is read as far as this machine's interface.

use std::{
    io,
    net::Ipv4Addr,
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use etherparse::PacketBuilder;
use parking_lot::Mutex;

use super::{
    Interface, Lan,
    packet::{self, LARGEST_BYTES, Packet, address_of},
    segments::{frame, receive_all},
};
use crate::{
    base::{Slot, damage::damaged},
    io::tunnel::{
        Tunnel,
        loopback::{Loopback, Packets, Received},
    },
};

/// A test double, which keeps what the machine's programs would get.
#[derive(Default)]
struct Recorder(Mutex<Vec<Vec<u8>>>);

impl Packets<()> for Recorder {
    fn poll_receive(&self, _: &mut Context, _: &mut [u8]) -> Poll<Received<()>> {
        Poll::Pending
    }

    fn try_receive(&self, _: &mut [u8]) -> Received<()> {
        Err(io::ErrorKind::WouldBlock.into())
    }
}

impl Interface for Recorder {
    fn send(&self, packet: &[u8]) {
        self.0.lock().push(packet.into());
    }

    fn loopback(self: Arc<Self>) -> Option<Arc<dyn Loopback>> {
        None
    }
}

fn delivered(stream: &[u8], peer: Slot, own: Slot) -> Vec<Vec<u8>> {
    let recorder = Arc::new(Recorder::default());
    let tunnel = Tunnel::default();
    tunnel.lock().lan = Some(Lan::new(recorder.clone(), own, Vec::new()));

    let reading = pin!(receive_all(tunnel.clone(), peer, stream));
    let is_done = reading.poll(&mut Context::from_waker(Waker::noop())).is_ready();
    assert!(is_done, "it waits on a stream that has ended");

    std::hint::black_box(tunnel.read());
    std::mem::take(&mut recorder.0.lock())
}

fn tcp(from: Ipv4Addr, to: Ipv4Addr, payload: &[u8]) -> Vec<u8> {
    let mut whole = Vec::new();
    let builder = PacketBuilder::ipv4(from.octets(), to.octets(), 64).tcp(4000, 5000, 1, 1024);
    builder.write(&mut whole, payload).expect("it is small");
    whole
}

/// The input is taken as a stream, as edits to a sound one, and as the place where that is cut off.
pub fn segments(data: &[u8]) {
    let guest = Slot::new(1).expect("a party has that seat");
    for (peer, own) in [(guest, Slot::HOST), (Slot::HOST, guest)] {
        let [from, to] = [peer, own].map(address_of);
        let packets = [
            tcp(from, to, b"first"),
            packet::udp((from, 4000), (Ipv4Addr::BROADCAST, 5000), &[7; 40]).expect("it is small"),
            tcp(from, to, &[9; 300]),
        ];
        let frames = packets.each_ref().map(|whole| frame(whole));
        let sound = frames.concat();

        // A stream that is cut off gives its whole packets, and no part of the next.
        let kept = data.len() * 3 % (sound.len() + 1);
        let count = (1..=frames.len()).filter(|count| frames[..*count].concat().len() <= kept);
        assert_eq!(delivered(&sound[..kept], peer, own), packets[..count.count()]);

        for stream in [data, &damaged(&sound, data)] {
            for whole in delivered(stream, peer, own) {
                let packet = Packet::read(&whole).expect("only packets reach the interface");
                assert!(whole.len() <= LARGEST_BYTES);
                assert!(peer == Slot::HOST || packet.source == from, "a guest has forged it");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_segment_arrives_and_a_larger_one_ends_the_stream() {
        let guest = Slot::new(1).unwrap();
        let of_size =
            |bytes: usize| tcp(address_of(guest), address_of(Slot::HOST), &vec![0; bytes - 40]);
        let packets = [LARGEST_BYTES, LARGEST_BYTES + 1, 100].map(of_size);

        let stream = packets.each_ref().map(|whole| frame(whole)).concat();
        assert_eq!(delivered(&stream, guest, Slot::HOST), packets[..1]);
    }
}
