//! A small combat: four heroes take turns at an ogre, or strike at it as it runs up and down.

use std::time::Duration;

pub use partyline_net::{battle::*, trace::BattleNote};

use crate::support::*;

pub const OGRE: UnitId = UnitId(4);
pub const OGRE_CM_PER_TICK: i32 = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Brawl {
    pub ogre_health: u16,
    pub turns: u32,
    ballast: Vec<u8>,
    ogre: Option<ActorId>,
}

#[derive(Serialize, Deserialize)]
pub struct Blow(UnitId);

impl Combat for Brawl {
    /// How many blows.
    type Order = u8;
    type Event = Blow;

    fn set_up(world: &mut WorldMut, encounter: &str, mode: Mode) -> (Self, Vec<Unit>) {
        let ogre = (mode == Mode::Action).then(|| world.spawn("ogre").with(Walker::default()).id());
        let hero = |id| {
            Unit::new(&format!("Hero {id}"), 0)
                .owned_by(Owner::Character(CharacterId(id)))
                .placed_by(world.pawn_of_character(CharacterId(id)).unwrap())
        };

        let foe = ogre.into_iter().fold(Unit::new("Ogre", 1), Unit::placed_by);
        let ballast = noise(1, if encounter == "huge" { 100_000 } else { 0 });
        let ogre_health = if encounter == "short" { 12 } else { 10_000 };
        (Self { ogre_health, turns: 0, ballast, ogre }, (0..4).map(hero).chain([foe]).collect())
    }

    fn describe(&self, blow: &Blow) -> Description {
        let lasts = Duration::from_millis(if self.ogre.is_some() { 0 } else { 300 });
        Description::new(Kind::Hit, format!("{} left", self.ogre_health))
            .by(blow.0)
            .on(OGRE)
            .lasting(lasts)
    }

    fn outcome(&self) -> Option<String> {
        (self.ogre_health == 0).then(|| "Won".into())
    }

    fn finish(&self, world: &mut WorldMut) {
        world.edit::<Log>().0.push((9, self.turns));
    }

    fn next_turn(fight: &mut Fight<Self>) -> UnitId {
        fight.state.turns += 1;
        UnitId(((fight.state.turns - 1) % 4) as u8)
    }

    fn check(&self, _: &World, _: UnitId, blows: &u8) -> Result<(), Refusal> {
        Refusal::unless(*blows > 0, "Do something.")
    }

    fn choose(&self, _: &World, _: UnitId) -> u8 {
        2
    }

    fn carry_out(fight: &mut Fight<Self>, unit: UnitId, blows: u8) {
        for _ in 0..blows {
            Self::hit(fight, unit, OGRE);
        }
    }

    fn tick(fight: &mut Fight<Self>) {
        let ogre = fight.state.ogre.unwrap();
        let phase = (fight.world.tick() % 120) as i32;
        fight.world.set_value(ogre, Walker { x: ((phase - 60).abs() - 30) * OGRE_CM_PER_TICK });
    }

    fn weapon(&self, _: UnitId) -> Option<Weapon> {
        Some(Weapon { reach_cm: 100.0, cooldown: Duration::from_millis(400) })
    }

    fn hit(fight: &mut Fight<Self>, unit: UnitId, _: UnitId) {
        fight.state.ogre_health = fight.state.ogre_health.saturating_sub(1);
        fight.emit(&Blow(unit));
    }
}

/// Answers its turns at once.
struct Brawler(Option<(u32, u32)>);

impl Bot for Brawler {
    fn play(&mut self, world: &World, seat: Slot, controls: &mut Controls) {
        if let Some(battle) = current(world)
            && let Some(turn) = battle.turn_for(seat)
            && self.0.replace((battle.number, turn.number)) != Some((battle.number, turn.number))
        {
            controls.submit(&battle.order::<Brawl>(3).unwrap());
        }
    }
}

pub fn brawling(change: impl FnOnce(&mut BattleSettings)) -> GameBuilder {
    let turns = ["short", "long", "huge"].map(|name| Encounter::new(name, Mode::Grid));
    declarations("1")
        .actor(ActorKind::fighter::<Walker>("ogre"))
        .battles::<Brawl>(
            with(change),
            turns.into_iter().chain([Encounter::new("chase", Mode::Action)]),
        )
        .bot(|_| Brawler(None))
}

impl Party {
    pub fn brawling(change: impl FnOnce(&mut BattleSettings)) -> Self {
        Self::of(&brawling(change).build().unwrap(), HostOptions::default())
    }

    pub fn fight(&self, encounter: &str) {
        self.host.change_world(|world| start(world, encounter)).unwrap().unwrap();
    }
}

impl Person {
    pub fn view(&self) -> View {
        self.snapshot().battle.unwrap()
    }

    pub fn played(&self) -> Vec<BattleEvent> {
        heard!(self, Event::Battle(event) => event.clone())
    }

    pub fn kinds_played(&self) -> Vec<Kind> {
        self.played().iter().map(|event| event.kind).collect()
    }

    /// How many events each snapshot that it showed had in it.
    pub fn snapshots(&self) -> Vec<u32> {
        heard!(self, Event::BattleShown { events, .. } => *events)
    }

    pub fn has_the_turn(&self) -> bool {
        let snapshot = self.snapshot();
        snapshot.battle.is_some_and(|view| view.battle.turn_for(snapshot.slot.unwrap()).is_some())
    }

    pub fn order(&self, blows: u8) -> Order<Brawl> {
        self.view().battle.order(blows).unwrap()
    }

    pub fn last_refusal(&self) -> String {
        match self.outcomes().pop() {
            Some(CommandOutcome::Rejected(why)) => why.to_string(),
            other => panic!("not refused: {other:?}"),
        }
    }
}
