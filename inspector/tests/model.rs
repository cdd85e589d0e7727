//! The model, fed by simulated sessions.

use partyline_inspector::model::{Group, Model, SECONDS_KEPT};
use partyline_net::{sim::Simulation, trace::Peer, *};

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Clock(u32);

#[test]
fn host_guest_and_observer_agree_on_a_sections_traffic() {
    let tick = |world: &mut WorldMut| world.edit::<Clock>().0 = world.tick() / 30 % 200;
    let game = Game::builder("test", "1")
        .section(Section::shared("clock", Clock(0)))
        .section(Section::host_only("plot", 0u8))
        .on_tick(tick)
        .build()
        .unwrap();
    let sim = Simulation::new(1);
    let sessions = ["Ash", "Bo", "Olive"].map(|name| sim.machine(name).launch(&game));
    let mut models = [(); 3].map(|()| Model::default());
    sessions[0].emulate("rtt=40".parse().unwrap()).unwrap();
    sessions[0].host(HostOptions::default()).unwrap();
    sessions[1].quick_join(None, None, JoinOptions::default()).unwrap();
    sessions[2].quick_join(None, None, JoinOptions::observer()).unwrap();
    for seconds in [0.6].into_iter().chain([10.0; 70]) {
        sim.run(seconds);
        models
            .iter_mut()
            .zip(&sessions)
            .for_each(|(model, session)| model.follow(session, |_, _| {}));
    }

    let guest = Some(Peer::Player(Slot::new(1).unwrap()));
    let sections = |model: &Model, peer| -> Vec<_> {
        model
            .rows(peer)
            .into_iter()
            .filter(|row| row.group == Group::Sections)
            .map(|row| (row.name, row.total_bytes))
            .collect()
    };
    assert_eq!(sections(&models[0], guest), [("clock".into(), 701), ("plot".into(), 0)]);
    assert_eq!(sections(&models[1], None), sections(&models[0], guest));
    assert_eq!(sections(&models[2], guest), sections(&models[0], guest));

    let clock = models[0].rows(None)[0].topic;
    assert_eq!(models[0].series(690..693, guest)[&clock], [[1, 0]; 3]);
    assert_eq!(models[1].series(690..693, None)[&clock], [[0, 1]; 3]);
    assert!(models[0].series(0..700 - SECONDS_KEPT, None).is_empty(), "old seconds are let go");
    let (_, link) = models[2].links().next().unwrap();
    assert_eq!((link.name.as_str(), link.emulated()), ("Bo", Some((40.0, 0.0))));
    assert!((40.0..45.0).contains(&link.now().unwrap().round_trip_ms));
}
