//! One peer's battle stream: a snapshot in confirmed chunks, then every event after it.

use super::{HostContext, clock::micros, member::Member};
use crate::{
    base::{SessionError, codec, error::out_of_turn},
    link::Lane,
    protocol::{
        battle::{Chunk, Held, Played, Progress},
        messages::FromHost,
        timings::Clock,
    },
    rules::battle::{
        self,
        log::{Entry, Image},
    },
    trace::{BattleNote, Cargo, Delivery, Topic, What},
};

const SMALLEST_CHUNK: u16 = 16;

#[derive(Clone, Copy, Default)]
enum Place {
    /// The peer has not asked for the stream. One that lacks the game never does.
    #[default]
    Unasked,
    /// It has had all of the battle with this number.
    After(u32),
    Snapshot {
        sent: usize,
    },
    Events {
        battle: u32,
        next: u32,
    },
}

#[derive(Default)]
pub(super) struct BattleStream {
    place: Place,
    /// The latest snapshot, and how much of it is confirmed.
    snapshot: Option<(Image, usize)>,
    /// A peer that has just had a snapshot gets time to catch up, or a slow link would only ever
    /// carry snapshots.
    is_catching_up: bool,
    /// The first event that it has not reported as played.
    unreported: (u32, u32),
}

impl BattleStream {
    fn begin(&mut self, image: Option<Image>, held: usize) {
        self.place = if image.is_some() { Place::Snapshot { sent: held } } else { Place::After(0) };
        self.snapshot = image.map(|image| (image, held));
        self.is_catching_up = true;
    }
}

impl Member {
    fn send_battle(&mut self, cx: &mut HostContext, message: &FromHost) {
        let bytes = codec::encode_own(message);
        self.peer_link.send(cx.context, cx.orders, Lane::Control, bytes.clone(), |costs| {
            costs.all(Topic::BattleStream)
        });
        if self.slot().is_some() && matches!(message, FromHost::BattleEvent(_)) {
            self.peer_link.repeat(cx.context.now, &bytes);
        }
    }

    /// Sends whatever the peer is owed and may be sent now.
    pub(super) fn stream_battles(&mut self, cx: &mut HostContext) {
        while let Some(message) = self.next_battle_message(cx) {
            self.send_battle(cx, &message);
        }
    }

    fn next_battle_message(&mut self, cx: &mut HostContext) -> Option<FromHost> {
        let stream = &mut self.battles;
        let logs = &mut cx.hosted.current.battles.logs;
        let now = cx.context.now;
        loop {
            match stream.place {
                Place::Unasked => return None,
                Place::After(last) => {
                    logs.latest().filter(|log| log.latest.number > last)?;
                    stream.begin(
                        logs.get(last + 1)
                            .map(|log| log.start.clone())
                            .or_else(|| logs.fresh_image(now)),
                        0,
                    );
                }
                Place::Snapshot { sent } => {
                    let settings = battle::settings(&cx.hosted.current.authority.world);
                    let (image, confirmed) = stream.snapshot.as_ref()?;
                    let size = usize::from(settings.chunk_bytes.max(SMALLEST_CHUNK));
                    let total = image.bytes.len();
                    if sent >= total {
                        stream.place = Place::Events { battle: image.battle, next: image.events };
                        continue;
                    }

                    (sent - confirmed < size * usize::from(settings.chunks_in_flight.max(1)))
                        .then_some(())?;

                    let bytes = image.bytes.slice(sent..total.min(sent + size));
                    stream.place = Place::Snapshot { sent: sent + bytes.len() };

                    let Image { id, battle, events, .. } = *image;
                    return Some(FromHost::BattleChunk(Chunk {
                        image: id,
                        battle,
                        events,
                        total: total as u32,
                        offset: sent as u32,
                        bytes,
                    }));
                }
                Place::Events { battle, next } => {
                    match logs.get(battle).map(|log| (log, log.entry(next))) {
                        Some((_, Some((at, entry)))) => {
                            stream.place = Place::Events { battle, next: next + 1 };
                            return Some(FromHost::BattleEvent(Entry {
                                age_ms: (now - *at).as_millis() as u32,
                                ..entry.clone()
                            }));
                        }
                        Some((log, None)) if next == log.latest.events => {
                            log.latest.is_closed.then_some(())?;
                            stream.place = Place::After(battle);
                        }
                        _ => stream.begin(logs.fresh_image(now), 0),
                    }
                }
            }
        }
    }

    pub(super) fn handle_battle(
        &mut self,
        cx: &mut HostContext,
        progress: Progress,
    ) -> Result<(), SessionError> {
        let world = cx.hosted.world();
        let most_behind =
            battle::BattleDef::of(world.game()).map(|_| battle::settings(world).most_events_behind);
        match (progress, self.battles.place, most_behind.ok_or_else(out_of_turn)?.into()) {
            (Progress::Resume { received, waiting, partial }, Place::Unasked, most_behind) => {
                self.resume_battle(cx, received, waiting, partial, most_behind);
            }
            (Progress::Resume { .. }, ..) | (_, Place::Unasked, _) => return Err(out_of_turn()),
            (Progress::Confirm(held), ..) => self.confirm_chunk(cx, held),
            (Progress::Played { clock, battle, first, events }, _, most_behind) => {
                self.note_played(cx, clock, (battle, first), &events);
                let stream = &mut self.battles;
                let logs = &mut cx.hosted.current.battles.logs;
                let behind = logs
                    .events_after(battle, first.saturating_add(events.len() as u32))
                    .unwrap_or(u32::MAX);
                stream.is_catching_up &=
                    behind > most_behind / 2 || matches!(stream.place, Place::Snapshot { .. });

                if behind > most_behind && !stream.is_catching_up {
                    stream.begin(logs.fresh_image(cx.context.now), 0);
                }
            }
        }
        Ok(())
    }

    fn resume_battle(
        &mut self,
        cx: &mut HostContext,
        received: Option<(u32, u32)>,
        waiting: u32,
        partial: Option<Held>,
        most_behind: u32,
    ) {
        let stream = &mut self.battles;
        let logs = &mut cx.hosted.current.battles.logs;
        let partial =
            partial.and_then(|held| Some((logs.image(held.image)?.clone(), held.bytes as usize)));

        let is_near = |&(battle, events): &(u32, u32)| {
            logs.events_after(battle, events)
                .is_some_and(|missed| missed.saturating_add(waiting) <= most_behind)
        };

        let is_over = logs.latest().is_none_or(|log| log.latest.is_closed);
        match (partial.filter(|(image, held)| *held < image.bytes.len()), received) {
            (Some((image, held)), _) => stream.begin(Some(image), held),
            (None, Some(place @ (battle, next))) if is_near(&place) => {
                stream.place = Place::Events { battle, next }
            }
            (None, None) if is_over => {
                stream.place = Place::After(logs.latest().map_or(0, |log| log.latest.number));
            }
            (None, _) => stream.begin(logs.fresh_image(cx.context.now), 0),
        }
    }

    fn confirm_chunk(&mut self, cx: &mut HostContext, held: Held) {
        let Some((image, confirmed)) =
            self.battles.snapshot.as_mut().filter(|(image, _)| image.id == held.image)
        else {
            return;
        };

        let sent = if let Place::Snapshot { sent } = self.battles.place {
            sent
        } else {
            image.bytes.len()
        };

        if (*confirmed + 1..=sent).contains(&(held.bytes as usize)) {
            *confirmed = held.bytes as usize;
            let note = BattleNote::Chunk {
                peer: self.peer_link.peer,
                battle: image.battle,
                events: image.events,
                held: held.bytes,
                total: image.bytes.len() as u32,
            };
            cx.context.record(What::Battle(Box::new(note)));
        }
    }

    fn note_played(
        &mut self,
        cx: &mut HostContext,
        clock: Clock,
        first @ (battle, number): (u32, u32),
        events: &[Played],
    ) {
        let Some(log) =
            cx.hosted.current.battles.logs.get(battle).filter(|_| first >= self.battles.unreported)
        else {
            return;
        };

        let known = (number..log.latest.events)
            .zip(events)
            .filter_map(|(number, played)| Some((number, micros(log.entry(number)?.0), played)));
        let known: Vec<_> = known.collect();
        self.timing.clock.came([(micros(cx.context.now), clock.micros())].into_iter());
        self.timing.clock.went(
            known.iter().map(|(_, happened, played)| (*happened, clock.micros_at(played.received))),
        );

        let reading = self.timing.read_clock(cx.context, &self.peer_link);
        for (number, happened, &Played { received, played, rate_percent }) in known {
            let sent_ago_micros = reading.ago(happened);
            let [arrived_ago_micros, played_ago_micros] = [received, played]
                .map(|age| reading.ago_on_guest(clock.micros_at(age)).min(sent_ago_micros));
            let cargo = Cargo::BattleEvent { battle, number, played_ago_micros, rate_percent };
            let uncertainty_micros = reading.uncertainty_micros;

            cx.context.record(What::Delivery(Delivery {
                peer: self.peer_link.peer,
                cargo,
                sent_ago_micros,
                arrived_ago_micros,
                uncertainty_micros,
            }));
            self.battles.unreported = (battle, number + 1);
        }
    }
}
