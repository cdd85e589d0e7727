//! Another program's battles, as the records that the timeline reads.

use super::TraceBuilder;
use crate::{
    base::{Slot, Text, limits},
    rules::battle::{BattleEvent, Control, Description, Kind, Mode, Unit, UnitId},
    trace::{BattleNote, Mark, What},
};

struct Fight {
    encounter: Text,
    mode: Mode,
    units: Vec<Unit>,
    /// The timeline gets its units with its first event, since they are reported one by one.
    events: u32,
}

/// Keeps the battle that is going on.
#[derive(Default)]
pub struct BattleRecorder {
    number: u32,
    fight: Option<Fight>,
    /// By slot. A player keeps a slot, and so a colour, from battle to battle.
    players: Vec<Text>,
}

impl BattleRecorder {
    /// Starts a battle, in place of any that has not ended.
    pub fn begin(&mut self, encounter: &str, mode: Mode) {
        let encounter = Text::cut(encounter, limits::LABEL_CHARS);
        self.number = self.number.wrapping_add(1);
        self.fight = Some(Fight { encounter, mode, units: Vec::new(), events: 0 });
    }

    fn control_of(&mut self, trace: &mut TraceBuilder, player: &str) -> Control {
        let name = Text::name(player);
        let known = self.players.iter().position(|other| *other == name);
        let Some(slot) = Slot::new(known.unwrap_or(self.players.len()) as u8) else {
            return Control::Ai;
        };

        if known.is_none() {
            trace.mark(None, Mark::Seated(slot, name.clone()));
            self.players.push(name);
        }
        Control::Player(slot)
    }

    /// Names a unit of a battle that has had no event yet.
    pub fn add_unit(
        &mut self,
        trace: &mut TraceBuilder,
        id: UnitId,
        unit: Unit,
        player: Option<&str>,
    ) {
        let control = player.map_or(Control::Ai, |player| self.control_of(trace, player));
        let Some(Fight { units, events: 0, .. }) = &mut self.fight else { return };

        if units.len() <= id.position() {
            units.resize(id.position() + 1, Unit::new("?", 0));
        }
        units[id.position()] = Unit { control, ..unit };
    }

    /// Records an event. One of the kind `Ended` also closes the battle.
    pub fn add_event(&mut self, trace: &mut TraceBuilder, description: Description) {
        let Some(fight) = &mut self.fight else { return };
        let Description { kind, unit, target, label, lasts } = description;
        let battle = self.number;

        if fight.events == 0 {
            let Fight { encounter, mode, units, .. } = fight;
            let shown = BattleNote::Shown {
                battle,
                encounter: encounter.clone(),
                mode: *mode,
                units: units.clone(),
                turn: None,
                events: 0,
            };
            trace.record(What::Battle(Box::new(shown)));
        }

        let [unit, target] =
            [unit, target].map(|id| id.filter(|id| id.position() < fight.units.len()));
        let is_of_a_turn = matches!(kind, Kind::Turn | Kind::Chosen);
        let event = BattleEvent {
            battle,
            number: fight.events,
            kind,
            unit,
            target,
            label,
            control: unit.filter(|_| is_of_a_turn).map(|id| fight.units[id.position()].control),
            lasts_ms: lasts.as_millis().try_into().unwrap_or(u16::MAX),
            bytes: 0,
            hash: 0,
            fields: None,
        };
        fight.events = fight.events.saturating_add(1);
        trace.record(What::Battle(Box::new(BattleNote::Event(event))));

        match kind {
            Kind::Ended => {
                self.add_event(trace, Description::new(Kind::Closed, "The battle is over"));
            }
            Kind::Closed => self.fight = None,
            _ => {}
        }
    }
}
