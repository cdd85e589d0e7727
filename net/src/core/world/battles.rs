//! The hosted world's battles: their log, who is in them, and the host's own screen.

use crate::{
    base::codec,
    core::context::Context,
    game::{Player, World},
    rules::battle::{BattleDef, Release, log::Logs, playback::Playback},
};

#[derive(Default)]
pub(crate) struct Battles {
    pub logs: Logs,
    pub playback: Playback,
    /// Who was seated when the battle that is on began.
    pub fighters: Option<Vec<Player>>,
}

impl Battles {
    /// Returns whether a battle began or ended.
    pub fn take(&mut self, context: &mut Context, world: &World, releases: Vec<Release>) -> bool {
        let mut cast_changed = false;
        let now = context.now;
        let Some(battles) = BattleDef::of(world.game()).filter(|_| !releases.is_empty()) else {
            return false;
        };

        for release in releases {
            if release.happening.is_none() || release.battle.is_closed {
                self.fighters = release.happening.is_none().then(|| world.players().to_vec());
                cast_changed = true;
            }

            let arrived = match (self.logs.add(now, release), self.logs.latest()) {
                (Some(entry), _) => {
                    self.playback.take_entry(battles, &entry, codec::encode_own(&entry).len(), now)
                }
                (None, Some(log)) => self.playback.take_image(battles, &log.start.bytes, now),
                (None, None) => continue,
            };
            match arrived {
                Ok(arrived) => context.record_battle(&arrived),
                Err(error) => tracing::error!("a battle does not read back: {error}"),
            }
        }

        self.play(context, world);
        cast_changed
    }

    pub fn play(&mut self, context: &mut Context, world: &World) {
        context.play_battle(&mut self.playback, world);
    }
}
