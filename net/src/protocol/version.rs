//! The version check, which says what differs.

use serde::{Deserialize, Serialize};

use crate::{
    base::{SessionError, Text, limits::LABEL_CHARS},
    game::{Manifest, TypeStamp},
};

/// The version of the wire protocol. Only builds with the same one can talk.
pub const PROTOCOL: u16 = 2;

/// More differences than this are counted and not listed.
const DIFFERENCES_LISTED: usize = 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Build {
    pub game_id: Text,
    version: Text,
    types: Vec<TypeStamp>,
}

impl Build {
    pub fn of(manifest: &Manifest) -> Self {
        let Manifest { game_id, version, .. } = manifest.clone();
        Self { game_id, version, types: manifest.stamps() }
    }
}

fn differs(what: String) -> Result<(), SessionError> {
    Err(SessionError::Version(what.into()))
}

pub(crate) fn check_protocol(theirs: u16) -> Result<(), SessionError> {
    match theirs {
        PROTOCOL => Ok(()),
        _ => differs(format!("the host speaks protocol {PROTOCOL} and you speak {theirs}")),
    }
}

pub(crate) fn other_game(id: &str) -> SessionError {
    SessionError::OtherGame(Text::cut(id, LABEL_CHARS))
}

pub(crate) fn no_game() -> SessionError {
    SessionError::Version("the host has not chosen a game, and this program plays only one".into())
}

fn check_version(host: &str, guest: &str) -> Result<(), SessionError> {
    if host == guest {
        return Ok(());
    }
    differs(format!("the host has version {host} and you have {guest}"))
}

/// Each side is a version of one game, and its fingerprint.
pub(crate) fn check_fingerprint(host: (&str, u64), guest: (&str, u64)) -> Result<(), SessionError> {
    check_version(host.0, guest.0)?;
    if host.1 == guest.1 {
        return Ok(());
    }
    differs("the host's build declares different state or commands".into())
}

pub(crate) fn check(host: &Build, guest: &Build) -> Result<(), SessionError> {
    if host.game_id != guest.game_id {
        return Err(other_game(&host.game_id));
    }

    check_version(&host.version, &guest.version)?;
    if host.types == guest.types {
        return Ok(());
    }

    let same = |a: &TypeStamp, b: &TypeStamp| a.kind.role() == b.kind.role() && a.name == b.name;
    let label = |stamp: &TypeStamp| format!("the {} `{}`", stamp.kind.role().noun(), stamp.name);
    let changed = host.types.iter().filter_map(|ours| {
        let how = match guest.types.iter().find(|theirs| same(ours, theirs)) {
            None => "is missing from your build".into(),
            Some(theirs) if theirs.version != ours.version => {
                format!(
                    "is version {} on the host and {} in your build",
                    ours.version, theirs.version
                )
            }
            Some(theirs) if theirs.kind != ours.kind => "is shared differently".into(),
            Some(theirs) if theirs.schema != ours.schema => "has different fields".into(),
            Some(_) => return None,
        };
        Some(format!("{} {how}", label(ours)))
    });

    let extra =
        guest.types.iter().filter(|theirs| !host.types.iter().any(|ours| same(ours, theirs)));
    let mut all: Vec<_> =
        changed.chain(extra.map(|s| format!("{} is only in your build", label(s)))).collect();
    match all.len() {
        0 => all.push("the declarations differ".into()),
        count if count > DIFFERENCES_LISTED => {
            all.truncate(DIFFERENCES_LISTED);
            all.push(format!("and {} more", count - DIFFERENCES_LISTED));
        }
        _ => {}
    }
    differs(all.join("; "))
}
