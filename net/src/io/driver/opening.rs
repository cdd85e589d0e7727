//! Opening the driver's sockets, to listen on them or to call from them.

use std::time::Duration;

use super::{Driver, Inbound, LinkState};
use crate::{
    base::SessionError,
    io::{
        Clock,
        emulator::Emulator,
        internet::Carrier,
        metered_socket::MeteredSocket,
        provider::Finder,
        quic::{
            self, dial,
            endpoint::{self, Endpoint},
        },
    },
    link::{LinkId, Listening, Reach, Report, SocketRole, provider::PortChoice},
    protocol::{address::Lan, relay::RelayChoice, target::Target},
};

impl Driver {
    fn open(
        &mut self,
        role: SocketRole,
        port: PortChoice,
        as_host: bool,
    ) -> Result<(Endpoint, Listening), SessionError> {
        let socket = self.provider.open(port)?;
        let listening = Listening {
            port: socket.port(),
            addresses: socket.addresses(),
            subnets: socket.subnets(),
            reach: Reach::default(),
        };
        tracing::debug!(?role, addresses = ?listening.addresses, "opened a socket");

        let (rules, meter) = match role {
            SocketRole::Host | SocketRole::Guest => {
                (self.rules.clone(), self.signals.meter.clone())
            }
            SocketRole::Discovery | SocketRole::Presence => Default::default(),
        };
        let carrier =
            Carrier::new(role, &self.internet, role.is_of_the_session().then(|| meter.clone()));
        let metered_socket = MeteredSocket::new(
            carrier.beside(socket),
            Emulator::new(rules, self.random.next_u64()),
            meter,
            self.shared.clock.clone(),
        );

        // Two endpoints that shared a reset secret could be made to reset each other's links.
        let reset_secret = if as_host {
            [&b"reset"[..], &self.identity.secret(), &listening.port.to_le_bytes()].concat()
        } else {
            crate::base::random::entropy::<32>().into()
        };
        let config =
            quic::endpoint(role, &reset_secret, self.simulated.then(|| self.random.bytes()));
        let server = as_host.then(|| quic::server(&self.tls, role, self.tap_clock(role)));
        let lan = Lan::new(&listening.subnets);
        Ok((Endpoint::new(metered_socket, carrier, lan, config, server)?, listening))
    }

    fn tap_clock(&self, role: SocketRole) -> Option<Clock> {
        role.is_of_the_session().then(|| self.shared.clock.clone())
    }

    /// Also gives whether it is trying to be reachable from the internet.
    fn accept_on(
        &mut self,
        role: SocketRole,
        port: PortChoice,
        borrowed: RelayChoice,
    ) -> Result<(Listening, bool), SessionError> {
        let (mut endpoint, listening) = self.open(role, port, true)?;
        endpoint.tasks.spawn(endpoint::accept(endpoint.quic.clone(), role, self.inbound.0.clone()));
        let is_trying = endpoint.carrier.listen(&self.identity, borrowed, self.sightings.0.clone());
        self.endpoints.insert(role, endpoint);
        Ok((listening, is_trying))
    }

    pub(super) fn meet(&mut self) -> Result<(), SessionError> {
        let (listening, _) =
            self.accept_on(SocketRole::Presence, PortChoice::Any, RelayChoice::Off)?;
        let finder = Finder::new(self.sightings.0.clone(), true);
        self.provider.meet(self.identity.key(), listening.port, finder)
    }

    pub(super) fn listen(&mut self, port: PortChoice, borrowed: RelayChoice, patience: Duration) {
        let borrowed = if self.simulated { RelayChoice::Off } else { borrowed };
        match self.accept_on(SocketRole::Host, port, borrowed) {
            Ok((listening, is_trying)) => {
                self.opening = Some((listening, self.shared.clock.now() + patience));
                if !is_trying {
                    self.finish_opening(Reach::default());
                }
            }
            Err(error) => self.reports.push_back(Report::Listening(Err(error))),
        }
    }

    pub(super) fn finish_opening(&mut self, reach: Reach) {
        let Some((listening, _)) = self.opening.take() else { return };
        // A session that cannot be advertised can still be joined by address.
        let advertised = self.provider.advertise(self.identity.key(), listening.port);
        self.reports.extend(advertised.err().map(Report::ProviderFailed));
        self.reports.push_back(Report::Listening(Ok(Listening { reach, ..listening })));
    }

    pub(super) fn dial(
        &mut self,
        id: LinkId,
        role: SocketRole,
        mut target: Target,
        timeout: Duration,
    ) -> Result<(), SessionError> {
        if self.simulated {
            target.set_internet(None);
        } else if self.internet.relay_only {
            dial::hide_own_address(&mut target)?;
        }

        let mut endpoint = match self.endpoints.remove(&role) {
            Some(endpoint) => endpoint,
            None => self.open(role, PortChoice::Any, false)?.0,
        };
        let dialling = dial::dial(
            endpoint.quic.clone(),
            endpoint.carrier.clone(),
            quic::client(&self.tls, role, self.tap_clock(role)),
            role,
            target,
            timeout,
        );
        let inbound = self.inbound.0.clone();
        let task = endpoint
            .tasks
            .spawn(async move { _ = inbound.send(Inbound::Dialled(id, dialling.await)).await });

        self.endpoints.insert(role, endpoint);
        self.links.insert(id, (role, LinkState::Dialling(task)));
        Ok(())
    }
}
