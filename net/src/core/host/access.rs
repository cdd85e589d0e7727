//! Who a session is open to: what its host asks for, what its save remembers, and where a caller is.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use ipnet::{IpNet, Ipv4Net};

use crate::{
    base::{Text, limits},
    core::options::HostOptions,
    protocol::account::Account,
    replication::save::SavedAccess,
};

/// Carriers and overlay networks number their members from here. It is not routed on the internet.
const SHARED_ADDRESSES: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(100, 64, 0, 0), 10);

/// What a session opens with. It is no more open than its save, unless the host has chosen that.
pub(super) fn at_opening(
    options: &HostOptions,
    max_players: u8,
    saved: &SavedAccess,
    host: &Text,
) -> SavedAccess {
    let labels = [options.label.as_deref().unwrap_or_default(), &saved.label];
    let label = labels
        .into_iter()
        .map(|label| Text::cut(label, limits::LABEL_CHARS))
        .find(Text::is_visible)
        .unwrap_or_else(|| format!("{host}'s game").into());
    let has_password = options.password.as_ref().is_some_and(|password| !password.is_empty());

    let mut access = SavedAccess {
        visibility: options.visibility,
        has_password: has_password || (saved.has_password && !options.drops_saved_password),
        label,
        max_players,
    };
    // A game that was never hosted has only defaults to remember.
    if !options.replaces_saved_access && *saved != SavedAccess::default() {
        access.visibility = access.visibility.stricter(saved.visibility);
        access.max_players = access.max_players.min(saved.max_players.max(2));
    }
    access
}

/// The networks that a host is on.
pub(crate) struct Lan(Vec<IpNet>);

impl Lan {
    pub fn new(subnets: &[(IpAddr, u8)]) -> Self {
        Self(subnets.iter().filter_map(|&(ip, prefix)| IpNet::new(ip, prefix).ok()).collect())
    }

    /// Whether a caller from there has come neither across the internet nor through a service.
    pub fn contains(&self, address: SocketAddr) -> bool {
        let ip = address.ip().to_canonical();
        let is_private = match ip {
            IpAddr::V4(ip) => {
                ip.is_private() || ip.is_link_local() || SHARED_ADDRESSES.contains(&ip)
            }
            IpAddr::V6(ip) => ip.is_unique_local() || ip.is_unicast_link_local(),
        };
        Account::at(address).is_none()
            && (is_private || ip.is_loopback() || self.0.iter().any(|subnet| subnet.contains(&ip)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        assert!(!lan.contains(Account(7).address()));
    }
}
