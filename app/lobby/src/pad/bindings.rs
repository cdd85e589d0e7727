//! The client's bindings, with a game's actions pressing egui's keys.

use std::collections::BTreeMap;

use egui::Key;

use super::PadAction;

pub(crate) type Binding = partyline_client::bindings::Binding<Key>;
pub(crate) type Bindings = partyline_client::bindings::Bindings<Key>;
pub(crate) type Effect = partyline_client::bindings::Effect<Key>;

pub(crate) fn bind(actions: &[PadAction], changed: &BTreeMap<String, String>) -> Bindings {
    let actions: Vec<_> =
        actions.iter().map(|&PadAction(name, key, button)| (name, key, button)).collect();
    Bindings::new(&actions, changed)
}
