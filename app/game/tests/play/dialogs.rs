//! Dialogs and scenes.

use partyline_net::coop::{
    dialog::{self, Answer, Decider},
    scene::{self, Skip, Skipper},
};

use crate::support::*;

fn answer(table: &Table, player: &Player, option: Option<u8>) -> Result<(), String> {
    table.ask(player, Answer { number: dialog::current(&player.world()).unwrap().number, option })
}

fn said(player: &Player) -> Option<String> {
    player
        .notices()
        .into_iter()
        .find_map(|text| text.strip_prefix("The party says: ").map(str::to_owned))
}

#[test]
fn whoever_starts_speaks_a_late_joiner_watches_and_the_host_takes_over_from_a_leaver() {
    let table = Table::new();
    let bo = table.join("Bo");
    let maren = table.put_at(&bo, 'm');
    table.ask(&bo, ToActor(maren, Use)).unwrap();

    let cy = table.join("Cy");
    let open = dialog::current(&cy.world()).cloned().unwrap();
    assert_eq!((open.speaker, open.page.id.as_str()), (bo.slot(), "maren_greeting"));
    assert_eq!(answer(&table, &cy, None), Err("Bo is speaking.".into()));
    answer(&table, &bo, None).unwrap();

    assert_eq!(
        table.ask(&bo, Answer { number: open.number, option: None }),
        Err("That has been answered already.".into())
    );

    assert_eq!(
        answer(&table, &table.host, Some(0)),
        Err("Bo is speaking, and decides this one.".into())
    );
    assert_eq!(answer(&table, &bo, Some(2)), Err("Choose one of the 2 answers.".into()));

    table.leave(&bo);
    assert_eq!(dialog::current(&cy.world()).unwrap().speaker, Slot::HOST);
    answer(&table, &table.host, Some(1)).unwrap();
    assert_eq!(cy.world().get::<Party>().gold, 15);
}

#[test]
fn the_setting_decides_unless_the_page_does() {
    let table = Table::new();
    let bo = table.join("Bo");
    table.set(|settings| settings.decider = Decider::Host);

    let speaker = bo.slot();
    table.change(|world| {
        _ = dialog::open(world, speaker, dialog::Page::new("any", "", "").with_options(["Yes"]));
    });
    assert_eq!(answer(&table, &bo, Some(0)), Err("The host decides this one.".into()));
    answer(&table, &table.host, Some(0)).unwrap();
    table.ask(&bo, TestPrompt(Decider::Speaker)).unwrap();
    assert_eq!(answer(&table, &bo, Some(0)), Ok(()));
}

#[test]
fn a_vote_counts_a_late_joiner_and_forgets_a_leaver() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    table.ask(&bo, TestPrompt(Decider::Vote)).unwrap();

    for voter in &[&bo, &cy] {
        answer(&table, voter, Some(0)).unwrap();
    }

    let di = table.join("Di");
    table.leave(&cy);
    answer(&table, &table.host, Some(1)).unwrap();
    assert_eq!(said(&bo), None, "Di has not voted");
    answer(&table, &di, Some(1)).unwrap();
    assert_eq!(said(&bo).unwrap(), "Fish.");
}

#[test]
fn a_tie_goes_to_the_speaker_and_a_ends_on_time_or_when_the_last_holdout_leaves() {
    let table = Table::new();
    let bo = table.join("Bo");
    table.ask(&bo, TestPrompt(Decider::Vote)).unwrap();
    answer(&table, &table.host, Some(0)).unwrap();
    answer(&table, &bo, Some(1)).unwrap();
    assert_eq!(said(&table.host).unwrap(), "Fish.");

    table.ask(&bo, TestPrompt(Decider::Vote)).unwrap();
    table.sim.run(19.0);
    assert_eq!(dialog::current(&bo.world()).unwrap().ends.unwrap().seconds_left(), 1);
    table.sim.run(1.0);
    assert_eq!(said(&table.host).unwrap(), "Bread.", "with no votes, the first");

    table.ask(&bo, TestPrompt(Decider::Vote)).unwrap();
    answer(&table, &table.host, Some(1)).unwrap();
    table.leave(&bo);
    assert_eq!(said(&table.host).unwrap(), "Fish.");
}

#[test]
fn solo_play_has_no_vote_unless_it_pretends_to_be_multiplayer() {
    let table = Table::solo();
    table.ask(&table.host, TestPrompt(Decider::Vote)).unwrap();
    table.sim.run(60.0);
    assert_eq!(dialog::current(&table.host.world()).unwrap().decider, Decider::Speaker);
    answer(&table, &table.host, Some(0)).unwrap();
    assert_eq!(table.host.notices(), [""; 0]);
    table.host.pretend(Pretend { multiplayer: Some(true), authority: None });
    table.ask(&table.host, TestPrompt(Decider::Vote)).unwrap();
    assert_eq!(dialog::current(&table.host.world()).unwrap().decider, Decider::Vote);
}

#[test]
fn a_scene_locks_input_reaches_a_late_joiner_part_way_and_ends_by_itself() {
    let table = Table::new();
    let bo = table.join("Bo");
    table.change(|world| scene::play(world, "dark_lamp", 8));

    let before = bo.body().at();
    table.hold(&bo, Input::walk(Some(Heading::EAST)), 3.0);
    assert_eq!(bo.body().at(), before);

    let cy = table.join("Cy");
    assert_eq!(scene::current(&cy.world()).unwrap().ends.seconds_left(), 5);
    table.leave(&bo);
    table.until(5.0, || !coop::is_input_locked(&cy.world()));
}

#[test]
fn the_host_a_vote_or_anyone_skips_by_setting() {
    let table = Table::new();
    let bo = table.join("Bo");
    let cy = table.join("Cy");
    let play = |skipper| {
        table.set(|settings| settings.skipper = skipper);
        table.change(|world| scene::play(world, "dark_lamp", 60));
    };

    let skips = |player| {
        table.ask(player, Skip("dark_lamp".into())).map(|()| scene::current(&bo.world()).is_none())
    };
    play(Skipper::Anyone);
    assert_eq!(skips(&bo), Ok(true));
    play(Skipper::Host);

    assert_eq!(
        [skips(&bo), skips(&table.host)],
        [Err("Only the host can skip a scene.".into()), Ok(true)]
    );

    play(Skipper::Vote);
    assert_eq!(skips(&cy), Ok(false));
    table.leave(&cy);

    let di = table.join("Di");
    assert_eq!([skips(&bo), skips(&di)], [Ok(false), Ok(true)], "the leaver's vote went with them");
}

#[test]
fn the_host_takes_over_from_a_speaker_who_does_not_decide() {
    let table = Table::new();
    let bo = table.join("Bo");
    table.ask(&bo, TestPrompt(Decider::Speaker)).unwrap();
    table.sim.run(44.0);
    assert!(answer(&table, &table.host, Some(0)).is_err());
    table.sim.run(1.0);
    assert_eq!(answer(&table, &table.host, Some(0)), Ok(()));
}

#[test]
fn a_vote_that_ends_up_in_solo_play_has_no_timer() {
    let table = Table::solo();
    table.host.pretend(Pretend { multiplayer: Some(true), authority: None });
    table.ask(&table.host, TestPrompt(Decider::Vote)).unwrap();
    table.host.pretend(Pretend::default());
    table.sim.run(60.0);
    assert_eq!(answer(&table, &table.host, Some(1)), Ok(()));
}

#[test]
fn a_bot_guest_sides_with_a_person_who_wants_to_skip() {
    let table = Table::new();
    let bot = table.join("Bo");
    bot.set_bot(true).unwrap();
    table.change(|world| scene::play(world, "dark_lamp", 60));
    table.ask(&table.host, Skip("dark_lamp".into())).unwrap();
    table.until(2.0, || scene::current(&table.host.world()).is_none());
}
