//! Accounts of a service, and the addresses that stand for them.

use std::net::{Ipv6Addr, SocketAddr};

use serde::{Deserialize, Serialize};

use crate::base::Path;

/// IPv6 networks that stand for accounts. The LAN provider carries nothing of them. The first is a
/// private one. An id too wide for it takes all but the first byte of an unassigned one, and half of the port.
const ACCOUNT_NETWORK: u128 = 0xfd70_6172_7479_6c69;

const WIDE_ACCOUNT_NETWORK: u128 = 0x0e;

/// An account of a service: a Steam id, or a product user id of Epic Online Services.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Account(pub u128);

impl Account {
    /// The address at which its session is dialled.
    pub fn address(self) -> SocketAddr {
        self.caller(1)
    }

    /// The address of one of its own sockets, which are numbered from 2.
    pub fn caller(self, socket: u8) -> SocketAddr {
        match u64::try_from(self.0) {
            Ok(_) => (Ipv6Addr::from_bits(ACCOUNT_NETWORK << 64 | self.0), socket.into()),
            Err(_) => (
                Ipv6Addr::from_bits(WIDE_ACCOUNT_NETWORK << 120 | self.0 >> 8),
                u16::from_be_bytes([self.0 as u8, socket]),
            ),
        }
        .into()
    }

    /// The account that an address stands for, if any.
    pub fn at(address: SocketAddr) -> Option<Self> {
        let SocketAddr::V6(address) = address else { return None };
        match address.ip().to_bits() {
            bits if bits >> 64 == ACCOUNT_NETWORK => Some(Self((bits as u64).into())),
            bits if bits >> 120 == WIDE_ACCOUNT_NETWORK => {
                Some(Self(bits << 8 | u128::from(address.port() >> 8)))
            }
            _ => None,
        }
    }

    pub(crate) fn path(self) -> Path {
        if u64::try_from(self.0).is_ok() { Path::Steam } else { Path::Eos }
    }

    /// The name of its service, as far as its width tells.
    pub fn service(self) -> &'static str {
        if self.path() == Path::Steam { "Steam" } else { "Epic Online Services" }
    }
}
