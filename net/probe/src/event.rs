//! What a game reports, and the checks on its numbers.

use partyline_net::{
    battle::{Kind, UnitId},
    limits,
    trace::{Direction, Gauges},
};

use crate::{status::Failure, text::Name, *};

pub(crate) enum Event {
    Joined {
        peer: u64,
        name: Name,
    },
    Left {
        peer: u64,
    },
    Message {
        peer: u64,
        direction: Direction,
        name: Name,
        bytes: u32,
        is_reliable: bool,
    },
    Field {
        peer: u64,
        direction: Direction,
        message: Name,
        name: Name,
        bytes: u32,
    },
    Packet {
        peer: u64,
        direction: Direction,
        bytes: u32,
    },
    Link {
        peer: u64,
        gauges: Gauges,
    },
    Frame {
        micros: u32,
    },
    Mark(Name),
    BattleBegan {
        name: Name,
        has_turns: bool,
    },
    BattleUnit {
        id: UnitId,
        name: Name,
        side: u8,
        player: Option<Name>,
    },
    BattleAction {
        kind: Kind,
        unit: Option<UnitId>,
        target: Option<UnitId>,
        label: Name,
        lasts_ms: u16,
    },
}

pub(crate) fn direction(flags: u32) -> Result<Direction, Failure> {
    match flags & !PARTYLINE_PROBE_RELIABLE {
        PARTYLINE_PROBE_SENT => Ok(Direction::Sent),
        PARTYLINE_PROBE_RECEIVED => Ok(Direction::Received),
        _ => Err(Failure::BadValue),
    }
}

pub(crate) fn gauges(times_ms: [f32; 2], loss_percent: [f32; 2]) -> Result<Gauges, Failure> {
    if !(times_ms.iter().all(|ms| ms.is_finite())
        && loss_percent.iter().all(|share| *share <= 100.0))
    {
        return Err(Failure::BadValue);
    }

    let known = |value: f32| (value >= 0.0).then_some(value);
    let mut gauges = Gauges::default();
    [gauges.round_trip_ms, gauges.jitter_ms] = times_ms.map(known);
    gauges.loss_percent = loss_percent.map(known);
    Ok(gauges)
}

pub(crate) fn unit(number: i32) -> Result<Option<UnitId>, Failure> {
    match u8::try_from(number) {
        Ok(number) if usize::from(number) < limits::BATTLE_UNITS => Ok(Some(UnitId(number))),
        _ if number == PARTYLINE_PROBE_NO_UNIT => Ok(None),
        _ => Err(Failure::BadValue),
    }
}

pub(crate) fn kind(number: u32) -> Result<Kind, Failure> {
    Ok(match number {
        PARTYLINE_PROBE_MOVE => Kind::Move,
        PARTYLINE_PROBE_HIT => Kind::Hit,
        PARTYLINE_PROBE_HEAL => Kind::Heal,
        PARTYLINE_PROBE_KNOCK_OUT => Kind::KnockOut,
        PARTYLINE_PROBE_OTHER => Kind::Other,
        PARTYLINE_PROBE_TURN => Kind::Turn,
        PARTYLINE_PROBE_ORDER => Kind::Chosen,
        PARTYLINE_PROBE_END => Kind::Ended,
        _ => return Err(Failure::BadValue),
    })
}
