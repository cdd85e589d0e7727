//! How packets get from one machine to another.

use std::{
    fmt,
    net::{IpAddr, Ipv6Addr, SocketAddr},
};

use serde::{Deserialize, Serialize};

/// QUIC knows only socket addresses, so each connection through iroh gets one from this private network.
const IROH_NETWORK: u128 = 0xfd70_6172_7479_6972;

/// The way that a guest's packets take to its host.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Path {
    /// Within one network.
    Lan,
    /// Across the internet, from one machine straight to the other.
    Direct,
    /// Across the internet, through a relay.
    Relay,
    /// Through Steam.
    Steam,
    /// Through Epic Online Services.
    Eos,
}

impl Path {
    /// A stable word for scripts.
    pub fn word(self) -> &'static str {
        match self {
            Self::Lan => "lan",
            Self::Direct => "direct",
            Self::Relay => "relay",
            Self::Steam => "steam",
            Self::Eos => "eos",
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Lan => "LAN",
            Self::Direct => "direct",
            Self::Relay => "relayed",
            Self::Steam => "Steam",
            Self::Eos => "Epic",
        })
    }
}

/// The address that stands for the connection through iroh with this number.
pub(crate) fn iroh_alias(number: u64) -> SocketAddr {
    (Ipv6Addr::from_bits(IROH_NETWORK << 64 | u128::from(number)), 1).into()
}

pub(crate) fn is_iroh_alias(address: SocketAddr) -> bool {
    matches!(address.ip(), IpAddr::V6(ip) if ip.to_bits() >> 64 == IROH_NETWORK)
}
