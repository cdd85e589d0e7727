//! A file's UDP and TCP packets in the order of time, and an account of what was passed over.

use std::{path::Path, time::Duration};

use partyline_net::capture::Cause;
use pcap_file::DataLink;

use super::{
    copies::Copies,
    file::{End, PacketFile},
    fragments::Fragments,
    headers::{self, Segment, Unread},
};
use crate::model::{Micros, units};

/// Several interfaces' packets are written in turns, and so are a little out of order.
const NOTABLY_LATE: Duration = Duration::from_secs(1);
/// A time this far ahead counts only if the next packet bears it out.
const LEAP: Duration = Duration::from_secs(600);

pub(super) struct Segments {
    pub file: PacketFile,
    fragments: Fragments,
    copies: Copies,
    has_just_leapt: bool,
    /// The times of the first packet, and of the latest.
    time: Option<[Duration; 2]>,
    frames: u64,
    out_of_order: u64,
    /// How many packets had a link type that is not read, and the last such type.
    unknown_links: Option<(u64, DataLink)>,
}

impl Segments {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let file = PacketFile::open(path)?;
        Ok(Self {
            file,
            fragments: Fragments::default(),
            copies: Copies::default(),
            has_just_leapt: false,
            time: None,
            frames: 0,
            out_of_order: 0,
            unknown_links: None,
        })
    }

    /// The time of the latest packet, from the first.
    pub fn latest(&self) -> Micros {
        self.time.map_or(0, micros_between)
    }

    /// Reads one record, and gives `take` the segment that it completes, if it does.
    pub fn read(&mut self, mut take: impl FnMut(Micros, Segment)) -> Result<(), End> {
        self.file.read(|frame| {
            self.frames += 1;
            if let Some(time) = frame.time {
                let [_, latest] = self.time.get_or_insert([time; 2]);
                self.out_of_order += u64::from(latest.saturating_sub(time) > NOTABLY_LATE);
                self.has_just_leapt = !self.has_just_leapt && time.saturating_sub(*latest) > LEAP;
                if !self.has_just_leapt {
                    *latest = time.max(*latest);
                }
            }

            match headers::ip_packet(&frame) {
                Ok(packet) if self.copies.is_one(&frame, &packet) => {}
                Ok(packet) => {
                    if let Some(segment) =
                        self.fragments.join(packet).as_ref().and_then(headers::segment)
                    {
                        take(self.time.map_or(0, micros_between), segment);
                    }
                }
                Err(Unread::LinkType) => {
                    let before = self.unknown_links.map_or(0, |(packets, _)| packets);
                    self.unknown_links = Some((before + 1, frame.link));
                }
                Err(Unread::Other) => {}
            }
        })
    }

    fn unknown_link(&self) -> Option<(u64, String)> {
        let (packets, link) = self.unknown_links?;
        Some((packets, format!("the link type {} ({link:?})", u32::from(link))))
    }

    /// For a file that has given no segment.
    pub fn why_there_are_none(&self) -> String {
        match self.unknown_link() {
            Some((_, link)) => format!(
                "its packets have {link}, which Partyline does not read. Capture on Ethernet, on loopback or on `any`"
            ),
            None if self.frames == 0 => "it has no packets".into(),
            None => format!(
                "it has {}, and no whole UDP or TCP header among them",
                units::count(self.frames, "packet")
            ),
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let packets = |count| units::count(count, "packet");
        let mut notes = Vec::new();

        if let Some((count, link)) = self.unknown_link() {
            notes.push(format!("Left out, since {link} is not read: {}.", packets(count)));
        }
        if let count @ 1.. = self.fragments.incomplete() {
            notes.push(format!("Left out, since an IP fragment is missing: {}.", packets(count)));
        }
        if let count @ 1.. = self.copies.count {
            notes.push(format!(
                "Left out as copies from a second interface, which Wireshark would count: {}.",
                packets(count)
            ));
        }
        if let count @ 1.. = self.out_of_order {
            notes.push(format!("Out of order by over a second, and counted at the time of the packet before: {}. Wireshark's reordercap sorts a file.", packets(count)));
        }
        notes
    }
}

fn micros_between([first, latest]: [Duration; 2]) -> Micros {
    (latest - first).as_micros().try_into().unwrap_or(Micros::MAX)
}
