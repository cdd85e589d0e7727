//! The kinds of address at which a machine can be dialled.

use std::{
    fmt,
    net::{IpAddr, Ipv4Addr, SocketAddr, SocketAddrV4},
};

use ipnet::{IpNet, Ipv4Net};
use serde::{Deserialize, Serialize};

use super::{
    account::Account,
    relay::{Relay, RelayChoice},
};
use crate::base::path::is_iroh_alias;

/// Carriers and overlay networks number their members from here. It is not routed on the internet.
const SHARED_ADDRESSES: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 10);

/// Whether it is an address that the internet does not route, and so says nothing of where its owner lives.
pub(crate) fn is_private(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => {
            ip.is_private()
                || ip.is_loopback()
                || ip.is_link_local()
                || SHARED_ADDRESSES.contains(&ip)
        }
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_loopback() || ip.is_unicast_link_local(),
    }
}

/// The networks that a machine is on.
pub(crate) struct Lan(Vec<IpNet>);

impl Lan {
    pub fn new(subnets: &[(IpAddr, u8)]) -> Self {
        Self(subnets.iter().filter_map(|&(ip, prefix)| IpNet::new(ip, prefix).ok()).collect())
    }

    /// Whether a caller from there has come neither across the internet nor through a service.
    pub fn contains(&self, address: SocketAddr) -> bool {
        let ip = address.ip().to_canonical();
        Account::at(address).is_none()
            && !is_iroh_alias(address)
            && (is_private(ip) || self.0.iter().any(|subnet| subnet.contains(&ip)))
    }
}

/// Where a machine is found through iroh.
///
/// The endpoint's key cannot be worked out from the player's. Whoever has it can tell whether the
/// machine is online, so it is given only in links and to friends.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InternetAddress {
    pub(crate) endpoint: [u8; 32],
    /// With neither this nor a port, the caller tries its own relays.
    pub(crate) relay: Option<Relay>,
    /// A port that the machine's router has opened.
    pub(crate) mapped: Option<SocketAddrV4>,
}

impl InternetAddress {
    /// The relay at which the machine waits.
    pub fn relay(&self) -> Option<&Relay> {
        self.relay.as_ref()
    }

    /// How another machine could be reached in the same way.
    pub(crate) fn choice(&self) -> RelayChoice {
        self.relay.clone().map_or(RelayChoice::Direct, |relay| RelayChoice::Own(vec![relay]))
    }
}

impl fmt::Debug for InternetAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "InternetAddress({:?})", self.relay)
    }
}

/// One way to a machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Address {
    /// Bare UDP.
    Ip(SocketAddr),
    /// Through Steam or Epic Online Services.
    Account(Account),
    /// Through iroh.
    Internet(Box<InternetAddress>),
}

impl Address {
    /// What a provider's socket is told. A connection through iroh gets one only once it is open.
    pub fn socket(&self) -> Option<SocketAddr> {
        match self {
            Self::Ip(address) => Some(*address),
            Self::Account(account) => Some(account.address()),
            Self::Internet(_) => None,
        }
    }

    pub fn is_account(&self) -> bool {
        matches!(self, Self::Account(_))
    }

    pub fn is_internet(&self) -> bool {
        matches!(self, Self::Internet(_))
    }

    /// Whether a packet to or from it shows an address that the internet routes.
    pub fn is_public_ip(&self) -> bool {
        matches!(self, Self::Ip(address) if !is_private(address.ip()))
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Account::at(address).map_or(Self::Ip(address), Self::Account)
    }
}

impl From<InternetAddress> for Address {
    fn from(address: InternetAddress) -> Self {
        Self::Internet(Box::new(address))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::path::iroh_alias;

    #[test]
    fn the_lan_is_private_addresses_and_the_hosts_own_subnets() {
        let lan = Lan::new(&[("2001:db8:1::5".parse().unwrap(), 64)]);
        for near in ["192.168.7.2:1", "100.70.0.1:1", "[fe80::1]:1", "[2001:db8:1::9]:1", "[::1]:1"]
        {
            assert!(lan.contains(near.parse().unwrap()), "{near}");
        }

        for far in ["203.0.113.9:1", "[2001:db8:2::9]:1", "[::ffff:203.0.113.9]:1"] {
            assert!(!lan.contains(far.parse().unwrap()), "{far}");
        }
        assert!(!lan.contains(Account(7).address()) && !lan.contains(iroh_alias(7)));
    }
}
