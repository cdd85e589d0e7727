//! Bots play a game on a bad network while faults strike; then it heals, and all must converge.

use std::time::Duration;

use super::{Report, audit, programs, run::Run};
use crate::{
    base::limits,
    game::{DeclareError, GameBuilder},
    protocol::emulation::Emulation,
    trace::Batch,
};

/// A fault that the scenario commits on purpose, to show that a [`Check`](super::Check) catches it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Planted {
    /// One command is sent twice, as a careless resend would.
    RepeatedCommand,
    /// Two commands swap places on the way.
    SwappedCommands,
    /// One result never reaches the game.
    SwallowedResult,
    /// A bit flips in one guest's copy of a section.
    FlippedBit,
    /// The host feeds private sections to the observer.
    LeakedSecrets,
    /// One guest's cut never heals.
    EndlessCut,
    /// One guest leaves, and hosts a party of its own.
    SecondHost,
    /// One guest's game never hears of one battle event.
    SkippedBattleEvent,
    /// One byte goes missing from a connection through the tunnel.
    LostByte,
}

/// A run of a game with a host, guests and one observer. Change the fields that you need.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Scenario {
    /// Decides everything that is random.
    pub seed: u64,
    /// The number of players, from 2 to the game's maximum.
    pub players: u8,
    /// How long they play.
    pub length: Duration,
    /// What the host's emulator does to every link.
    pub emulation: Emulation,
    /// Whether the seed picks faults: five at least of cuts, crashes, leaves and changes of address,
    /// and a change of game, a hand-over, a take-over and a try at taking over from a live host.
    pub faults: bool,
    /// Whether each player also runs a double of a launched game, through forwarded ports and on the private LAN.
    pub tunnel: bool,
    /// A fault to commit half way through.
    pub planted: Option<Planted>,
}

impl Scenario {
    /// Four players for one minute on a perfect network.
    pub fn new(seed: u64) -> Self {
        let length = Duration::from_secs(60);
        let emulation = Emulation::default();
        Self {
            seed,
            players: limits::PLAYERS,
            length,
            emulation,
            faults: false,
            tunnel: false,
            planted: None,
        }
    }

    /// Runs it. A few sections and a command named `audit_…` are added to the game for the checks.
    pub fn run(&self, game: GameBuilder) -> Result<Report, DeclareError> {
        self.run_traced(game, drop)
    }

    /// As [`run`](Self::run), and hands each batch of the trace of whoever hosts to `on_trace`.
    pub fn run_traced(
        &self,
        game: GameBuilder,
        mut on_trace: impl FnMut(Batch),
    ) -> Result<Report, DeclareError> {
        let game = if self.tunnel { programs::declare(game) } else { game };
        let game = audit::declare(game).build()?;
        if !(2..=game.max_players()).contains(&self.players) {
            return Err(DeclareError::NoSeatsFor {
                players: self.players,
                most: game.max_players(),
            });
        }
        Ok(Run::new(self, game, &mut on_trace).play())
    }
}
