//! Who a session is open to: what its host asks for, and what its save remembers.

use crate::{
    base::{Text, limits},
    core::options::HostOptions,
    replication::save::SavedAccess,
};

/// What a session opens with. It is no more open than its save, unless the host has chosen that.
pub(super) fn at_opening(
    options: &HostOptions,
    max_players: u8,
    saved: &SavedAccess,
    host: &Text,
) -> SavedAccess {
    let labels = [options.label.as_deref().unwrap_or_default(), &saved.label];
    let label = labels
        .into_iter()
        .map(|label| Text::cut(label, limits::LABEL_CHARS))
        .find(Text::is_visible)
        .unwrap_or_else(|| format!("{host}'s game").into());
    let has_password = options.password.as_ref().is_some_and(|password| !password.is_empty());

    let mut access = SavedAccess {
        visibility: options.visibility,
        has_password: has_password || (saved.has_password && !options.drops_saved_password),
        label,
        max_players,
    };
    // A game that was never hosted has only defaults to remember.
    if !options.replaces_saved_access && *saved != SavedAccess::default() {
        access.visibility = access.visibility.stricter(saved.visibility);
        access.max_players = access.max_players.min(saved.max_players.max(2));
    }
    access
}
