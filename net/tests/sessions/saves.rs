//! Save files.

use std::{fs, path::Path};

use crate::support::*;

data! {
    struct Coins(u8);
    struct Purse { gold: u32, gems: u32 }
}

fn play(game: &Game, path: &Path) -> Result<Session, SessionError> {
    let session = Session::new(game, Settings::new("Ash"));
    session.play_solo(WorldOptions::continuing(SaveSlot::file(path))).map(|()| session)
}

fn start_anew(path: &Path) {
    let options = with(|world: &mut WorldOptions| world.save = Some(SaveSlot::file(path)));
    Session::new(&game(), Settings::new("Ash")).play_solo(options).unwrap();
}

fn log_in(path: &Path) -> Vec<(u8, u32)> {
    let copy = path.with_extension("copy");
    fs::copy(path, &copy).unwrap();
    play(&game(), &copy).unwrap().snapshot().world.unwrap().get::<Log>().0.clone()
}

#[test]
fn a_game_is_saved_on_exit_and_the_save_before_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new folder/game.save");
    for &number in &[1, 2] {
        play(&game(), &path).unwrap().submit(&Append(number));
    }

    assert_eq!(log_in(&path), [(0, 1), (0, 2)]);
    assert_eq!(log_in(&path.with_extension("save.previous")), [(0, 1)]);
    assert_eq!(SaveSlot::file(path).summary().unwrap().unwrap().score_line, "2 entries");
}

#[test]
fn a_solo_game_autosaves() {
    let party = Party::new();
    let player = party.person("Bo");
    let save = SaveSlot::memory();
    player.play_solo(WorldOptions::continuing(save.clone())).unwrap();
    player.submit(&Append(1));
    party.sim.run(61.0);
    assert_eq!(save.summary().unwrap().unwrap().score_line, "1 entries");
}

#[test]
fn a_damaged_save_gets_a_clear_error_and_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.save");
    drop(play(&game(), &path));

    let good = fs::read(&path).unwrap();
    let flipped = [&good[..40], &[good[40] ^ 1], &good[41..]].concat();
    for (bytes, cause) in [
        (&good[..20], "cut short"),
        (&flipped, "checksum"),
        (b"dear diary", "not a Partyline save"),
        (b"", "cut short"),
    ] {
        fs::write(&path, bytes).unwrap();
        let message = play(&game(), &path).err().unwrap().to_string();
        assert!(message.contains(cause) && message.contains("game.save"), "{message}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }

    fs::write(&path, &flipped).unwrap();
    start_anew(&path);
    assert_eq!(fs::read(folder.path().join("game-2.save")).unwrap(), flipped);
}

#[test]
fn new_games_never_replace_a_campaign_or_the_save_before_a_damaged_one() {
    let folder = tempfile::tempdir().unwrap();
    let [path, kept] = ["game.save", "game-2.save"].map(|name| folder.path().join(name));
    for number in [1, 2] {
        play(&game(), &path).unwrap().submit(&Append(number));
    }
    let latest = fs::read(&path).unwrap();
    fs::write(&path, &latest[..latest.len() / 2]).unwrap();
    for _ in 0..3 {
        start_anew(&path);
    }

    let campaign = SaveSlot::file(&kept);
    assert_eq!(campaign.previous().unwrap().score_line, "1 entries");
    campaign.restore_previous().unwrap();
    assert_eq!(log_in(&kept), [(0, 1)]);
}

#[test]
fn restoring_keeps_the_latest_save_and_deleting_waits_for_the_game_to_end() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.save");
    let slot = SaveSlot::file(&path);
    play(&game(), &path).unwrap().submit(&Append(1));
    assert_eq!(slot.restore_previous(), Err(SaveError::NoPrevious));

    play(&game(), &path).unwrap().submit(&Append(2));
    slot.restore_previous().unwrap();
    assert_eq!(log_in(&path), [(0, 1)]);
    assert_eq!(log_in(&folder.path().join("game-2.save")), [(0, 1), (0, 2)]);

    let running = play(&game(), &path).unwrap();
    assert_eq!(slot.delete(), Err(SaveError::InUse));
    drop(running);
    slot.delete().unwrap();
    assert_eq!((slot.summary(), slot.previous()), (Ok(None), None));
}

#[test]
fn a_game_may_ask_for_a_save() {
    let party = Party::new();
    let player = party.person("Bo");
    let save = SaveSlot::memory();
    player.play_solo(WorldOptions::continuing(save.clone())).unwrap();
    player.submit(&Append(1));
    player.change_world(|world| world.request_save()).unwrap();
    party.sim.run(0.3);
    assert_eq!(save.summary().unwrap().unwrap().score_line, "1 entries");
}

#[test]
fn an_actor_value_is_migrated_by_its_hook_and_refused_without_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.save");
    let old = Game::builder("test", "1")
        .actor_value::<Coins>("money", Reach::Everyone)
        .actor(ActorKind::dormant("chest"))
        .on_start(|world| _ = world.spawn("chest").with(Coins(7)));
    drop(play(&old.build().unwrap(), &path));

    let purse = || ActorValue::<Purse>::new("money", Reach::Everyone).version(2);
    let new = |value| {
        let game = Game::builder("test", "2").versioned_actor_value(value);
        game.actor(ActorKind::dormant("chest")).build().unwrap()
    };
    let refusal = play(&new(purse()), &path).err().unwrap().to_string();
    assert!(refusal.contains("`money` has no migration from version 1 to 2"), "{refusal}");

    let migrating =
        new(purse().migrate(|old| Ok(Purse { gold: old.read::<Coins>()?.0.into(), gems: 1 })));
    // The second time, the save has the new version already.
    for _ in 0..2 {
        let world = play(&migrating, &path).unwrap().snapshot().world.unwrap();
        let purses = Vec::from_iter(world.dormant::<Purse>().map(|(_, purse)| purse.clone()));
        assert_eq!(purses, [Purse { gold: 7, gems: 1 }]);
    }
}

#[test]
fn a_section_is_migrated_by_its_hook_and_refused_without_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.save");
    let old =
        Game::builder("test", "1").section(Section::shared("money", Coins(7))).build().unwrap();
    let new = |section| Game::builder("test", "2").section::<Purse>(section).build().unwrap();
    let purse = || Section::shared("money", Purse::default()).version(2);
    drop(play(&old, &path));

    assert!(
        play(&new(purse()), &path)
            .err()
            .unwrap()
            .to_string()
            .contains("`money` has no migration from version 1 to 2")
    );
    let migrating =
        new(purse().migrate(|old| Ok(Purse { gold: old.read::<Coins>()?.0.into(), gems: 1 })));
    assert_eq!(
        play(&migrating, &path).unwrap().snapshot().world.unwrap().get::<Purse>(),
        &Purse { gold: 7, gems: 1 }
    );
    assert!(play(&old, &path).err().unwrap().to_string().contains("newer version"));
}

/// Each file was written by a build of its format. Every later one must open it.
#[test]
fn a_save_of_each_format_opens() {
    for name in ["format-1.save", "format-2.save"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sessions").join(name);
        let folder = tempfile::tempdir().unwrap();
        fs::copy(path, folder.path().join("old.save")).unwrap();
        assert_eq!(log_in(&folder.path().join("old.save")), [(0, 42)]);
    }
}

#[test]
fn two_copies_cannot_play_one_save() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.save");
    let first = play(&game(), &path).unwrap();
    assert!(play(&game(), &path).err().unwrap().to_string().contains("another copy"));

    assert_eq!(
        first.play_solo(WorldOptions::continuing(SaveSlot::file(&path))).unwrap_err().code(),
        "busy"
    );

    first.leave();
    assert_eq!(first.play_solo(WorldOptions::continuing(SaveSlot::file(&path))), Ok(()));
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_a_read_only_save_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [real, link] = ["real.save", "link.save"].map(|name| folder.path().join(name));
    drop(play(&game(), &real));
    std::os::unix::fs::symlink(&real, &link).unwrap();
    play(&game(), &link).unwrap().submit(&Append(1));
    assert!(link.is_symlink() && log_in(&real) == [(0, 1)]);

    let before = fs::read(&real).unwrap();
    fs::set_permissions(&real, std::os::unix::fs::PermissionsExt::from_mode(0o444)).unwrap();
    play(&game(), &real).unwrap().submit(&Append(2));
    assert_eq!(fs::read(&real).unwrap(), before);
}
