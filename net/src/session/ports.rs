//! The methods of [`Session`] that carry another program's ports, or its private LAN.

use std::{net::SocketAddr, sync::Arc};

use super::Session;
use crate::{
    base::{SessionError, Slot},
    core::{Core, online::Activity},
    game::Protocol,
    io::tunnel::{
        PortActivity,
        lan::{Interface, namespace::Namespace},
        loopback,
    },
    link::{Order, PortOrder},
};

impl Core {
    /// A port's place among the running game's, which is its name on the wire.
    fn port_named(&self, name: &str) -> Result<(u8, Protocol), SessionError> {
        let manifest = self.context.game.manifest();
        let mut ports = (0..).zip(manifest.ports());
        let found = ports.find(|(_, (index, _))| manifest.name_of(*index) == name);
        found
            .map(|(place, (_, protocol))| (place, protocol))
            .ok_or_else(|| SessionError::invalid(format!("The game has no port `{name}`.")))
    }
}

/// A program that hosts on a port is played through the session like this: the game
/// [declares](crate::GameBuilder::port) the port, the host forwards it, and each guest listens for
/// it. Both ends use loopback alone. In a simulation that loopback is memory too. On Linux the program
/// can instead be put on a [private LAN](crate::private_lan).
impl Session {
    /// As host, passes what seated guests send on a declared port to this port on loopback. Each
    /// guest comes from a loopback address of its own.
    pub fn forward_port(&self, name: &str, number: u16) -> Result<(), SessionError> {
        self.forward_port_to(name, loopback::address_of(number))
    }

    /// The same, for a program that listens at another of this machine's addresses. If this machine
    /// has [joined](Self::join_lan) a private LAN, the address is one in there.
    pub fn forward_port_to(&self, name: &str, address: SocketAddr) -> Result<(), SessionError> {
        self.act(|core| {
            core.own_host()?;
            let (port, _) = core.port_named(name)?;
            core.online.orders.push(Order::Ports(PortOrder::Forward(port, address)));
            Ok(())
        })
    }

    /// As guest, listens on this loopback port, or with 0 on any, and carries what comes to the
    /// host's port of that name. Gives the address. Both UDP and TCP go on after a reconnect.
    pub fn listen_for_port(&self, name: &str, number: u16) -> Result<SocketAddr, SessionError> {
        let (port, protocol) = self.shared.lock().port_named(name)?;
        let is_guest = |core: &Core| matches!(core.online.activity, Activity::Visiting(..));
        if !is_guest(&self.shared.lock()) {
            return Err(SessionError::invalid("Only a guest can listen for a port."));
        }

        let address = self.network.tunnel().bind(port, protocol, number).map_err(|error| {
            SessionError::Unavailable(
                format!("{protocol} port {number} could not be opened: {error}.").into(),
            )
        })?;
        self.act(|core| {
            // If the visit has just ended, the socket is closed again.
            let order =
                if is_guest(core) { PortOrder::Listen(port) } else { PortOrder::Unbind(port) };
            core.online.orders.push(Order::Ports(order));
        });
        Ok(address)
    }

    /// Connects a namespace to the party's private LAN, until the ports are [closed](Self::close_ports).
    /// The host has to join too, since it passes everything on.
    ///
    /// In the trace, each of `numbers` has the name of that declared port, and any other port its number.
    pub fn join_lan(
        &self,
        namespace: &Namespace,
        numbers: &[(&str, u16)],
    ) -> Result<(), SessionError> {
        // A real interface cannot be read on a virtual clock.
        if self.network.tunnel().is_simulated() {
            return Ok(());
        }

        let (interface, slot) = namespace.interface();
        self.join_lan_by(interface, slot, numbers)
    }

    pub(crate) fn join_lan_by(
        &self,
        interface: Arc<dyn Interface>,
        slot: Slot,
        numbers: &[(&str, u16)],
    ) -> Result<(), SessionError> {
        if self.snapshot().slot != Some(slot) || !self.network.is_running() {
            return Err(SessionError::invalid("Only the player in that seat can use its address."));
        }

        let mut places = Vec::new();
        for (name, number) in numbers {
            places.push((self.shared.lock().port_named(name)?.0, *number));
        }
        self.network.tunnel().prepare_lan(interface, slot, places);
        self.act(|core| {
            let ports = core.context.traced_ports();
            core.online.orders.push(Order::Ports(PortOrder::JoinLan(ports)));
        });
        Ok(())
    }

    /// What this machine's programs have sent and received, and what was dropped.
    pub fn port_activity(&self) -> PortActivity {
        self.network.tunnel().activity()
    }

    /// Whether the ports still have work: bytes that have not been delivered, or a TCP connection
    /// that is open and was in use a moment ago. Leaving while they do can lose what a program sent.
    pub fn ports_are_busy(&self) -> bool {
        self.network.tunnel().is_busy()
    }

    /// Stops forwarding and listening, and leaves the private LAN, as leaving the party does. What the programs have sent is still
    /// delivered, and a TCP connection goes on until it ends or falls quiet.
    pub fn close_ports(&self) {
        self.act(|core| core.online.orders.push(Order::Ports(PortOrder::Close)));
    }
}
