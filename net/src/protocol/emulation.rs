//! What to do to a link, and its text form.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{
    base::{Slot, Text},
    trace::Direction,
};

/// Impairments to put on a link, under QUIC. The default does nothing.
///
/// Times are what is added to a **round trip**; shares apply to **each direction**. Parse one from
/// a preset, from `key=value` pairs, or from both: `lossy`, `rtt=150,loss=5`, `wifi,peer=2`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Emulation {
    /// `rtt`: milliseconds added to a round trip.
    pub round_trip_ms: f32,
    /// `jitter`: the most milliseconds by which that varies either way. Packets keep their order.
    pub jitter_ms: f32,
    /// `loss`: the percentage of packets lost.
    pub loss_percent: f32,
    /// `burst`: the mean number of packets lost in a row. Up to 1, losses are independent.
    pub burst: f32,
    /// `dup`: the percentage of packets that arrive twice.
    pub duplicate_percent: f32,
    /// `reorder`: the percentage of packets held back by 20 to 60 ms, so that others pass them.
    pub reorder_percent: f32,
    /// `rate`: a cap in kilobits a second, or 0 for none. Half a second's worth can queue.
    pub rate_kbit: f32,
    /// `spike`: the milliseconds for which the link stalls, at once and then at each `every`.
    pub spike_ms: f32,
    /// `every`: the seconds between spikes, or 0 for a single one.
    pub spike_every_s: f32,
    /// `cut`: the seconds for which nothing gets through. `cut` alone is infinite.
    pub cut_s: f32,
    /// `peer`: the one player whose link it is. The default is every link.
    pub peer: Option<Slot>,
    /// `dir`: `out` or `in`, as the emulating machine sees it. The default is both.
    pub direction: Option<Direction>,
    /// `seed`: makes the random choices the same on every run.
    pub seed: Option<u64>,
}

/// What is wrong with an [`Emulation`] or its text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EmulationError(String);

type Field = fn(&mut Emulation) -> &mut f32;

/// Each number's key, largest value and unit.
const NUMBERS: [(&str, Field, f32, &str); 10] = [
    ("rtt", |e| &mut e.round_trip_ms, 10_000.0, "ms"),
    ("jitter", |e| &mut e.jitter_ms, 10_000.0, "ms"),
    ("loss", |e| &mut e.loss_percent, 100.0, "%"),
    ("burst", |e| &mut e.burst, 1000.0, "packets"),
    ("dup", |e| &mut e.duplicate_percent, 100.0, "%"),
    ("reorder", |e| &mut e.reorder_percent, 100.0, "%"),
    ("rate", |e| &mut e.rate_kbit, 10_000_000.0, "kbit"),
    ("spike", |e| &mut e.spike_ms, 60_000.0, "ms"),
    ("every", |e| &mut e.spike_every_s, 3600.0, "s"),
    ("cut", |e| &mut e.cut_s, 86_400.0, "s"),
];

impl Emulation {
    /// The presets' names, and what each stands for.
    pub const PRESETS: [(&str, &str); 6] = [
        ("off", "rtt=0"),
        ("wifi", "rtt=10,jitter=4,loss=1,burst=3,spike=120,every=8"),
        ("average", "rtt=90,jitter=30,loss=1"),
        ("lossy", "rtt=150,loss=5"),
        ("mobile", "rtt=200,jitter=40,loss=4"),
        ("bad", "rtt=300,jitter=100,loss=5"),
    ];

    /// Whether it leaves packets alone.
    pub fn is_off(&self) -> bool {
        NUMBERS.iter().all(|(key, field, ..)| {
            *field(&mut { *self }) == 0.0 || ["burst", "every"].contains(key)
        })
    }

    /// The name of the preset with these impairments, whichever link they are on.
    pub fn preset(&self) -> Option<&'static str> {
        let impairments = Self { peer: None, direction: None, seed: None, ..*self };
        Self::PRESETS
            .iter()
            .find(|(_, values)| values.parse() == Ok(impairments))
            .map(|(name, _)| *name)
    }

    pub(crate) fn check(&self) -> Result<(), EmulationError> {
        for (key, field, largest, unit) in NUMBERS {
            let value = *field(&mut { *self });
            if !((0.0..=largest).contains(&value) || (key == "cut" && value == f32::INFINITY)) {
                return Err(EmulationError(format!(
                    "`{key}` takes 0 to {largest} {unit}, not {value}."
                )));
            }
        }

        if self.rate_kbit > 0.0 && self.rate_kbit < 1.0 {
            return Err(EmulationError(
                "`rate` is in kilobits a second, and takes 0 or at least 1.".into(),
            ));
        }
        Ok(())
    }

    /// Whether a peer that asked for it might never get through again to undo it.
    pub(crate) fn strands_peers(&self) -> bool {
        self.cut_s.is_infinite() || self.loss_percent >= 50.0
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let shown = Text::cut(value, 40);
        match key {
            "peer" if value == "all" => self.peer = None,
            "peer" => {
                self.peer = Some(
                    value
                        .parse()
                        .ok()
                        .and_then(Slot::new)
                        .ok_or(format!("`peer` takes a slot from 0 to 31, not `{shown}`."))?,
                );
            }
            "dir" => {
                self.direction = match value {
                    "out" => Some(Direction::Sent),
                    "in" => Some(Direction::Received),
                    "both" => None,
                    _ => return Err(format!("`dir` takes in, out or both, not `{shown}`.")),
                }
            }
            "seed" => {
                self.seed = Some(
                    value
                        .parse()
                        .map_err(|_| format!("`seed` takes a whole number, not `{shown}`."))?,
                );
            }
            _ => {
                let keys = || NUMBERS.map(|(key, ..)| key).join(", ");
                let unknown = || {
                    format!(
                        "There is no emulator key `{}`. The keys are {}, peer, dir and seed.",
                        Text::cut(key, 40),
                        keys()
                    )
                };

                let (_, field, _, unit) =
                    NUMBERS.iter().find(|(name, ..)| *name == key).ok_or_else(unknown)?;
                let number = value.strip_suffix(unit).unwrap_or(value).trim().parse();
                *field(self) = number
                    .map_err(|_| format!("`{key}` takes a number of {unit}, not `{shown}`."))?;
            }
        }
        Ok(())
    }

    fn read(&mut self, text: &str) -> Result<(), String> {
        for part in text.split([',', ' ']).filter(|part| !part.is_empty()) {
            match (part.split_once('='), Self::PRESETS.iter().find(|(name, _)| *name == part)) {
                (Some((key, value)), _) => self.set(key, value)?,
                (None, Some((_, values))) => {
                    *self = Self {
                        peer: self.peer,
                        direction: self.direction,
                        seed: self.seed,
                        ..Self::default()
                    };
                    self.read(values)?;
                }
                (None, None) if part == "cut" => self.cut_s = f32::INFINITY,
                (None, None) => {
                    let presets = Self::PRESETS.map(|(name, _)| name).join(", ");
                    return Err(format!(
                        "`{}` is not a preset ({presets}) or a value such as rtt=150.",
                        Text::cut(part, 40)
                    ));
                }
            }
        }
        Ok(())
    }
}

impl FromStr for Emulation {
    type Err = EmulationError;

    fn from_str(text: &str) -> Result<Self, EmulationError> {
        let words: Vec<_> = text.split_whitespace().collect();
        if words.is_empty() {
            return Err(EmulationError(
                "Give a preset such as lossy, or values such as rtt=150,loss=5.".into(),
            ));
        }

        let mut emulation = Self::default();
        emulation
            .read(&words.join(" ").to_lowercase().replace(" =", "=").replace("= ", "="))
            .map_err(EmulationError)?;
        emulation.check().map(|()| emulation)
    }
}

impl fmt::Display for Emulation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let number = |(key, field, ..): (&str, Field, f32, &str)| match *field(&mut { *self }) {
            0.0 => None,
            f32::INFINITY => Some(key.to_owned()),
            value => Some(format!("{key}={value}")),
        };
        let mut parts = self.preset().map_or_else(
            || NUMBERS.into_iter().filter_map(number).collect(),
            |name| vec![name.to_owned()],
        );

        parts.extend(self.peer.map(|slot| format!("peer={slot}")));
        parts.extend(
            self.direction
                .map(|way| format!("dir={}", if way == Direction::Sent { "out" } else { "in" })),
        );

        parts.extend(self.seed.map(|seed| format!("seed={seed}")));
        formatter.write_str(&parts.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_read_as_people_type_it_and_written_back() {
        let written = |text: &str| text.parse::<Emulation>().unwrap().to_string();
        assert_eq!(written(" RTT = 150ms, loss=5% "), "lossy");
        assert_eq!(written("lossy,loss=2,peer=1,dir=in"), "rtt=150,loss=2,peer=1,dir=in");
        assert_eq!(written("cut,seed=4"), "cut,seed=4");
        assert_eq!([written("rtt=0"), written("lossy,off")], ["off", "off"]);
    }

    #[test]
    fn a_mistake_names_its_key() {
        for (text, cause) in [
            ("loss=101", "`loss` takes 0 to 100"),
            ("rtt=nan", "`rtt`"),
            ("rtt=-1", "`rtt`"),
            ("lag=5", "no emulator key `lag`"),
            ("awful", "not a preset"),
            ("peer=32", "`peer`"),
        ] {
            let message = text.parse::<Emulation>().unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }
}
