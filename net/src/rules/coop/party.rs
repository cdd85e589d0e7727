//! Companions and equipment: who may tell a party member what to do and what to carry.
//!
//! Call [`may_order`] and [`may_equip`] from the validators of the game's own commands.

use serde::{Deserialize, Serialize};

use super::{policy, settings};
use crate::game::{CharacterId, Refusal, Sender, World};

/// Who may give orders to an AI companion. Nobody orders another player's member.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Orders {
    /// Any player.
    Anyone,
    /// The host.
    HostOnly,
}

/// Whose equipment a guest may change. The host may always change that of AI companions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Equipment {
    /// Their own member's.
    OwnMember,
    /// Their own member's, and AI companions'.
    OwnAndCompanions,
    /// Every member's, other players' included.
    Everyone,
}

/// Whether `sender` may give `member` an order.
pub fn may_order(world: &World, sender: Sender, member: CharacterId) -> Result<(), Refusal> {
    policy(world).may_order(world, sender, member)
}

/// Whether `sender` may change what `member` carries.
pub fn may_equip(world: &World, sender: Sender, member: CharacterId) -> Result<(), Refusal> {
    policy(world).may_equip(world, sender, member)
}

fn require_companion(world: &World, member: CharacterId) -> Result<(), Refusal> {
    let character =
        world.game().manifest().character(member).ok_or("There is no such party member.")?;
    world.controller_of(member).map_or(Ok(()), |player| {
        Err(format!("{} is playing {}.", player.name, character.name).into())
    })
}

/// Follows the [`Orders`] setting.
pub fn default_may_order(
    world: &World,
    sender: Sender,
    member: CharacterId,
) -> Result<(), Refusal> {
    require_companion(world, member)?;
    Refusal::unless(
        settings(world).orders == Orders::Anyone || sender.is_host(),
        "Only the host gives orders to companions.",
    )
}

/// Follows the [`Equipment`] setting.
pub fn default_may_equip(
    world: &World,
    sender: Sender,
    member: CharacterId,
) -> Result<(), Refusal> {
    match settings(world).equipment {
        _ if sender.character == Some(member) => Ok(()),
        Equipment::Everyone if world.game().manifest().character(member).is_some() => Ok(()),
        Equipment::OwnMember if !sender.is_host() => {
            Err("You can change only your own member's equipment.".into())
        }
        _ => require_companion(world, member),
    }
}
