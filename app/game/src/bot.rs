//! A bot for one seat. On the host's it plays the story through; on any other it keeps the host
//! company, helps at walls and votes, so it never takes the story out of a person's hands.

use partyline_net::{
    ActorId, Bot, Choose, Controls, Random, Slot, TICKS_PER_SECOND, ToActor, World,
    battle::{self, Battle},
    coop::{
        dialog,
        help::Stance,
        scene, screen,
        travel::{self, Leg},
    },
};

use crate::{
    actors::{Hat, Mood, Opened, Roamer, actor_of, reference_to},
    ai::{
        climb::{is_high, once_at},
        route,
    },
    body::{Body, Gait, Input},
    combat,
    commands::{Buy, EnterCode, GiveOrder, SHOP, Use},
    content::{Object, ObjectKind, content},
    ground::Ground,
    heading::{Heading, Point, distance},
    skirmish::Skirmish,
    state::{Order, Quests, Story},
    wall::Wall,
};

/// Long enough for a person to read a page, and for a command's result to come back.
const PAUSE_TICKS: u32 = 45;
const WALL_PATIENCE_TICKS: u32 = 10 * TICKS_PER_SECOND;

pub(crate) struct Player {
    random: Random,
    pause: u32,
    page_seen: Option<u32>,
    turn_seen: Option<(u32, u32)>,
    /// Where it likes to be, from whomever or whatever it is staying near.
    offset: Point,
    ticks_at_wall: u32,
}

/// What a bot sees of itself.
#[derive(Clone, Copy)]
struct Me<'a> {
    world: &'a World,
    ground: Ground,
    seat: Slot,
    pawn: ActorId,
    body: &'a Body,
}

impl Player {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Random::new(seed, "bot"),
            pause: 0,
            page_seen: None,
            turn_seen: None,
            offset: [100, 100],
            ticks_at_wall: 0,
        }
    }

    /// Whether it may send a command now. If so, the next has to wait.
    fn may_act(&mut self) -> bool {
        let is_ready = self.pause == 0;
        if is_ready {
            self.pause = PAUSE_TICKS;
        }
        is_ready
    }

    fn fight(&mut self, world: &World, battle: &Battle, seat: Slot, controls: &mut Controls) {
        let state = battle.state::<Skirmish>();
        if let Some(turn) = battle.turn_for(seat) {
            if self.turn_seen.replace((battle.number, turn.number))
                != Some((battle.number, turn.number))
            {
                // It thinks for a moment, as a person would.
                self.pause = 12 + self.random.below(24);
            }

            if let Some(order) =
                battle.order::<Skirmish>(state.best_order(turn.unit)).filter(|_| self.may_act())
            {
                controls.submit(&order);
            }
        } else if let Some(pawn) =
            world.pawn_of(seat).filter(|_| battle.mode == battle::Mode::Action)
        {
            controls.steer(&combat::charge(world, state, pawn));
        }
    }

    /// Deals with a dialog, a question or a screen, and says whether there was one.
    fn answer(&mut self, Me { world, seat, .. }: Me, controls: &mut Controls) -> bool {
        if let Some(open) = dialog::current(world) {
            if self.page_seen.replace(open.number) != Some(open.number) {
                self.pause = PAUSE_TICKS;
            }

            let is_my_turn = dialog::may_answer(world, seat)
                && (open.speaker == seat || !open.page.options.is_empty());
            if is_my_turn && !open.votes.contains_key(&seat) && self.may_act() {
                let option = (!open.page.options.is_empty())
                    .then(|| self.random.below(open.page.options.len() as u32) as u8);
                controls.submit(&dialog::Answer { number: open.number, option });
            }
        } else if let Some(journey) = travel::current(world) {
            if seat == Slot::HOST && matches!(journey.leg, Leg::Asking(_)) && self.may_act() {
                controls.submit(&travel::Decide(true));
            }
        } else if let Some(playing) = scene::current(world) {
            // It sides with a person who wants to skip.
            if !playing.skips.is_empty() && !playing.skips.contains(&seat) && self.may_act() {
                controls.submit(&scene::Skip(playing.name.clone()));
            }
        } else if let Some(open) = screen::current(world, seat) {
            match (
                world.get::<Quests>().current().map(|step| step.done.as_str()),
                world.get::<Story>().code,
            ) {
                _ if !self.may_act() => {}
                (Some(item @ "wick"), _) if open.name == SHOP => controls.submit(&Buy(item.into())),
                (_, Some(code)) if open.name != SHOP => controls.submit(&EnterCode(code)),
                _ => controls.submit(&screen::Close),
            }
        } else {
            return false;
        }
        true
    }

    fn go_and_use(&mut self, me: Me, object: &Object, controls: &mut Controls) -> Input {
        if distance(me.body.at(), object.at) > 125 || me.body.height() != object.height {
            return self.go(me, object.at, object.height, controls);
        }
        if let Some(target) = reference_to(me.world, object).filter(|_| self.may_act()) {
            controls.submit(&ToActor(target, Use));
        }
        Input::default()
    }

    fn go(&mut self, me: Me, to: Point, height: i32, controls: &mut Controls) -> Input {
        let at_wall =
            Wall::marked(me.ground).filter(|wall| is_high(height) && wall.has_near(me.body));
        self.ticks_at_wall = if at_wall.is_some() { self.ticks_at_wall + 1 } else { 0 };

        let gait = if distance(me.body.at(), to) > 350 && me.seat != Slot::HOST {
            Gait::Run
        } else {
            Gait::Walk
        };
        at_wall
            .and_then(|wall| self.at_wall(me, wall, controls))
            .or_else(|| route::towards(me.ground, me.body, to, gait))
            .unwrap_or_default()
    }

    /// On the way up: none once this bot is on top, and nobody is left to pull.
    fn at_wall(
        &mut self,
        Me { world, ground, seat, pawn, body }: Me,
        wall: Wall,
        controls: &mut Controls,
    ) -> Option<Input> {
        if body.is_afoot() && is_high(body.height()) {
            let mut players = world
                .players()
                .iter()
                .filter_map(|player| world.value::<Body>(world.pawn_of(player.slot)?));
            let is_needed = players.any(|other| {
                wall.has_near(other) && !(other.is_afoot() && is_high(other.height()))
            });
            let is_free = wall.helper(world, pawn, Stance::ReachDown).is_none();

            return (is_needed && is_free && self.ticks_at_wall < 2 * WALL_PATIENCE_TICKS)
                .then(|| wall.give_help(ground, body));
        }

        wall.take_help(world, ground, pawn, body).or_else(|| {
            let is_ai = |id: &_| world.controller_of(*id).is_none();
            let companion = world
                .game()
                .manifest()
                .character_ids()
                .find(is_ai)
                .and_then(|id| world.pawn_of_character(id));

            if let Some(companion) =
                companion.filter(|_| self.ticks_at_wall > 2 * TICKS_PER_SECOND && self.may_act())
            {
                controls.submit(&ToActor(companion.into(), GiveOrder(Order::Help)));
            }

            let must_brace = companion.is_none()
                && (seat != Slot::HOST || self.ticks_at_wall > WALL_PATIENCE_TICKS);
            Some(if must_brace {
                wall.give_help(ground, body)
            } else {
                once_at(ground, body, wall.before(130), Input::default())
            })
        })
    }

    fn lead(&mut self, me: Me, controls: &mut Controls) -> Input {
        let zone = me.ground.zone;
        let step = me.world.get::<Quests>().current();
        let goal = step.and_then(|step| {
            if step.zone == zone.name {
                zone.lettered(step.object)
            } else {
                zone.first(ObjectKind::Exit)
            }
        });

        match (goal, zone.first(ObjectKind::Start)) {
            (Some(goal), _) => self.go_and_use(me, goal, controls),
            (None, Some(start)) => self.loiter(me, start.at, start.height, controls),
            (None, None) => Input::default(),
        }
    }

    fn follow(&mut self, me: Me, host: &Body, controls: &mut Controls) -> Input {
        let Me { world, ground, pawn, body, .. } = me;
        if let Some(wall) =
            Wall::marked(ground).filter(|wall| wall.has_below(host) && wall.has_near(body))
        {
            let stance = if is_high(body.height()) { Stance::ReachDown } else { Stance::Brace };
            return if wall.helper(world, pawn, stance).is_none() {
                wall.give_help(ground, body)
            } else {
                Input::default()
            };
        }

        let is_shut = |chest: &&Object| {
            actor_of(world, chest).and_then(|id| world.value(id)) == Some(&Opened(false))
        };
        let is_spare = |chest: &&Object| {
            content()
                .story
                .steps
                .iter()
                .all(|step| step.object != chest.letter || step.zone != ground.zone.name)
        };

        let is_near =
            |chest: &&Object| distance(chest.at, host.at()) < 900 && chest.height == body.height();
        match ground
            .zone
            .objects
            .iter()
            .filter(|object| object.kind == ObjectKind::Chest)
            .filter(is_near)
            .filter(is_spare)
            .find(is_shut)
        {
            Some(chest) if route::towards(ground, body, chest.at, Gait::Walk).is_some() => {
                self.go_and_use(me, chest, controls)
            }
            _ => self.loiter(me, host.at(), ground.support(host.at()).unwrap_or(0), controls),
        }
    }

    fn loiter(&mut self, me: Me, near: Point, height: i32, controls: &mut Controls) -> Input {
        if self.random.below(2 * TICKS_PER_SECOND) == 0 {
            self.offset = [0; 2].map(|_| self.random.between(-260, 260));
        }

        if self.random.below(20 * TICKS_PER_SECOND) == 0
            && self.may_act()
            && let Some(hat) = self.random.pick(&[Hat::None, Hat::Cap, Hat::Souwester])
        {
            controls.submit(&Choose(*hat));
        }

        let spot = me.ground.slide(near, self.offset, height);
        let spot = if me.ground.height(spot) == Some(height) { spot } else { near };
        let is_there = distance(me.body.at(), spot) < 60 && me.body.height() == height;
        let is_by_the_wall =
            Wall::marked(me.ground).is_some_and(|wall| is_high(height) && wall.has_near(me.body));

        if is_there && !is_by_the_wall {
            Input::default()
        } else {
            self.go(me, spot, height, controls)
        }
    }
}

fn fend_off_crabs(Me { world, body, .. }: Me) -> Option<Input> {
    let (_, crab) = world
        .moving::<Roamer>()
        .find(|(_, crab)| crab.mood == Mood::Chasing && distance(crab.at, body.at()) < 140)?;
    body.is_afoot()
        .then(|| Input { shove: true, ..Input::walk(Heading::towards(body.at(), crab.at)) })
}

impl Bot for Player {
    fn play(&mut self, world: &World, seat: Slot, controls: &mut Controls) {
        self.pause = self.pause.saturating_sub(1);
        if let Some(battle) = battle::current(world) {
            return self.fight(world, battle, seat, controls);
        }

        let Some((pawn, body)) =
            world.pawn_of(seat).and_then(|pawn| Some((pawn, world.value::<Body>(pawn)?)))
        else {
            return;
        };

        let me = Me { world, ground: Ground::of(world), seat, pawn, body };
        if self.answer(me, controls) {
            return;
        }

        let host = world
            .pawn_of(Slot::HOST)
            .filter(|_| seat != Slot::HOST)
            .and_then(|host| world.value::<Body>(host));
        let input = fend_off_crabs(me).unwrap_or_else(|| match host {
            Some(host) => self.follow(me, host, controls),
            None => self.lead(me, controls),
        });
        controls.steer(&input);
    }
}
