//! A network namespace with one interface, whose other end is the tunnel.
//!
//! It is inside a user namespace of its own, so making it takes no privilege. No process stays in it:
//! it lasts while its descriptors are open or a program runs there.

mod child;
mod setup;

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, IoSlice, IoSliceMut, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::process::CommandExt,
    },
    process::Command,
    sync::{Arc, OnceLock},
    task::{Context, Poll, ready},
};

use parking_lot::Mutex;
use socket2::{Domain, Socket, Type};
use tokio::io::{Interest, unix::AsyncFd};

use super::{Interface, packet::address_of};
use crate::{
    base::{SessionError, Slot},
    io::tunnel::loopback::{Loopback, Packets, Received, SystemLoopback},
};
use child::{Doors, Step};

const ETHERNET_HEADER: usize = 14;
const IPV4: [u8; 2] = [0x08, 0x00];
const APPARMOR_SETTING: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// A network that holds only this machine's programs for one party. They reach the other players'
/// and nothing else, and nothing else reaches them. Only Linux has one.
pub struct Namespace(Arc<Inside>);

struct Inside {
    slot: Slot,
    doors: Arc<Doors>,
    /// Games that list their interfaces look for one that can broadcast, which a TUN device cannot.
    tap: File,
    polled: OnceLock<io::Result<AsyncFd<File>>>,
    /// Only a process inside can open a socket there, so each visit brings back many.
    spare_sockets: Mutex<BTreeMap<(i32, i32), Vec<OwnedFd>>>,
}

fn explain(step: Step, error: &io::Error) -> SessionError {
    let is_restricted = || std::fs::read(APPARMOR_SETTING).is_ok_and(|value| value == b"1\n");
    let why = match step {
        Step::OpenDevice => format!("This user cannot open /dev/net/tun: {error}."),
        _ if is_restricted() => {
            "AppArmor keeps Partyline from making a network of its own. Install Partyline's AppArmor profile.".into()
        }
        Step::Unshare => format!("This system lets no program make a user namespace: {error}."),
        Step::Other => format!("A network namespace could not be set up: {error}."),
    };
    SessionError::Unavailable(why.into())
}

impl Namespace {
    /// Makes one for the player in this seat, or says why this machine cannot have one.
    pub fn new(slot: Slot) -> Result<Self, SessionError> {
        let (doors, tap, control) =
            child::create().map_err(|(step, error)| explain(step, &error))?;
        setup::configure(tap.as_fd(), control.as_fd(), address_of(slot))
            .map_err(|error| explain(Step::Other, &error))?;

        Ok(Self(Arc::new(Inside {
            slot,
            doors: doors.into(),
            tap: tap.into(),
            polled: OnceLock::new(),
            spare_sockets: Mutex::default(),
        })))
    }

    /// Has the command's program start inside.
    #[allow(unsafe_code, reason = "only the new process itself can enter")]
    pub fn enclose(&self, command: &mut Command) {
        let doors = self.0.doors.clone();
        // SAFETY: between fork and exec it makes two system calls, and takes no lock and no memory.
        unsafe { command.pre_exec(move || Ok(doors.enter()?)) };
    }

    pub(crate) fn interface(&self) -> (Arc<dyn Interface>, Slot) {
        (self.0.clone(), self.0.slot)
    }
}

impl Inside {
    fn open_socket(&self, domain: Domain, kind: Type) -> io::Result<Socket> {
        let (domain, kind) = (i32::from(domain), i32::from(kind));
        let mut spare_sockets = self.spare_sockets.lock();
        let spares = spare_sockets.entry((domain, kind)).or_default();
        if spares.is_empty() {
            *spares = child::open_sockets(&self.doors, domain, kind).map_err(|(_, error)| error)?;
        }
        spares.pop().map(Socket::from).ok_or(io::ErrorKind::OutOfMemory.into())
    }
}

#[allow(unsafe_code, reason = "tokio cannot know that a value keeps its descriptor")]
fn register(tap: File) -> io::Result<AsyncFd<File>> {
    // SAFETY: a file owns its descriptor, and nothing takes this one out.
    Ok(unsafe { AsyncFd::register_with_interest(tap, Interest::READABLE) }?)
}

/// Gives no bytes for a frame that is not IPv4.
fn read_frame(mut tap: &File, buffer: &mut [u8]) -> Received<()> {
    let mut header = [0; ETHERNET_HEADER];
    let length = tap.read_vectored(&mut [IoSliceMut::new(&mut header), IoSliceMut::new(buffer)])?;
    Ok((if header.ends_with(&IPV4) { length.saturating_sub(ETHERNET_HEADER) } else { 0 }, ()))
}

impl Packets<()> for Inside {
    fn poll_receive(&self, context: &mut Context, buffer: &mut [u8]) -> Poll<Received<()>> {
        let polled = self.polled.get_or_init(|| {
            let tap = self.tap.try_clone().and_then(register);
            tap.inspect_err(|error| tracing::error!("the private LAN cannot be read: {error}"))
        });
        let Ok(tap) = polled else { return Poll::Pending };

        loop {
            let mut readable = ready!(tap.poll_read_ready(context))?;
            match readable.try_io(|tap| read_frame(tap.get_ref(), buffer)) {
                Ok(Ok(received)) => return Poll::Ready(Ok(received)),
                // Something inside has deleted the interface.
                Ok(Err(_)) => return Poll::Pending,
                Err(_) => {}
            }
        }
    }

    fn try_receive(&self, buffer: &mut [u8]) -> Received<()> {
        read_frame(&self.tap, buffer)
    }
}

impl Interface for Inside {
    fn send(&self, packet: &[u8]) {
        let own = setup::hardware_address(address_of(self.slot));
        let hub = setup::hardware_address(std::net::Ipv4Addr::UNSPECIFIED);
        let frame = [&own[..], &hub, &IPV4, packet].map(IoSlice::new);
        if let Err(error) = (&self.tap).write_vectored(&frame) {
            tracing::trace!(%error, "lost a packet on the private LAN's interface");
        }
    }

    fn loopback(self: Arc<Self>) -> Option<Arc<dyn Loopback>> {
        Some(Arc::new(SystemLoopback(Box::new(move |domain, kind| self.open_socket(domain, kind)))))
    }
}
