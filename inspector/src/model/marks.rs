//! A trace's marks in words.

use partyline_net::{
    Manifest, TypeIndex,
    trace::{Mark, Origin},
};

use super::units;

pub(super) fn describe_mark(who: &str, mark: &Mark, manifest: Option<&Manifest>) -> String {
    let name = |index: &TypeIndex| manifest.map_or("?", |manifest| manifest.name_of(*index));
    match mark {
        Mark::Joined(name) => format!("{name} joined"),
        Mark::Left(why) if *why == "left" => format!("{who} left"),
        Mark::Left(why) if *why == "handed_over" => format!("{who} handed the party over"),
        Mark::Left(why) if *why == "changed_seat" => format!("{who} moved to another seat"),
        Mark::Left(why) => format!("{who} went: {}", why.replace('_', " ")),
        Mark::Emulation(rules) => format!("Emulator: {rules}"),
        Mark::Correction(cm) | Mark::Corrected { cm, .. } => {
            format!("Prediction corrected by {cm:.0} cm")
        }
        Mark::Unmarked(section) => format!("{} changed without being marked", name(section)),
        Mark::Oversized(section) => format!("{} is over the size setting", name(section)),
        Mark::Mismatch(section) => format!("{} diverged: {who}", name(section)),
        Mark::Saved => "Saved".into(),
        Mark::Bookmark(words) if who.is_empty() => words.to_string(),
        Mark::Origin(Origin::PacketCapture) => "From a packet capture".into(),
        Mark::Origin(_) => "From the probe".into(),
        Mark::Bookmark(words) => format!("{who}'s bookmark: {words}"),
        Mark::Gap(records) => format!("{records} records were lost here"),
        Mark::Seated(slot, name) => format!("{name} has slot {slot}"),
        Mark::Socket(name) => name.to_string(),
        Mark::Thinned => "The cap left only totals before here".into(),
        Mark::Moved { cm, .. } => format!("The host moved a player by {cm:.0} cm"),
        Mark::Damaged => "The capture is damaged here, and lacks some records".into(),
        Mark::Restarted => "The session started again".into(),
        Mark::GameChanged(name) => format!("Game: {name}"),
        Mark::Path(path) => format!("{who}'s path: {path}"),
        Mark::Loaded => format!("{who} has loaded the world"),
        &Mark::Called(micros) => format!("{who}'s handshake took {}", units::span(micros.into())),
        Mark::Round(true) => "The round began".into(),
        Mark::Round(false) => "The party is in the lobby".into(),
        &Mark::Stalled { micros, was_in_a_step: true } => {
            format!("A step took {}", units::span(micros.into()))
        }
        &Mark::Stalled { micros, .. } => {
            format!("The session was not let run for {}", units::span(micros.into()))
        }
        _ => "A mark of a newer version".into(),
    }
}
