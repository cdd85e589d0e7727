//! Battles as a timeline needs them. It knows only what a game declares about its events.

use std::{collections::BTreeMap, ops::Range};

use partyline_net::{
    Field, Text, TypeKind,
    battle::{BattleEvent, Control, Kind, Mode, Unit, UnitId},
    limits,
    trace::{BattleNote, Peer},
};

use super::{Micros, Model};

const MOST_LANES: usize = 64;
/// A battle each minute for half a year.
const MOST_SUMMARIES: usize = 1 << 18;

/// What is kept of every battle, whatever a cap lets go.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BattleSummary {
    /// Its encounter.
    pub encounter: Text,
    /// When the trace first had it.
    pub began: Micros,
    /// How many of its events the trace has.
    pub events: u64,
    /// How it ended.
    pub outcome: Option<Text>,
}

/// An event, and when it happened or arrived.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Logged {
    /// When.
    pub at: Micros,
    /// What.
    pub event: BattleEvent,
}

/// A part of a turn.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TurnSpan {
    /// Whose turn it is.
    pub unit: UnitId,
    /// Who chooses, or chose, the order.
    pub chooser: Control,
    /// Whether this is the choosing, rather than the acting.
    pub is_choosing: bool,
    /// When. It ends at `Micros::MAX` while it goes on.
    pub time: Range<Micros>,
}

/// One event at one guest.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Play {
    /// The event's number.
    pub event: u32,
    /// When it arrived.
    pub received: Micros,
    /// When it began to play.
    pub played: Micros,
    /// How fast; 1 is normal.
    pub rate: f32,
    /// By how much those times may be off.
    pub uncertainty: Micros,
}

/// One guest's or observer's part in a battle.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct GuestLane {
    /// Each confirmed chunk of a snapshot: when, the bytes held by then, and the snapshot's size.
    pub chunks: Vec<(Micros, u32, u32)>,
    /// The events that it played, in order.
    pub plays: Vec<Play>,
    /// When it left or dropped.
    pub departures: Vec<Micros>,
    /// Each snapshot: when its first chunk was confirmed, and how many events it had in it.
    snapshots: Vec<(Micros, u32)>,
}

/// How a guest stands from a time on.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Moment {
    /// From when.
    pub at: Micros,
    /// How many events have happened that it has not begun to play.
    pub behind: u32,
    /// Whether it is gone, and so not behind.
    pub is_away: bool,
    /// How fast it is playing; 1 is normal.
    pub rate: f32,
}

/// One battle.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct BattleLog {
    /// Its number in the host's run.
    pub number: u32,
    /// Its encounter.
    pub encounter: Text,
    /// Its mode.
    pub mode: Mode,
    /// Its units, as they were when the trace first had it.
    pub units: Vec<Unit>,
    /// When that was.
    pub began: Micros,
    /// When it left the screen.
    pub ended: Option<Micros>,
    /// How it ended.
    pub outcome: Option<Text>,
    /// Its events, in order.
    pub events: Vec<Logged>,
    /// Its turns, in order.
    pub turns: Vec<TurnSpan>,
    /// By unit: who controls it from each time on.
    pub control: Vec<Vec<(Micros, Control)>>,
    /// Those who were sent it, by place and name. In a guest's own trace, its one lane is under the host's slot.
    pub guests: BTreeMap<(Peer, String), GuestLane>,
    /// When its snapshot was whole. On a guest its chunks come earlier.
    shown: Micros,
    first_event: u32,
    bytes: usize,
}

impl BattleLog {
    fn end_span(&mut self, at: Micros) {
        if let Some(span) = self.turns.last_mut() {
            span.time.end = span.time.end.min(at);
        }
    }

    fn begin_span(&mut self, at: Micros, unit: UnitId, chooser: Control, is_choosing: bool) {
        self.end_span(at);
        self.turns.push(TurnSpan { unit, chooser, is_choosing, time: at..Micros::MAX });
    }

    fn add(&mut self, at: Micros, mut event: BattleEvent) {
        if self.events.last().is_some_and(|last| last.event.number >= event.number) {
            return;
        }

        let choosing = self.turns.last().filter(|span| span.is_choosing).map(|span| span.unit);
        match (event.kind, event.unit.zip(event.control)) {
            (Kind::Turn | Kind::Timeout, Some((unit, chooser))) => {
                self.begin_span(at, unit, chooser, true);
            }
            (Kind::Chosen, Some((unit, chooser))) => self.begin_span(at, unit, chooser, false),
            (Kind::Takeover | Kind::Return, Some((unit, control))) => {
                if let Some(changes) = self.control.get_mut(unit.position()) {
                    changes.push((at, control));
                }
                if choosing == Some(unit) && control == Control::Ai {
                    self.begin_span(at, unit, control, true);
                }
            }
            (Kind::Ended, _) => {
                self.end_span(at);
                self.outcome = Some(event.label.clone());
            }
            (Kind::Closed, _) => self.ended = Some(at),
            // The game's own pause between turns is nobody's acting.
            (_, None) if event.unit.is_none() && event.lasts_ms > 0 && choosing.is_none() => {
                self.end_span(at);
            }
            _ => {}
        }

        event.label = Text::cut(&event.label, limits::LABEL_CHARS);
        self.bytes +=
            event.label.len() + event.fields.as_ref().map_or(0, |fields| fields.len()) + 32;
        self.events.push(Logged { at, event });
    }

    pub(super) fn weight(&self) -> usize {
        let lanes = self.guests.values().map(|lane| {
            lane.plays.capacity() * size_of::<Play>() + lane.chunks.capacity() * 32 + 128
        });
        let lists = self.events.capacity() * size_of::<Logged>()
            + self.turns.capacity() * size_of::<TurnSpan>();
        size_of::<Self>() + self.bytes + lists + self.units.len() * 256 + lanes.sum::<usize>()
    }

    /// The event with this number.
    pub fn event(&self, number: u32) -> Option<&Logged> {
        self.events
            .binary_search_by_key(&number, |logged| logged.event.number)
            .ok()
            .map(|at| &self.events[at])
    }

    /// A unit's name.
    pub fn unit_name(&self, unit: UnitId) -> &str {
        self.units.get(unit.position()).map_or("?", |unit| &unit.name)
    }

    /// Who controlled a unit at a time.
    pub fn control_at(&self, unit: UnitId, at: Micros) -> Control {
        let changes = self.control.get(unit.position()).map_or(&[][..], Vec::as_slice);
        changes
            .get(changes.partition_point(|(since, _)| *since <= at).saturating_sub(1))
            .map_or(Control::Ai, |(_, control)| *control)
    }

    /// How far behind a guest was and how fast it played, at each time that either changed.
    pub fn moments(&self, lane: &GuestLane) -> Vec<Moment> {
        enum Step {
            Happened(u32),
            Has(u32, f32),
            Left,
        }

        let happened = self
            .events
            .iter()
            .map(|logged| (logged.at, Step::Happened(logged.event.number.saturating_add(1))));

        let played = lane
            .plays
            .iter()
            .map(|play| (play.played, Step::Has(play.event.saturating_add(1), play.rate)));

        // The snapshot of a battle's start was on its way from the start.
        let shown = lane.snapshots.iter().map(|&(at, events)| {
            (if events == self.first_event { self.began } else { at }, Step::Has(events, 1.0))
        });

        let left = lane.departures.iter().map(|&at| (at, Step::Left));
        let mut steps: Vec<_> = shown.chain(happened).chain(played).chain(left).collect();
        steps.sort_by_key(|(at, _)| *at);

        let mut host = self.first_event;
        let mut guest = None;
        let moment = |(at, step)| {
            match step {
                Step::Happened(count) => host = count,
                Step::Has(count, rate) => guest = Some((count, rate)),
                Step::Left => {
                    guest = None;
                    return Some(Moment { at, behind: 0, is_away: true, rate: 1.0 });
                }
            }

            guest.map(|(count, rate)| Moment {
                at,
                behind: host.saturating_sub(count),
                is_away: false,
                rate,
            })
        };

        let mut moments: Vec<_> = steps.into_iter().filter_map(moment).collect();
        moments.dedup_by(|later, earlier| {
            (later.at == earlier.at).then(|| *earlier = *later).is_some()
        });
        moments
    }
}

impl GuestLane {
    /// When it received and played the event with this number.
    pub fn play(&self, event: u32) -> Option<Play> {
        self.plays.binary_search_by_key(&event, |play| play.event).ok().map(|at| self.plays[at])
    }
}

impl Model {
    fn battle_numbered(&mut self, number: u32) -> Option<&mut BattleLog> {
        self.battles.iter_mut().rev().take(3).find(|battle| battle.number == number)
    }

    pub(super) fn add_battle_note(&mut self, at: Micros, note: BattleNote) {
        match note {
            BattleNote::Shown { battle: number, encounter, mode, mut units, turn, events } => {
                let goes_on = |last: &&mut BattleLog| {
                    last.number == number
                        && last.ended.is_none()
                        && last.events.last().is_some_and(|last| last.event.number < events)
                };

                if let Some(battle) = self.battles.back_mut().filter(goes_on) {
                    for (changes, unit) in battle.control.iter_mut().zip(&units) {
                        changes.push((at, unit.control));
                    }
                    battle.bytes += units.len() * 32;
                } else {
                    if let Some(cut_off) =
                        self.battles.back_mut().filter(|last| last.ended.is_none())
                    {
                        cut_off.end_span(at);
                        cut_off.ended = Some(at);
                    }
                    units.truncate(limits::BATTLE_UNITS);
                    for unit in &mut units {
                        unit.name = Text::cut(&unit.name, limits::NAME_CHARS);
                    }
                    let control = units.iter().map(|unit| vec![(at, unit.control)]).collect();
                    let encounter = Text::cut(&encounter, limits::LABEL_CHARS);

                    if self.battle_summaries.len() < MOST_SUMMARIES {
                        let encounter = encounter.clone();
                        self.battle_summaries.push(BattleSummary {
                            encounter,
                            began: at,
                            events: 0,
                            outcome: None,
                        });
                    }
                    self.battles.push_back(BattleLog {
                        number,
                        encounter,
                        mode,
                        units,
                        began: at,
                        ended: Default::default(),
                        outcome: Default::default(),
                        events: Vec::new(),
                        turns: Default::default(),
                        control,
                        guests: Default::default(),
                        shown: at,
                        first_event: events,
                        bytes: Default::default(),
                    });
                }

                let chunks = std::mem::take(&mut self.early_chunks);
                for (at, note) in chunks {
                    self.add_chunk(at, note);
                }

                if let Some((battle, turn)) = self.battles.back_mut().zip(turn) {
                    battle.begin_span(at, turn.unit, turn.chooser, turn.is_choosing);
                }
            }
            BattleNote::Event(event) => {
                let Some(battle) = self.battle_numbered(event.battle) else { return };
                battle.add(at, event);

                let (shown, events) = (battle.shown, battle.events.len() as u64);
                let outcome =
                    battle.outcome.as_ref().map(|words| Text::cut(words, limits::LABEL_CHARS));
                if let Some(summary) = self
                    .battle_summaries
                    .iter_mut()
                    .rev()
                    .take(3)
                    .find(|summary| summary.began == shown)
                {
                    summary.events = events;
                    summary.outcome = outcome;
                }
            }
            // A guest has a snapshot's chunks before it knows the battle.
            chunk @ BattleNote::Chunk { .. }
                if self.viewpoint == partyline_net::trace::Viewpoint::Guest =>
            {
                if self.early_chunks.len() < 4096 {
                    self.early_chunks.push((at, chunk));
                }
            }
            chunk => self.add_chunk(at, chunk),
        }
    }

    fn lane_key(&self, peer: Peer) -> (Peer, String) {
        let is_own = self.viewpoint == partyline_net::trace::Viewpoint::Guest;
        (peer, if is_own { "This guest".into() } else { self.peer_name(peer) })
    }

    pub(super) fn add_absence(&mut self, at: Micros, peer: Peer) {
        let key = self.lane_key(peer);
        if let Some(battle) = self.battles.back_mut().filter(|battle| battle.ended.is_none())
            && let Some(lane) = battle.guests.get_mut(&key)
        {
            lane.departures.push(at);
            battle.bytes += size_of::<Micros>();
        }
    }

    fn battle_with_room(
        &mut self,
        number: u32,
        peer: Peer,
    ) -> Option<(&mut BattleLog, (Peer, String))> {
        let key = self.lane_key(peer);
        let battle = self.battle_numbered(number)?;
        (battle.guests.len() < MOST_LANES || battle.guests.contains_key(&key))
            .then_some((battle, key))
    }

    fn add_chunk(&mut self, at: Micros, note: BattleNote) {
        let BattleNote::Chunk { peer, battle, events, held, total } = note else { return };
        let Some((battle, key)) = self.battle_with_room(battle, peer) else { return };
        battle.began = battle.began.min(at);

        let lane = battle.guests.entry(key).or_default();
        lane.chunks.push((at, held, total));
        if lane.snapshots.last().is_none_or(|(_, last)| *last != events) {
            lane.snapshots.push((at, events));
        }
    }

    pub(super) fn add_play(&mut self, peer: Peer, battle: u32, play: Play) {
        let Some((battle, key)) = self.battle_with_room(battle, peer) else { return };
        let plays = &mut battle.guests.entry(key).or_default().plays;
        if plays.last().is_none_or(|last| last.event < play.event) {
            plays.push(Play {
                played: play.played.max(plays.last().map_or(0, |last| last.played)),
                ..play
            });
        }
    }

    /// The fields of a game's own battle event, with its units by name.
    pub fn battle_fields(&self, battle: &BattleLog, event: &BattleEvent) -> Option<Field> {
        let (index, _) =
            self.manifest()?.types().find(|(_, info)| info.kind == TypeKind::BattleEvent)?;
        let (mut fields, _) = self.read(index, event.fields.as_ref()?)?;
        name_units(&mut fields, &|unit| {
            battle.units.get(unit.position()).map(|unit| unit.name.to_string())
        });
        Some(fields)
    }
}

pub(super) fn name_units(field: &mut Field, name_of: &dyn Fn(UnitId) -> Option<String>) {
    if let Some(name) = field.unit.map(UnitId).and_then(name_of) {
        field.value = name;
    }
    for child in &mut field.children {
        name_units(child, name_of);
    }
}
