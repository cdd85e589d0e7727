//! Errands inside a namespace. A process with threads cannot enter a user namespace, so a child
//! goes in, opens what is wanted, hands back the descriptors and ends.
//!
//! Another thread may have held any lock at the fork, so the child makes system calls and nothing else.

#![allow(unsafe_code, reason = "there is no safe fork")]

use std::{
    ffi::CStr,
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    os::fd::{AsFd, BorrowedFd, OwnedFd},
};

use rustix::{
    fs::{Mode, OFlags},
    io::{Errno, retry_on_intr},
    net::{
        self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags,
        SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
    },
    process::{Pid, WaitOptions, getegid, geteuid, waitpid},
    thread::{LinkNameSpaceType, UnshareFlags, move_into_link_name_space, unshare_unsafe},
};

const SOCKETS_PER_VISIT: usize = 32;

/// Where an errand failed.
#[derive(Debug, Clone, Copy)]
pub(super) enum Step {
    Unshare = 1,
    OpenDevice,
    Other,
}

type Failure = (Step, io::Error);
type ChildResult = Result<(), (Step, Errno)>;

fn other(errno: Errno) -> (Step, Errno) {
    (Step::Other, errno)
}

/// The way into a namespace.
pub(super) struct Doors {
    user: OwnedFd,
    network: OwnedFd,
}

impl Doors {
    pub fn enter(&self) -> Result<(), Errno> {
        move_into_link_name_space(self.user.as_fd(), Some(LinkNameSpaceType::User))?;
        move_into_link_name_space(self.network.as_fd(), Some(LinkNameSpaceType::Network))
    }
}

fn open(path: &CStr, flags: OFlags) -> Result<OwnedFd, Errno> {
    rustix::fs::open(path, flags | OFlags::CLOEXEC, Mode::empty())
}

fn write(path: &CStr, text: &str) -> Result<(), Errno> {
    rustix::io::write(open(path, OFlags::WRONLY)?, text.as_bytes()).map(drop)
}

fn socket(family: AddressFamily, kind: SocketType) -> Result<OwnedFd, Errno> {
    net::socket_with(family, kind, SocketFlags::CLOEXEC, None)
}

/// Makes a namespace. Also gives its device, and a socket through which to set that up.
pub(super) fn create() -> Result<(Doors, OwnedFd, OwnedFd), Failure> {
    // The player stays who they are, so a program has no privilege inside and its files are theirs.
    let user_map = format!("{0} {0} 1", geteuid().as_raw());
    let group_map = format!("{0} {0} 1", getegid().as_raw());

    let opened = run(|parent| {
        // SAFETY: these flags leave the table of descriptors alone.
        unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNET) }
            .map_err(|errno| (Step::Unshare, errno))?;
        write(c"/proc/self/setgroups", "deny").map_err(other)?;
        write(c"/proc/self/uid_map", &user_map).map_err(other)?;
        write(c"/proc/self/gid_map", &group_map).map_err(other)?;
        // The LAN carries no IPv6, so a game must not find an address to try. Some kernels have none.
        write(c"/proc/sys/net/ipv6/conf/default/disable_ipv6", "1").ok();
        // The link under this TCP loses nothing and finds the path's rate itself. Reno simply fills it,
        // where BBR and Cubic would feel their way again. Every kernel allows it.
        write(c"/proc/sys/net/ipv4/tcp_congestion_control", "reno").ok();

        let device = open(c"/dev/net/tun", OFlags::RDWR | OFlags::NONBLOCK);
        for opened in [
            open(c"/proc/self/ns/user", OFlags::RDONLY).map_err(other),
            open(c"/proc/self/ns/net", OFlags::RDONLY).map_err(other),
            device.map_err(|errno| (Step::OpenDevice, errno)),
            socket(AddressFamily::INET, SocketType::DGRAM).map_err(other),
        ] {
            hand_back(parent, opened?)?;
        }
        Ok(())
    })?;

    let [user, network, device, control] =
        opened.try_into().map_err(|_| (Step::Other, io::ErrorKind::UnexpectedEof.into()))?;
    Ok((Doors { user, network }, device, control))
}

pub(super) fn open_sockets(doors: &Doors, domain: i32, kind: i32) -> Result<Vec<OwnedFd>, Failure> {
    let family = AddressFamily::from_raw(domain as _);
    let kind = SocketType::from_raw(kind as _);
    run(|parent| {
        doors.enter().map_err(other)?;
        for _ in 0..SOCKETS_PER_VISIT {
            hand_back(parent, socket(family, kind).map_err(other)?)?;
        }
        Ok(())
    })
}

/// Each message is a step and an error number. A step of 0 has a descriptor with it.
fn hand_back(parent: BorrowedFd, opened: OwnedFd) -> ChildResult {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    let descriptors = [opened.as_fd()];
    rights.push(SendAncillaryMessage::ScmRights(&descriptors));
    net::sendmsg(parent, &[IoSlice::new(&[0, 0])], &mut rights, SendFlags::NOSIGNAL)
        .map_err(other)?;
    Ok(())
}

fn run(errand: impl FnOnce(BorrowedFd) -> ChildResult) -> Result<Vec<OwnedFd>, Failure> {
    let failed = |errno: Errno| (Step::Other, errno.into());
    let (ours, theirs) =
        net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, SocketFlags::CLOEXEC, None)
            .map_err(failed)?;

    // SAFETY: the child makes only system calls, and ends without running any of the program's code.
    let child = unsafe { libc::fork() };
    if child == 0 {
        if let Err((step, errno)) = errand(theirs.as_fd()) {
            net::send(&theirs, &[step as u8, errno.raw_os_error() as u8], SendFlags::NOSIGNAL).ok();
        }
        // SAFETY: it does not return.
        unsafe { libc::_exit(0) };
    } else if child < 0 {
        return Err((Step::Other, io::Error::last_os_error()));
    }

    // All that the child sends fits the socket's buffer.
    retry_on_intr(|| waitpid(Pid::from_raw(child), WaitOptions::empty())).map_err(failed)?;
    collect(ours.as_fd())
}

fn collect(socket: BorrowedFd) -> Result<Vec<OwnedFd>, Failure> {
    let mut opened = Vec::new();
    loop {
        let mut message = [0; 2];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut rights = RecvAncillaryBuffer::new(&mut space);
        let flags = RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC;
        if net::recvmsg(socket, &mut [IoSliceMut::new(&mut message)], &mut rights, flags).is_err() {
            return Ok(opened);
        }

        let [step, errno] = message;
        let steps = [Step::Unshare, Step::OpenDevice, Step::Other];
        if let Some(step) = steps.into_iter().find(|other| *other as u8 == step) {
            return Err((step, io::Error::from_raw_os_error(errno.into())));
        }
        for message in rights.drain() {
            if let RecvAncillaryMessage::ScmRights(descriptors) = message {
                opened.extend(descriptors);
            }
        }
    }
}
