//! The sample game's lines of `status`.

use partyline_game::{
    combat::Skirmish,
    state::{Party, Quests},
};
use partyline_net::{
    Snapshot, World,
    battle::{Control, View},
    coop::{self, dialog, leash, scene, screen, travel},
};

pub fn lines(snapshot: &Snapshot) -> Vec<String> {
    let Some(world) = &snapshot.world else { return Vec::new() };
    let party = world.get::<Party>();
    let leader =
        world.game().manifest().character(party.leader).map_or("nobody", |leader| &leader.name);
    let step = world.get::<Quests>().current().map_or("done", |step| &step.text);

    let mut lines = vec![
        format!("Party: led by {leader}, {} gold. Quest: {step}.", party.gold),
        dialog_line(world),
        leash_line(world),
    ];
    lines.extend(
        scene::current(world)
            .map(|scene| format!("Scene: {}, {} s left.", scene.name, scene.ends.seconds_left())),
    );

    lines.extend(snapshot.battle.iter().flat_map(|view| battle_lines(world, view)));
    lines.extend(travel::current(world).map(travel_line));
    lines.extend(
        snapshot
            .slot
            .and_then(|slot| screen::current(world, slot))
            .map(|screen| format!("Screen: {}.", screen.name)),
    );
    lines
}

fn dialog_line(world: &World) -> String {
    let Some(open) = dialog::current(world) else { return "Dialog: none.".into() };
    let speaker = world.player(open.speaker).map_or("nobody", |player| &player.name);
    let options: String =
        (1..).zip(&open.page.options).map(|(number, text)| format!(" [{number}] {text}")).collect();
    let decider = format!("{:?}", open.decider).to_lowercase();

    format!(
        "Dialog: speaker {speaker}, decider {decider}, {} votes. {}: {}{options}",
        open.votes.len(),
        open.page.voice,
        open.page.text
    )
}

fn leash_line(world: &World) -> String {
    let Some((leash, radius)) =
        coop::leash::current(world).and_then(|leash| Some((leash, leash.radius_cm?)))
    else {
        return "Leash: off.".into();
    };

    let warned = world.players().iter().filter_map(|player| {
        Some(format!(
            " {} is brought back in {} s.",
            player.name,
            leash::warning(world, player.slot)?
        ))
    });

    format!(
        "Leash: {radius:.0} cm from the {}.{}",
        format!("{:?}", leash.anchor).to_lowercase(),
        warned.collect::<String>()
    )
}

fn travel_line(journey: &travel::Journey) -> String {
    let leg = match journey.leg {
        travel::Leg::Asking(_) => "asking the host",
        travel::Leg::Leaving => "counting down",
        travel::Leg::Loading(_) => "loading",
    };
    format!("Travel: to {}, {leg}, {} s left.", journey.zone, journey.ends.seconds_left())
}

fn battle_lines(world: &World, view: &View) -> Vec<String> {
    let battle = &view.battle;
    let who = |control| match control {
        Control::Player(slot) => world.player(slot).map_or("nobody", |player| &player.name),
        Control::Ai => "the AI",
    };
    let turn = battle.turn.and_then(|turn| {
        let doing = if turn.is_choosing {
            format!("{} is choosing", who(turn.chooser))
        } else {
            "acting".into()
        };
        Some(format!(" Turn {}: {}, {doing}.", turn.number, battle.unit(turn.unit)?.name))
    });

    let now =
        battle.outcome.as_ref().map(|outcome| format!(" {outcome}.")).or(turn).unwrap_or_default();
    let units = battle.each_unit().zip(&battle.state::<Skirmish>().fighters).map(
        |((id, unit), fighter)| {
            format!(
                "  unit {}: {}, {} of {} health, played by {}",
                id.0,
                unit.name,
                fighter.health,
                fighter.full_health,
                who(unit.control)
            )
        },
    );

    let first = format!(
        "Battle: {}, {}, {} events played, {} waiting.{now}",
        battle.encounter, battle.mode, battle.events, view.events_waiting
    );
    [first].into_iter().chain(units).collect()
}
