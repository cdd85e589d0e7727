//! A pretend internet, made of network namespaces: homes behind routers, and a wire between them
//! that delays, loses and cuts. It needs root, `ip` and `nft`, and touches no real network.

mod upnp;
mod wire;

use std::{
    fs::File,
    io::Write,
    net::Ipv4Addr,
    process::{Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use nix::sched::{CloneFlags, setns};

use crate::support::Computer;
use wire::{Uplink, Wire};

const ROUND_TRIP: Duration = Duration::from_millis(40);
/// Every home has the same LAN, as real ones do.
const ROUTER_ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 168, 1, 1);

/// What stands between a home's machine and the internet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Router {
    /// Nothing: the machine has a public address.
    Open,
    /// It keeps a socket's port, and lets in only answers.
    Home,
    /// It picks a new port for each destination.
    Symmetric,
    /// A home's, behind a carrier's that changes the port.
    Carrier,
    /// A home's that lets only TCP out.
    NoUdp,
}

impl Router {
    pub const ALL: [Self; 5] =
        [Self::Open, Self::Home, Self::Symmetric, Self::Carrier, Self::NoUdp];

    /// Whether two homes can punch a hole without UPnP.
    pub fn can_go_direct_with(self, other: Self) -> bool {
        let pair = [self, other];
        !pair.contains(&Self::NoUdp)
            && (pair.contains(&Self::Open) || !pair.contains(&Self::Symmetric))
    }
}

struct Namespace(String);

impl Namespace {
    fn new() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("partyline-{}-lab-{}", std::process::id(), COUNT.fetch_add(1, Relaxed));
        assert!(Command::new("ip").args(["netns", "add", &name]).status().unwrap().success());

        let namespace = Self(name);
        namespace.enter(|| {
            std::fs::write("/proc/sys/net/ipv4/ip_forward", "1").unwrap();
            // A kernel without IPv6 has no such file.
            std::fs::write("/proc/sys/net/ipv6/conf/default/disable_ipv6", "1").ok();
        });
        namespace.ip("link set lo up");
        namespace
    }

    /// Runs this on a thread that is inside. What it opens stays there.
    fn enter<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        let namespace = File::open(format!("/run/netns/{}", self.0)).unwrap();
        let inside = || {
            setns(namespace, CloneFlags::CLONE_NEWNET).unwrap();
            work()
        };
        std::thread::scope(|scope| scope.spawn(inside).join().unwrap())
    }

    fn ip(&self, lines: &str) {
        run_in(&self.0, &["ip", "-batch", "-"], lines);
    }

    /// Makes it a router whose way out is `wan`, with `inner` behind it at the address after its own.
    fn route_for(&self, inner: &Self, inner_link: &str, own: Ipv4Addr, kind: Router) {
        let next = Ipv4Addr::from_bits(own.to_bits() + 1);
        self.ip(&format!(
            "link add inside type veth peer name {inner_link} netns {}
            address add {own}/24 dev inside
            link set inside up",
            inner.0
        ));
        inner.ip(&format!(
            "address add {next}/24 dev {inner_link}
            link set {inner_link} up
            route add default via {own}"
        ));

        let translation = match kind {
            Router::Symmetric => "masquerade fully-random",
            Router::Carrier => "meta l4proto { tcp, udp } masquerade to :20000-29999",
            _ => "masquerade",
        };
        let blocked = if kind == Router::NoUdp { "meta l4proto udp drop" } else { "" };
        // Unless a stranger's packet is dropped on its way to the router itself, the kernel gives it the port.
        let rules = format!(
            "add table ip nat
            add chain ip nat opened {{ type nat hook prerouting priority dstnat; }}
            add chain ip nat leaving {{ type nat hook postrouting priority srcnat; }}
            add rule ip nat leaving oifname wan {translation}
            add chain ip nat own {{ type filter hook input priority filter; }}
            add rule ip nat own iifname wan drop
            add chain ip nat passing {{ type filter hook forward priority filter; }}
            add rule ip nat passing counter {blocked}
            add rule ip nat passing iifname wan ct status ! dnat ct state != {{ established, related }} drop"
        );
        run_in(&self.0, &["nft", "-f", "-"], &rules);
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        Command::new("ip").args(["netns", "delete", &self.0]).status().ok();
    }
}

fn run_in(namespace: &str, command: &[&str], input: &str) {
    let mut child = Command::new("ip")
        .args(["netns", "exec", namespace])
        .args(command)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    writeln!(child.stdin.take().unwrap(), "{input}").unwrap();
    assert!(child.wait().unwrap().success(), "{command:?}: {input}");
}

pub struct Lab {
    wire: Arc<Wire>,
}

/// One machine, and all that is between it and the internet.
pub struct Home {
    pub computer: Computer,
    uplink: Arc<Uplink>,
    wire: Arc<Wire>,
    /// From the internet inwards. The last is the machine.
    namespaces: Vec<Namespace>,
}

impl Lab {
    pub fn new() -> Self {
        Self { wire: Wire::new(ROUND_TRIP / 2) }
    }

    /// From now on each packet is lost with this chance.
    pub fn lose(&self, percent: u64) {
        self.wire.loss_percent.store(percent, Relaxed);
    }

    #[allow(dead_code, reason = "the benchmark uses it")]
    pub fn set_round_trip(&self, time: Duration) {
        *self.wire.delay.lock() = time / 2;
    }

    pub fn home(&self, kind: Router) -> Home {
        let depth = match kind {
            Router::Open => 1,
            Router::Carrier => 3,
            _ => 2,
        };
        let namespaces: Vec<_> = (0..depth).map(|_| Namespace::new()).collect();
        let uplink = self.wire.plug_in(namespaces[0].enter(wire::open_device));

        match &namespaces[..] {
            [router, machine] => router.route_for(machine, "lan", ROUTER_ADDRESS, kind),
            [carrier, router, machine] => {
                carrier.route_for(router, "wan", Ipv4Addr::new(100, 64, 0, 1), kind);
                router.route_for(machine, "lan", ROUTER_ADDRESS, Router::Home);
            }
            _ => {}
        }

        let computer = Computer::in_namespace(&namespaces[depth - 1].0);
        let home = Home { computer, uplink, wire: self.wire.clone(), namespaces };
        home.renumber();
        home
    }
}

impl Home {
    /// Another player's folder on the same machine.
    pub fn second_computer(&self) -> Computer {
        Computer::in_namespace(&self.namespaces.last().unwrap().0)
    }

    /// Has a program other than Partyline run on its machine.
    #[allow(dead_code, reason = "the benchmark uses it")]
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &self.namespaces.last().unwrap().0]).arg(program);
        command
    }

    pub fn public_address(&self) -> Ipv4Addr {
        self.uplink.address()
    }

    /// Takes a new public address. A router forgets what it had translated, and tells nobody.
    pub fn renumber(&self) {
        let address = self.wire.assign(&self.uplink);
        self.namespaces[0].ip(&format!(
            "address flush dev wan
            address add {address}/32 dev wan
            link set wan up
            route replace default dev wan"
        ));
    }

    /// While it is cut, nothing crosses its uplink and no machine sees a link go down.
    pub fn set_cut(&self, is_cut: bool) {
        self.uplink.is_cut.store(is_cut, Relaxed);
    }

    /// The machine has no route to anything but its LAN from now on.
    pub fn unplug(&self) {
        self.namespaces.last().unwrap().ip("route delete default");
    }

    /// The bytes that it has sent and received across the internet, with their IP headers.
    pub fn traffic(&self) -> [u64; 2] {
        [&self.uplink.sent, &self.uplink.received].map(|count| count.load(Relaxed))
    }

    /// Has the router open ports when it is asked. Gives the count of those that it has opened.
    pub fn offer_upnp(&self) -> Arc<AtomicU32> {
        upnp::serve(&self.namespaces[self.namespaces.len() - 2], self.public_address())
    }
}
