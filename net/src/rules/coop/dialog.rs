//! Dialogs: whoever starts one speaks, all watch, and the host, the speaker or a vote decides.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Countdown, is_present, name_of, policy, present, settings, update};
use crate::{
    base::{Slot, Text},
    game::{Command, GameBuilder, Refusal, Section, Sender, World, WorldMut},
};

/// Who decides a choice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decider {
    /// The host.
    Host,
    /// The player who started the dialog.
    Speaker,
    /// Everyone who is present.
    Vote,
}

/// What is said at one point of a dialog.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Page {
    /// The game's own name for it.
    pub id: Text,
    /// Who is talking to the party.
    pub voice: Text,
    /// What they say.
    pub text: Text,
    /// The answers to choose from. With none, the page is just turned.
    pub options: Vec<Text>,
    /// Who decides, in place of the setting.
    pub decider: Option<Decider>,
}

impl Page {
    /// A page with nothing to choose.
    pub fn new(id: &str, voice: &str, text: &str) -> Self {
        Self {
            id: id.into(),
            voice: voice.into(),
            text: text.into(),
            options: Vec::new(),
            decider: None,
        }
    }

    /// Gives it answers to choose from.
    pub fn with_options(self, options: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { options: options.into_iter().map(Text::new).collect(), ..self }
    }

    /// Says who decides this choice.
    pub fn decided_by(self, decider: Option<Decider>) -> Self {
        Self { decider, ..self }
    }
}

/// The page that is open.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dialog {
    /// Counts the pages opened, so that a late [`Answer`] cannot land on the next one.
    pub number: u32,
    /// What is said.
    pub page: Page,
    /// Who speaks for the party. If that player goes, the host does.
    pub speaker: Slot,
    /// Who decides.
    pub decider: Decider,
    /// The votes of those who are present.
    pub votes: BTreeMap<Slot, u8>,
    /// The time left to vote, or for a guest to decide before the host takes over.
    pub ends: Option<Countdown>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct State {
    opened: u32,
    open: Option<Dialog>,
}

/// Turns the page, decides or votes. A vote can be changed until it closes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The [`Dialog::number`] of the page.
    pub number: u32,
    /// The option, counted from 0; none for a page that has no options.
    pub option: Option<u8>,
}

impl Command for Answer {
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        let dialog = current(world)
            .filter(|dialog| dialog.number == self.number)
            .ok_or("That has been answered already.")?;
        match (self.option, dialog.page.options.len()) {
            (None, 0) => {}
            (Some(option), count) if usize::from(option) < count => {}
            (_, 0) => return Err("There is nothing to choose here.".into()),
            (_, count) => return Err(format!("Choose one of the {count} answers.").into()),
        }
        policy(world).may_answer(world, dialog, sender.slot)
    }

    fn apply(self, world: &mut WorldMut, sender: Sender) {
        match (&mut world.edit::<State>().open, self.option) {
            (Some(dialog), Some(option)) if dialog.decider == Decider::Vote => {
                dialog.votes.insert(sender.slot, option);
                close_vote_if_over(world, false);
            }
            (_, option) => close(world, option.map(usize::from)),
        }
    }
}

/// The page that is open.
pub fn current(world: &World) -> Option<&Dialog> {
    world.get::<State>().open.as_ref()
}

/// Opens a page for everyone, in place of any that is open, and gives its number.
pub fn open(world: &mut WorldMut, speaker: Slot, page: Page) -> u32 {
    let is_shared_choice = world.is_multiplayer() && !page.options.is_empty();
    let decider = if is_shared_choice {
        page.decider.unwrap_or(settings(world).decider)
    } else {
        Decider::Speaker
    };
    let seconds = match decider {
        Decider::Vote => Some(settings(world).vote_seconds),
        Decider::Speaker if is_shared_choice && speaker != Slot::HOST => {
            Some(settings(world).speaker_seconds)
        }
        _ => None,
    };

    let ends = seconds.map(|seconds| Countdown::start(world, seconds));
    let state = world.edit::<State>();
    state.opened = state.opened.wrapping_add(1);
    state.open =
        Some(Dialog { number: state.opened, page, speaker, decider, votes: BTreeMap::new(), ends });
    state.opened
}

/// The speaker turns pages, and so can the host, so that nobody is stuck behind an idle guest.
pub fn default_may_answer(world: &World, dialog: &Dialog, slot: Slot) -> Result<(), Refusal> {
    let speaker = name_of(world, dialog.speaker);
    match dialog.decider {
        _ if dialog.page.options.is_empty() => Refusal::unless(
            [dialog.speaker, Slot::HOST].contains(&slot),
            format!("{speaker} is speaking."),
        ),
        Decider::Host => Refusal::unless(slot == Slot::HOST, "The host decides this one."),
        Decider::Speaker => Refusal::unless(
            slot == dialog.speaker,
            format!("{speaker} is speaking, and decides this one."),
        ),
        Decider::Vote => Ok(()),
    }
}

/// Whether the player in `slot` may answer the open page, for showing that.
pub fn may_answer(world: &World, slot: Slot) -> bool {
    current(world).is_some_and(|dialog| policy(world).may_answer(world, dialog, slot).is_ok())
}

/// The most votes win. A tie goes to the speaker's vote, then the host's, then the earlier option.
pub fn default_count_votes(dialog: &Dialog) -> usize {
    let strength = |option: &usize| {
        let is_for = |vote: &u8| usize::from(*vote) == *option;
        let voted_for = |slot| dialog.votes.get(&slot).is_some_and(is_for);
        (
            dialog.votes.values().filter(|vote| is_for(vote)).count(),
            voted_for(dialog.speaker),
            voted_for(Slot::HOST),
        )
    };
    (0..dialog.page.options.len()).rev().max_by_key(strength).unwrap_or(0)
}

fn close(world: &mut WorldMut, option: Option<usize>) {
    if let Some(dialog) = world.edit::<State>().open.take() {
        policy(world).dialog_answered(world, &dialog, option);
    }
}

fn close_vote_if_over(world: &mut WorldMut, time_is_up: bool) {
    let is_over = |dialog: &&Dialog| {
        time_is_up || present(world).all(|slot| dialog.votes.contains_key(&slot))
    };
    if let Some(dialog) =
        current(world).filter(|dialog| dialog.decider == Decider::Vote).filter(is_over)
    {
        let winner = policy(world)
            .count_votes(world, dialog)
            .min(dialog.page.options.len().saturating_sub(1));
        close(world, Some(winner));
    }
}

fn tick(world: &mut WorldMut) {
    if current(world).is_none() {
        return;
    }

    let time_is_up = update(world, |state: &mut State, world| {
        let Some(dialog) = &mut state.open else { return false };
        dialog.votes.retain(|&slot, _| is_present(world, slot));

        // A hosted game that was saved in a vote can be continued alone.
        if !world.is_multiplayer() {
            dialog.decider = Decider::Speaker;
            dialog.ends = None;
        }

        let time_is_up = dialog.ends.as_mut().is_some_and(|countdown| countdown.tick(world));
        if !is_present(world, dialog.speaker) || (time_is_up && dialog.decider == Decider::Speaker)
        {
            dialog.speaker = Slot::HOST;
            dialog.ends = dialog.ends.filter(|_| dialog.decider == Decider::Vote);
        }
        time_is_up
    });
    close_vote_if_over(world, time_is_up);
}

pub(super) fn declare(game: GameBuilder) -> GameBuilder {
    game.section(Section::shared("dialog", State::default()))
        .command::<Answer>("dialog_answer")
        .on_tick(tick)
}
