//! What a scenario adds to a game so that it can check the stack from outside.
//!
//! The checks see only what a game sees. Each command carries the scenario's own number, and its
//! applier reports that number, so nothing rests on the protocol's bookkeeping being right.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    base::Slot,
    game::{Command, Game, GameBuilder, Refusal, Section, Sender, World, WorldMut},
};

pub(super) const TALLY_SECTION: &str = "audit_tally";
/// Stands for the host-only section where an owner is expected.
pub(super) const NOBODY: u8 = u8::MAX;
const SECRET_MARK: u32 = 0x5ec2_e7a1;

/// The last command that was applied for each machine.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tally(pub BTreeMap<u8, u32>);

/// Twelve bytes that all change each time, and by which a wiretap can tell whose they are.
type Secret = [u8; 12];

#[derive(Clone, Default, Serialize, Deserialize)]
struct PlayerSecret(Secret);

#[derive(Clone, Default, Serialize, Deserialize)]
struct HostSecret(Secret);

fn secret(owner: u8, nonce: u32) -> Secret {
    let words = [nonce, nonce ^ SECRET_MARK, nonce ^ SECRET_MARK.rotate_left(7) ^ u32::from(owner)];
    std::array::from_fn(|at| words[at / 4].to_le_bytes()[at % 4])
}

/// The owners of the secrets that are in these bytes.
pub(super) fn secrets_in(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.windows(size_of::<Secret>()).filter_map(|window| {
        let word =
            |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| window[at * 4 + byte]));
        let is_secret =
            window[0] ^ window[4] == SECRET_MARK as u8 && word(0) ^ word(1) == SECRET_MARK;
        is_secret
            .then(|| u8::try_from(word(0) ^ word(2) ^ SECRET_MARK.rotate_left(7)).ok())
            .flatten()
    })
}

/// A command, and also the event by which the host reports that it applied it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub machine: u8,
    pub number: u32,
}

impl Command for Stamp {
    fn validate(&self, _: &World, _: Sender) -> Result<(), Refusal> {
        Refusal::unless(self.number % 20 != 19, "Every twentieth is refused.")
    }

    fn apply(self, world: &mut WorldMut, sender: Sender) {
        world.edit::<Tally>().0.insert(self.machine, self.number);
        let nonce = world.random("audit").next_u64();
        if self.number.is_multiple_of(5) {
            world.edit::<HostSecret>().0 = secret(NOBODY, (nonce >> 32) as u32);
            if let Some(own) = world.edit_personal::<PlayerSecret>(sender.slot) {
                own.0 = secret(self.machine, nonce as u32);
            }
        }
        world.send_to(Slot::HOST, &self);
    }
}

/// The other game that the party changes to. It has fewer seats than most, so that someone waits.
pub(super) fn other_game() -> Game {
    let game = declare(Game::builder("audit_other", "1").max_players(3));
    game.build().expect("the declarations are sound")
}

pub(super) fn declare(game: GameBuilder) -> GameBuilder {
    game.section(Section::shared(TALLY_SECTION, Tally::default()))
        .section(Section::per_player("audit_player_secret", PlayerSecret::default()))
        .section(Section::host_only("audit_host_secret", HostSecret::default()))
        .command::<Stamp>("audit_stamp")
        .event::<Stamp>("audit_stamped")
}
