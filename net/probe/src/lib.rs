//! Partyline's probe: a C library through which a game on any netcode reports its traffic.
//!
//! A call puts an event in a bounded queue and returns. A thread of the probe's own makes a trace of
//! the events, writes it to a capture, and shows it to observers. `include/partyline_probe.h` is
//! generated from this file.

#![allow(unsafe_code, reason = "it is called from C")]
#![allow(clippy::disallowed_methods, reason = "a game's events happen on the real clock")]

mod control;
mod event;
mod listener;
mod queue;
mod status;
mod text;
mod worker;

use std::{ffi::c_char, time::Duration};

use event::Event;
use status::{Failure, guarded};

/// It worked.
pub const PARTYLINE_PROBE_OK: i32 = 0;
/// It is not finished yet. Call again later.
pub const PARTYLINE_PROBE_PENDING: i32 = 1;
/// The probe has not been started, so nothing was recorded.
pub const PARTYLINE_PROBE_STOPPED: i32 = 2;
/// The queue was full. The report was dropped, and counted.
pub const PARTYLINE_PROBE_FULL: i32 = 3;
/// A pointer was null.
pub const PARTYLINE_PROBE_NULL: i32 = -1;
/// A text was empty, or was not UTF-8.
pub const PARTYLINE_PROBE_BAD_TEXT: i32 = -2;
/// A number was out of its range, or a buffer was too small.
pub const PARTYLINE_PROBE_BAD_VALUE: i32 = -3;
/// It did not work, and partyline_probe_last_error says why.
pub const PARTYLINE_PROBE_FAILED: i32 = -4;

/// A flag: this machine sent it.
pub const PARTYLINE_PROBE_SENT: u32 = 0;
/// A flag: this machine received it.
pub const PARTYLINE_PROBE_RECEIVED: u32 = 1;
/// A flag: it is sent again until it arrives.
pub const PARTYLINE_PROBE_RELIABLE: u32 = 2;

/// A battle event: a unit moved.
pub const PARTYLINE_PROBE_MOVE: u32 = 0;
/// A battle event: a unit hurt its target.
pub const PARTYLINE_PROBE_HIT: u32 = 1;
/// A battle event: a unit helped its target.
pub const PARTYLINE_PROBE_HEAL: u32 = 2;
/// A battle event: the target is out of the fight.
pub const PARTYLINE_PROBE_KNOCK_OUT: u32 = 3;
/// A battle event of any other kind.
pub const PARTYLINE_PROBE_OTHER: u32 = 4;
/// A battle event: a unit's turn began.
pub const PARTYLINE_PROBE_TURN: u32 = 5;
/// A battle event: the unit whose turn it is has been given its order.
pub const PARTYLINE_PROBE_ORDER: u32 = 6;
/// The battle's last event. Its label is the outcome.
pub const PARTYLINE_PROBE_END: u32 = 7;
/// In place of a unit's number: none.
pub const PARTYLINE_PROBE_NO_UNIT: i32 = -1;

/// Starts the probe, and makes the capture's file and folder. With a null `capture_path` nothing is written.
/// An earlier capture there is renamed, and a file of another kind is refused. No port is opened.
///
/// # Safety
/// Each pointer is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn partyline_probe_start(
    game_name: *const c_char,
    capture_path: *const c_char,
) -> i32 {
    guarded(|| {
        let (game, path) = unsafe { (text::name(game_name)?, text::optional(capture_path)?) };
        control::start(&game, path.map(AsRef::as_ref))
    })
}

/// Ends the capture and closes the port. It waits for that for `wait_ms` at most, and gives PENDING
/// if that was not enough. Do not unload the library until it has given another answer.
#[unsafe(no_mangle)]
pub extern "C" fn partyline_probe_stop(wait_ms: u32) -> i32 {
    guarded(|| control::stop(Duration::from_millis(wait_ms.into())))
}

/// Opens a UDP port for observers who have the invite. With 0 it takes any port. `interface_name`
/// keeps it to one network interface, such as "lo", and null takes all. If the port cannot be opened,
/// partyline_probe_invite says so.
///
/// # Safety
/// The pointer is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn partyline_probe_listen(interface_name: *const c_char, port: u16) -> i32 {
    guarded(|| control::listen(unsafe { text::optional(interface_name)? }, port))
}

/// Copies the invite, for `partyline observe`. It gives PENDING until the port is open.
/// A buffer of 1,024 bytes is enough.
///
/// # Safety
/// `buffer` is null, or has room for `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn partyline_probe_invite(buffer: *mut c_char, size: usize) -> i32 {
    guarded(|| {
        unsafe { text::copy_out("", buffer, size)? };
        let invite = control::invite()?;
        unsafe { text::copy_out(&invite, buffer, size) }
    })
}

/// Copies the reason for the last FAILED that this thread was given.
///
/// # Safety
/// `buffer` is null, or has room for `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn partyline_probe_last_error(buffer: *mut c_char, size: usize) -> i32 {
    guarded(|| {
        let why = status::last_error();
        unsafe {
            text::copy_out(&why[..why.floor_char_boundary(size.saturating_sub(1))], buffer, size)
        }
    })
}

/// How many reports were dropped since the start, because the queue was full.
#[unsafe(no_mangle)]
pub extern "C" fn partyline_probe_dropped() -> u64 {
    queue::dropped()
}

/// Names a peer. `peer` is any number by which the game knows it.
///
/// # Safety
/// The pointer is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn partyline_probe_peer_joined(peer: u64, name: *const c_char) -> i32 {
    guarded(|| queue::push(Event::Joined { peer, name: unsafe { text::name(name)? } }))
}

/// Says that a peer has gone.
#[unsafe(no_mangle)]
pub extern "C" fn partyline_probe_peer_left(peer: u64) -> i32 {
    guarded(|| queue::push(Event::Left { peer }))
}

/// Reports one message to or from one peer, with its size on the wire. Each name becomes a row.
/// `flags` is SENT or RECEIVED, and RELIABLE may be added.
///
/// # Safety
/// The pointer is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn partyline_probe_message(
    peer: u64,
    flags: u32,
    name: *const c_char,
    bytes: u32,
) -> i32 {
    guarded(|| {
        let name = unsafe { text::name(name)? };
        let is_reliable = flags & PARTYLINE_PROBE_RELIABLE != 0;
        queue::push(Event::Message {
            peer,
            direction: event::direction(flags)?,
            name,
            bytes,
            is_reliable,
        })
    })
}

/// Reports what one field took of a message that is also reported.
///
/// # Safety
/// Each pointer is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn partyline_probe_field(
    peer: u64,
    flags: u32,
    message_name: *const c_char,
    field_name: *const c_char,
    bytes: u32,
) -> i32 {
    guarded(|| {
        let (message, name) = unsafe { (text::name(message_name)?, text::name(field_name)?) };
        queue::push(Event::Field {
            peer,
            direction: event::direction(flags)?,
            message,
            name,
            bytes,
        })
    })
}

/// Reports one packet, with the size of its payload. A game that calls this for all its packets
/// gets their sizes, spacing and tick rate, and a row for the bytes that are in no message.
#[unsafe(no_mangle)]
pub extern "C" fn partyline_probe_packet(peer: u64, flags: u32, bytes: u32) -> i32 {
    guarded(|| queue::push(Event::Packet { peer, direction: event::direction(flags)?, bytes }))
}

/// Reports a link's figures. Give a negative number for one that is not known.
#[unsafe(no_mangle)]
pub extern "C" fn partyline_probe_link(
    peer: u64,
    round_trip_ms: f32,
    jitter_ms: f32,
    loss_out_percent: f32,
    loss_in_percent: f32,
) -> i32 {
    guarded(|| {
        let gauges =
            event::gauges([round_trip_ms, jitter_ms], [loss_out_percent, loss_in_percent])?;
        queue::push(Event::Link { peer, gauges })
    })
}

/// Reports how long a frame took.
#[unsafe(no_mangle)]
pub extern "C" fn partyline_probe_frame(ms: f32) -> i32 {
    guarded(|| {
        if !(0.0..f32::INFINITY).contains(&ms) {
            return Err(Failure::BadValue);
        }
        queue::push(Event::Frame { micros: (ms * 1000.0) as u32 })
    })
}

/// Puts a mark on the graphs.
///
/// # Safety
/// The pointer is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn partyline_probe_mark(words: *const c_char) -> i32 {
    guarded(|| queue::push(Event::Mark(unsafe { text::name(words)? })))
}

/// Starts a battle on the timeline. Its units follow, and then its events. `has_turns` is 0 for a
/// battle in real time.
///
/// # Safety
/// The pointer is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn partyline_probe_battle_begin(name: *const c_char, has_turns: i32) -> i32 {
    guarded(|| {
        queue::push(Event::BattleBegan {
            name: unsafe { text::name(name)? },
            has_turns: has_turns != 0,
        })
    })
}

/// Names a unit of that battle. Number them from 0 to 63. `player_name` is null for the AI's.
///
/// # Safety
/// Each pointer is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn partyline_probe_battle_unit(
    unit: i32,
    name: *const c_char,
    side: u8,
    player_name: *const c_char,
) -> i32 {
    guarded(|| {
        let id = event::unit(unit)?.ok_or(Failure::BadValue)?;
        let (name, player) = unsafe { (text::name(name)?, text::optional(player_name)?) };
        queue::push(Event::BattleUnit { id, name, side, player: player.map(text::cut) })
    })
}

/// Reports an event of that battle: its kind, who did it to whom, a few words, and how long it plays.
///
/// # Safety
/// The pointer is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn partyline_probe_battle_event(
    kind: u32,
    unit: i32,
    target: i32,
    label: *const c_char,
    lasts_ms: u16,
) -> i32 {
    guarded(|| {
        queue::push(Event::BattleAction {
            kind: event::kind(kind)?,
            unit: event::unit(unit)?,
            target: event::unit(target)?,
            label: unsafe { text::name(label)? },
            lasts_ms,
        })
    })
}
