//! Declaring a game, and refusing by name whatever could not go online.

use std::{
    any::{TypeId, type_name},
    collections::BTreeMap,
    sync::Arc,
};

use super::{
    ActorKind, ActorValue, Bot, Character, Command, CommandDef, CommandRules, Declared, Definition,
    Game, Hooks, Manifest, Protocol, Reach, Role, Section, SectionDef, TypeIndex, TypeInfo,
    TypeKind, ValueCodec, World, WorldMut,
    command::Run,
    schema::{self, Schema},
};
use crate::base::{Data, Text, codec, limits};

/// A mistake in a game's declarations.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is explained by its variant's message")]
pub enum DeclareError {
    /// The type uses a serde feature that the wire format does not have.
    #[error("the {role} `{name}` cannot be sent: {reason}")]
    CannotRoundTrip { role: &'static str, name: String, reason: String },
    /// Two declarations of one kind share a name.
    #[error("there are two {role}s named `{name}`")]
    DuplicateName { role: &'static str, name: String },
    /// One Rust type was declared twice. Wrap one use in a type of its own.
    #[error("the {role} `{name}` has the same Rust type as another; wrap it in a type of its own")]
    DuplicateType { role: &'static str, name: String },
    /// The name is empty, too long, or has control characters.
    #[error("{name:?} is not a usable name: give 1 to 64 printable characters")]
    BadName { name: String },
    /// A moving kind's body is not an actor value that reaches everyone.
    #[error("the actor kind `{name}` needs {body} declared as an actor value for everyone")]
    MissingBody { name: String, body: &'static str },
    /// There are more declarations than the protocol can number.
    #[error("a game can declare up to 4096 types, 16 ports and 255 characters")]
    TooMany,
    /// The game declares a number of players that no party has.
    #[error("`max_players` is {0}, and a game has 2 to 32 seats")]
    BadMaxPlayers(u8),
    /// A simulation was asked for a number of players that the game does not take.
    #[error("the game takes 2 to {most} players, and not {players}")]
    NoSeatsFor { players: u8, most: u8 },
}

struct Entry {
    info: TypeInfo,
    rust_type: Option<TypeId>,
    definition: Definition,
}

/// Collects a game's declarations. The first mistake is reported by [`build`](Self::build).
pub struct GameBuilder {
    manifest: Manifest,
    entries: Vec<Entry>,
    maps: Vec<String>,
    max_players: u8,
    pub(crate) hooks: Hooks,
    mistake: Option<DeclareError>,
}

impl GameBuilder {
    pub(super) fn new(id: &str, version: &str) -> Self {
        let manifest = Manifest {
            game_id: id.into(),
            game_name: id.into(),
            version: version.into(),
            characters: Vec::new(),
            types: Vec::new(),
        };

        let mut builder = Self {
            manifest,
            entries: Default::default(),
            maps: Default::default(),
            max_players: limits::PLAYERS,
            hooks: Default::default(),
            mistake: None,
        };
        builder.check_name(id);
        builder.check_name(version);
        builder
    }

    /// Sets the name that browsers show. The default is the id.
    pub fn name(mut self, name: &str) -> Self {
        self.check_name(name);
        self.manifest.game_name = name.into();
        self
    }

    /// Sets how many players the game has seats for, from 2 to 32. The default is 4. Its players
    /// have the slots below this number, and the rest of a larger party waits.
    pub fn max_players(mut self, count: u8) -> Self {
        if !(2..=limits::PARTY).contains(&count) {
            self.refuse(DeclareError::BadMaxPlayers(count));
        }
        self.max_players = count;
        self
    }

    /// Says that the game itself is another program, which runs only while the party is playing.
    /// The inspector then leaves the time in the lobby out of its rates.
    pub fn launched(mut self) -> Self {
        self.hooks.is_launched = true;
        self
    }

    /// Has a hand-over wait until this is true of the world, as it waits for a battle's end. The
    /// new host gets a save, so give the moments at which a save holds all that matters.
    pub fn hands_over_when(
        mut self,
        is_time: impl Fn(&World) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.hooks.can_hand_over = Some(Box::new(is_time));
        self
    }

    /// Adds a character that players can choose.
    pub fn character(mut self, name: &str, description: &str) -> Self {
        self.check_name(name);
        let character = Character { name: name.into(), description: description.into() };
        self.manifest.characters.push(character);
        self
    }

    /// Adds a map that a session can start on. The first is the default.
    pub fn map(mut self, name: &str) -> Self {
        self.check_name(name);
        self.maps.push(name.into());
        self
    }

    /// Makes a join or a journey wait until the game has answered [`Event::LoadMap`](crate::Event::LoadMap)
    /// with [`Session::map_loaded`](crate::Session::map_loaded). Without it a map counts as loaded
    /// at once.
    pub fn loads_maps(mut self) -> Self {
        self.hooks.loads_maps = true;
        self
    }

    /// Declares a section. The world finds it by its Rust type.
    pub fn section<T: Data + Clone>(mut self, section: Section<T>) -> Self {
        let Section { name, version, scope, initial, migration, is_saved, is_traced } = section;
        let schema = Schema::of::<T>().and_then(|s| schema::round_trip(&initial).map(|()| s));
        let definition = Definition::Section(SectionDef {
            scope,
            codec: ValueCodec::of::<T>(),
            initial_bytes: codec::encode(&initial).unwrap_or_default(),
            initial: Arc::new(initial),
            migration,
            is_saved,
            is_traced,
        });

        let kind = TypeKind::Section(scope);
        self.add(&name, kind, version, Some(TypeId::of::<T>()), schema, definition);
        self
    }

    /// Declares a command, by its name or with [`CommandRules`].
    pub fn command<C: Command>(self, rules: impl Into<CommandRules>) -> Self {
        let CommandRules { name, host_only, private } = rules.into();
        let kind = if private { TypeKind::PrivateCommand } else { TypeKind::Command };
        self.add_type::<C>(&name, kind, Definition::Command(CommandDef::of::<C>(host_only)))
    }

    /// Declares an event that the host can send to one player or to all.
    pub fn event<E: Data>(self, name: &str) -> Self {
        self.add_type::<E>(name, TypeKind::Event, Definition::Event)
    }

    /// Declares a value that actors can carry, and who gets it.
    pub fn actor_value<V: Data + Clone>(self, name: &str, reach: Reach) -> Self {
        self.versioned_actor_value(ActorValue::<V>::new(name, reach))
    }

    /// As [`actor_value`](Self::actor_value), with a version and a migration for saves.
    pub fn versioned_actor_value<V: Data + Clone>(mut self, value: ActorValue<V>) -> Self {
        let ActorValue { name, reach, version, migration, .. } = value;
        let schema = Schema::of::<V>().map_err(|why| format!("{why} ({})", type_name::<V>()));
        let definition = Definition::ActorValue(ValueCodec::of::<V>(), reach, migration);
        let kind = TypeKind::ActorValue(reach);
        self.add(&name, kind, version, Some(TypeId::of::<V>()), schema, definition);
        self
    }

    /// Declares a kind of actor.
    pub fn actor(mut self, kind: ActorKind) -> Self {
        let ActorKind { name, definition, input_schema } = kind;
        let kind = match definition.body {
            Some(_) => TypeKind::MovingActor,
            None => TypeKind::DormantActor,
        };
        self.add(&name, kind, 1, None, input_schema(), Definition::ActorKind(definition));
        self
    }

    /// Declares a port of another program, for the session to carry: see `Session::forward_port`.
    pub fn port(mut self, name: &str, protocol: Protocol) -> Self {
        self.add(name, TypeKind::Port(protocol), 1, None, Schema::of::<()>(), Definition::Event);
        self
    }

    /// Adds a function that sets up a new world. It does not run for a world from a save.
    pub fn on_start(mut self, start: impl Fn(&mut WorldMut) + Send + Sync + 'static) -> Self {
        self.hooks.start.push(Box::new(start));
        self
    }

    /// Adds a function that the host runs every [`TICK`](super::TICK) while the game is playing.
    pub fn on_tick(mut self, tick: impl Fn(&mut WorldMut) + Send + Sync + 'static) -> Self {
        self.hooks.tick.push(Box::new(tick));
        self
    }

    /// Sets the line of progress that browsers show, such as "Chapter 2, 340 gold".
    pub fn score_line(mut self, line: impl Fn(&World) -> String + Send + Sync + 'static) -> Self {
        self.hooks.score_line = Some(Box::new(line));
        self
    }

    /// Sets how to make a bot from a seed.
    pub fn bot<B: Bot + 'static>(mut self, new: impl Fn(u64) -> B + Send + Sync + 'static) -> Self {
        self.hooks.bot = Some(Box::new(move |seed| Box::new(new(seed))));
        self
    }

    /// Finishes the declarations.
    pub fn build(self) -> Result<Game, DeclareError> {
        let Self { mut manifest, mut entries, maps, max_players, hooks, mistake } = self;
        if let Some(mistake) = mistake {
            return Err(mistake);
        }

        let ports = entries.iter().filter(|entry| entry.info.kind.role() == Role::Port).count();
        if ports > limits::PORTS
            || entries.len() > limits::DECLARED_TYPES
            || manifest.characters.len() > 255
        {
            return Err(DeclareError::TooMany);
        }

        entries.sort_by_key(|entry| (entry.info.kind.role(), entry.info.name.clone()));
        let mut by_rust_type = BTreeMap::new();
        for (index, entry) in (0..).map(TypeIndex).zip(&entries) {
            by_rust_type.extend(entry.rust_type.map(|id| ((entry.info.kind.role(), id), index)));
        }

        manifest.types = entries.iter().map(|entry| entry.info.clone()).collect();
        for entry in &mut entries {
            let Definition::ActorKind(kind) = &mut entry.definition else { continue };
            let Some(body) = &mut kind.body else { continue };
            let for_everyone = |index: &&TypeIndex| {
                manifest.types[index.position()].kind == TypeKind::ActorValue(Reach::Everyone)
            };
            let found = by_rust_type.get(&(Role::ActorValue, body.rust_type.0));
            body.index = *found.filter(for_everyone).ok_or_else(|| DeclareError::MissingBody {
                name: entry.info.name.to_string(),
                body: body.rust_type.1,
            })?;
        }

        let definitions = entries.into_iter().map(|entry| entry.definition).collect();
        let fingerprint = manifest.fingerprint();
        let manifest = Arc::new(manifest);
        Ok(Game(Arc::new(Declared {
            manifest,
            definitions,
            by_rust_type,
            maps,
            max_players,
            fingerprint,
            hooks,
        })))
    }

    /// Puts a type in the manifest, for the version check and for inspectors.
    pub(crate) fn describe<T: Data>(self, name: &str, kind: TypeKind) -> Self {
        self.add_type::<T>(name, kind, Definition::Event)
    }

    /// Declares a command that `run` both judges and applies. Its refusals raise no notice.
    pub(crate) fn judged_command<C: Command>(self, name: &str, run: Run) -> Self {
        self.add_type::<C>(name, TypeKind::Command, Definition::Command(CommandDef::quiet(run)))
    }

    pub(crate) fn refuse(&mut self, mistake: DeclareError) {
        self.mistake.get_or_insert(mistake);
    }

    pub(crate) fn check_name(&mut self, name: &str) {
        if name.is_empty() || Text::cut(name, limits::LABEL_CHARS) != name {
            self.refuse(DeclareError::BadName { name: name.into() });
        }
    }

    fn add_type<T: Data>(mut self, name: &str, kind: TypeKind, definition: Definition) -> Self {
        let schema = Schema::of::<T>().map_err(|why| format!("{why} ({})", type_name::<T>()));
        self.add(name, kind, 1, Some(TypeId::of::<T>()), schema, definition);
        self
    }

    fn add(
        &mut self,
        name: &str,
        kind: TypeKind,
        version: u32,
        rust_type: Option<TypeId>,
        schema: Result<Schema, String>,
        definition: Definition,
    ) {
        self.check_name(name);
        let role = kind.role().noun();
        let name = name.to_owned();
        let same_role = || self.entries.iter().filter(|e| e.info.kind.role() == kind.role());
        if same_role().any(|entry| entry.info.name == name.as_str()) {
            return self.refuse(DeclareError::DuplicateName { role, name });
        }

        if rust_type.is_some() && same_role().any(|entry| entry.rust_type == rust_type) {
            return self.refuse(DeclareError::DuplicateType { role, name });
        }

        match schema {
            Ok(schema) => {
                let info = TypeInfo { kind, name: name.into(), version, schema };
                self.entries.push(Entry { info, rust_type, definition });
            }
            Err(reason) => self.refuse(DeclareError::CannotRoundTrip { role, name, reason }),
        }
    }
}
