//! Drops, crashes and changes of address.

use crate::support::*;
use State::*;

#[test]
fn a_dropped_guest_gets_its_seat_and_character_back_by_itself() {
    let party = Party::new();
    let guest = party.guest("Bo");
    guest.choose_character(CharacterId(3)).unwrap();
    party.sim.run(0.1);
    guest.forget();
    guest.machine.cut();
    party.sim.run(12.0);
    assert_eq!(party.host.world().controller_of(CharacterId(3)), None, "the AI plays meanwhile");

    assert!(
        guest
            .snapshot()
            .online
            .joining
            .is_some_and(|progress| progress.returning && progress.attempt > 1)
    );

    let newcomer = party.guest("Cy");
    party.host.submit(&Append(1));

    guest.machine.heal();
    party.until(3.0, || guest.state() == Connected);
    assert_eq!(guest.states(), [Reconnecting, Joining, Connected]);
    assert_eq!(
        heard!(guest, Event::Joined { slot, character } => (*slot, *character)),
        [(slot(1), Some(CharacterId(3)))]
    );
    assert_eq!(newcomer.snapshot().slot, Some(slot(2)));
    party.assert_in_step(&guest);
}

#[test]
fn a_returning_guest_gets_another_character_if_its_own_was_taken() {
    let party = Party::new();
    let guest = party.guest("Bo");
    guest.machine.cut();
    party.sim.run(8.0);
    party.host.choose_character(CharacterId(1)).unwrap();
    guest.machine.heal();
    party.until(3.0, || guest.state() == Connected);
    assert_eq!(guest.snapshot().me().unwrap().character, Some(CharacterId(0)));
}

#[test]
fn a_command_runs_though_the_link_broke_before_the_host_knew_that_its_guest_was_in() {
    let party = Party::new();
    let guest = party.person("Bo");
    guest.emulate("rtt=400".parse().unwrap()).unwrap();
    guest.join(party.host.target(), JoinOptions::default()).unwrap();
    party.until(5.0, || guest.state() == Connected);
    guest.machine.cut();
    guest.submit(&Append(1));

    party.sim.run(10.0);
    assert_eq!(party.host.lobby().players.len(), 1, "no seat is held for it");
    guest.machine.heal();
    party.sim.run(8.0);
    assert_eq!((guest.outcomes(), guest.log()), (vec![CommandOutcome::Applied], vec![(1, 1)]));
}

#[test]
fn commands_in_flight_take_effect_exactly_once_whichever_way_the_link_broke() {
    for direction in [Direction::Sent, Direction::Received] {
        let party = Party::new();
        let guest = party.guest("Bo");
        guest.machine.cut_one_way(direction);
        for &number in &[1, 13, 2] {
            guest.submit(&Append(number));
        }

        party.until(15.0, || guest.state() == Reconnecting);
        assert!(matches!(guest.submit(&Append(3)), Submitted::Rejected(_)));
        guest.machine.heal();
        party.sim.run(5.0);
        assert_eq!(guest.log(), [(1, 1), (1, 2)]);

        assert!(matches!(
            guest.outcomes()[..],
            [CommandOutcome::Applied, CommandOutcome::Rejected(_), CommandOutcome::Applied]
        ));
    }
}

#[test]
fn reconnecting_can_be_cancelled_and_ends_by_itself() {
    let party = Party::new();
    let impatient = party.guest("Bo");
    let patient = party.guest("Cy");
    party.host.machine.cut();
    impatient.submit(&Append(1));
    party.sim.run(8.0);
    impatient.leave();
    party.until(0.5, || impatient.state() == Idle);
    assert_eq!((impatient.outcomes(), impatient.errors()), (vec![CommandOutcome::Unknown], vec![]));
    party.until(120.0, || patient.state() == Idle);
    assert_eq!(patient.errors(), [SessionError::ConnectionLost]);
    party.until(2.0, || party.host.lobby().players.len() == 1);
}

#[test]
fn a_killed_guest_replaces_its_old_connection_at_once_in_a_full_session() {
    let party = Party::new();
    let [mut bo, _cy, _di] = ["Bo", "Cy", "Di"].map(|name| party.guest(name));
    bo.submit(&Append(1));
    party.sim.run(0.1);
    bo.restart(&party.sim);
    bo.quick_join(None, None, JoinOptions::default()).unwrap();
    party.until(0.2, || bo.state() == Connected);
    bo.submit(&Append(2));
    party.sim.run(0.1);
    assert_eq!(bo.log(), [(1, 1), (1, 2)]);
}

#[test]
fn a_guest_that_changes_address_does_not_even_drop() {
    let party = Party::new();
    let guest = party.guest("Bo");
    guest.machine.change_address();
    party.host.submit(&Append(1));
    party.until(3.0, || guest.log().len() == 1);
    assert_eq!(guest.states(), [Joining, Connected]);
}

#[test]
fn a_host_that_changes_address_is_found_again_by_its_key() {
    let party = Party::new();
    let guest = party.guest("Bo");
    party.host.machine.change_address();
    party.host.submit(&Append(1));
    party.until(10.0, || guest.state() == Connected && guest.log().len() == 1);
}

#[test]
fn a_killed_host_gets_its_guests_back_and_they_are_told_of_the_rollback() {
    let save = SaveSlot::memory();
    let options = |port| {
        with(|options: &mut HostOptions| {
            options.world = WorldOptions::continuing(save.clone());
            options.port = port;
        })
    };
    let mut party = Party::of(&game(), options(Some(9000)));
    let bo = party.guest("Bo");
    let cy = party.guest("Cy");

    party.host.add_bot().unwrap();
    cy.submit(&Append(1));
    party.sim.run(0.1);
    party.host.save().unwrap();
    cy.submit(&Roll);
    party.sim.run(0.5);

    assert_eq!(
        cy.heard(
            |event| matches!(event, Event::Saving | Event::Saved).then(|| format!("{event:?}"))
        )
        .last_chunk(),
        Some(&["Saving".into(), "Saved".into()])
    );

    let lobby = party.host.lobby();
    let undone_roll = cy.log()[1];

    party.host.restart(&party.sim);
    cy.forget();
    cy.submit(&Append(2));
    party.host.host(options(None)).unwrap();
    party.sim.run(0.01);

    assert_eq!(
        party.try_join(&party.person("Di"), JoinOptions::default()),
        Err(SessionError::Full),
        "the seats are held"
    );

    party.sim.run(8.0);
    assert_eq!(party.host.snapshot().online.hosting.unwrap().port, 9000);
    assert_eq!(
        (heard!(cy, Event::RolledBack => ()).len(), cy.outcomes()),
        (1, vec![CommandOutcome::Unknown])
    );

    assert_eq!(bo.log(), [(2, 1)]);
    let seats = |lobby: Lobby| {
        lobby
            .players
            .into_iter()
            .map(|p| (p.slot, p.key, p.character, p.presence))
            .collect::<Vec<_>>()
    };

    assert_eq!(seats(bo.lobby()), seats(lobby));
    cy.submit(&Roll);
    party.sim.run(0.1);
    assert_eq!(bo.log()[1], undone_roll, "the random stream goes on from where it was saved");
}

#[test]
fn a_host_that_restarts_with_a_new_game_does_not_call_it_a_rollback() {
    let mut party = Party::new();
    let guest = party.guest("Bo");
    party.host.restart(&party.sim);
    party.host.host(HostOptions::default()).unwrap();
    party.sim.run(8.0);

    assert_eq!(
        heard!(guest, Event::Notice(text) => text.to_string()),
        ["The host restarted with a different game."]
    );
    assert_eq!(heard!(guest, Event::RolledBack => ()), []);
}

#[test]
fn an_emulated_cut_of_one_player_also_holds_up_their_new_sockets() {
    let party = Party::new();
    let guest = party.guest("Bo");
    party.emulate("cut=30,peer=1,dir=in");
    party.sim.run(29.0);
    assert_eq!(guest.states(), [Joining, Connected, Reconnecting]);
    party.until(2.0, || guest.state() == Connected);
}
