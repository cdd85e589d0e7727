//! A game with one of everything that travels.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::{
    base::Slot,
    game::{
        ActorKind, Bot, CharacterId, Command, Controls, Game, GameBuilder, Owner, Pawn, Place,
        Reach, Section, Sender, Step, TICK, World, WorldMut,
    },
    rules::battle::{
        self, BattleSettings, Combat, Description, Encounter, Fight, Kind, Mode, Unit, UnitId,
        Weapon,
    },
};

#[derive(Clone, Serialize, Deserialize)]
struct Notes(Vec<String>);

#[derive(Clone, Serialize, Deserialize)]
struct Pocket(u8);

#[derive(Clone, Serialize, Deserialize)]
struct Walker(i16);

impl Place for Walker {
    fn position(&self) -> [f32; 3] {
        [self.0.into(), 0.0, 0.0]
    }
}

impl Pawn for Walker {
    type Input = i8;

    fn step(&mut self, input: &i8, step: &mut Step) {
        self.0 = self.0.wrapping_add((*input).into());
        if self.0 % 4 == 0 {
            step.strike();
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Write(pub String);

impl Command for Write {
    fn apply(self, world: &mut WorldMut, sender: Sender) {
        world.send_to_all(&self.0);
        world.edit::<Notes>().0.push(self.0);
        if let Some(pocket) = world.edit_personal::<Pocket>(sender.slot) {
            pocket.0 ^= 1;
        }
        world.spawn("crate").with(Pocket(1));
    }
}

/// Two heroes against a foe, in turns or in action.
#[derive(Clone, Serialize, Deserialize)]
struct Duel {
    blows: u8,
}

const FOE: UnitId = UnitId(2);

impl Combat for Duel {
    type Order = u8;
    type Event = UnitId;

    fn set_up(world: &mut WorldMut, _: &str, _: Mode) -> (Self, Vec<Unit>) {
        let foe = Unit::new("Foe", 1).placed_by(world.spawn("foe").with(Walker(0)).id());
        let heroes = [0, 1].map(CharacterId).map(|id| {
            let hero = Unit::new("Hero", 0).owned_by(Owner::Character(id));
            world.pawn_of_character(id).into_iter().fold(hero, Unit::placed_by)
        });
        (Self { blows: 0 }, heroes.into_iter().chain([foe]).collect())
    }

    fn describe(&self, unit: &UnitId) -> Description {
        Description::new(Kind::Hit, "A blow").by(*unit).on(FOE)
    }

    fn outcome(&self) -> Option<String> {
        (self.blows >= 3).then(|| "Won".into())
    }

    fn next_turn(fight: &mut Fight<Self>) -> UnitId {
        UnitId(fight.state.blows % 2)
    }

    fn choose(&self, _: &World, _: UnitId) -> u8 {
        0
    }

    fn carry_out(fight: &mut Fight<Self>, unit: UnitId, _: u8) {
        Self::hit(fight, unit, FOE);
    }

    fn weapon(&self, _: UnitId) -> Option<Weapon> {
        Some(Weapon { reach_cm: 500.0, cooldown: TICK })
    }

    fn hit(fight: &mut Fight<Self>, unit: UnitId, _: UnitId) {
        fight.state.blows = fight.state.blows.saturating_add(1);
        fight.emit(&unit);
    }
}

struct Duellist;

impl Bot for Duellist {
    fn play(&mut self, world: &World, seat: Slot, controls: &mut Controls) {
        controls.steer(&3i8);
        let own_turn = battle::current(world).filter(|battle| battle.turn_for(seat).is_some());
        if let Some(order) = own_turn.and_then(|battle| battle.order::<Duel>(0)) {
            controls.submit(&order);
        }
    }
}

pub(super) fn declarations() -> GameBuilder {
    Game::builder("fuzz", "1")
        .character("A", "")
        .character("B", "")
        .section(Section::shared(
            "notes",
            Notes(vec!["a first note, long enough for a delta".into()]),
        ))
        .section(Section::per_player("pocket", Pocket(0)))
        .command::<Write>("write")
        .event::<String>("written")
        .actor_value::<Walker>("walker", Reach::Everyone)
        .actor_value::<Pocket>("content", Reach::Everyone)
        .actor(ActorKind::pawn::<Walker>("hero"))
        .actor(ActorKind::fighter::<Walker>("foe"))
        .actor(ActorKind::dormant("crate"))
        .battles::<Duel>(
            BattleSettings::default(),
            [Encounter::new("turns", Mode::Grid), Encounter::new("action", Mode::Action)],
        )
        .bot(|_| Duellist)
        .on_start(|world| {
            for id in 0..2 {
                _ = world.spawn("hero").with(Walker(0)).owned_by(Owner::Character(CharacterId(id)));
            }
        })
}

pub(super) fn game() -> &'static Game {
    static GAME: OnceLock<Game> = OnceLock::new();
    GAME.get_or_init(|| declarations().build().expect("the declarations are sound"))
}
