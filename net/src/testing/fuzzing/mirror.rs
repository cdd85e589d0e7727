//! The co-op rules' commands, and replication for a game that carries the bytes itself.

use std::sync::OnceLock;

use bytes::Bytes;

use super::game::declarations;
use crate::{
    base::{PlayerKey, Slot, codec, damage::damaged},
    game::{ActorId, Game, Player, TypeKind, WorldMut},
    replication::{Mirror, Source},
    rules::coop::{
        CoopSettings, Policy,
        dialog::{self, Page},
        scene, travel,
    },
};

struct Story;

impl Policy for Story {
    fn arrive(&self, _: &mut WorldMut, _: &str) {}

    fn bring_back(&self, _: &mut WorldMut, _: ActorId, _: ActorId) {}
}

fn game() -> &'static Game {
    static GAME: OnceLock<Game> = OnceLock::new();
    GAME.get_or_init(|| {
        let builder = declarations().coop(CoopSettings::default(), Story);
        builder.build().expect("the declarations are sound")
    })
}

/// Gives the commands something to answer, skip or vote on.
fn set_the_stage(world: &mut WorldMut, choice: u8) {
    match choice % 8 {
        0 => {
            let page = Page::new("door", "Guard", "Enter?").with_options(["Yes", "No"]);
            dialog::open(world, Slot::HOST, page);
        }
        1 => scene::play(world, "dawn", 10),
        2 => travel::request(world, Slot::HOST, "harbour"),
        _ => {}
    }
}

/// Each piece of the input follows its length. It is a choice of stage, of sender and of command, and then
/// the command's bytes. One mirror gets the source's messages whole, and another with the piece as edits.
pub fn mirror(mut data: &[u8]) {
    let game = game();
    let types = game.manifest().types();
    let commands: Vec<_> = types
        .filter(|(_, info)| matches!(info.kind, TypeKind::Command | TypeKind::PrivateCommand))
        .map(|(index, _)| index)
        .collect();

    let slots = [0, 1].map(|number| Slot::new(number).expect("a party has two seats"));
    let keys = [0, 1].map(|byte| PlayerKey::from_bytes([byte; 32]));
    let mut source = Source::new(game, 1);
    let mut mirrors = keys.map(|key| Mirror::new(game, key));
    for (slot, key) in slots.into_iter().zip(keys) {
        source.add(Player::new(slot, key, "Name"));
    }

    while let Some((&length, rest)) = data.split_first() {
        let (piece, next) = rest.split_at(rest.len().min(usize::from(length % 32)));
        data = next;

        source.receive(slots[1], piece).ok();
        if let &[stage, sender, command, ref bytes @ ..] = piece {
            source.change(|world| set_the_stage(world, stage));
            let index = commands[usize::from(command) % commands.len()];
            let message = codec::encode_own(&(1_u64, index, Bytes::copy_from_slice(bytes)));
            source.receive(slots[usize::from(sender % 2)], &message).expect("its frame is sound");
        }

        while let Some((to, message)) = source.next_message() {
            if to == slots[0] {
                mirrors[0].receive(&message).expect("a source's own messages are sound");
            } else {
                mirrors[1].receive(&damaged(&message, piece)).ok();
            }
        }
    }
}
