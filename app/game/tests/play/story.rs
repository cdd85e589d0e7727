//! Bots play the whole story.

use std::time::Duration;

use partyline_net::sim::Scenario;

use crate::support::*;

#[test]
fn one_bot_finishes_it_with_its_companions() {
    let table = Table::solo();
    table.host.set_bot(true).unwrap();

    let finished = table.sim.run_until(400.0, || {
        table.host.load_maps();
        table.host.world().get::<Story>().is_complete()
    });
    assert!(
        finished,
        "stuck at {:?}, {:?}",
        table.host.world().get::<Quests>().current(),
        table.host.body()
    );
}

#[test]
fn two_to_four_bots_finish_it_together_on_a_lossy_link() {
    for players in 2..=4 {
        let mut scenario = Scenario::new(players.into());
        scenario.players = players;
        scenario.length = Duration::from_secs(240);
        scenario.emulation = "lossy".parse().unwrap();

        let report = scenario.run(partyline_game::declarations()).unwrap();
        let world = report.world.unwrap();
        let bodies: Vec<_> = world.moving::<Body>().collect();
        assert!(
            world.get::<Story>().is_complete(),
            "{players} stuck at {:?}: {bodies:?}",
            world.get::<Quests>().current()
        );
        assert_eq!(report.breaches, []);
    }
}
