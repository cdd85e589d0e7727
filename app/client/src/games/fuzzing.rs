//! An offered profile as a fuzz target. Not a stable interface.

use std::path::Path;

use partyline_net::fuzzing::damaged;

use super::{GameProfile, Offer};

/// It has one of every kind of key.
const SOUND: &str = r#"
id = "cavern"
name = "Cavern"
max_players = 8
network = "private"
dedicated = true
host = ["cavern", "{port}", { when = "world", then = ["{data}/{option.world}"] }, "{option.motto}"]
guest = ["cavern", "{address.chat}", "{name}", "{{word}}", "~/$HOME"]
founder = ["cavern", "{players}"]
env = { SIDE = "{side}" }
ready_text = "Open"
stop_input = "save {stamp}\nquit"
name_signs = "_"
name_length = 9
files = [{ name = "a/b.cfg", for = "host", text = "port = {port}\nhost = {host}" }]
ports = [{ name = "game", protocol = "udp", number = 4000 }, { name = "chat", protocol = "tcp", follows = "game", offset = 1 }]
options = [{ name = "world", values = ["", 2], labels = ["New", "Two"] }, { name = "motto", text = true }]

[windows]
program = 'C:\cavern.exe'
"#;

/// Returns whether it is a profile.
fn read(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let own = GameProfile::parse(Path::new("cavern.toml"), &text, "windows");
    if let Ok(profile) = &own {
        std::hint::black_box(profile.text_to_offer());
    }

    let Ok(offer) = Offer::parse(&text, "cavern") else { return false };
    for line in offer.sections().into_iter().flat_map(|(_, lines)| lines) {
        assert!(!line.contains(char::is_control), "a guest would not see all of {line:?}");
    }
    std::hint::black_box((offer.server_program(), own.map(|own| offer.is_same_as(&own)).ok()));
    true
}

/// The input as more keys of a small profile, and as edits to a full one. Returns whether that is still a profile.
pub fn profile(data: &[u8]) -> bool {
    read(&[b"id = 'cavern'\nnetwork = 'private'\n", data].concat());
    read(&damaged(SOUND.as_bytes(), data))
}

#[cfg(test)]
mod tests {
    use partyline_net::Random;

    #[test]
    fn no_damage_to_an_offered_profile_causes_a_panic_or_hides_a_character() {
        assert!(super::profile(&[]));

        let mut random = Random::new(1, "edits");
        let still_sound = (0..2000).filter(|_| super::profile(&random.bytes::<6>())).count();
        assert!((100..1900).contains(&still_sound), "{still_sound}");
    }
}
