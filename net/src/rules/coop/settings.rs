//! The numbers and switches of the co-op rules.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    dialog::Decider,
    help::HelpSettings,
    leash::LeashSettings,
    party::{Equipment, Orders},
    scene::Skipper,
};

/// The settings of the co-op rules. Start from the default and change what you need.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CoopSettings {
    /// Who decides a dialog's choice, unless its page says. The speaker by default.
    pub decider: Decider,
    /// How long a vote stays open. 20 s by default.
    pub vote_seconds: u16,
    /// How long a guest who is speaking has to decide, before the host speaks instead. 45 s by default.
    pub speaker_seconds: u16,
    /// Who may skip a scene. A vote by default.
    pub skipper: Skipper,
    /// The leash.
    pub leash: LeashSettings,
    /// The leash in particular zones, by name.
    pub leash_by_zone: BTreeMap<String, LeashSettings>,
    /// How long the host has to answer a guest who wants to travel. 20 s by default.
    pub travel_question_seconds: u16,
    /// The shared countdown before travel. 3 s by default.
    pub travel_countdown_seconds: u16,
    /// How long the party waits for a machine that is loading. 20 s by default.
    pub travel_loading_seconds: u16,
    /// Whether a refused action is told to the one who tried. On by default.
    pub tell_refusals: bool,
    /// Whether joins, leaves and the AI taking over are told to everyone. On by default.
    pub tell_arrivals: bool,
    /// Who may give orders to an AI companion. Anyone by default.
    pub orders: Orders,
    /// Whose equipment a guest may change. Their own member's by default.
    pub equipment: Equipment,
    /// Whether a menu pauses solo play. On by default. It never pauses a hosted session.
    pub menu_pauses_solo: bool,
    /// Whether a shop or a lock serves one player at a time. Off by default.
    pub exclusive_screens: bool,
    /// Helping each other up.
    pub help: HelpSettings,
}

impl Default for CoopSettings {
    fn default() -> Self {
        Self {
            decider: Decider::Speaker,
            vote_seconds: 20,
            speaker_seconds: 45,
            skipper: Skipper::Vote,
            leash: LeashSettings::default(),
            leash_by_zone: BTreeMap::new(),
            travel_question_seconds: 20,
            travel_countdown_seconds: 3,
            travel_loading_seconds: 20,
            tell_refusals: true,
            tell_arrivals: true,
            orders: Orders::Anyone,
            equipment: Equipment::OwnMember,
            menu_pauses_solo: true,
            exclusive_screens: false,
            help: HelpSettings::default(),
        }
    }
}
