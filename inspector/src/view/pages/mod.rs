//! The pages. Each answers one question about the moment or the range that the axis has.

mod advice;
mod battle;
mod behind;
mod detail;
mod guest_lane;
mod lanes;
mod links;
mod messages;
mod packets;
mod ports;
mod row_detail;
mod state;
mod traffic;
mod tree;

use std::ops::Range;

use egui::{Rect, Ui};
use partyline_net::{
    Emulation, FieldId,
    trace::{Direction, Origin, Peer, Topic},
};

use super::{EmulatorAccess, Move, Scene};
use crate::model::{Bar, Category, EntryId, Finding, Micros, Model, SECOND, units};

/// A page of the inspector.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Page {
    /// Where did every byte go?
    #[default]
    Traffic,
    /// How is each link?
    Links,
    /// What happened in a battle, and when did each guest see it?
    Battle,
    /// What was the state at that moment?
    State,
    /// What was sent, and why did it feel slow?
    Messages,
    /// What was in each packet, and did it arrive?
    Packets,
    /// Who is behind?
    Behind,
    /// What should be fixed?
    Advice,
    /// Did a change make it worse?
    Captures,
}

impl Page {
    /// Every page, in order.
    pub const ALL: [Self; 9] = [
        Self::Traffic,
        Self::Links,
        Self::Battle,
        Self::State,
        Self::Messages,
        Self::Packets,
        Self::Behind,
        Self::Advice,
        Self::Captures,
    ];

    /// Whether a trace of this origin can have anything for it.
    pub(super) fn suits(self, origin: Option<Origin>) -> bool {
        match self {
            Self::State | Self::Behind => origin.is_none(),
            Self::Battle => origin != Some(Origin::PacketCapture),
            _ => true,
        }
    }
}

/// Somewhere else to look.
pub(super) enum Jump {
    Spike(Bar),
    Row(Category),
    /// A launched game's packets.
    Ports,
    /// The state that a revision left.
    Revision(EntryId),
    Entry(EntryId),
    Finding(Finding, Micros, Option<FieldId>),
}

#[derive(Default)]
pub(super) struct Pages {
    pub advice: advice::AdvicePage,
    traffic: traffic::TrafficPage,
    links: links::LinksPage,
    pub battle: battle::BattlePage,
    state: state::StatePage,
    messages: messages::MessagesPage,
    packets: packets::PacketsPage,
    behind: behind::BehindPage,
}

/// What a trace lacks, in words.
pub(super) fn caveat(model: &Model) -> Option<String> {
    let damaged = model.gaps().first().map(|gap| {
        format!(
            "This capture is damaged, and lacks records after {}.",
            units::moment(gap.from_micros)
        )
    });

    let thinned = (model.detail_from() > 0).then(|| {
        let until = units::clock(model.detail_from() / SECOND);
        if model.is_awaiting_history() {
            format!("The detail before {until} is on its way.")
        } else {
            format!("There are only totals before {until}.")
        }
    });
    model
        .is_truncated()
        .then(|| "This capture was cut short, or is still being written.".to_owned())
        .filter(|_| model.gaps().is_empty())
        .into_iter()
        .chain(damaged)
        .chain(thinned)
        .chain((model.dropped_records() > 0).then(|| {
            format!("It lacks {}.", units::count(model.dropped_records(), "dropped record"))
        }))
        .reduce(|a, b| format!("{a} {b}"))
}

/// The message to open for a moment: the latest that is the game's own, or else the latest.
pub(super) fn detail_at_the_cursor(scene: &Scene) -> Option<Jump> {
    let model = scene.model;
    let now = scene.axis.now();
    let is_shown = |id: &EntryId| {
        model.entry(*id).is_some_and(|entry| scene.peer.is_none_or(|peer| entry.peer == Some(peer)))
    };
    let is_declared = |id: &EntryId| {
        model.entry(*id).is_some_and(|entry| matches!(entry.topic, Topic::Declared(_)))
    };

    let latest_in = |time: Range<Micros>| {
        let mut earlier = model.entries_in(time).rev().take(10_000).filter(is_shown);
        earlier.clone().find(is_declared).or_else(|| earlier.next())
    };

    // A range that the cursor is in is kept, by looking there first.
    let range = scene.axis.range.clone().filter(|range| range.contains(&now));
    let in_range = range.and_then(|range| {
        latest_in(range.start..now + 1)
            .or_else(|| model.entries_in(range).take(10_000).find(is_shown))
    });
    in_range.or_else(|| latest_in(0..now + 1)).map(Jump::Entry)
}

impl Pages {
    /// The time that a page would show by itself.
    pub fn subject(&self, page: Page, model: &Model) -> Option<Range<Micros>> {
        self.battle.subject(model).filter(|_| page == Page::Battle)
    }

    pub fn show(
        &mut self,
        page: Page,
        ui: &mut Ui,
        rect: Rect,
        scene: &mut Scene,
        access: &EmulatorAccess,
    ) -> Option<Emulation> {
        match page {
            Page::Links => return self.links.show(ui, rect, scene, access),
            Page::Traffic => self.traffic.show(ui, rect, scene),
            Page::Battle => self.battle.show(ui, rect, scene),
            Page::State => self.state.show(ui, rect, scene),
            Page::Messages => self.messages.show(ui, rect, scene),
            Page::Packets => self.packets.show(ui, rect, scene),
            Page::Behind => self.behind.show(ui, rect, scene),
            Page::Advice => self.advice.show(ui, rect, scene),
            Page::Captures => {}
        }
        None
    }

    pub fn step(&mut self, page: Page, scene: &mut Scene, step: Move) {
        let backwards = matches!(step, Move::Step(..0) | Move::StepTurn(..0));
        let now = scene.axis.now();
        match page {
            Page::Battle => self.battle.step(scene, backwards, matches!(step, Move::StepTurn(_))),
            Page::Messages => self.messages.step(scene, backwards),
            Page::Packets => self.packets.step(scene, backwards),
            Page::State => self.state.step(scene, backwards),
            _ => {
                let marks = scene.model.marks();
                let position = marks
                    .partition_point(|mark| mark.0 < now + u64::from(!backwards))
                    .checked_sub(backwards.into());
                if let Some(mark) = position.and_then(|position| marks.get(position)) {
                    scene.axis.put_cursor(mark.0);
                }
            }
        }
    }

    pub fn forget_entries(&mut self) {
        self.messages = Default::default();
        self.state = Default::default();
    }

    fn reveal_row(&mut self, topic: Topic, field: Option<FieldId>) -> Page {
        self.traffic.has_lanes = false;
        self.traffic.table.reveal(Category::Topic(topic), field);
        Page::Traffic
    }

    /// Sets a page up to show something, and says which.
    pub fn jump(&mut self, jump: Jump, scene: &mut Scene) -> Page {
        let model = scene.model;
        let name = |index| model.manifest().map_or("", |manifest| manifest.name_of(index));
        match jump {
            Jump::Spike(bar) => {
                scene.axis.range = Some(bar.reading.clone());
                self.messages.look_for(if bar.direction == Direction::Sent {
                    "dir:out"
                } else {
                    "dir:in"
                });

                let is_in_it = |id: &EntryId| {
                    model.entry(*id).is_some_and(|entry| {
                        entry.kind == crate::model::EntryKind::Message(bar.direction)
                            && scene.peer.is_none_or(|peer| entry.peer == Some(peer))
                    })
                };
                let largest = model
                    .entries_in(bar.reading.clone())
                    .take(100_000)
                    .filter(is_in_it)
                    .max_by_key(|id| {
                        (model.entry(*id).map(|entry| entry.bytes), std::cmp::Reverse(*id))
                    });

                if let Some(id) = largest {
                    self.messages.select(scene, id);
                }
            }
            Jump::Row(category) => {
                self.messages.look_for(&format!("name:\"{}\"", model.describe(category).1));
            }
            Jump::Ports => {
                self.packets.shows_link = false;
                return Page::Packets;
            }
            Jump::Entry(id) => {
                let at = model.entry(id).map(|entry| entry.at);
                scene.axis.range.take_if(|range| at.is_none_or(|at| !range.contains(&at)));
                self.messages.look_for("");
                self.messages.select(scene, id);
            }
            Jump::Revision(id) => {
                self.state.choose(model.copy_of(id));
                if let Some(entry) = model.entry(id) {
                    scene.axis.put_cursor(entry.at);
                }
                return Page::State;
            }
            Jump::Finding(finding, at, field) => {
                scene.axis.put_cursor(at);
                let mut look_at_peer = |peer: Peer| {
                    *scene.peer =
                        Some(peer).filter(|peer| model.links().any(|(other, _)| other == *peer));
                };

                match finding {
                    Finding::LargeSection(section)
                    | Finding::Reordering(section)
                    | Finding::Unmarked(section) => {
                        self.state
                            .choose(model.section_copies().find(|copy| copy.section == section));
                        return Page::State;
                    }
                    Finding::CostlyChanges(index)
                    | Finding::EveryTick(index)
                    | Finding::FloatNoise(index)
                    | Finding::Constant(index)
                    | Finding::RepeatedValue(index)
                    | Finding::ReliableFlood(index)
                    | Finding::HeavyJoin(Some(index)) => {
                        // The table is of what the axis shows, and must hold the mistake.
                        scene.axis.range = None;
                        scene.axis.show_all();
                        return self.reveal_row(Topic::Declared(index), field);
                    }
                    Finding::HeavyJoin(None) => return self.reveal_row(Topic::DormantActors, None),
                    Finding::CommandFlood(command) => {
                        scene.axis.range = Some(at..at + SECOND);
                        self.messages.look_for(&format!("name:\"{}\"", name(command)));
                    }
                    Finding::Stalls => {
                        self.links.shows_queues = false;
                        return Page::Links;
                    }
                    Finding::Pauses(peer) => {
                        look_at_peer(peer);
                        return Page::Packets;
                    }
                    Finding::Corrections(peer) | Finding::SlowJoin(peer) => {
                        look_at_peer(peer);
                        return Page::Links;
                    }
                    Finding::Diverged(..) | Finding::SlowGuest(_) => return Page::Behind,
                }
            }
        }
        Page::Messages
    }
}
