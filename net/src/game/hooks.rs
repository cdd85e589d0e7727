//! Where the library calls a game's own code, and the rules that the game has added.

use bytes::Bytes;

use super::{ActorId, Bot, GameEvent, Refusal, TypeIndex, World, WorldMut};
use crate::base::{Slot, Text, extensions::Extensions};

type WorldHook = Box<dyn Fn(&mut WorldMut) + Send + Sync>;
type ScoreLine = Box<dyn Fn(&World) -> String + Send + Sync>;
type WorldCheck = Box<dyn Fn(&World) -> bool + Send + Sync>;
type BotFactory = Box<dyn Fn(u64) -> Box<dyn Bot> + Send + Sync>;
type LoadingReport = fn(&World, Slot) -> Option<(TypeIndex, Bytes)>;

#[derive(Default)]
pub(crate) struct Hooks {
    pub start: Vec<WorldHook>,
    pub tick: Vec<WorldHook>,
    pub score_line: Option<ScoreLine>,
    pub bot: Option<BotFactory>,
    pub loads_maps: bool,
    /// Whether the game itself is another program, which runs only while the party is playing.
    pub is_launched: bool,
    /// Whether the world can go to another host now.
    pub can_hand_over: Option<WorldCheck>,
    /// The names that are both a command and the actor value that it sets.
    pub choices: Vec<String>,
    /// Runs when this player's command is refused, as part of the same update.
    pub on_refusal: Option<fn(&mut WorldMut, Slot, &Refusal)>,
    /// Runs when this pawn's step has struck.
    pub on_strike: Option<fn(&mut WorldMut, ActorId)>,
    /// Whether an open menu pauses a game that is not hosted.
    pub menu_pauses: Option<fn(&World) -> bool>,
    /// The command that says that this player has loaded the map, while the host waits for one.
    pub loading_report: Option<LoadingReport>,
    /// The text of an event that the game should get as a notice.
    pub notice_text: Option<fn(&GameEvent) -> Option<Text>>,
    /// What later layers declare, such as encounters and beacons.
    pub extensions: Extensions,
}
