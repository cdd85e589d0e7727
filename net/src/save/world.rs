//! A world into save data and back, migrating sections on the way in.

use std::sync::Arc;

use super::{SaveData, SaveError, SavedSection, format::SavedActor};
use crate::{
    Actor, Game, OldSection, Scope, TypeIndex, codec,
    game::{Role, SectionKey, Stream, Value},
    replication::{Authority, actors::EncodedActor},
};

/// The world's part of a save. The caller adds the session's.
pub(crate) fn capture(authority: &Authority) -> SaveData {
    let world = &authority.world;
    let (game, manifest) = (world.game(), world.game().manifest());
    let sections = authority.sections().filter_map(|(key, revision, bytes)| {
        let info = manifest
            .get(key.index)
            .filter(|_| game.section(key.index).is_some_and(|s| s.is_saved))?;
        let (name, version, schema) = (info.name.clone(), info.version, info.schema.fingerprint());
        Some(SavedSection {
            name,
            version,
            schema,
            owner: key.owner,
            revision,
            bytes: bytes.clone(),
        })
    });
    // A battle is not saved, so neither are its fighters.
    let lasting =
        world.moving.iter().filter(|(_, actor)| world.kind_of(actor).stream == Stream::World);
    let actors = lasting.chain(world.dormant.iter()).map(|(&id, actor)| {
        let values = EncodedActor::of(game, actor).values.into_iter();
        let values = values.map(|value| (game.name_of(value.index).into(), value.bytes)).collect();
        SavedActor { id, kind: world.kind_name(actor).into(), owner: actor.owner, values }
    });
    let streams = authority.streams.by_name.iter();
    SaveData {
        game_id: manifest.game_id.clone(),
        map: world.map.clone(),
        score_line: world.score_line(),
        tick: world.tick,
        seed: authority.streams.seed,
        streams: streams.map(|(name, stream)| (name.clone(), stream.position())).collect(),
        sections: sections.collect(),
        next_actor: authority.next_actor,
        actors: actors.collect(),
        ..SaveData::default()
    }
}

/// Returns the world, and the sections that this game does not declare. Those are kept for the
/// next save, so that opening it in a build without them loses nothing.
pub(crate) fn restore(
    game: &Game,
    data: &SaveData,
) -> Result<(Authority, Vec<SavedSection>), SaveError> {
    if data.game_id != game.manifest().game_id {
        return Err(SaveError::OtherGame(data.game_id.clone()));
    }
    let mut authority = Authority::blank(game, data.seed, &data.map);
    // Far from the top of the range, whatever the file says, so that counting on cannot overflow.
    (authority.world.tick, authority.next_actor) = (data.tick % (1 << 31), data.next_actor);
    for (name, position) in &data.streams {
        authority.streams.get(name).seek(*position);
    }
    let mut foreign = Vec::new();
    for saved in &data.sections {
        let Some(index) = game.manifest().find(Role::Section, &saved.name) else {
            foreign.push(saved.clone());
            continue;
        };
        let (bytes, value) = upgrade(game, index, saved)?;
        authority.put_section(
            SectionKey { index, owner: saved.owner },
            saved.revision,
            bytes,
            value,
        );
    }
    for saved in &data.actors {
        let actor = restore_actor(game, saved)?;
        let world = &mut authority.world;
        let moves = world.kind_of(&actor).body.is_some();
        let actors = if moves { &mut world.moving } else { &mut world.dormant };
        Arc::make_mut(actors).insert(saved.id, Arc::new(actor));
        authority.edit().flush(saved.id);
    }
    authority.commit();
    Ok((authority, foreign))
}

fn upgrade(
    game: &Game,
    index: TypeIndex,
    saved: &SavedSection,
) -> Result<(bytes::Bytes, Value), SaveError> {
    let name = &saved.name;
    let cannot = |why: String| SaveError::CannotMigrate(format!("section `{name}` {why}").into());
    let (Some(info), Some(section)) = (game.manifest().get(index), game.section(index)) else {
        return Err(cannot("is not declared".into()));
    };
    if saved.version > info.version {
        return Err(SaveError::TooNew(format!("its section `{name}`").into()));
    }
    if (section.scope == Scope::PerPlayer) != saved.owner.is_some() {
        return Err(cannot("changed between per-player and not".into()));
    }
    if saved.version == info.version {
        if saved.schema != info.schema.fingerprint() {
            return Err(cannot(format!("changed shape but is still version {}", info.version)));
        }
        let value = (section.codec.decode)(&saved.bytes)
            .map_err(|e| cannot(format!("is unreadable: {e}")))?;
        return Ok((saved.bytes.clone(), value));
    }
    let step = format!("from version {} to {}", saved.version, info.version);
    let migrate =
        section.migration.as_ref().ok_or_else(|| cannot(format!("has no migration {step}")))?;
    let failed =
        |error: &dyn std::fmt::Display| cannot(format!("failed to migrate {step}: {error}"));
    let value = migrate(OldSection { version: saved.version, bytes: &saved.bytes })
        .map_err(|e| failed(&e))?;
    Ok(((section.codec.encode)(&value).map_err(|e| failed(&e))?, value))
}

fn restore_actor(game: &Game, saved: &SavedActor) -> Result<Actor, SaveError> {
    let find = |role: Role, name: &str| {
        let missing = || format!("the {} `{name}` is no longer declared", role.noun());
        game.manifest().find(role, name).ok_or_else(|| SaveError::CannotMigrate(missing().into()))
    };
    let mut actor =
        Actor { kind: find(Role::ActorKind, &saved.kind)?, owner: saved.owner, values: Vec::new() };
    for (name, bytes) in &saved.values {
        let index = find(Role::ActorValue, name)?;
        let unknown = || codec::CodecError::new("it is not declared");
        let value = game
            .actor_value(index)
            .ok_or_else(unknown)
            .and_then(|(codec, _)| (codec.decode)(bytes));
        let changed = |error| format!("the actor value `{name}` changed shape: {error}");
        actor.set(index, value.map_err(|error| SaveError::CannotMigrate(changed(error).into()))?);
    }
    Ok(actor)
}
