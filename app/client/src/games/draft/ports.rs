//! A game's ports as one line of a form, such as `UDP 2456, TCP 2457`.

use partyline_net::{Protocol, limits};
use toml_edit::{ArrayOfTables, Item, Table, value};

/// One with no number is told to the game.
pub(super) type Port = (Protocol, Option<u16>);

/// Ports as the form writes them.
pub fn describe_ports(ports: impl IntoIterator<Item = Port>) -> String {
    let describe = |(protocol, number): Port| match number {
        Some(number) => format!("{protocol} {number}"),
        None => protocol.to_string(),
    };
    Vec::from_iter(ports.into_iter().map(describe)).join(", ")
}

/// A number alone stands for both protocols.
pub(super) fn read(text: &str) -> Result<Vec<Port>, String> {
    let mut ports = Vec::new();
    for part in text.split([',', ';']).map(str::trim).filter(|part| !part.is_empty()) {
        let unread = || format!("Ports: `{part}` is no port. Write them as in UDP 2456, TCP 2457.");
        let letters: String = part.chars().filter(|c| c.is_alphabetic()).collect();
        let number = match part.trim_matches(|c: char| c.is_alphabetic() || " /:".contains(c)) {
            "" => None,
            digits => Some(digits.parse().ok().filter(|number| *number > 0).ok_or_else(unread)?),
        };

        let protocols: &[_] = match letters.to_lowercase().as_str() {
            "udp" => &[Protocol::Udp],
            "tcp" => &[Protocol::Tcp],
            "" if number.is_some() => &[Protocol::Udp, Protocol::Tcp],
            _ => return Err(unread()),
        };
        for &protocol in protocols {
            if !ports.contains(&(protocol, number)) {
                ports.push((protocol, number));
            }
        }
    }

    if ports.len() > limits::PORTS {
        return Err(format!("Ports: a game has {} at most.", limits::PORTS));
    } else if ports.windows(2).any(|pair| pair[0].1.is_some() && pair[1].1.is_none()) {
        return Err("Ports: those without a number come first.".into());
    }
    Ok(ports)
}

pub(super) fn tables(ports: &[Port]) -> Item {
    let mut tables = ArrayOfTables::new();
    for (position, (protocol, number)) in ports.iter().enumerate() {
        let mut table = Table::new();
        table["name"] =
            value(if position == 0 { "game".into() } else { format!("port-{}", position + 1) });
        table["protocol"] = value(protocol.to_string().to_lowercase());
        if let Some(number) = number {
            table["number"] = value(i64::from(*number));
        } else if position > 0 {
            table["follows"] = value("game");
        }
        tables.push(table);
    }
    Item::ArrayOfTables(tables)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_are_read_as_people_write_them() {
        for (typed, meant) in [
            ("udp 2456; 2457/TCP,", "UDP 2456, TCP 2457"),
            (" 80, tcp:80", "UDP 80, TCP 80"),
            ("Udp, tcp, udp 5000", "UDP, TCP, UDP 5000"),
        ] {
            assert_eq!(describe_ports(read(typed).unwrap()), meant);
        }
        for typed in ["udp 0", "udp 70000", "sctp 1", "udp 1 tcp 2", "udp 1-5", "udp 1, tcp"] {
            assert!(read(typed).unwrap_err().starts_with("Ports: "), "{typed}");
        }
    }
}
