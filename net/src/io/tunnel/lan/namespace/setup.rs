//! Setting up a new namespace's interfaces and routes. Its maker may, from outside, through a socket of it.

#![allow(unsafe_code, reason = "interfaces are set up with ioctls")]

use std::{
    ffi::CStr,
    io,
    net::Ipv4Addr,
    os::fd::{AsRawFd, BorrowedFd},
};

use libc::{__c_anonymous_ifr_ifru as Setting, c_ulong, ifreq, rtentry, sockaddr};

use crate::io::tunnel::lan::packet::{LARGEST_BYTES, with_last_byte};

const NAME: &CStr = c"eth0";
const NETMASK: Ipv4Addr = Ipv4Addr::new(255, 255, 255, 0);

/// Some games tell players apart by it.
pub(super) fn hardware_address(address: Ipv4Addr) -> [u8; 6] {
    let [a, b, c, d] = address.octets();
    [0x02, 0, a, b, c, d]
}

fn socket_address(family: u16, bytes: &[u8]) -> sockaddr {
    let sa_data = std::array::from_fn(|at| bytes.get(at).map_or(0, |byte| *byte as _));
    sockaddr { sa_family: family, sa_data }
}

fn inet(address: Ipv4Addr) -> sockaddr {
    let port = [0, 0];
    socket_address(libc::AF_INET as u16, &[&port[..], &address.octets()].concat())
}

fn check(result: i32) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn set(fd: BorrowedFd, name: &CStr, request: c_ulong, setting: Setting) -> io::Result<()> {
    let name = name.to_bytes();
    let ifr_name = std::array::from_fn(|at| name.get(at).map_or(0, |letter| *letter as _));
    let mut argument = ifreq { ifr_name, ifr_ifru: setting };
    // SAFETY: the descriptor is open, and each request that is given here takes an `ifreq`.
    check(unsafe { libc::ioctl(fd.as_raw_fd(), request as _, &mut argument) })
}

fn add_default_route(control: BorrowedFd) -> io::Result<()> {
    // SAFETY: it is plain data, of which all zeros is a value.
    let mut route: rtentry = unsafe { std::mem::zeroed() };
    route.rt_dst = inet(Ipv4Addr::UNSPECIFIED);
    route.rt_genmask = inet(Ipv4Addr::UNSPECIFIED);
    route.rt_dev = NAME.as_ptr().cast_mut();
    route.rt_flags = libc::RTF_UP;
    // SAFETY: the descriptor is open, the request takes an `rtentry`, and the name is only read.
    check(unsafe { libc::ioctl(control.as_raw_fd(), libc::SIOCADDRT as _, &mut route) })
}

pub(super) fn configure(tap: BorrowedFd, control: BorrowedFd, address: Ipv4Addr) -> io::Result<()> {
    let flags = |flags: i32| Setting { ifru_flags: flags as _ };
    set(tap, NAME, libc::TUNSETIFF as _, flags(libc::IFF_TAP | libc::IFF_NO_PI))?;
    set(control, c"lo", libc::SIOCSIFFLAGS, flags(libc::IFF_UP))?;

    let ethernet = socket_address(libc::ARPHRD_ETHER, &hardware_address(address));
    for (request, value) in [
        (libc::SIOCSIFHWADDR, ethernet),
        (libc::SIOCSIFADDR, inet(address)),
        (libc::SIOCSIFNETMASK, inet(NETMASK)),
        (libc::SIOCSIFBRDADDR, inet(with_last_byte(u8::MAX))),
    ] {
        set(control, NAME, request, Setting { ifru_addr: value })?;
    }

    set(control, NAME, libc::SIOCSIFMTU, Setting { ifru_mtu: LARGEST_BYTES as _ })?;

    // The tunnel goes by IP addresses alone, so nobody has to be asked for a hardware address.
    let state = libc::IFF_UP | libc::IFF_NOARP | libc::IFF_MULTICAST;
    set(control, NAME, libc::SIOCSIFFLAGS, flags(state))?;

    // Broadcast and multicast need a default route, and so does a game that asks for its own address.
    add_default_route(control)
}
