//! Notices: a refused action tells the one who tried; joins, leaves and the AI taking over tell
//! everyone. They arrive as [`Event::Notice`](crate::Event::Notice), after the state that they
//! speak of.

use serde::{Deserialize, Serialize};

use super::{screen, settings};
use crate::{
    base::{Slot, Text},
    game::{CharacterId, GameBuilder, Player, Presence, Refusal, Section, World, WorldMut},
};

/// Something that the co-op rules tell players, for a [`Policy`](super::Policy) to word.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is explained by its variant")]
pub enum Occasion {
    /// A command was refused.
    Refused(Refusal),
    /// A player arrived or came back.
    Joined(Player),
    /// A player went, and the AI has their character. If `dropped`, their seat is held.
    Left { player: Player, dropped: bool },
    /// A player took another character, and left the one called `from`.
    Switched { player: Player, from: CharacterId },
    /// The leash will bring this player back in so many seconds.
    Strayed { seconds: u16 },
    /// The leash brought this player back.
    BroughtBack,
    /// A guest asked to travel.
    TravelAsked { by: Text, zone: Text },
    /// The host said no to a journey, or nothing.
    TravelDeclined { zone: Text },
    /// The party stopped waiting for these players to load.
    LoadingTimedOut { names: Vec<Text> },
}

#[derive(Serialize, Deserialize)]
struct Notice(Text);

/// Who was present on the last tick. None before the first.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Roster(Option<Vec<Player>>);

/// Tells one player something, or with `None` everyone.
pub fn tell(world: &mut WorldMut, to: Option<Slot>, text: impl AsRef<str>) {
    let notice = Notice(Text::new(text));
    match to {
        Some(slot) => world.send_to(slot, &notice),
        None => world.send_to_all(&notice),
    }
}

pub(super) fn announce(world: &mut WorldMut, to: Option<Slot>, occasion: &Occasion) {
    if let Some(text) = super::policy(world).word_notice(world, occasion) {
        tell(world, to, text);
    }
}

/// Plain English, as far as the settings allow.
pub fn default_words(world: &World, occasion: &Occasion) -> Option<String> {
    let settings = settings(world);
    let character = |player: &Player| {
        player
            .character
            .and_then(|id| world.game().manifest().character(id))
            .map(|c| c.name.clone())
    };

    Some(match occasion {
        Occasion::Refused(refusal) => settings.tell_refusals.then(|| refusal.to_string())?,
        Occasion::Joined(_) | Occasion::Left { .. } | Occasion::Switched { .. }
            if !(settings.tell_arrivals && world.is_multiplayer()) =>
        {
            return None;
        }
        Occasion::Joined(player) if player.spectating => {
            format!("{} joined, and watches until the battle ends.", player.name)
        }
        Occasion::Joined(player) => format!(
            "{} joined{}.",
            player.name,
            character(player).map(|name| format!(" as {name}")).unwrap_or_default()
        ),
        Occasion::Left { player, dropped } => {
            let takeover = character(player)
                .filter(|_| !player.spectating)
                .map(|name| format!(" The AI takes over {name}."))
                .unwrap_or_default();

            format!(
                "{} {}.{takeover}",
                player.name,
                if *dropped { "lost the connection" } else { "left" }
            )
        }
        Occasion::Switched { player, from } => {
            let left = world
                .game()
                .manifest()
                .character(*from)
                .filter(|_| world.controller_of(*from).is_none());
            let takeover =
                left.map(|left| format!(" The AI takes over {}.", left.name)).unwrap_or_default();
            format!("{} now plays {}.{takeover}", player.name, character(player)?)
        }
        Occasion::Strayed { seconds } => {
            format!("You are too far from the party. Turn back within {seconds} s.")
        }
        Occasion::BroughtBack => "You were brought back to the party.".into(),
        Occasion::TravelAsked { by, zone } => format!("{by} asks to travel to {zone}."),
        Occasion::TravelDeclined { zone } => format!("The party is not going to {zone} now."),
        Occasion::LoadingTimedOut { names } => {
            format!(
                "The party went on while {} was still loading.",
                names.iter().map(Text::as_str).collect::<Vec<_>>().join(" and ")
            )
        }
    })
}

fn tick(world: &mut WorldMut) {
    let present = || world.players().iter().filter(|player| player.is_present());
    if world.get::<Roster>().0.as_ref().is_some_and(|roster| roster.iter().eq(present())) {
        return;
    }

    let now: Vec<_> = present().cloned().collect();
    let Some(before) = world.edit::<Roster>().0.replace(now.clone()) else { return };
    let missing_from =
        |list: &[Player], player: &Player| list.iter().all(|other| other.key != player.key);
    for player in before.iter().filter(|player| missing_from(&now, player)) {
        let dropped = world
            .players()
            .iter()
            .any(|other| other.key == player.key && other.presence != Presence::Present);
        announce(world, None, &Occasion::Left { player: player.clone(), dropped });
    }

    for (player, old) in now
        .iter()
        .filter_map(|player| Some((player, before.iter().find(|old| old.key == player.key)?)))
    {
        if let Some(from) = old.character.filter(|_| old.character != player.character) {
            announce(world, None, &Occasion::Switched { player: player.clone(), from });
        }
    }

    for player in now.iter().filter(|player| missing_from(&before, player)) {
        // It could not be closed while their seat was empty.
        screen::close(world, player.slot);
        announce(world, None, &Occasion::Joined(player.clone()));
    }
}

pub(super) fn declare(mut game: GameBuilder) -> GameBuilder {
    game.hooks.on_refusal = Some(|world, slot, refusal| {
        announce(world, Some(slot), &Occasion::Refused(refusal.clone()));
    });
    game.hooks.notice_text = Some(|event| event.read().map(|Notice(text)| text));

    game.event::<Notice>("notice")
        // It holds the players' keys, which no capture may.
        .section(Section::host_only("roster", Roster::default()).unsaved().untraced())
        .on_tick(tick)
}
