//! Which row of the inspector a packet on the private LAN belongs to: that of the port that was called.

use std::{collections::BTreeSet, net::Ipv4Addr};

use super::packet::{Kind, Packet};
use crate::{
    base::limits,
    game::{Protocol, TypeIndex},
    link::PortRow,
};

#[derive(Default)]
pub(in crate::io::tunnel) struct Rows {
    /// The number of each declared port, which keeps its name.
    declared: Vec<(u8, u16)>,
    seen: BTreeSet<(Protocol, u16)>,
    /// The latest packet in fragments. The rest of it follows at once.
    fragmented: Option<(Ipv4Addr, u16, PortRow)>,
}

impl Rows {
    pub fn new(declared: Vec<(u8, u16)>) -> Self {
        Self { declared, ..Self::default() }
    }

    pub fn of(&mut self, packet: &Packet, ports: &[(TypeIndex, Protocol)]) -> PortRow {
        let Some((protocol, [source, destination])) = packet.ports else {
            let is_its = |(from, number, _): &(Ipv4Addr, u16, PortRow)| {
                (*from, Some(*number)) == (packet.source, packet.fragment_of)
            };
            return self.fragmented.filter(is_its).map_or(PortRow::Other, |(_, _, row)| row);
        };

        let known = |number| self.known(protocol, number, ports);
        let row = known(destination).or_else(|| known(source)).unwrap_or_else(|| {
            let is_under_way = matches!(packet.kind, Kind::Tcp { is_opening: false, .. });
            let called = if is_under_way { source.min(destination) } else { destination };
            if self.seen.len() == limits::LAN_PORT_ROWS {
                return PortRow::Other;
            }
            self.seen.insert((protocol, called));
            PortRow::Seen(protocol, called)
        });

        if let Some(number) = packet.fragment_of {
            self.fragmented = Some((packet.source, number, row));
        }
        row
    }

    fn known(
        &self,
        protocol: Protocol,
        number: u16,
        ports: &[(TypeIndex, Protocol)],
    ) -> Option<PortRow> {
        let with_number = self.declared.iter().filter(|(_, other)| *other == number);
        let mut declared = with_number.filter_map(|(port, _)| ports.get(usize::from(*port)));
        match declared.find(|(_, other)| *other == protocol) {
            Some(&(index, _)) => Some(PortRow::Declared(index, protocol)),
            None => {
                self.seen.contains(&(protocol, number)).then_some(PortRow::Seen(protocol, number))
            }
        }
    }
}
