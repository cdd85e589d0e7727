//! The sample game's console commands.

mod status;

use std::time::Duration;

use partyline_game::{
    actors::reference_to,
    body::{Body, Gait, Input},
    combat::{Deed, Plan, Skirmish},
    commands::{
        Buy, EnterCode, Equip, GiveOrder, StartBattle, SwitchLeader, TestPrompt, Travel, Use, Worn,
        usable_near,
    },
    content::{ItemKind, content},
    heading::Heading,
    state::Order,
};
use partyline_lobby::{CommandHelp, GameConsole, parse_seconds};
use partyline_net::{
    CharacterId, Command, Session, Snapshot, Submitted, Text, ToActor, World,
    battle::{self, UnitId},
    coop::{
        dialog::{self, Answer, Decider},
        scene, screen, travel,
    },
};

const COMMANDS: &[CommandHelp] = &[
    ("walk X Y SECONDS", "Hold a direction: X is east and Y is south"),
    ("hold KEYS SECONDS", "Hold any of jump, help, shove, run, crouch, north, east, south, west"),
    ("use [NAME]", "Use the nearest thing, or the one with that name"),
    ("switch-leader", "Make the next member the party's leader"),
    ("order MEMBER follow|wait|help", "Give an AI companion an order"),
    ("equip MEMBER ITEM", "Give a member a charm or a pact, by its id"),
    ("buy ITEM", "Buy an item at the open shop, by its id"),
    ("code NUMBER", "Try a code at the open lock"),
    ("close", "Close the shop or the lock"),
    ("prompt host|speaker|vote", "Open a test dialog with that decider"),
    ("advance", "Turn the dialog's page, or ask to skip the scene"),
    ("choose N", "Pick an option, from 1. To a travel question, 1 is yes and 2 is no"),
    ("scene", "As host, play a test scene"),
    ("travel ZONE", "Travel there; as a guest, ask the host"),
    ("battle ENCOUNTER", "Start that encounter where the party stands"),
    (
        "turn [guard | strike UNIT | skill UNIT]",
        "Answer your turn; with nothing more, as the AI would",
    ),
];

enum Parsed {
    Hold(Input, Duration),
    Use(Option<Text>),
    SwitchLeader,
    Order(CharacterId, Order),
    Equip(CharacterId, Worn),
    Buy(Text),
    Code(u16),
    Close,
    Prompt(Decider),
    Advance,
    Choose(u8),
    Scene,
    Travel(Text),
    Battle(Text),
    Turn(Option<Deed>),
}

fn pick<T: Copy>(word: &str, options: &[(&str, T)]) -> Option<T> {
    options.iter().find(|(name, _)| *name == word).map(|(_, value)| *value)
}

fn held(keys: &[&str]) -> Option<Input> {
    let mut input = Input::default();
    let mut push = [0, 0];
    for key in keys.iter().flat_map(|keys| keys.split([',', '+'])).filter(|key| !key.is_empty()) {
        match key {
            "jump" => input.jump = true,
            "help" => input.help = true,
            "shove" => input.shove = true,
            "run" => input.gait = Gait::Run,
            "crouch" => input.gait = Gait::Crouch,
            _ => {
                push = pick(
                    key,
                    &[
                        ("north", Heading::NORTH),
                        ("east", Heading::EAST),
                        ("south", Heading::SOUTH),
                        ("west", Heading::WEST),
                    ],
                )?
                .step(push, 1);
            }
        }
    }
    Some(Input { heading: Heading::of(push), ..input })
}

fn parse(name: &str, arguments: &str) -> Result<Parsed, String> {
    let usage = || {
        format!(
            "Usage: {}",
            COMMANDS
                .iter()
                .find(|(usage, _)| usage.split(' ').next() == Some(name))
                .map_or(name, |(usage, _)| usage)
        )
    };

    let lowered = arguments.to_lowercase();
    let words: Vec<_> = lowered.split_whitespace().collect();
    let member = |name: &str| {
        let position = content()
            .story
            .members
            .iter()
            .position(|member| member.name.eq_ignore_ascii_case(name));
        position
            .map(|position| CharacterId(position as u8))
            .ok_or_else(|| format!("No party member is called {}.", Text::cut(name, 40)))
    };

    Ok(match (name, &words[..]) {
        ("walk", [x, y, seconds]) => {
            let [x, y] =
                [x, y].map(|word| word.parse::<f64>().ok().filter(|number| number.is_finite()));
            let (x, y) = x.zip(y).ok_or_else(usage)?;
            let scale = x.abs().max(y.abs()).max(f64::MIN_POSITIVE);
            Parsed::Hold(
                Input::walk(Heading::of([x, y].map(|part| (part / scale * 1000.0) as i32))),
                parse_seconds(seconds)?,
            )
        }
        ("hold", [keys @ .., seconds]) if !keys.is_empty() => {
            Parsed::Hold(held(keys).ok_or_else(usage)?, parse_seconds(seconds)?)
        }
        ("use", _) => Parsed::Use((!words.is_empty()).then(|| lowered.as_str().into())),
        ("switch-leader", []) => Parsed::SwitchLeader,
        ("order", [who, what]) => Parsed::Order(
            member(who)?,
            pick(what, &[("follow", Order::Follow), ("wait", Order::Wait), ("help", Order::Help)])
                .ok_or_else(usage)?,
        ),
        ("equip", [who, id])
            if content().item(id).is_some_and(|item| item.kind == ItemKind::Pact) =>
        {
            Parsed::Equip(member(who)?, Worn::Pact(Some((*id).into())))
        }
        ("equip", [who, id]) => {
            Parsed::Equip(member(who)?, Worn::Charm((*id != "none").then(|| (*id).into())))
        }
        ("buy", [id]) => Parsed::Buy((*id).into()),
        ("code", [number]) => Parsed::Code(number.parse().map_err(|_| usage())?),
        ("close", []) => Parsed::Close,
        ("prompt", [who]) => Parsed::Prompt(
            pick(
                who,
                &[("host", Decider::Host), ("speaker", Decider::Speaker), ("vote", Decider::Vote)],
            )
            .ok_or_else(usage)?,
        ),
        ("advance", []) => Parsed::Advance,
        ("choose", [number]) => Parsed::Choose(
            number
                .parse::<u8>()
                .ok()
                .and_then(|number| number.checked_sub(1))
                .ok_or("Options count from 1.")?,
        ),
        ("scene", []) => Parsed::Scene,
        ("travel", [_, ..]) => Parsed::Travel(arguments.trim_matches('"').into()),
        ("battle", [name]) if content().battles.encounter(name).is_some() => {
            Parsed::Battle((*name).into())
        }
        ("battle", _) => {
            let names: Vec<_> = content()
                .battles
                .encounters
                .iter()
                .map(|encounter| encounter.name.as_str())
                .collect();
            return Err(format!("The encounters are: {}.", names.join(", ")));
        }
        ("turn", []) => Parsed::Turn(None),
        ("turn", ["guard"]) => Parsed::Turn(Some(Deed::Guard)),
        ("turn", [deed @ ("strike" | "skill"), unit]) => {
            let unit =
                UnitId(unit.parse().map_err(|_| "A unit is its number, as `status` lists it.")?);
            Parsed::Turn(Some(if *deed == "strike" {
                Deed::Strike(unit)
            } else {
                Deed::Skill(unit)
            }))
        }
        _ => return Err(usage()),
    })
}

/// The order for the turn that is on: this deed from the best place for it, or else the AI's choice.
fn order_for(world: &World, deed: Option<Deed>) -> Option<battle::Order<Skirmish>> {
    let battle = battle::current(world)?;
    let state = battle.state::<Skirmish>();
    let unit = battle.turn?.unit;
    let to = if let Some(Deed::Strike(target) | Deed::Skill(target)) = deed {
        state.approach(unit, target)
    } else {
        None
    };

    let to = to.or(state.fighter(unit).map(|fighter| fighter.at))?;
    battle.order(deed.map_or_else(|| state.best_order(unit), |deed| Plan { to, deed }))
}

/// A refusal by the host comes as a notice, on the host too. Only one by this machine is an error.
fn submit(session: &Session, command: impl Command) -> Result<(), String> {
    match session.submit(&command) {
        Submitted::Rejected(why) if session.snapshot().slot != Some(partyline_net::Slot::HOST) => {
            Err(why.to_string())
        }
        _ => Ok(()),
    }
}

/// The sample game's console commands.
#[derive(Default)]
pub struct SampleConsole {
    holds_until: Option<Duration>,
}

impl GameConsole for SampleConsole {
    fn commands(&self) -> &'static [CommandHelp] {
        COMMANDS
    }

    fn debug_commands(&self) -> Vec<String> {
        let battles = content()
            .battles
            .encounters
            .iter()
            .map(|encounter| format!("battle {}", encounter.name));

        let zones = content().zones.iter().map(|zone| format!("travel {}", zone.name));
        let rest = [
            "prompt host",
            "prompt speaker",
            "prompt vote",
            "advance",
            "scene",
            "switch-leader",
            "turn",
            "walk 1 0 2",
        ];
        battles.chain(zones).chain(rest.map(Into::into)).collect()
    }

    fn check(&self, name: &str, arguments: &str) -> Result<(), String> {
        parse(name, arguments).map(drop)
    }

    fn run(&mut self, session: &Session, name: &str, arguments: &str) -> Result<(), String> {
        let snapshot = session.snapshot();
        let world = snapshot.world.as_ref().ok_or("No game is running.")?;
        snapshot.slot.ok_or("Observers only watch.")?;

        let answer = |option| {
            dialog::current(world)
                .map(|open| Answer { number: open.number, option })
                .ok_or("No dialog is open.")
        };

        match parse(name, arguments)? {
            Parsed::Hold(input, time) => {
                session.set_input(&input);
                self.holds_until = Some(snapshot.at + time);
                Ok(())
            }
            Parsed::Use(None) => {
                let body = snapshot.my_pawn().and_then(|pawn| world.value::<Body>(pawn));
                submit(
                    session,
                    ToActor(
                        body.and_then(|body| usable_near(world, body))
                            .ok_or("There is nothing to use here.")?
                            .0,
                        Use,
                    ),
                )
            }
            Parsed::Use(Some(name)) => {
                let mut named = content()
                    .zone(world.map())
                    .objects
                    .iter()
                    .filter(|object| object.name.to_lowercase().contains(name.as_str()));

                submit(
                    session,
                    ToActor(
                        named
                            .find_map(|object| reference_to(world, object))
                            .ok_or(format!("There is no {name} in this zone."))?,
                        Use,
                    ),
                )
            }
            Parsed::SwitchLeader => submit(session, SwitchLeader),
            Parsed::Order(member, order) => submit(
                session,
                ToActor(
                    world.pawn_of_character(member).ok_or("That member is not here.")?.into(),
                    GiveOrder(order),
                ),
            ),
            Parsed::Equip(member, worn) => submit(session, Equip(member, worn)),
            Parsed::Buy(id) => submit(session, Buy(id)),
            Parsed::Code(code) => submit(session, EnterCode(code)),
            Parsed::Close => submit(session, screen::Close),
            Parsed::Prompt(decider) => submit(session, TestPrompt(decider)),
            Parsed::Advance => match scene::current(world) {
                Some(scene) => submit(session, scene::Skip(scene.name.clone())),
                None => submit(session, answer(None)?),
            },
            Parsed::Choose(option @ (0 | 1))
                if dialog::current(world).is_none() && travel::current(world).is_some() =>
            {
                submit(session, travel::Decide(option == 0))
            }
            Parsed::Choose(option) => submit(session, answer(Some(option))?),
            Parsed::Scene => session
                .change_world(|world| scene::play(world, "dark_lamp", 8))
                .map_err(|error| error.to_string()),
            Parsed::Travel(zone) => submit(session, Travel(zone)),
            Parsed::Battle(name) => submit(session, StartBattle(name)),
            Parsed::Turn(deed) => {
                submit(session, order_for(world, deed).ok_or("No turn battle is on.")?)
            }
        }
    }

    fn update(&mut self, session: &Session) -> bool {
        if self.holds_until.take_if(|until| session.snapshot().at >= *until).is_some() {
            session.set_input(&Input::default());
        }
        self.holds_until.is_some()
    }

    fn status(&self, snapshot: &Snapshot) -> Vec<String> {
        status::lines(snapshot)
    }
}
