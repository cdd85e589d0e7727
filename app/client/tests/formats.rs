//! What a release has stored opens whole. `format-1` is a player's folder as the first release wrote it,
//! with every setting away from its default. Its secret key was made for this test.
//! When a format changes, keep that folder and these tests, and add one of the new format.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test by panicking")]

use std::{fs, path::Path};

use partyline_client::{Library, Profile, ProviderChoice};
use partyline_net::{
    PlayerKey, Protocol,
    people::{Contact, Relation},
};

const FILES: [&str; 5] = [
    "games/freedoom.toml",
    "games/openttd.toml",
    "profiles/player-1/friends.toml",
    "profiles/player-1/identity.key",
    "profiles/player-1/settings.toml",
];

fn home_of_format_1() -> tempfile::TempDir {
    let home = tempfile::tempdir().unwrap();
    let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1");
    for file in FILES {
        let copy = home.path().join(file);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(kept.join(file), copy).unwrap();
    }
    home
}

fn key(hex: &str) -> PlayerKey {
    let byte = |at: usize| u8::from_str_radix(&hex[2 * at..][..2], 16).unwrap();
    PlayerKey::from_bytes(std::array::from_fn(byte))
}

#[test]
fn a_key_and_friends_of_format_1_open_whole() {
    let home = home_of_format_1();
    let mut profile = Profile::open(home.path(), None).unwrap();
    assert_eq!(profile.take_warnings(), [""; 0]);
    assert_eq!(
        profile.key(),
        key("d575163f2808c0b8e90103cd0db3fa7145060e41680e187df240c22272d0ca1c")
    );

    let contacts = [
        (
            "Fay",
            Relation::Recent,
            "063a0a86ec91b33b2907b2a1d7fc24ed5ebc836e033e18e30169e8314f57b5ea",
        ),
        (
            "Émile",
            Relation::Blocked,
            "f1d0047d72d0b6d1f8a51a90edf59401f0baea4adbeb039d9349eb902a7010d3",
        ),
        (
            "Dee",
            Relation::Declined,
            "e4f8bc4b3c01e3870e10decba818db95556fe943ba3c445e1a278748f4e23b3c",
        ),
        ("Cy", Relation::Asked, "bf628d09dbc7235d6b8b4582a7828e1af7c2718dfb8c390cb17355ef83eb45a3"),
        (
            "Bo",
            Relation::Friend,
            "a0776f0931d63c2a8546323df7e5f4f4acb813898b38f936845e2a7a816705fe",
        ),
    ];
    let contacts = contacts.map(|(name, relation, hex)| Contact::new(key(hex), name, relation));
    assert_eq!(profile.take_contacts(), contacts);
}

#[test]
fn settings_of_format_1_open_whole() {
    let home = home_of_format_1();
    let profile = Profile::open(home.path(), None).unwrap();
    let read = profile.preferences();

    assert_eq!([&read.name, &read.public_address], ["Ash", "games.example.org:7000"]);
    assert_eq!([read.inspector_panel, read.overlay, read.visible_nearby], [true, false, false]);
    assert_eq!(
        [read.timeout_seconds, read.reconnect_seconds, read.autosave_seconds],
        [20, 300, 30]
    );
    assert_eq!([read.scale_percent, read.large_section_kb, read.capture_mb], [125, 512, 64]);
    assert_eq!((read.provider, read.steam_app_id), (ProviderChoice::Lan, 481));
    assert_eq!(read.pad["pause"], "hold l3");
    assert_eq!(
        [&read.eos.product_id, &read.eos.client_secret, &read.eos.friends["Bo"]],
        ["product", "made up", "0002abcd"]
    );
}

#[test]
fn game_profiles_of_format_1_open_whole() {
    let home = home_of_format_1();
    let library = Library::load(home.path(), &[]);
    assert_eq!(library.problems().len(), 0, "{:?}", library.problems());

    for (id, name, protocol, option, value, label) in [
        ("freedoom", "Freedoom co-op", Protocol::Udp, "skill", "5", "Very hard"),
        ("openttd", "OpenTTD co-op", Protocol::Tcp, "year", "1975", "1975"),
    ] {
        let profile = library.get(id).unwrap();
        let ports: Vec<_> =
            profile.game().manifest().ports().map(|(_, protocol)| protocol).collect();
        assert_eq!((profile.name(), profile.max_players(), ports), (name, 4, vec![protocol]));
        assert_eq!(&*profile.check_option(option, value).unwrap().shown, label);
    }
}
