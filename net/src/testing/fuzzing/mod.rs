//! Entry points for the fuzz targets and the property tests. Not a stable interface.
//!
//! Each takes any bytes, and panics only if the library is at fault.

mod conversation;
mod engines;
mod game;
mod mirror;
mod switchboard;

use std::fmt::Display;
use std::str::FromStr;

use crate::{
    base::{
        codec,
        patch::{Patch, delta},
    },
    io::{QuicFrames, take_excuses_alone},
    protocol::{
        code::Code,
        emulation::Emulation,
        framing::Deframer,
        friend_link::FriendLink,
        invite::Invite,
        link_text,
        messages::{Details, FromHost, Hello, ToHost},
        relay::RelayChoice,
        succession::Claim,
        target::Target,
    },
    replication::{
        Authority,
        actors::FrameReceiver,
        save::{self, format},
    },
    trace::{Record, unpacker},
};

pub use crate::base::damage::damaged;
pub use crate::io::{
    halves::fuzzing::halves,
    tunnel::{fuzzing::tunnel, lan::fuzzing::segments},
};
#[cfg(feature = "fuzzing")]
pub use crate::trace::capture::fuzzing::damaged_capture;
pub use conversation::{battle, party, session};
pub use engines::engines;
pub use mirror::mirror;

/// What is accepted is written out again for others, who must accept it too.
fn reads_back<T: FromStr + Display>(text: &str) {
    if let Ok(value) = text.parse::<T>() {
        assert!(value.to_string().parse::<T>().is_ok(), "{value} does not read back");
    }
}

/// What people paste or type. The input is also put inside a link, behind its checksum.
pub fn links(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    text.parse::<Target>().ok();
    Code::read(&text);
    reads_back::<Emulation>(&text);
    reads_back::<RelayChoice>(&text);
    reads_back::<Invite>(&format!("partyline://{text}"));

    let Some((format, body)) = data.split_first() else { return };
    let body = &body[..body.len().min(link_text::LONGEST_BODY)];
    let invite = link_text::write("partyline://", format % 4, body);
    invite.parse::<Target>().ok();
    reads_back::<Invite>(&invite);
    reads_back::<FriendLink>(&link_text::write("partyline://friend/", format % 4, body));
}

/// Every decoder of a message that stands alone.
pub fn decoders(data: &[u8]) {
    codec::decode_own::<ToHost>(data).ok();
    FromHost::decode(data).ok();
    unpacker::check_against_the_codec(data);
    codec::decode_own::<Hello>(data).ok();
    codec::decode_own::<Details>(data).ok();
    codec::decode_own::<Claim>(data).ok();
    codec::decode_own::<Vec<Record>>(data).ok();
    codec::decode_own::<Patch>(data).map(|patch| patch.apply(b"what was there before")).ok();
    codec::decompress(data, 1 << 16).ok();

    let mut deframer = Deframer::new(1000);
    deframer.push(data);
    while let Ok(Some(_)) = deframer.next() {}

    assert!(QuicFrames(data).count() <= data.len());
    take_excuses_alone(data);

    let mut world = Authority::start(game::game(), 1, "map").world;
    FrameReceiver::default().receive(&mut world, data).ok();
}

/// The first byte says where the rest is cut into an old and a new version of a section.
pub fn deltas(data: &[u8]) {
    let Some((&cut, rest)) = data.split_first() else { return };
    let (old, new) = rest.split_at(rest.len() * usize::from(cut) / 255);
    assert_eq!(Patch::between(old, &new.to_vec().into()).apply(old).as_deref(), Ok(new));
    assert!(delta::apply(old, new, 1 << 16).map_or(0, |result| result.len()) <= 1 << 16);
}

/// The bytes as a save file, and as edits to the inside of a good one, behind its checksum.
pub fn saves(data: &[u8]) {
    format::read(data).ok();
    codec::decode::<save::format_1::Save>(data).map(save::SaveData::from).ok();

    let game = game::game();
    let plain =
        damaged(&codec::encode_own(&save::capture(&Authority::start(game, 1, "map"))), data);

    if let Ok((authority, _)) = codec::decode(&plain)
        .map_err(drop)
        .and_then(|data| save::restore(game, &data).map_err(drop))
    {
        assert!(format::write(&save::capture(&authority)).is_ok());
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use crate::base::patch::Patch;

    /// Small numbers are tags and lengths, so they get furthest into a decoder.
    fn bytes(most: usize) -> impl Strategy<Value = Vec<u8>> {
        vec(prop_oneof![3 => 0u8..8, 1 => 248u8.., 2 => any::<u8>()], 0..most)
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(3000))]

        #[test]
        fn no_bytes_make_a_decoder_panic(data in bytes(120)) {
            super::decoders(&data);
        }

        #[test]
        fn what_a_link_holds_reads_back(data in bytes(120)) {
            super::links(&data);
        }

        #[test]
        fn no_halves_spoil_a_later_packet(data in proptest::collection::vec(0..6_u8, 0..200), any in bytes(200)) {
            super::halves(&data);
            super::halves(&any);
        }

        #[test]
        fn no_bytes_make_the_tunnel_panic(data in bytes(200), tag in 0xf2..=0xf6_u8) {
            super::tunnel(&data);
            super::tunnel(&[&[200, tag], &data[..]].concat());
        }

        #[test]
        fn a_stream_of_segments_gives_only_whole_packets_of_its_sender(data in bytes(200)) {
            super::segments(&data);
        }

        #[test]
        fn no_byte_of_another_engine_is_in_two_rows(data in bytes(200)) {
            super::engines(&data);
        }

        #[test]
        fn any_two_versions_of_a_section_round_trip(data in bytes(2000)) {
            super::deltas(&data);
        }

        #[test]
        fn an_edited_section_round_trips(old in vec(any::<u8>(), 0..1500), at: usize, removed in 0usize..40, added in bytes(40)) {
            let mut new = old.clone();
            let at = at % (old.len() + 1);
            new.splice(at..old.len().min(at + removed), added);
            let patch = Patch::between(&old, &new.clone().into());
            prop_assert!(patch.len() < 100, "{} bytes for a small edit", patch.len());
            prop_assert_eq!(patch.apply(&old).unwrap(), new);
        }

        #[test]
        fn no_damage_to_a_save_makes_loading_panic(data in bytes(20)) {
            super::saves(&data);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(600))]

        #[test]
        fn no_damage_to_a_sessions_messages_makes_either_end_panic(data in vec(any::<u8>(), 0..60)) {
            super::session(&data);
        }

        #[test]
        fn nor_to_a_battles(data in vec(any::<u8>(), 0..60)) {
            super::battle(&data);
        }

        #[test]
        fn nor_to_a_mirrors_or_to_the_commands_of_the_coop_rules(data in bytes(200)) {
            super::mirror(&data);
        }

        #[test]
        fn nor_to_cards_offers_and_hand_overs(data in vec(any::<u8>(), 0..60)) {
            super::party(&data);
        }
    }

    #[test]
    fn undamaged_conversations_reach_their_ends() {
        let conversations = [super::session, super::battle, super::party];
        assert_eq!(conversations.map(|talk| [talk(&[]), talk(&[1])]), [[true; 2]; 3]);
    }
}
