//! What a host sends without being asked: updates, actor frames and pings.

use std::time::Duration;

use super::{Host, HostContext, member::Member};
use crate::{
    base::{Slot, limits},
    core::snapshot::GuestLink,
    core::{context::Context, party::Outgoing, world::Match},
    game::{Audience, Stream, TICK},
    link::Lane,
    protocol::messages::{FRAME_TAGS, FromHost},
    replication::{
        Commit, Part, PeerView, Update,
        actors::{FRAME_TICKS, InputQueue},
    },
    rules::battle::{self, BattleDef},
    trace::Cargo,
};

/// A larger update goes on the bulk stream, where it holds up no chat or lobby change.
const LARGEST_URGENT_UPDATE: usize = 4096;
/// How long the shown pings stand at least: against a jump, and against mere drift.
const PING_JUMP_INTERVAL: Duration = Duration::from_secs(2);
const PING_DRIFT_INTERVAL: Duration = Duration::from_secs(20);

/// Every new ping repaints each player's window, and any link's ping drifts all the time.
fn ping_is_news(new: u16, old: u16, shown_for: Duration) -> bool {
    let change = new.abs_diff(old);
    (shown_for >= PING_JUMP_INTERVAL && change > 10 + old / 10)
        || (shown_for >= PING_DRIFT_INTERVAL && change > 1 + old / 10)
}

pub(super) fn pings_message(context: &Context) -> FromHost {
    let links = Slot::first(limits::PARTY).zip(context.guest_links);
    let pings = links.filter_map(|(slot, link)| link.map(|link| (slot, link.ping_ms, link.path)));
    FromHost::Pings(pings.collect())
}

impl Member {
    /// Returns the update's size.
    pub(super) fn send_update(
        &mut self,
        cx: &mut HostContext,
        update: Update,
        cargo: Vec<Cargo>,
        is_private: &dyn Fn(usize) -> bool,
    ) -> usize {
        let message = FromHost::Update(update);
        let bytes = message.encode();
        let lane = if bytes.len() > LARGEST_URGENT_UPDATE { Lane::Bulk } else { Lane::Control };
        self.peer_link.send(cx.context, cx.orders, lane, bytes.clone(), |costs| {
            costs.of_host_message(&message, is_private)
        });

        if self.slot().is_some() {
            self.peer_link.repeat(cx.context.now, &bytes);
            self.timing.note_update(cx.context.now, cargo);
        }
        bytes.len()
    }

    fn send_commit(&mut self, cx: &mut HostContext, commit: &Commit) {
        let world = cx.hosted.world();
        let Some(update) = self.view.as_mut().and_then(|view| view.update(world, commit)) else {
            return;
        };
        let slot = self.slot();
        let privacy = commit.events.iter().filter_map(|event| match event.audience {
            Audience::Only(only) => (Some(only) == slot).then_some(true),
            Audience::All | Audience::AllAfter(_) => Some(false),
        });
        let privacy: Vec<_> = privacy.collect();

        let is_sent = |index| {
            update
                .parts
                .iter()
                .any(|part| matches!(part, Part::Section { index: sent, .. } if *sent == index))
        };
        let revisions = commit.changes.iter().filter(|change| {
            change.key.owner.is_none_or(|owner| owner == self.key) && is_sent(change.key.index)
        });

        let result = commit
            .cause
            .iter()
            .filter(|cause| Some(cause.slot) == slot)
            .map(|cause| Cargo::Result(cause.command));
        let cargo = revisions
            .map(|change| Cargo::Revision { section: change.key.index, revision: change.revision })
            .chain(result)
            .collect();
        self.send_update(cx, update, cargo, &|position| privacy.get(position) != Some(&false));
    }
}

impl Host {
    /// Passes on what the world has for its guests.
    pub fn send_outgoing(&mut self, cx: &mut HostContext) {
        // First, so that what an order did to a battle comes before its result.
        for member in self.members.values_mut() {
            member.stream_battles(cx);
        }

        for outgoing in std::mem::take(&mut cx.hosted.party.outgoing) {
            let (only, message) = match outgoing {
                Outgoing::Commit(commit) => {
                    for member in self.members.values_mut() {
                        member.send_commit(cx, &commit);
                    }
                    continue;
                }
                Outgoing::Lobby(lobby) => {
                    self.send_lobby(cx, &lobby);
                    self.send_standby(cx);
                    continue;
                }
                Outgoing::Line(only_for, line) => (only_for, FromHost::Line(line)),
                Outgoing::Saving => (None, FromHost::Saving),
                Outgoing::SaveEnded { worked } => (None, FromHost::SaveEnded { worked }),
            };

            let audience = self.members.values().filter(|member| {
                only.is_none_or(|key| member.key == key && member.slot().is_some())
            });
            for member in audience {
                member.send_control(cx, &message);
            }
        }
    }

    pub fn send_checkpoints(&mut self, cx: &mut HostContext) {
        for member in self.members.values_mut().filter(|member| member.slot().is_some()) {
            let Some(update) = member.view.as_mut().map(PeerView::checkpoint) else { continue };
            member.checkpoints_owed += 1;
            member.send_update(cx, update, Vec::new(), &|_| false);
        }
    }

    pub fn guests_behind(&self) -> Vec<Slot> {
        let is_behind =
            |member: &&Member| member.checkpoints_owed > 0 || member.must_load_by.is_some();
        self.members.values().filter(is_behind).filter_map(Member::slot).collect()
    }

    pub fn send_frames(&mut self, cx: &mut HostContext) {
        let HostContext { hosted, context, orders, .. } = cx;
        let Match { authority, inputs, .. } = &mut hosted.current;
        let world = &authority.world;
        let action = BattleDef::of(world.game()).map(|_| battle::settings(world)).map(|settings| {
            let steps = Duration::from_millis(settings.action_interval_ms.into())
                .div_duration_f32(TICK * FRAME_TICKS)
                .round();
            (FRAME_TICKS * (steps as u32).max(1), settings.action_bytes_per_second as usize)
        });

        let paces = [Some((FRAME_TICKS, context.settings.actor_bytes_per_second)), action];
        for ((tag, stream), pace) in FRAME_TAGS.into_iter().zip(paces) {
            let Some((ticks, bytes_per_second)) =
                pace.filter(|(ticks, _)| world.tick.is_multiple_of(*ticks))
            else {
                continue;
            };

            let budget =
                ((bytes_per_second as f64 * (TICK * ticks).as_secs_f64()) as usize).min(1 << 20);
            for member in self.members.values_mut().filter(|member| member.must_load_by.is_none()) {
                let slot = member.slot().filter(|_| stream == Stream::World);
                let Some(view) = &mut member.view else { continue };
                let progress =
                    slot.and_then(|slot| inputs.get_mut(&slot)).map(InputQueue::progress_for_frame);

                if let Some(frame) =
                    view.frame(authority, stream, progress.unwrap_or_default(), budget)
                {
                    let bytes = [&[tag], &frame.bytes[..]].concat().into();
                    member.peer_link.send(context, orders, Lane::Datagram, bytes, |costs| {
                        costs.of_frame(stream, &frame.costs)
                    });
                }
            }
        }
    }

    /// Only a change that a player would notice is sent, so that a quiet lobby stays quiet.
    pub(super) fn send_pings(&mut self, cx: &mut HostContext) {
        let mut pings = [None; limits::PARTY as usize];
        for (slot, stats) in
            self.members.values().filter_map(|member| member.slot().zip(member.peer_link.stats))
        {
            let ping_ms = (stats.round_trip.as_secs_f32() * 1000.0).round() as u16;
            pings[usize::from(Slot::number(slot))] = Some(GuestLink { ping_ms, path: stats.path });
        }

        let shown_for = cx.context.now.saturating_sub(self.pings_sent);
        let differs = |pair: (&Option<GuestLink>, Option<GuestLink>)| match pair {
            (&Some(new), Some(old)) => {
                new.path != old.path || ping_is_news(new.ping_ms, old.ping_ms, shown_for)
            }
            (new, old) => new.is_some() != old.is_some(),
        };

        if pings.iter().zip(cx.context.guest_links).any(differs) {
            cx.context.guest_links = pings;
            cx.context.changed = true;
            self.pings_sent = cx.context.now;
            let message = pings_message(cx.context);
            for member in self.members.values() {
                member.send_control(cx, &message);
            }
        }
    }
}
