//! What the hosted world does as time passes: its ticks and its slow chores.

use std::time::Duration;

use super::Hosted;
use crate::{
    base::{Slot, interval::Interval},
    core::context::{BEAT, Context},
    game::{Audience, Controls, TICK},
    replication::actors::InputQueue,
    trace::Mark,
};

impl Hosted {
    pub fn is_paused(&self) -> bool {
        let world = &self.current.authority.world;
        let menu_pauses = world.game().hooks().menu_pauses;
        self.pause_wanted
            && !self.party.is_hosted
            && menu_pauses.map_or(!world.multiplayer, |pauses| pauses(world))
    }

    fn is_ticking(&self) -> bool {
        self.party.lobby.playing && !self.is_paused() && !self.is_frozen
    }

    pub fn deadline(&self) -> Duration {
        if self.is_ticking() {
            self.current.ticks.next.min(self.current.beats.next)
        } else {
            self.current.beats.next
        }
    }

    /// Runs one tick if one is due, and says whether it did.
    pub fn tick(&mut self, context: &mut Context) -> bool {
        if !self.is_ticking() {
            self.current.ticks = Interval::new(TICK, context.now);
        }
        if !self.current.ticks.is_due(context.now) {
            return false;
        }

        self.current.authority.world.tick += 1;
        self.current.is_mid_tick = true;

        let game = context.game.clone();
        // All commands come before any step, so that no command's commit carries a step's doing.
        let inputs: Vec<_> =
            game.slots().map(|slot| (slot, self.play_seat(context, slot))).collect();
        for (slot, inputs) in inputs {
            let Some(pawn) = self.current.authority.world.pawn_of(slot) else { continue };
            for input in inputs {
                self.look_for_host_moves(slot);
                let body =
                    self.current.authority.edit().step_pawn(pawn, &input, Audience::AllAfter(slot));
                if let Some((queue, body)) = self.current.inputs.get_mut(&slot).zip(body) {
                    queue.host_moves.stepped(pawn, body);
                }
            }
        }

        if self.current.authority.world.authority {
            for tick in &game.hooks().tick {
                tick(&mut self.current.authority.edit());
            }
        }

        self.current.is_mid_tick = false;
        for slot in game.slots() {
            self.look_for_host_moves(slot);
        }

        let commit = self.current.authority.commit();
        self.publish(context, commit);
        self.current.motion.record_all(&self.current.authority.world, self.current.ticks.next);
        self.current.battles.play(context, &self.current.authority.world);
        true
    }

    fn look_for_host_moves(&mut self, slot: Slot) {
        let world = &self.current.authority.world;
        if let Some(queue) = self.current.inputs.get_mut(&slot)
            && let Some(pawn) = world.pawn_of(slot)
        {
            queue.host_moves.look(world, pawn);
        }
    }

    /// Runs a seat's commands for this tick, and returns the inputs to step its pawn with.
    fn play_seat(&mut self, context: &mut Context, slot: Slot) -> Vec<bytes::Bytes> {
        let world = &self.current.authority.world;
        let local = match self.current.bots.get_mut(&slot) {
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
            None => self.current.inputs.get_mut(&slot).map(InputQueue::take).unwrap_or_default(),
        }
    }

    /// Does the slow chores if they are due.
    pub fn beat(&mut self, context: &mut Context) {
        if !self.current.beats.is_due(context.now) {
            return;
        }

        self.sweep(context);
        self.party.seats.expire(context.now, context.settings.reconnect_time);
        self.publish_lobby(context);
        self.tend_saves(context);
    }

    fn sweep(&mut self, context: &mut Context) {
        let sections = self.current.authority.sections().count() as f64;
        self.current.sweep_credit +=
            sections * BEAT.div_duration_f64(context.settings.sweep_interval).min(1.0);

        let commit = self.current.authority.sweep(self.current.sweep_credit as usize);
        self.current.sweep_credit = self.current.sweep_credit.fract();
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
