//! What systems other than Linux have in place of a network namespace.

use std::{convert::Infallible, process::Command, sync::Arc};

use super::Interface;
use crate::base::{SessionError, Slot};

/// A network that holds only this machine's programs for one party. Only Linux has one.
pub struct Namespace(Infallible);

impl Namespace {
    /// Says why this machine cannot have one.
    pub fn new(_: Slot) -> Result<Self, SessionError> {
        Err(SessionError::Unavailable("Only Linux can have a private LAN.".into()))
    }

    /// Has the command's program start inside.
    pub fn enclose(&self, _: &mut Command) {
        match self.0 {}
    }

    pub(crate) fn interface(&self) -> (Arc<dyn Interface>, Slot) {
        match self.0 {}
    }
}
