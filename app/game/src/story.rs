//! Moving the story on: pages, effects and the quest.

use partyline_net::{
    Slot, World, WorldMut,
    coop::{
        dialog::{self, Decider, Dialog},
        notice, scene,
    },
};

use crate::{
    actors::{Opened, actor_of},
    content::{Effects, ObjectKind, Scene, content},
    state::{Ambush, Director, Party, Quests, Story, Time},
};

pub(crate) fn has_flag(world: &World, flag: &str) -> bool {
    world.get::<Story>().flags.contains(flag)
}

pub(crate) fn open_page(world: &mut WorldMut, speaker: Slot, id: &str, decider: Option<Decider>) {
    let Some(page) = content().story.pages.get(id) else { return };
    let text = page.text.replace("{code}", &world.get::<Director>().code.to_string());
    let options = page.options.iter().map(|option| &option.text);
    dialog::open(
        world,
        speaker,
        dialog::Page::new(id, &page.voice, &text)
            .with_options(options)
            .decided_by(decider.or(page.decider)),
    );
}

pub(crate) fn page_answered(world: &mut WorldMut, dialog: &Dialog, option: Option<usize>) {
    let Some(page) = content().story.pages.get(dialog.page.id.as_str()) else { return };
    let chosen = option.and_then(|option| page.options.get(option));
    if let Some(chosen) = chosen {
        if world.is_multiplayer() {
            notice::tell(world, None, format!("The party says: {}", chosen.text));
        }
        apply(world, &chosen.effects);
    }

    apply(world, &page.effects);
    if let Some(next) = chosen.and_then(|chosen| chosen.next.as_ref()).or(page.next.as_ref()) {
        open_page(world, dialog.speaker, next, None);
    }
}

/// What some effects give, in words: "30 gold and the Spare lens".
pub(crate) fn describe(effects: &Effects) -> Option<String> {
    let gold = (effects.gold > 0).then(|| format!("{} gold", effects.gold));
    let item =
        effects.item.as_ref().and_then(|id| content().item(id)).map(|item| item.name.clone());
    gold.into_iter().chain(item).reduce(|gold, item| format!("{gold} and {item}"))
}

pub(crate) fn apply(world: &mut WorldMut, effects: &Effects) {
    if let Some(gain) = describe(effects) {
        let party = world.edit::<Party>();
        party.gold = party.gold.saturating_add(effects.gold);
        party.items.extend(effects.item.clone());
        notice::tell(world, None, format!("The party gets {gain}."));
    }

    if effects.battle.is_some() {
        world.edit::<Ambush>().0.clone_from(&effects.battle);
    }
    if effects.tells_code {
        world.edit::<Story>().code = Some(world.get::<Director>().code);
    }

    let gate = content().zone(world.map()).first(ObjectKind::Gate).filter(|_| effects.opens_gate);
    if let Some(gate) = gate.and_then(|gate| actor_of(world, gate)) {
        world.set_value(gate, Opened(true));
        world.push::<Opened>(gate);
    }

    for flag in effects.flag.iter().chain(&effects.item) {
        set_flag(world, flag);
    }

    let selected =
        effects.scene_if.iter().find(|(flag, _)| has_flag(world, flag)).map(|(_, scene)| scene);
    if let Some((name, scene)) = selected
        .or(effects.scene.as_ref())
        .and_then(|name| content().story.scenes.get_key_value(name))
    {
        scene::play(world, name, scene.captions.len() as u16 * Scene::SECONDS_PER_CAPTION);
    }
}

fn set_flag(world: &mut WorldMut, flag: &str) {
    let seconds = world.get::<Time>().seconds;
    let story = &content().story;
    let flags = &mut world.edit::<Story>().flags;
    flags.insert(flag.into());

    let combined = story
        .combined_flags
        .iter()
        .filter(|(_, parts)| parts.iter().all(|part| flags.contains(part)));
    flags.extend(combined.map(|(flag, _)| flag.clone()).collect::<Vec<_>>());

    for step in story
        .steps
        .iter()
        .filter(|step| step.done == flag || step.moot_after.as_deref() == Some(flag))
    {
        world.edit::<Quests>().0.entry(step.done.clone()).or_insert(seconds);
    }
}

pub(crate) fn score_line(world: &World) -> String {
    let done = world.get::<Quests>().0.len();
    let gold = world.get::<Party>().gold;
    if world.get::<Story>().is_complete() {
        format!("The lamp is lit, {gold} gold")
    } else {
        format!("{done} of {} steps, {gold} gold", content().story.steps.len())
    }
}
