//! Every message, revision and command, in 40 bytes each besides their payloads.

use std::{collections::VecDeque, ops::Range};

use partyline_net::{
    CodecError, Field, Slot,
    trace::{Direction, Message, Peer, Ran, Revision, Topic},
};

use super::{Micros, Model};

/// Storage grows and shrinks by these, so that nothing is ever copied.
const ENTRIES_PER_CHUNK: usize = 2048;
const PAYLOAD_CHUNK_BYTES: usize = 1 << u16::BITS;
/// A command's revisions come straight after it.
const CAUSE_WITHIN: u64 = 8192;

/// An entry's number, from the start of the trace.
pub type EntryId = u64;

/// What an entry is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EntryKind {
    /// A message, or its part about one topic, that went this way.
    Message(Direction),
    /// A section's change.
    Revision,
    /// A section as it stood.
    Baseline,
    /// A command that the host applied.
    Applied,
    /// A command that the host refused. Its payload is the reason.
    Refused,
}

/// One message, revision or command.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Entry {
    /// When.
    pub at: Micros,
    /// What it is.
    pub kind: EntryKind,
    /// What it is about.
    pub topic: Topic,
    /// A message's other end, a command's sender, or the owner of a per-player section.
    pub peer: Option<Peer>,
    /// Its encoded size.
    pub bytes: u32,
    /// A section's whole size.
    pub raw_bytes: u32,
    /// Whether a message went in a datagram.
    pub is_datagram: bool,
    /// The number of the command or the revision, and `u64::MAX` for none.
    number: u64,
    /// `u32::MAX` for no payload.
    payload_chunk: u32,
    payload_start: u16,
    /// How many entries back the command is that caused a revision; 0 for none.
    cause: u16,
}

impl Entry {
    fn new(
        at: Micros,
        kind: EntryKind,
        topic: Topic,
        peer: Option<Peer>,
        number: Option<u64>,
    ) -> Self {
        Self {
            at,
            kind,
            topic,
            peer,
            bytes: 0,
            raw_bytes: 0,
            is_datagram: false,
            number: number.unwrap_or(u64::MAX),
            payload_chunk: u32::MAX,
            payload_start: 0,
            cause: 0,
        }
    }

    /// The number of the command or the revision.
    pub fn number(&self) -> Option<u64> {
        (self.number != u64::MAX).then_some(self.number)
    }
}

#[derive(Debug, Default)]
pub(super) struct Entries {
    chunks: VecDeque<Vec<Entry>>,
    first: EntryId,
    end: EntryId,
    payloads: VecDeque<Vec<u8>>,
    first_payload_chunk: u32,
    last_ran: Option<(EntryId, Slot, u64)>,
}

impl Entries {
    /// Gives its chunk, and its place there. Its length comes before it, since most entries have none.
    fn store(&mut self, payload: &[u8]) -> (u32, u16) {
        let length = (payload.len() as u32).to_le_bytes();
        let needed = length.len() + payload.len();
        if self.payloads.back().is_none_or(|chunk| chunk.len() + needed > PAYLOAD_CHUNK_BYTES) {
            self.payloads.push_back(Vec::with_capacity(PAYLOAD_CHUNK_BYTES.max(needed)));
        }

        let last = self.payloads.len() - 1;
        let start = self.payloads[last].len();
        self.payloads[last].extend_from_slice(&length);
        self.payloads[last].extend_from_slice(payload);
        (self.first_payload_chunk + last as u32, start as u16)
    }

    #[inline(always)]
    fn push(&mut self, mut entry: Entry, payload: Option<&[u8]>) -> EntryId {
        if let Some(payload) = payload {
            (entry.payload_chunk, entry.payload_start) = self.store(payload);
        }

        let chunk = match self.chunks.back_mut().filter(|chunk| chunk.len() < ENTRIES_PER_CHUNK) {
            Some(chunk) => chunk,
            None => self.chunks.push_back_mut(Vec::with_capacity(ENTRIES_PER_CHUNK)),
        };
        chunk.push(entry);

        self.end += 1;
        self.end - 1
    }

    pub fn add_message(
        &mut self,
        at: Micros,
        message: &Message,
        raw_bytes: u32,
        payload: Option<&[u8]>,
    ) {
        let &Message { peer, direction, topic, bytes, is_datagram, command, .. } = message;
        let entry = Entry::new(at, EntryKind::Message(direction), topic, Some(peer), command);
        self.push(Entry { bytes, raw_bytes, is_datagram, ..entry }, payload);
    }

    pub fn add_ran(&mut self, at: Micros, ran: &Ran) {
        let kind = if ran.refusal.is_some() { EntryKind::Refused } else { EntryKind::Applied };
        let entry = Entry::new(
            at,
            kind,
            Topic::Declared(ran.command),
            Some(Peer::Player(ran.sender)),
            Some(ran.number),
        );

        let payload =
            ran.refusal.as_ref().map(|reason| reason.as_bytes()).or(ran.payload.as_deref());
        self.last_ran = Some((self.push(entry, payload), ran.sender, ran.number));
    }

    pub fn add_revision(&mut self, at: Micros, revision: &Revision) -> EntryId {
        let kind = if revision.is_baseline { EntryKind::Baseline } else { EntryKind::Revision };
        let ran = self.last_ran.filter(|&(id, sender, number)| {
            revision.cause == Some((sender, number)) && self.end - id < CAUSE_WITHIN
        });

        let entry = Entry::new(
            at,
            kind,
            Topic::Declared(revision.section),
            revision.owner.map(Peer::Player),
            Some(revision.revision),
        );

        let cause = ran.map_or(0, |(id, ..)| (self.end - id) as u16);
        self.push(
            Entry { bytes: revision.encoded_bytes, raw_bytes: revision.raw_bytes, cause, ..entry },
            revision.payload.as_deref(),
        )
    }

    pub fn get(&self, id: EntryId) -> Option<&Entry> {
        let position = usize::try_from(id.checked_sub(self.first)?).ok()?;
        self.chunks.get(position / ENTRIES_PER_CHUNK)?.get(position % ENTRIES_PER_CHUNK)
    }

    pub fn payload(&self, entry: &Entry) -> Option<&[u8]> {
        let chunk = entry.payload_chunk.checked_sub(self.first_payload_chunk)?;
        let stored = self.payloads.get(chunk as usize)?.get(entry.payload_start.into()..)?;
        let (length, rest) = stored.split_first_chunk()?;
        rest.get(..u32::from_le_bytes(*length) as usize)
    }

    /// The first entry at this time or later.
    pub fn first_from(&self, at: Micros) -> EntryId {
        let chunk =
            self.chunks.partition_point(|chunk| chunk.last().is_some_and(|last| last.at < at));
        let within =
            self.chunks.get(chunk).map(|entries| entries.partition_point(|entry| entry.at < at));
        within.map_or(self.end, |within| self.first + (chunk * ENTRIES_PER_CHUNK + within) as u64)
    }

    /// Entries go by whole chunks, so a few from before the cut may stay.
    pub fn drop_before(&mut self, cut: Micros) {
        while let Some(chunk) =
            self.chunks.pop_front_if(|chunk| chunk.last().is_some_and(|last| last.at < cut))
        {
            self.first += chunk.len() as u64;
        }

        let needed = self
            .chunks
            .iter()
            .flatten()
            .find(|entry| entry.at >= cut && entry.payload_chunk != u32::MAX)
            .map_or(u32::MAX, |entry| entry.payload_chunk);
        while self.first_payload_chunk < needed && self.payloads.pop_front().is_some() {
            self.first_payload_chunk += 1;
        }
    }

    /// The memory of the entries, and of their payloads.
    pub fn weight(&self) -> (usize, usize) {
        (
            self.chunks.len() * ENTRIES_PER_CHUNK * size_of::<Entry>(),
            self.payloads.iter().map(Vec::capacity).sum(),
        )
    }
}

impl Model {
    /// The entry with this id, if it is still kept.
    pub fn entry(&self, id: EntryId) -> Option<&Entry> {
        self.entries.get(id)
    }

    /// The entries of a time range.
    pub fn entries_in(&self, time: Range<Micros>) -> Range<EntryId> {
        self.entries.first_from(time.start)..self.entries.first_from(time.end.max(time.start))
    }

    /// The command that caused a revision.
    pub fn cause_of(&self, revision: EntryId) -> Option<EntryId> {
        self.entry(revision)
            .filter(|entry| entry.cause > 0)
            .map(|entry| revision - u64::from(entry.cause))
    }

    /// The words of a refusal, from the host's entry of it or from its result. They are empty on an observer.
    pub fn refusal(&self, entry: &Entry) -> Option<partyline_net::Text> {
        let words = self
            .entries
            .payload(entry)
            .filter(|_| entry.kind == EntryKind::Refused || entry.topic == Topic::Results);
        words.map(|words| String::from_utf8_lossy(words).as_ref().into())
    }

    /// The command or event in an entry. One that cannot be described comes as bytes, with the reason.
    pub fn contents(&self, entry: &Entry) -> Option<(Field, Option<CodecError>)> {
        let Topic::Declared(index) = entry.topic else {
            return None;
        };
        let (EntryKind::Message(_) | EntryKind::Applied) = entry.kind else {
            return None;
        };
        self.read(index, self.entries.payload(entry)?)
    }

    /// Reads an encoded value by its schema, or else as bytes with the reason.
    pub fn read(
        &self,
        index: partyline_net::TypeIndex,
        bytes: &[u8],
    ) -> Option<(Field, Option<CodecError>)> {
        let manifest = self.manifest()?;
        Some(manifest.read(index, bytes).map_or_else(
            |why| (Field::of_bytes(manifest.name_of(index), bytes), Some(why)),
            |field| (field, None),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn payloads_of_every_size_around_a_chunks_come_back_whole() {
        let mut entries = Entries::default();
        let around_a_chunk = PAYLOAD_CHUNK_BYTES - 10..PAYLOAD_CHUNK_BYTES + 2;
        let sizes = around_a_chunk.flat_map(|size| [size, 0, 1, 2 * size]);
        let payloads: Vec<_> = sizes.zip(0_u8..).map(|(size, byte)| vec![byte; size]).collect();

        let blank = Entry::new(0, EntryKind::Applied, Topic::Session, None, None);
        for payload in &payloads {
            entries.push(blank, Some(payload));
        }
        let without = entries.push(blank, None);

        for (id, payload) in (0..).zip(&payloads) {
            assert_eq!(entries.payload(entries.get(id).unwrap()), Some(&payload[..]));
        }
        assert_eq!(entries.payload(entries.get(without).unwrap()), None);
        assert_eq!(size_of::<Entry>(), 40);
    }
}
