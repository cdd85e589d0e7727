//! Commands: the only way that a player changes the world.

use serde::{Deserialize, Serialize};

use super::{CharacterId, World, WorldMut};
use crate::base::{Data, Slot, Text, codec};

/// Something that a player asks for. The host checks it and then applies it.
pub trait Command: Data {
    /// Decides whether `sender` may do this now. Treat the command's fields as untrusted.
    fn validate(&self, world: &World, sender: Sender) -> Result<(), Refusal> {
        let _ = (world, sender);
        Ok(())
    }

    /// Changes the world. It runs on the host only, straight after `validate` agreed.
    fn apply(self, world: &mut WorldMut, sender: Sender);
}

/// Who sent a command. It comes from the authenticated link, never from the command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sender {
    /// The sender's seat. The AI acts from the host's.
    pub slot: Slot,
    /// The character that the sender controls.
    pub character: Option<CharacterId>,
    /// Whether the AI sent it, through [`WorldMut::act_as`].
    pub is_ai: bool,
}

impl Sender {
    /// Whether the hosting player sent it.
    pub fn is_host(&self) -> bool {
        self.slot == Slot::HOST && !self.is_ai
    }
}

/// Why a command was refused, in words for the player.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(Text);

impl Refusal {
    /// A refusal with this reason.
    pub fn new(reason: impl AsRef<str>) -> Self {
        Self(Text::new(reason))
    }

    /// `Ok` if `allowed`, and otherwise a refusal with this reason.
    pub fn unless(allowed: bool, reason: impl AsRef<str>) -> Result<(), Self> {
        if allowed { Ok(()) } else { Err(Self::new(reason)) }
    }

    /// The reason.
    pub fn reason(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Refusal {
    fn from(reason: &str) -> Self {
        Self::new(reason)
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self::new(reason)
    }
}

/// A command's name and who may send it. A plain name makes a command that any player may send.
#[derive(Debug, Clone)]
pub struct CommandRules {
    pub(super) name: String,
    pub(super) host_only: Option<Refusal>,
    pub(super) private: bool,
}

impl CommandRules {
    /// A command that any player may send.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), host_only: None, private: false }
    }

    /// Keeps the command for the host. Anyone else is told `refusal`.
    pub fn host_only(self, refusal: &str) -> Self {
        Self { host_only: Some(refusal.into()), ..self }
    }

    /// Lets observers see only the command's name and size.
    pub fn private(self) -> Self {
        Self { private: true, ..self }
    }
}

impl From<&str> for CommandRules {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

pub(crate) type Run = fn(&[u8], &mut WorldMut, Sender) -> Result<(), Refusal>;

pub(crate) struct CommandDef {
    host_only: Option<Refusal>,
    run: Run,
    pub tells_refusals: bool,
}

impl CommandDef {
    pub(super) fn of<C: Command>(host_only: Option<Refusal>) -> Self {
        let run = |bytes: &[u8], world: &mut WorldMut, sender| {
            let command: C = codec::decode(bytes)
                .map_err(|error| format!("The host could not read that command: {error}."))?;
            command.validate(world, sender)?;
            command.apply(world, sender);
            Ok(())
        };
        Self { host_only, run, tells_refusals: true }
    }

    pub(super) fn quiet(run: Run) -> Self {
        Self { host_only: None, run, tells_refusals: false }
    }

    pub fn run(&self, bytes: &[u8], world: &mut WorldMut, sender: Sender) -> Result<(), Refusal> {
        match &self.host_only {
            Some(refusal) if !(sender.is_host() && world.has_authority()) => Err(refusal.clone()),
            _ => (self.run)(bytes, world, sender),
        }
    }
}
