//! Choosing the numbers of a game's ports on this machine. Ports that belong together move together.

use std::net::{Ipv4Addr, TcpListener};

use partyline_net::Protocol;

use super::{Failure, GameProfile, profile::Side};

const TRIES_FOR_A_FREE_NUMBER: usize = 64;
/// Systems hand out numbers from here up. A host must not have a guest listen where other programs
/// expect a service of their own.
const FIRST_UNASSIGNED: u16 = 32_768;

fn any_free_number() -> Option<u16> {
    Some(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?.local_addr().ok()?.port())
}

/// A guest gives the host's numbers, which it takes where it can.
pub(super) fn choose(
    profile: &GameProfile,
    side: Side,
    hosts: &[u16],
    is_free: impl Fn(Protocol, u16) -> bool,
) -> Result<Vec<u16>, Failure> {
    let ports = &profile.ports;
    // A host on this machine has its first port already, and may open the others later.
    let is_host_here = ports
        .first()
        .zip(hosts.first())
        .is_some_and(|(port, number)| !is_free(port.protocol, *number));
    let is_free =
        |protocol, number| !(is_host_here && hosts.contains(&number)) && is_free(protocol, number);

    let mut numbers = vec![0; ports.len()];
    for (leader, port) in ports.iter().enumerate().filter(|(at, port)| port.leader == *at) {
        let group = || ports.iter().enumerate().filter(|(_, port)| port.leader == leader);
        // A player who types the address into the game can type another.
        let can_move = port.number.is_none()
            || profile.is_told_port(side, leader)
            || (side == Side::Guest && leader == 0 && profile.is_joined_from_its_menu());

        let hosts =
            hosts.get(leader).copied().filter(|number| can_move && *number >= FIRST_UNASSIGNED);
        let tries = if can_move { TRIES_FOR_A_FREE_NUMBER } else { 0 };
        let others = std::iter::repeat_with(any_free_number).take(tries).flatten();

        let place = |first: u16| -> Option<Vec<u16>> {
            let mut placed = numbers.clone();
            for (position, member) in group() {
                let number = u16::try_from(i32::from(first) + member.offset).ok()?;
                // Some games take both protocols on a number that they are given.
                let both = [member.protocol, Protocol::Udp, Protocol::Tcp];
                let needed = if port.number == Some(first) { &both[..1] } else { &both[1..] };
                let is_ours = member.number != Some(number) && numbers.contains(&number);
                if is_ours || !needed.iter().all(|protocol| is_free(*protocol, number)) {
                    return None;
                }
                placed[position] = number;
            }
            Some(placed)
        };

        let taken = || {
            let mut usual = group().filter_map(|(_, port)| Some((port.protocol, port.number?)));
            Failure::new(match usual.find(|(protocol, number)| !is_free(*protocol, *number)) {
                Some((protocol, number)) => format!(
                    "Another program is using {protocol} port {number}. Close it, and start again."
                ),
                None => "No port is free.".into(),
            })
        };
        numbers =
            hosts.into_iter().chain(port.number).chain(others).find_map(place).ok_or_else(taken)?;
    }
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(command: &str, ports: &[&str]) -> GameProfile {
        let mut text = format!("id = 'a'\nhost = ['x', '{command}']\nguest = ['x', '{command}']\n");
        for (position, port) in ports.iter().enumerate() {
            text += &format!(
                "[[ports]]\nname = 'p{position}'\nprotocol = {}\n",
                port.replace("; ", "\n")
            );
        }
        GameProfile::parse("a.toml".as_ref(), &text, "linux").unwrap()
    }

    #[test]
    fn ports_on_one_number_or_beside_it_move_together_and_others_stay() {
        let ports = [
            "'tcp'; number = 5154",
            "'udp'; number = 5154",
            "'udp'; number = 5155",
            "'udp'; number = 80",
        ];
        let profile = profile("{port}", &ports);
        for side in [Side::Host, Side::Guest] {
            let free = choose(&profile, side, &[], |_, _| true).unwrap();
            assert_eq!(free, [5154, 5154, 5155, 80]);

            let moved = choose(&profile, side, &[], |protocol, number| {
                (protocol, number) != (Protocol::Udp, 5154)
            });
            let [first, rest @ ..] = &moved.unwrap()[..] else { panic!() };
            assert_ne!(*first, 5154);
            assert_eq!(rest, [*first, first + 1, 80]);

            let stuck = choose(&profile, side, &[], |_, number| number != 80).unwrap_err();
            assert!(stuck.cause.contains("UDP port 80"));
        }
    }

    #[test]
    fn a_guest_on_the_hosts_machine_leaves_it_the_ports_that_it_has_yet_to_open() {
        let profile = profile("{port} {port.p1}", &["'udp'", "'tcp'"]);
        let numbers =
            choose(&profile, Side::Guest, &[40_000, 50_000], |_, number| number != 40_000);
        assert!(!numbers.unwrap().contains(&50_000));
    }

    #[test]
    fn a_guest_takes_the_hosts_numbers_if_they_are_free_and_no_services() {
        let profile = profile(
            "{port}",
            &["'tcp'", "'udp'; follows = 'p0'", "'udp'; follows = 'p1'; offset = 10"],
        );
        let choose = |hosts, taken| {
            choose(&profile, Side::Guest, &[hosts], |_, number| number != taken).unwrap()
        };
        assert_eq!(choose(40_000, 0), [40_000, 40_000, 40_010]);

        for (hosts, taken) in [(40_000, 40_010), (5432, 0), (u16::MAX, 0)] {
            let numbers = choose(hosts, taken);
            assert_ne!(numbers[0], hosts);
            assert_eq!(numbers[1..], [numbers[0], numbers[0] + 10]);
        }
    }
}
