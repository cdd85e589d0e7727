//! What the co-op rules ask of a game.

use super::{
    dialog::{self, Dialog},
    help,
    leash::{self, LeashSettings},
    notice::{self, Occasion},
    party,
    scene::{self, Scene},
    screen::{self, Screen},
    settings,
};
use crate::{
    base::Slot,
    game::{ActorId, CharacterId, Refusal, Sender, World, WorldMut},
};

/// A game's part in the co-op rules. The first four methods do what only the game can. The rest
/// are decisions, whose defaults follow the [`CoopSettings`](super::CoopSettings); each default is
/// a public function, so a replacement can fall back on it.
#[allow(unused_variables, reason = "the names document the methods")]
pub trait Policy: Send + Sync + 'static {
    /// Puts the party into `zone`, which has just become the world's map.
    fn arrive(&self, world: &mut WorldMut, zone: &str);

    /// Moves a pawn that strayed too far next to another.
    fn bring_back(&self, world: &mut WorldMut, pawn: ActorId, beside: ActorId);

    /// A dialog's page has closed, with this option if it had any. Open the next one here.
    fn dialog_answered(&self, world: &mut WorldMut, dialog: &Dialog, option: Option<usize>) {}

    /// A scene has ended or was skipped.
    fn scene_ended(&self, world: &mut WorldMut, scene: &Scene) {}

    /// Whether the player in `slot` may turn the page, decide or vote.
    fn may_answer(&self, world: &World, dialog: &Dialog, slot: Slot) -> Result<(), Refusal> {
        dialog::default_may_answer(world, dialog, slot)
    }

    /// The option that wins a vote once everyone has voted or the time is up.
    fn count_votes(&self, world: &World, dialog: &Dialog) -> usize {
        dialog::default_count_votes(dialog)
    }

    /// Whether those who asked to skip a scene are enough.
    fn skips_scene(&self, world: &World, scene: &Scene) -> bool {
        scene::default_skips(world, scene)
    }

    /// The leash now, or none while it is off.
    fn leash(&self, world: &World) -> Option<LeashSettings> {
        leash::default_leash(world)
    }

    /// Whether the player in `slot` starts a journey, rather than asks the host for one.
    fn starts_travel(&self, world: &World, slot: Slot) -> bool {
        slot == Slot::HOST && world.has_authority()
    }

    /// The words for a notice, or none to say nothing.
    fn word_notice(&self, world: &World, occasion: &Occasion) -> Option<String> {
        notice::default_words(world, occasion)
    }

    /// Whether `sender` may give `member` an order.
    fn may_order(&self, world: &World, sender: Sender, member: CharacterId) -> Result<(), Refusal> {
        party::default_may_order(world, sender, member)
    }

    /// Whether `sender` may change what `member` carries.
    fn may_equip(&self, world: &World, sender: Sender, member: CharacterId) -> Result<(), Refusal> {
        party::default_may_equip(world, sender, member)
    }

    /// Whether an open menu pauses the game. It is not asked in a hosted session.
    fn menu_pauses(&self, world: &World) -> bool {
        settings(world).menu_pauses_solo && !world.is_multiplayer()
    }

    /// Whether `screen` may open for the player in `slot`.
    fn may_open_screen(&self, world: &World, slot: Slot, screen: &Screen) -> Result<(), Refusal> {
        screen::default_may_open(world, slot, screen)
    }

    /// Whether `helper` may help `climber` up. It runs in prediction too, so it must depend on
    /// replicated state alone.
    fn may_help(&self, world: &World, helper: ActorId, climber: ActorId) -> bool {
        help::default_may_help(world, helper, climber)
    }
}
