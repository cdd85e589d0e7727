//! The methods of [`Session`] that carry another program's ports.

use std::net::SocketAddr;

use super::Session;
use crate::{
    base::SessionError,
    core::{Core, online::Activity},
    game::Protocol,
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
/// it. Both ends use loopback alone. In a simulation that loopback is memory too.
impl Session {
    /// As host, passes what seated guests send on a declared port to this port on loopback.
    pub fn forward_port(&self, name: &str, number: u16) -> Result<(), SessionError> {
        self.act(|core| {
            core.own_host()?;
            let (port, _) = core.port_named(name)?;
            core.online.orders.push(Order::Ports(PortOrder::Forward(port, number)));
            Ok(())
        })
    }

    /// As guest, listens on this loopback port, or with 0 on any, and carries what comes to the
    /// host's port of that name. Gives the address. UDP goes on after a reconnect; TCP connections end.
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

    /// Whether the ports still have work: bytes that have not been delivered, or a TCP connection
    /// that is open and was in use a moment ago. Leaving while they do can lose what a program sent.
    pub fn ports_are_busy(&self) -> bool {
        self.network.tunnel().is_busy()
    }

    /// Stops forwarding and listening, as leaving does. What the programs have sent is still
    /// delivered, and a TCP connection goes on until it ends or falls quiet.
    pub fn close_ports(&self) {
        self.act(|core| core.online.orders.push(Order::Ports(PortOrder::Close)));
    }
}
