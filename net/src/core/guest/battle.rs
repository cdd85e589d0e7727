//! A guest's end of the battle stream. It outlives a link, so that the stream resumes where it broke.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use super::{Guest, HOST, copy::WorldCopy};
use crate::{
    base::{
        SessionError,
        error::{out_of_turn, unreadable},
        limits,
    },
    core::{Snapshot, context::Context},
    link::{Lane, Orders},
    protocol::{
        battle::{Chunk, Held, Played, Progress},
        messages::ToHost,
        timings::Clock,
    },
    rules::battle::{self, BattleDef, log::Entry, playback::Playback},
    trace::{BattleNote, Cargo, Delivery, What},
};

/// Copies in datagrams that may wait for an earlier event.
const EARLY_EVENTS: usize = 64;
const SHORTEST_REPORT_INTERVAL_MS: u16 = 50;

struct Partial {
    image: u32,
    total: u32,
    bytes: Vec<u8>,
}

impl Partial {
    fn held(&self) -> Held {
        Held { image: self.image, bytes: self.bytes.len() as u32 }
    }
}

struct Unreported {
    event: (u32, u32),
    received: Duration,
    played: Duration,
    rate_percent: u16,
}

#[derive(Default)]
pub(super) struct BattleInbox {
    playback: Playback,
    partial: Option<Partial>,
    early: BTreeMap<(u32, u32), (Entry, usize)>,
    unreported: VecDeque<Unreported>,
    report_at: Duration,
}

impl BattleInbox {
    pub fn describe(&self, context: &Context, snapshot: &mut Snapshot) {
        snapshot.battle = self.playback.view(context.now);
        snapshot.battle_loading = self
            .partial
            .as_ref()
            .map(|partial| partial.bytes.len() as f32 / partial.total.max(1) as f32);
    }

    /// Whether an event is one that was seen before, as a repeat is.
    pub fn has(&self, entry: &Entry) -> bool {
        let key = (entry.battle, entry.number);
        self.playback.received().is_some_and(|next| key < next) || self.early.contains_key(&key)
    }

    fn take_chunk(
        &mut self,
        context: &mut Context,
        battles: &BattleDef,
        chunk: Chunk,
    ) -> Result<Held, SessionError> {
        let Chunk { image, battle, events, total, offset, bytes } = chunk;
        if offset == 0 {
            self.partial = Some(Partial { image, total, bytes: Vec::new() });
        }

        let follows = |partial: &&mut Partial| {
            (partial.held(), partial.total) == (Held { image, bytes: offset }, total)
        };
        let fits = offset as usize + bytes.len() <= total as usize
            && total as usize <= 2 * limits::BATTLE_BYTES;
        let partial =
            self.partial.as_mut().filter(follows).filter(|_| fits).ok_or_else(out_of_turn)?;
        partial.bytes.extend_from_slice(&bytes);

        let held = partial.held();
        context.record(What::Battle(Box::new(BattleNote::Chunk {
            peer: HOST,
            battle,
            events,
            held: held.bytes,
            total,
        })));

        if let Some(whole) = self.partial.take_if(|_| held.bytes == total) {
            let arrived =
                self.playback.take_image(battles, &whole.bytes, context.now).map_err(unreadable)?;
            context.record_battle(&arrived);
            self.take_due_events(context, battles)?;
        }
        Ok(held)
    }

    fn take_event(
        &mut self,
        context: &mut Context,
        battles: &BattleDef,
        lane: Lane,
        entry: Entry,
        size: usize,
    ) -> Result<(), SessionError> {
        let key = (entry.battle, entry.number);
        let is_next = Some(key) == self.playback.received();
        if lane != Lane::Datagram && !is_next && !self.has(&entry) {
            return Err(out_of_turn());
        }

        if is_next || (!self.has(&entry) && self.early.len() < EARLY_EVENTS) {
            self.early.insert(key, (entry, size));
        }
        self.take_due_events(context, battles)
    }

    fn take_due_events(
        &mut self,
        context: &mut Context,
        battles: &BattleDef,
    ) -> Result<(), SessionError> {
        while let Some((entry, size)) =
            self.playback.received().and_then(|next| self.early.remove(&next))
        {
            context.record_battle(
                &self
                    .playback
                    .take_entry(battles, &entry, size, context.now)
                    .map_err(unreadable)?,
            );
        }

        self.early.retain(|key, _| Some(*key) >= self.playback.received());
        Ok(())
    }

    fn due_reports(&mut self, now: Duration, interval_ms: u16) -> Vec<Progress> {
        if now < self.report_at || self.unreported.is_empty() {
            return Vec::new();
        }

        self.report_at =
            now + Duration::from_millis(interval_ms.max(SHORTEST_REPORT_INTERVAL_MS).into());

        let clock = Clock::of(now);
        let all = Vec::from(std::mem::take(&mut self.unreported));
        let played = |one: &Unreported| Played {
            received: clock.age_of(one.received),
            played: clock.age_of(one.played),
            rate_percent: one.rate_percent,
        };

        let runs = all.chunk_by(|a, b| (a.event.0, a.event.1.wrapping_add(1)) == b.event);
        runs.map(|run| Progress::Played {
            clock,
            battle: run[0].event.0,
            first: run[0].event.1,
            events: run.iter().map(played).collect(),
        })
        .collect()
    }
}

impl Guest {
    fn has_battles(&self) -> bool {
        self.copy
            .as_ref()
            .and_then(WorldCopy::world)
            .is_some_and(|world| BattleDef::of(world.game()).is_some())
    }

    /// Asks for the stream, from where this machine is in it.
    pub(super) fn open_battle_stream(&mut self, context: &mut Context, orders: &mut Orders) {
        if self.has_battles() {
            let BattleInbox { playback, partial, .. } = &self.battles;
            let resume = Progress::Resume {
                received: playback.received(),
                waiting: playback.waiting() as u32,
                partial: partial.as_ref().map(Partial::held),
            };
            self.send(context, orders, Lane::Control, &ToHost::Battle(resume));
            self.play_battle(context, orders);
        }
    }

    pub(super) fn take_battle_chunk(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        chunk: Chunk,
    ) -> Result<(), SessionError> {
        let game = context.game.clone();
        let battles = BattleDef::of(&game).filter(|_| self.is_inside() && self.has_battles());
        let held = self.battles.take_chunk(context, battles.ok_or_else(out_of_turn)?, chunk)?;
        self.send(context, orders, Lane::Control, &ToHost::Battle(Progress::Confirm(held)));
        self.play_battle(context, orders);
        Ok(())
    }

    pub(super) fn take_battle_event(
        &mut self,
        context: &mut Context,
        orders: &mut Orders,
        lane: Lane,
        entry: Entry,
        size: usize,
    ) -> Result<(), SessionError> {
        let game = context.game.clone();
        let battles = BattleDef::of(&game).filter(|_| self.is_inside() && self.has_battles());
        self.battles.take_event(context, battles.ok_or_else(out_of_turn)?, lane, entry, size)?;
        self.play_battle(context, orders);
        Ok(())
    }

    pub(super) fn play_battle(&mut self, context: &mut Context, orders: &mut Orders) {
        let has_battles = self.has_battles();
        let Some(world) =
            self.copy.as_mut().and_then(|copy| copy.replica.world.as_mut()).filter(|_| has_battles)
        else {
            return;
        };

        let now = context.now;
        let inbox = &mut self.battles;
        for (arrived, rate) in context.play_battle(&mut inbox.playback, world) {
            let Some(event) = arrived.event else { continue };
            let rate_percent = (rate * 100.0).round() as u16;
            let micros = |time: Duration| time.as_micros().try_into().unwrap_or(u32::MAX);
            let cargo = Cargo::BattleEvent {
                battle: event.battle,
                number: event.number,
                played_ago_micros: 0,
                rate_percent,
            };

            // A guest does not know the host's clock, so the trip itself is left out.
            let sent_ago_micros = micros(now - arrived.received + arrived.age);
            let arrived_ago_micros = micros(now - arrived.received);
            context.record(What::Delivery(Delivery {
                peer: HOST,
                cargo,
                sent_ago_micros,
                arrived_ago_micros,
                uncertainty_micros: 0,
            }));

            inbox
                .unreported
                .drain(..inbox.unreported.len().saturating_sub(limits::BATTLE_EVENTS_KEPT));
            inbox.unreported.push_back(Unreported {
                event: (event.battle, event.number),
                received: arrived.received,
                played: now,
                rate_percent,
            });
        }

        battle::set_current(world, inbox.playback.shown());
        for report in inbox.due_reports(now, battle::settings(world).report_interval_ms) {
            self.send(context, orders, Lane::Control, &ToHost::Battle(report));
        }
    }
}
