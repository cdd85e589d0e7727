//! The host's running of a battle.
//!
//! The rules resolve an order at once, and the referee lets its events out one at a time, each when
//! the one before has played. So the host's screen and the stream keep the same pace.

use std::{collections::VecDeque, sync::Arc};

use super::{
    Battle, Combat, Control, Encounter, Fight, Mode, Unit,
    claims::{self, Judge},
    event::Happening,
    settings,
    settings::ticks,
    turns,
};
use crate::{
    base::{Text, codec, limits},
    game::{ActorId, Refusal, Value, World, WorldMut, downcast},
};

/// An event that waits its turn, and the game's state after it.
#[derive(Clone)]
pub(crate) struct QueuedEvent {
    pub happening: Happening,
    pub state: Value,
}

/// What the stream gets: a battle that starts, or an event and the battle that it left.
#[derive(Debug, Clone)]
pub(crate) struct Release {
    pub happening: Option<Happening>,
    pub battle: Arc<Battle>,
}

#[derive(Clone, Default)]
pub(crate) struct Referee {
    battles: u32,
    /// The game's state after everything in `waiting`.
    ahead: Option<Value>,
    waiting: VecDeque<QueuedEvent>,
    /// The tick on which the latest event has played.
    busy_until: u32,
    /// The tick on which the turn's chooser got it.
    pub(super) asked_on: u32,

    pub(super) judge: Judge,
    /// Pawns that struck since the last tick.
    strikes: Vec<ActorId>,
}

pub(super) fn of<'a>(world: &'a mut WorldMut) -> &'a mut Referee {
    world.rule_state.edit()
}

pub(super) fn note_strike(world: &mut WorldMut, pawn: ActorId) {
    if super::current(world).is_some() {
        of(world).strikes.push(pawn);
    }
}

fn control_of(world: &World, unit: &Unit) -> Control {
    world.slot_of(unit.owner).map_or(Control::Ai, Control::Player)
}

pub(super) fn start<C: Combat>(
    world: &mut WorldMut,
    encounter: &Encounter,
    mode: Mode,
) -> Result<(), Refusal> {
    let (state, mut units) = C::set_up(world, &encounter.name, mode);
    let bytes =
        codec::encode(&state).map_err(|error| format!("The battle cannot be sent: {error}."))?;
    let fits = units.len() <= limits::BATTLE_UNITS && bytes.len() <= limits::BATTLE_BYTES;
    Refusal::unless(fits, "The battle is too large to send.")?;
    for unit in &mut units {
        unit.control = control_of(world, unit);
    }

    let number = of(world).battles + 1;
    let value: Value = Arc::new(state);
    *of(world) = Referee { battles: number, ahead: Some(value.clone()), ..Referee::default() };

    let encounter = encounter.name.clone();
    let battle = Arc::new(Battle {
        number,
        encounter,
        mode,
        units,
        turn: None,
        outcome: None,
        events: 0,
        expired: Default::default(),
        is_closed: false,
        bytes,
        value: Some(value),
    });

    super::set_current(world.world, Some(battle.clone()));
    world.effects.rule_outputs.push(Arc::new(Release { happening: None, battle }));
    advance::<C>(world);
    Ok(())
}

/// Lets an event out now, with a new state if it has one.
pub(super) fn release(world: &mut WorldMut, happening: Happening, state: Option<Value>) {
    let Some(mut battle) = super::current(world).cloned() else {
        return;
    };
    let Ok(battles) = super::definition(world) else {
        return;
    };

    match state.map(|state| (battles.codec.encode)(&state).map(|bytes| (bytes, state))) {
        Some(Ok((bytes, state))) if bytes.len() <= limits::BATTLE_BYTES => {
            battle.bytes = bytes;
            battle.value = Some(state);
        }
        Some(_) => tracing::error!("a battle's state cannot be written, or is too large to send"),
        None => {}
    }

    let chooser = |battle: &Battle| battle.turn.map(|turn| (turn.number, turn.chooser));
    let before = chooser(&battle);
    battle.apply(&happening);
    if chooser(&battle) != before {
        of(world).asked_on = world.tick();
    }

    if happening.lasts_ms() > 0 {
        of(world).busy_until = world.tick() + ticks(happening.lasts_ms());
    }

    let battle = Arc::new(battle);
    super::set_current(world.world, (!battle.is_closed).then(|| battle.clone()));
    world.effects.rule_outputs.push(Arc::new(Release { happening: Some(happening), battle }));
}

/// The game's state after every event that has been resolved.
fn ahead(world: &WorldMut) -> Value {
    world
        .rule_state
        .get::<Referee>()
        .and_then(|referee| referee.ahead.clone())
        .expect("a battle that is going on has a state")
}

/// Runs some of the game's rules, and queues the events that they emit.
pub(super) fn resolve<C: Combat, T>(
    world: &mut WorldMut,
    rules: impl FnOnce(&mut Fight<C>) -> T,
) -> T {
    let mut fight = Fight { state: downcast::<C>(&ahead(world)).clone(), world, steps: Vec::new() };
    let result = rules(&mut fight);
    let Fight { state, mut steps, .. } = fight;
    let state: Value = Arc::new(state);

    // What changed after the last event goes with it.
    if let Some(last) = steps.last_mut() {
        last.state = state.clone();
    }

    of(world).waiting.extend(steps);
    of(world).ahead = Some(state);
    result
}

/// Lets out whatever is due, and decides what comes next when nothing is left.
pub(super) fn advance<C: Combat>(world: &mut WorldMut) {
    while let Some(battle) = super::shared(world).filter(|_| world.tick() >= of(world).busy_until) {
        let state = ahead(world);
        if let Some(QueuedEvent { happening, state }) = of(world).waiting.pop_front() {
            let happening = if let Happening::Turn { unit, .. } = happening {
                turns::opening(world, &battle, unit)
            } else {
                happening
            };
            release(world, happening, Some(state));
        } else if battle.outcome.is_some() {
            release(world, Happening::Closed, Some(state.clone()));
            world.request_save();
            return downcast::<C>(&state).finish(world);
        } else if let Some(outcome) = downcast::<C>(&state).outcome() {
            let outcome = Text::cut(&outcome, limits::LABEL_CHARS);
            let lasts_ms = settings(world).outcome_ms;
            release(world, Happening::Ended { outcome, lasts_ms }, Some(state));
        } else if battle.mode == Mode::Action || battle.turn.is_some_and(|turn| turn.is_choosing) {
            return;
        } else {
            let unit = resolve(world, C::next_turn);
            // Who chooses is settled when the turn opens, since its player may go before then.
            let turn = QueuedEvent {
                happening: Happening::Turn { unit, chooser: Control::Ai, seconds: 0 },
                state: ahead(world),
            };
            of(world).waiting.push_back(turn);
        }
    }
}

pub(super) fn tick<C: Combat>(world: &mut WorldMut) {
    let strikes = std::mem::take(&mut of(world).strikes);
    let Some(battle) = super::shared(world) else { return };
    for (id, unit) in battle.each_unit() {
        let to = control_of(world, unit);
        if to != unit.control {
            release(world, Happening::Control { unit: id, to }, None);
        }
    }

    if battle.mode == Mode::Action {
        if battle.outcome.is_none() {
            resolve(world, C::tick);
        }
        claims::tick::<C>(world, strikes);
        advance::<C>(world);
        send_quiet_changes(world);
    } else {
        turns::tick::<C>(world);
        advance::<C>(world);
    }
}

fn send_quiet_changes(world: &mut WorldMut) {
    let is_idle = of(world).waiting.is_empty();
    let is_time = world.tick().is_multiple_of(ticks(settings(world).state_interval_ms).max(1));
    let Some(battle) = super::current(world).filter(|_| is_time) else {
        return;
    };

    let Ok(battles) = super::definition(world) else {
        return;
    };

    let state = ahead(world);
    if is_idle && (battles.codec.encode)(&state).is_ok_and(|bytes| bytes != battle.bytes) {
        release(world, Happening::State, Some(state));
    }
}
