//! What is done at the shop and at the code lock.

use partyline_net::{Command, Refusal, Sender, Text, World, WorldMut, coop::screen};
use serde::{Deserialize, Serialize};

use crate::{
    actors::{Says, object_of},
    content::{Effects, Item, ItemKind, content},
    state::{Director, Party},
    story,
};

/// The name of the shop's screen.
pub const SHOP: &str = "shop";
/// The name of the code lock's screen.
pub const LOCK: &str = "lock";

/// Buys the item with this id.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Buy(pub Text);

impl Command for Buy {
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        screen::require(world, sender, SHOP)?;
        let party = world.get::<Party>();
        let price =
            content().item(&self.0).and_then(|item| item.price).ok_or("That is not for sale.")?;
        Refusal::unless(!party.items.contains(self.0.as_str()), "The party has one already.")?;

        Refusal::unless(
            party.gold >= price,
            format!("That costs {price} gold, and the party has {}.", party.gold),
        )?;

        // Or a party could spend itself out of finishing the story.
        let is_still_needed = |item: &&Item| {
            item.kind == ItemKind::Key
                && self.0 != item.id.as_str()
                && !party.items.contains(&item.id)
        };
        let needed: u32 = content()
            .story
            .items
            .iter()
            .filter(is_still_needed)
            .filter_map(|item| item.price)
            .sum();
        Refusal::unless(party.gold >= price + needed, "Tam shakes his head. Buy the wick first.")
    }

    fn apply(self, world: &mut WorldMut, _: Sender) {
        world.edit::<Party>().gold -=
            content().item(&self.0).and_then(|item| item.price).unwrap_or(0);
        story::apply(world, &Effects { item: Some(self.0.to_string()), ..Effects::default() });
    }
}

/// Tries a code. The right one is known to the host alone until the keeper tells it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct EnterCode(pub u16);

impl Command for EnterCode {
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        screen::require(world, sender, LOCK)?;
        Refusal::unless(self.0 == world.get::<Director>().code, "The lock rattles, and stays shut.")
    }

    fn apply(self, world: &mut WorldMut, sender: Sender) {
        let Ok(lock) = screen::require(world, sender, LOCK) else { return };
        for slot in world.game().slots() {
            if screen::current(world, slot).is_some_and(|screen| screen.source == lock) {
                screen::close(world, slot);
            }
        }

        world.send_from(lock, None, Says("Click.".into()));
        if let Some(lock) = object_of(world, lock) {
            story::apply(world, &lock.effects);
        }
    }
}
