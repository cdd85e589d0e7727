//! A battle at one moment. It changes only by [`Battle::apply`], alike on every machine.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Combat, Mode, Order, event::Happening};
use crate::{
    base::{Slot, Text, codec, limits},
    game::{ActorId, Owner, Value, downcast},
};

/// A unit's position in its battle's list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UnitId(pub u8);

impl UnitId {
    /// The position, from 0.
    pub fn position(self) -> usize {
        self.0.into()
    }
}

/// Who decides what a unit does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Control {
    /// The game's AI.
    Ai,
    /// The player in this slot.
    Player(Slot),
}

/// One fighter.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unit {
    /// Its name.
    pub name: Text,
    /// Its side. Units of one side cannot claim hits on each other.
    pub side: u8,
    /// Whose it is.
    pub owner: Option<Owner>,
    /// The actor that places it, in an action battle.
    pub actor: Option<ActorId>,
    /// Who has it now. The library keeps this up to date.
    pub control: Control,
}

impl Unit {
    /// A unit that the AI runs.
    pub fn new(name: &str, side: u8) -> Self {
        Self {
            name: Text::cut(name, limits::NAME_CHARS),
            side,
            owner: None,
            actor: None,
            control: Control::Ai,
        }
    }

    /// Gives it to a player, whenever that player is present.
    pub fn owned_by(self, owner: Owner) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// Says which actor it is.
    pub fn placed_by(self, actor: ActorId) -> Self {
        Self { actor: Some(actor), ..self }
    }
}

/// One unit's turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Turn {
    /// Which turn of the battle it is, from 1.
    pub number: u32,
    /// Whose it is.
    pub unit: UnitId,
    /// Who gives the order. After a timeout it is not who controls the unit.
    pub chooser: Control,
    /// Whether the order is still to come. After it, the unit acts.
    pub is_choosing: bool,
    /// The time that the chooser was given; 0 for no limit.
    pub seconds: u16,
}

/// A battle at one moment.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Battle {
    /// Which battle of the host's run it is, from 1.
    pub number: u32,
    /// The encounter that is being fought.
    pub encounter: Text,
    /// The mode that it is fought in.
    pub mode: Mode,
    /// The fighters.
    pub units: Vec<Unit>,
    /// The latest turn. An action battle has none.
    pub turn: Option<Turn>,
    /// How it ended, while that shows.
    pub outcome: Option<Text>,
    /// How many events have happened, which is the number of the next.
    pub events: u32,
    /// By slot: the last turn that its player let expire, and who got it.
    pub(crate) expired: BTreeMap<Slot, (u32, Control)>,
    pub(crate) is_closed: bool,
    pub(crate) bytes: Bytes,
    /// `bytes`, decoded. It is missing only between reading a snapshot and decoding that.
    #[serde(skip)]
    pub(crate) value: Option<Value>,
}

impl Battle {
    /// The game's own state.
    ///
    /// # Panics
    /// If `C` is not the game's [`Combat`].
    pub fn state<C: Combat>(&self) -> &C {
        downcast(self.value.as_ref().expect("a battle is decoded before it is shown"))
    }

    /// One unit.
    pub fn unit(&self, id: UnitId) -> Option<&Unit> {
        self.units.get(id.position())
    }

    /// Every unit, with its id.
    pub fn each_unit(&self) -> impl Iterator<Item = (UnitId, &Unit)> {
        (0..=u8::MAX).map(UnitId).zip(&self.units)
    }

    /// The unit that an actor is.
    pub fn unit_of(&self, actor: ActorId) -> Option<UnitId> {
        self.each_unit().find(|(_, unit)| unit.actor == Some(actor)).map(|(id, _)| id)
    }

    /// The turn that is waiting for an order from the player in `slot`.
    pub fn turn_for(&self, slot: Slot) -> Option<Turn> {
        self.turn.filter(|turn| turn.is_choosing && turn.chooser == Control::Player(slot))
    }

    /// The command that answers the latest turn with `order`.
    pub fn order<C: Combat>(&self, order: C::Order) -> Option<Order<C>> {
        self.turn.map(|turn| Order { battle: self.number, turn: turn.number, order })
    }

    /// Equal on two machines exactly when they hold the same battle at the same event.
    pub fn hash(&self) -> u64 {
        codec::hash(&codec::encode_own(self))
    }

    /// The library's part of an event. The caller puts in the game's state.
    pub(crate) fn apply(&mut self, happening: &Happening) {
        self.events = self.events.saturating_add(1);
        match *happening {
            Happening::Turn { unit, chooser, seconds } => {
                let number = self.turn.map_or(1, |turn| turn.number.saturating_add(1));
                self.turn = Some(Turn { number, unit, chooser, is_choosing: true, seconds });
            }
            Happening::Chosen => {
                if let Some(turn) = &mut self.turn {
                    turn.is_choosing = false;
                }
            }
            Happening::Expired { to, seconds } => {
                let Some(turn) = &mut self.turn else { return };
                if let Control::Player(late) = turn.chooser {
                    self.expired.insert(late, (turn.number, to));
                }
                turn.chooser = to;
                turn.seconds = seconds;
            }
            Happening::Control { unit, to } => {
                let Some(changed) = self.units.get_mut(unit.position()) else { return };
                let from = std::mem::replace(&mut changed.control, to);
                if let Some(turn) = self.turn.as_mut().filter(|turn| {
                    turn.is_choosing
                        && turn.unit == unit
                        && turn.chooser == from
                        && to == Control::Ai
                }) {
                    turn.chooser = to;
                    turn.seconds = 0;
                }
            }
            Happening::Ended { ref outcome, .. } => self.outcome = Some(outcome.clone()),
            Happening::Closed => self.is_closed = true,
            Happening::Game { .. } | Happening::Claim { .. } | Happening::State => {}
        }
    }
}
