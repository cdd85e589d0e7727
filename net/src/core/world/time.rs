//! What the hosted world does as time passes: its ticks and its slow chores.

use std::time::Duration;

use super::{HostedWorld, Outgoing};
use crate::{
    base::{Slot, interval::Interval},
    core::context::{BEAT, Context},
    game::{Audience, Controls, TICK},
    replication::actors::InputQueue,
    trace::Mark,
};

impl HostedWorld {
    pub fn is_paused(&self) -> bool {
        let world = &self.authority.world;
        let menu_pauses = world.game().hooks().menu_pauses;
        self.pause_wanted
            && !self.is_multiplayer
            && menu_pauses.map_or(!world.multiplayer, |pauses| pauses(world))
    }

    fn is_ticking(&self) -> bool {
        self.lobby.playing && !self.is_paused()
    }

    pub fn deadline(&self) -> Duration {
        if self.is_ticking() { self.ticks.next.min(self.beats.next) } else { self.beats.next }
    }

    /// Runs one tick if one is due, and says whether it did.
    pub fn tick(&mut self, context: &mut Context) -> bool {
        if !self.is_ticking() {
            self.ticks = Interval::new(TICK, context.now);
        }
        if !self.ticks.is_due(context.now) {
            return false;
        }

        self.authority.world.tick += 1;
        self.is_mid_tick = true;

        // All commands come before any step, so that no command's commit carries a step's doing.
        let inputs: Vec<_> =
            Slot::all().map(|slot| (slot, self.play_seat(context, slot))).collect();
        for (slot, inputs) in inputs {
            let Some(pawn) = self.authority.world.pawn_of(slot) else { continue };
            for input in inputs {
                self.look_for_host_moves(slot);
                let body = self.authority.edit().step_pawn(pawn, &input, Audience::AllAfter(slot));
                if let Some((queue, body)) = self.inputs.get_mut(&slot).zip(body) {
                    queue.host_moves.stepped(pawn, body);
                }
            }
        }

        if self.authority.world.authority {
            let game = context.game.clone();
            for tick in &game.hooks().tick {
                tick(&mut self.authority.edit());
            }
        }

        self.is_mid_tick = false;
        for slot in Slot::all() {
            self.look_for_host_moves(slot);
        }

        let commit = self.authority.commit();
        self.publish(context, commit);
        self.motion.record_all(&self.authority.world, self.ticks.next);
        self.battles.play(context, &self.authority.world);
        true
    }

    fn look_for_host_moves(&mut self, slot: Slot) {
        let world = &self.authority.world;
        if let Some(queue) = self.inputs.get_mut(&slot)
            && let Some(pawn) = world.pawn_of(slot)
        {
            queue.host_moves.look(world, pawn);
        }
    }

    /// Runs a seat's commands for this tick, and returns the inputs to step its pawn with.
    fn play_seat(&mut self, context: &mut Context, slot: Slot) -> Vec<bytes::Bytes> {
        let world = &self.authority.world;
        let local = match self.bots.get_mut(&slot) {
            Some(bot) => {
                let mut controls = Controls::new(&context.game);
                bot.play(world, slot, &mut controls);
                Some(controls)
            }
            None => (slot == Slot::HOST).then(|| context.local_controls(world, slot)),
        };

        match local {
            Some(Controls { input, commands, .. }) => {
                for (index, bytes) in commands {
                    // A refusal is an ordinary answer to a bot, which sees the world and tries again.
                    self.run_local(context, slot, index, &bytes).ok();
                }
                vec![input.unwrap_or_default()]
            }
            None => self.inputs.get_mut(&slot).map(InputQueue::take).unwrap_or_default(),
        }
    }

    /// Does the slow chores if they are due.
    pub fn beat(&mut self, context: &mut Context) {
        if !self.beats.is_due(context.now) {
            return;
        }

        self.sweep(context);
        self.seats.expire(context.now);
        self.publish_lobby(context);
        if let Some(worked) = self.autosave.as_mut().and_then(|autosave| autosave.poll(context)) {
            self.outgoing.push(Outgoing::SaveEnded { worked });
        }

        if self.autosave.as_ref().is_some_and(|autosave| autosave.is_due(context.now)) {
            self.save(context);
        }
    }

    fn sweep(&mut self, context: &mut Context) {
        let sections = self.authority.sections().count() as f64;
        self.sweep_credit +=
            sections * BEAT.div_duration_f64(context.settings.sweep_interval).min(1.0);

        let commit = self.authority.sweep(self.sweep_credit as usize);
        self.sweep_credit = self.sweep_credit.fract();
        for change in &commit.changes {
            let name = context.game.name_of(change.key.index);
            tracing::warn!(
                "section `{name}` changed without being marked; change it through `edit`"
            );
            context.mark(None, Mark::Unmarked(change.key.index));
        }
        self.publish(context, commit);
    }
}
