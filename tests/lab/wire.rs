//! The internet of the lab. Each home's uplink is a TUN device, and this passes packets between them.

#![allow(clippy::disallowed_methods, reason = "real programs need the real clock")]

use std::{
    collections::HashMap,
    fs::File,
    io::{Read, Write},
    net::Ipv4Addr,
    os::fd::{AsFd, AsRawFd},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
        mpsc,
    },
    time::{Duration, Instant},
};

use nix::{
    libc,
    poll::{PollFd, PollFlags, poll},
};
use parking_lot::Mutex;
use partyline_net::Random;

/// It is set aside for benchmarks, and is neither private nor routed.
const NETWORK: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 0);

pub struct Uplink {
    device: File,
    address: AtomicU32,
    pub is_cut: AtomicBool,
    pub sent: AtomicU64,
    pub received: AtomicU64,
}

impl Uplink {
    pub fn address(&self) -> Ipv4Addr {
        self.address.load(Relaxed).into()
    }
}

struct InFlight {
    arrives: Instant,
    to: Arc<Uplink>,
    packet: Vec<u8>,
}

pub struct Wire {
    pub delay: Mutex<Duration>,
    pub loss_percent: AtomicU64,
    routes: Mutex<HashMap<Ipv4Addr, Weak<Uplink>>>,
    in_flight: mpsc::Sender<InFlight>,
}

/// Makes the device `wan` in this thread's namespace.
#[allow(unsafe_code, reason = "only an ioctl makes a TUN device")]
pub fn open_device() -> File {
    let device = File::options().read(true).write(true).open("/dev/net/tun").unwrap();
    let mut request = libc::ifreq {
        ifr_name: [0; libc::IFNAMSIZ],
        ifr_ifru: libc::__c_anonymous_ifr_ifru {
            ifru_flags: (libc::IFF_TUN | libc::IFF_NO_PI) as _,
        },
    };
    request.ifr_name[..3].copy_from_slice(&b"wan".map(|letter| letter as _));

    // SAFETY: the descriptor is open, and the request is of the type that TUNSETIFF reads and writes.
    let result = unsafe { libc::ioctl(device.as_raw_fd(), libc::TUNSETIFF, &mut request) };
    assert_eq!(result, 0, "{}", std::io::Error::last_os_error());
    device
}

impl Wire {
    pub fn new(delay: Duration) -> Arc<Self> {
        let (in_flight, packets) = mpsc::channel();
        std::thread::spawn(move || {
            for InFlight { arrives, to, packet } in packets {
                std::thread::sleep(arrives.saturating_duration_since(Instant::now()));
                if !to.is_cut.load(Relaxed) && (&to.device).write(&packet).is_ok() {
                    to.received.fetch_add(packet.len() as u64, Relaxed);
                }
            }
        });
        Arc::new(Self {
            delay: Mutex::new(delay),
            loss_percent: AtomicU64::new(0),
            routes: Mutex::default(),
            in_flight,
        })
    }

    pub fn plug_in(self: &Arc<Self>, device: File) -> Arc<Uplink> {
        let uplink = Arc::new(Uplink {
            device,
            address: AtomicU32::new(0),
            is_cut: AtomicBool::new(false),
            sent: AtomicU64::new(0),
            received: AtomicU64::new(0),
        });

        let mut random = Random::new(self.routes.lock().len() as u64, "loss");
        let wire = self.clone();
        let from = Arc::downgrade(&uplink);
        std::thread::spawn(move || {
            while let Some(from) = from.upgrade() {
                wire.carry_one(&from, &mut random);
            }
        });
        uplink
    }

    /// Gives it an address that nobody has had.
    pub fn assign(&self, uplink: &Arc<Uplink>) -> Ipv4Addr {
        let mut routes = self.routes.lock();
        let address = Ipv4Addr::from_bits(NETWORK.to_bits() + 1 + routes.len() as u32);
        routes.insert(address, Arc::downgrade(uplink));
        uplink.address.store(address.to_bits(), Relaxed);
        address
    }

    /// It gives up after a moment, so that its thread notices when the home is gone.
    fn carry_one(&self, from: &Uplink, random: &mut Random) -> Option<()> {
        let mut readable = [PollFd::new(from.device.as_fd(), PollFlags::POLLIN)];
        poll(&mut readable, 200u8).ok().filter(|ready| *ready > 0)?;
        let mut buffer = [0; 1500];
        let length = (&from.device).read(&mut buffer).ok()?;
        from.sent.fetch_add(length as u64, Relaxed);

        let destination = Ipv4Addr::from(*buffer[16..].first_chunk::<4>()?);
        let to = self.routes.lock().get(&destination)?.upgrade()?;
        let is_lost = random.next_u64() % 100 < self.loss_percent.load(Relaxed);
        if is_lost || from.is_cut.load(Relaxed) || to.address() != destination {
            return None;
        }

        let arrives = Instant::now() + *self.delay.lock();
        self.in_flight.send(InFlight { arrives, to, packet: buffer[..length].into() }).ok()
    }
}
