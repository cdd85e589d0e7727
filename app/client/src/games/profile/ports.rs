//! Reading a profile's `[[ports]]`.

use partyline_net::{Protocol, limits};
use serde::Deserialize;
use toml::Spanned;

use super::{Port, reading::Reader};
use crate::FileError;

const FARTHEST_OFFSET: u16 = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PortEntry {
    name: Option<Spanned<String>>,
    protocol: Spanned<String>,
    number: Option<Spanned<i64>>,
    follows: Option<Spanned<String>>,
    offset: Option<Spanned<i64>>,
}

impl Reader<'_> {
    pub(super) fn port(
        &self,
        entry: &Spanned<PortEntry>,
        earlier: &[Port],
    ) -> Result<Port, FileError> {
        if earlier.len() == limits::PORTS {
            return Err(self.fault(entry, format!("a profile has {} ports at most", limits::PORTS)));
        }

        let PortEntry { name, protocol, .. } = entry.get_ref();
        let name = name.clone().unwrap_or_else(|| Spanned::new(entry.span(), "game".into()));
        let mut port = Port {
            name: self.word(&name, earlier.iter().map(|port| &port.name))?,
            protocol: match protocol.get_ref().trim().to_lowercase().as_str() {
                "udp" => Protocol::Udp,
                "tcp" => Protocol::Tcp,
                other => {
                    return Err(
                        self.fault(protocol, format!("`protocol` is udp or tcp, not `{other}`"))
                    );
                }
            },
            number: None,
            leader: earlier.len(),
            offset: 0,
        };
        self.place(&mut port, entry.get_ref(), earlier)?;

        let clashes = |other: &Port| {
            let is_same_number = (port.number.is_some() && other.number == port.number)
                || (other.leader, other.offset) == (port.leader, port.offset);
            other.protocol == port.protocol && is_same_number
        };
        if earlier.iter().any(clashes) {
            return Err(self.fault(entry, "another port has this protocol and number"));
        }
        Ok(port)
    }

    /// Gives a port its number, and the port that it moves with.
    fn place(&self, port: &mut Port, entry: &PortEntry, earlier: &[Port]) -> Result<(), FileError> {
        let (other, distance) = match (&entry.number, &entry.follows, &entry.offset) {
            (Some(number), Some(_), _) => {
                return Err(self.fault(number, "a port that `follows` another has no `number`"));
            }
            (_, None, Some(offset)) => return Err(self.fault(offset, "`offset` needs `follows`")),
            (None, None, None) => return Ok(()),
            (Some(number), None, None) => {
                let number = self.number(number, "number", 1..=u16::MAX)?;
                port.number = Some(number);
                let distance = |other: &Port| Some(i32::from(number) - i32::from(other.number?));
                let mut distances = earlier.iter().filter_map(|it| Some((it, distance(it)?)));
                let Some(neighbour) = distances.find(|(_, distance)| distance.abs() <= 1) else {
                    return Ok(());
                };
                neighbour
            }
            (None, Some(name), offset) => {
                let other =
                    earlier.iter().find(|it| it.name.eq_ignore_ascii_case(name.get_ref().trim()));
                let other = other
                    .ok_or_else(|| self.fault(name, "`follows` names no port above this one"))?;
                let offset = offset
                    .as_ref()
                    .map_or(Ok(0), |it| self.number(it, "offset", 0..=FARTHEST_OFFSET))?;
                let add = |number: u16| {
                    number
                        .checked_add(offset)
                        .ok_or_else(|| self.fault(name, "its number would be past 65535"))
                };
                port.number = other.number.map(add).transpose()?;
                (other, offset.into())
            }
        };

        port.leader = other.leader;
        port.offset = other.offset + distance;
        Ok(())
    }
}
