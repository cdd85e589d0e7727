//! Rate limits, for one peer and for one address.

use std::{
    collections::BTreeMap,
    net::{IpAddr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use super::{
    SessionError,
    error::violation,
    path::{iroh_alias, is_iroh_alias},
};

/// Allows a steady rate, and a burst of it at once.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RateLimit {
    cost: Duration,
    burst: Duration,
    /// When everything taken so far will have been earned back.
    paid_up_at: Duration,
}

impl RateLimit {
    /// Four seconds' worth may come at once, as it does when a stalled link clears.
    pub fn per_second(count: u32) -> Self {
        Self {
            cost: Duration::from_secs(1) / count,
            burst: Duration::from_secs(4),
            paid_up_at: Duration::ZERO,
        }
    }

    pub fn per_minute(count: u32) -> Self {
        Self::per_period(count, Duration::from_secs(60))
    }

    pub fn per_period(count: u32, period: Duration) -> Self {
        Self { cost: period / count, burst: period, paid_up_at: Duration::ZERO }
    }

    pub fn has_room(&self, now: Duration) -> bool {
        self.paid_up_at.max(now) + self.cost <= now + self.burst
    }

    pub fn take(&mut self, now: Duration) -> bool {
        self.take_many(now, 1)
    }

    /// Takes one for a peer, which has broken the protocol if there is none left.
    pub fn spend(&mut self, now: Duration, what: &str, limit: u32) -> Result<(), SessionError> {
        if self.take(now) {
            Ok(())
        } else {
            Err(violation(format_args!("more than {limit} {what} came in a second")))
        }
    }

    pub fn take_many(&mut self, now: Duration, count: u32) -> bool {
        let allowed = self.has_room(now);
        if allowed {
            self.paid_up_at = self.paid_up_at.max(now) + self.cost * count;
        }
        allowed
    }
}

/// What limits are counted against: an IPv4 address, or the /64 that one IPv6 machine can roam in.
/// A relay hides its callers' addresses and keys are free, so all who come through iroh count as one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin(IpAddr);

impl Origin {
    pub fn of(address: SocketAddr) -> Self {
        Self(match address.ip().to_canonical() {
            _ if is_iroh_alias(address) => iroh_alias(0).ip(),
            // Every machine on a LAN shares its link-local and private /64.
            IpAddr::V6(ip)
                if !(ip.is_unicast_link_local() || ip.is_unique_local() || ip.is_loopback()) =>
            {
                Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into()
            }
            ip => ip,
        })
    }

    pub fn is_this_machine(self) -> bool {
        self.0.is_loopback()
    }
}

/// An [`RateLimit`] for each origin. When too many are in debt, new origins wait too.
pub(crate) struct PerOrigin {
    fresh: RateLimit,
    origins: BTreeMap<Origin, RateLimit>,
}

impl PerOrigin {
    const MOST_ORIGINS: usize = 4096;

    pub fn new(fresh: RateLimit) -> Self {
        Self { fresh, origins: BTreeMap::new() }
    }

    pub fn has_room(&mut self, origin: Origin, now: Duration) -> bool {
        self.origins.retain(|_, rate_limit| rate_limit.paid_up_at > now);
        let known = self.origins.get(&origin);
        known.map_or(self.origins.len() < Self::MOST_ORIGINS, |rate_limit| rate_limit.has_room(now))
    }

    pub fn take(&mut self, origin: Origin, now: Duration) -> bool {
        self.take_many(origin, now, 1)
    }

    pub fn take_many(&mut self, origin: Origin, now: Duration, count: u32) -> bool {
        self.has_room(origin, now)
            && self.origins.entry(origin).or_insert(self.fresh).take_many(now, count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_once_and_then_the_steady_rate() {
        let mut rate_limit = RateLimit::per_minute(5);
        let mut taken =
            |second| (0..100).filter(|_| rate_limit.take(Duration::from_secs(second))).count();
        assert_eq!([taken(100), taken(101), taken(112), taken(1000)], [5, 0, 1, 5]);
    }

    #[test]
    fn one_ipv6_network_and_one_mapped_address_are_each_one_origin() {
        let origin = |text: &str| Origin::of(text.parse().unwrap());
        assert_eq!(origin("[2001:db8::1]:1"), origin("[2001:db8::ffff]:2"));
        assert_eq!(origin("[::ffff:192.0.2.1]:1"), origin("192.0.2.1:2"));
        assert_ne!(origin("[fe80::1]:1"), origin("[fe80::2]:1"));
        assert_eq!(Origin::of(iroh_alias(1)), Origin::of(iroh_alias(2)));
    }
}
