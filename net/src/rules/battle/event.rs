//! The events of a battle: as they travel, and as a game or a timeline reads them.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Battle, BattleDef, Combat, Control, UnitId, Verdict};
use crate::base::{Slot, Text, codec, limits};

/// An event as it travels. Variants are only ever added at the end.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Happening {
    Game { bytes: Bytes, lasts_ms: u16 },
    Turn { unit: UnitId, chooser: Control, seconds: u16 },
    Chosen,
    Expired { to: Control, seconds: u16 },
    Control { unit: UnitId, to: Control },
    Claim { unit: UnitId, target: UnitId, rewind_ms: u16, verdict: Verdict },
    State,
    Ended { outcome: Text, lasts_ms: u16 },
    Closed,
}

impl Happening {
    pub fn lasts_ms(&self) -> u16 {
        match *self {
            Self::Game { lasts_ms, .. } | Self::Ended { lasts_ms, .. } => lasts_ms,
            _ => 0,
        }
    }
}

/// What sort of event something is. A game gives its own the first five.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind {
    /// A unit moved.
    Move,
    /// A unit hurt its target.
    Hit,
    /// A unit helped its target.
    Heal,
    /// The target is out of the fight.
    KnockOut,
    /// Anything else of the game's.
    Other,
    /// A turn began, and its order is being chosen.
    Turn,
    /// The order was given, and the unit acts.
    Chosen,
    /// The turn expired and passed to someone else.
    Timeout,
    /// The AI took a unit over.
    Takeover,
    /// A player got a unit back.
    Return,
    /// The host accepted a hit claim.
    Accepted,
    /// The host refused a hit claim.
    Refused,
    /// The state changed, and no event of the game's said so.
    State,
    /// The battle was decided.
    Ended,
    /// The battle left the screen.
    Closed,
}

/// What a game says about one of its events.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// Its sort.
    pub kind: Kind,
    /// Who did it.
    pub unit: Option<UnitId>,
    /// To whom.
    pub target: Option<UnitId>,
    /// A few words, such as "Dive for 12".
    pub label: Text,
    /// How long it plays before the next. In an action battle nothing waits, so leave it 0.
    pub lasts: Duration,
}

impl Description {
    /// An event that takes no time.
    pub fn new(kind: Kind, label: impl AsRef<str>) -> Self {
        Self {
            kind,
            unit: None,
            target: None,
            label: Text::cut(label.as_ref(), limits::LABEL_CHARS),
            lasts: Duration::ZERO,
        }
    }

    /// Says who did it.
    pub fn by(self, unit: UnitId) -> Self {
        Self { unit: Some(unit), ..self }
    }

    /// Says to whom.
    pub fn on(self, target: UnitId) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Says how long it plays.
    pub fn lasting(self, lasts: Duration) -> Self {
        Self { lasts, ..self }
    }
}

/// One numbered event of a battle.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BattleEvent {
    /// The number of its battle.
    pub battle: u32,
    /// Its own number, from 0.
    pub number: u32,
    /// Its sort.
    pub kind: Kind,
    /// Who did it, or whom it is about.
    pub unit: Option<UnitId>,
    /// To whom.
    pub target: Option<UnitId>,
    /// A few words.
    pub label: Text,
    /// Who has the turn or the unit from now on, if the event is about that.
    pub control: Option<Control>,
    /// How long it plays at normal speed, in milliseconds.
    pub lasts_ms: u16,
    /// Its size on the stream, with the change of state that it carries.
    pub bytes: u32,
    /// The [hash](Battle::hash) of the battle that it left.
    pub hash: u64,
    /// The game's own event, encoded. The library's events have none.
    pub fields: Option<Bytes>,
}

impl BattleEvent {
    /// The game's own event, if this is one.
    pub fn read<C: Combat>(&self) -> Option<C::Event> {
        codec::decode(self.fields.as_ref()?).ok()
    }

    /// `after` is the battle that the event left.
    pub(super) fn of(
        happening: &Happening,
        after: &Battle,
        battles: &BattleDef,
        bytes: usize,
    ) -> Self {
        let of_turn = |kind, label: &str| Description {
            unit: after.turn.map(|turn| turn.unit),
            ..Description::new(kind, label)
        };
        let (description, control, fields) = match *happening {
            Happening::Game { ref bytes, .. } => {
                let described =
                    after.value.as_ref().and_then(|state| (battles.describe)(state, bytes));
                (
                    described.unwrap_or_else(|| Description::new(Kind::Other, "Unreadable")),
                    None,
                    Some(bytes.clone()),
                )
            }
            Happening::Turn { chooser, .. } => (
                of_turn(Kind::Turn, &format!("Turn {}", after.turn.map_or(0, |turn| turn.number))),
                Some(chooser),
                None,
            ),
            Happening::Chosen => {
                (of_turn(Kind::Chosen, "Order given"), after.turn.map(|turn| turn.chooser), None)
            }
            Happening::Expired { to, .. } => {
                let whom = if to == Control::Player(Slot::HOST) { "the host" } else { "the AI" };
                (
                    of_turn(Kind::Timeout, &format!("Time is up: the turn passes to {whom}")),
                    Some(to),
                    None,
                )
            }
            Happening::Control { unit, to: to @ Control::Ai } => {
                (Description::new(Kind::Takeover, "The AI takes over").by(unit), Some(to), None)
            }
            Happening::Control { unit, to } => {
                (Description::new(Kind::Return, "Its player is back").by(unit), Some(to), None)
            }
            Happening::Claim { unit, target, rewind_ms, verdict } => {
                let kind =
                    if verdict == Verdict::Accepted { Kind::Accepted } else { Kind::Refused };
                (
                    Description::new(kind, format!("Claim {verdict}, seen {rewind_ms} ms ago"))
                        .by(unit)
                        .on(target),
                    None,
                    None,
                )
            }
            Happening::State => (Description::new(Kind::State, "State"), None, None),
            Happening::Ended { ref outcome, .. } => {
                (Description::new(Kind::Ended, outcome), None, None)
            }
            Happening::Closed => (Description::new(Kind::Closed, "Back to the world"), None, None),
        };

        let Description { kind, unit, target, label, .. } = description;
        let battle = after.number;
        let number = after.events.saturating_sub(1);
        let lasts_ms = happening.lasts_ms();
        Self {
            battle,
            number,
            kind,
            unit,
            target,
            label,
            control,
            lasts_ms,
            bytes: bytes as u32,
            hash: after.hash(),
            fields,
        }
    }
}
