//! A world into save data and back, migrating sections and actor values on the way in.

use std::sync::Arc;

use super::{
    SaveData, SavedSection,
    format::{SavedActor, SavedValueType},
};
use crate::{
    base::SaveError,
    game::{
        Actor, Definition, Game, Migration, OldSection, Role, Scope, SectionKey, Stream, TypeIndex,
        TypeInfo, Value, ValueCodec,
    },
    replication::{Authority, actors::EncodedActor},
};

/// The world's part of a save. The caller adds the session's.
pub(crate) fn capture(authority: &Authority) -> SaveData {
    let world = &authority.world;
    let game = world.game();
    let manifest = world.game().manifest();
    let sections = authority.sections().filter_map(|(key, revision, bytes)| {
        let info = manifest
            .get(key.index)
            .filter(|_| game.section(key.index).is_some_and(|s| s.is_saved))?;
        let name = info.name.clone();
        let version = info.version;
        let schema = info.schema.fingerprint();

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

    let actor_values = manifest
        .types()
        .filter(|(_, info)| info.kind.role() == Role::ActorValue)
        .map(|(_, info)| SavedValueType {
            name: info.name.clone(),
            version: info.version,
            schema: info.schema.fingerprint(),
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
        actor_values: actor_values.collect(),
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
    authority.world.tick = data.tick % (1 << 31);
    authority.next_actor = data.next_actor;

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
        let actor = restore_actor(game, saved, &data.actor_values)?;
        let world = &mut authority.world;
        let moves = world.kind_of(&actor).body.is_some();
        let actors = if moves { &mut world.moving } else { &mut world.dormant };
        Arc::make_mut(actors).insert(saved.id, Arc::new(actor));
        authority.edit().flush(saved.id);
    }

    authority.commit();
    Ok((authority, foreign))
}

/// Reads one saved value as the type that is declared now. `schema` is none if the save lacks it.
fn convert(
    info: &TypeInfo,
    codec: ValueCodec,
    migration: Option<&Migration>,
    old: OldSection,
    schema: Option<u64>,
) -> Result<Value, SaveError> {
    let what = format!("{} `{}`", info.kind.role().noun(), info.name);
    let cannot = |why: String| SaveError::CannotMigrate(format!("{what} {why}").into());
    if old.version > info.version {
        return Err(SaveError::TooNew(format!("its {what}").into()));
    }

    if old.version == info.version {
        if schema.is_some_and(|schema| schema != info.schema.fingerprint()) {
            return Err(cannot(format!("changed shape but is still version {}", info.version)));
        }
        return (codec.decode)(old.bytes)
            .map_err(|error| cannot(format!("is unreadable: {error}")));
    }

    let step = format!("from version {} to {}", old.version, info.version);
    let migrate = migration.ok_or_else(|| cannot(format!("has no migration {step}")))?;
    migrate(old).map_err(|error| cannot(format!("failed to migrate {step}: {error}")))
}

fn upgrade(
    game: &Game,
    index: TypeIndex,
    saved: &SavedSection,
) -> Result<(bytes::Bytes, Value), SaveError> {
    let name = &saved.name;
    let cannot = |why: &str| SaveError::CannotMigrate(format!("section `{name}` {why}").into());
    let Some(info) = game.manifest().get(index) else {
        return Err(cannot("is not declared"));
    };
    let Some(section) = game.section(index) else {
        return Err(cannot("is not declared"));
    };
    if saved.version <= info.version && (section.scope == Scope::PerPlayer) != saved.owner.is_some()
    {
        return Err(cannot("changed between per-player and not"));
    }

    let old = OldSection { version: saved.version, bytes: &saved.bytes };
    let value = convert(info, section.codec, section.migration.as_ref(), old, Some(saved.schema))?;
    if saved.version == info.version {
        return Ok((saved.bytes.clone(), value));
    }
    let bytes = (section.codec.encode)(&value)
        .map_err(|error| cannot(&format!("cannot be written after its migration: {error}")))?;
    Ok((bytes, value))
}

fn restore_actor(
    game: &Game,
    saved: &SavedActor,
    types: &[SavedValueType],
) -> Result<Actor, SaveError> {
    let missing = |role: Role, name: &str| {
        SaveError::CannotMigrate(
            format!("the {} `{name}` is no longer declared", role.noun()).into(),
        )
    };
    let find = |role, name| game.manifest().find(role, name).ok_or_else(|| missing(role, name));
    let kind = find(Role::ActorKind, &saved.kind)?;
    let mut actor = Actor { kind, owner: saved.owner, values: Vec::new() };

    for (name, bytes) in &saved.values {
        let index = find(Role::ActorValue, name)?;
        let (Some(info), Some(Definition::ActorValue(codec, _, migration))) =
            (game.manifest().get(index), game.definition(index))
        else {
            return Err(missing(Role::ActorValue, name));
        };

        // Format 1 lists no types, and all its values are of version 1.
        let saved_as = types.iter().find(|saved_as| saved_as.name == *name);
        let old = OldSection { version: saved_as.map_or(1, |saved_as| saved_as.version), bytes };
        let schema = saved_as.map(|saved_as| saved_as.schema);
        actor.set(index, convert(info, *codec, migration.as_ref(), old, schema)?);
    }
    Ok(actor)
}
