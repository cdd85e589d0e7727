//! Entry points for the fuzz targets and the property tests. Not a stable interface.
//!
//! Each takes any bytes, and panics only if the library is at fault.

mod conversation;

use crate::{
    base::{
        codec,
        patch::{Patch, delta},
    },
    protocol::{
        emulation::Emulation,
        framing::Deframer,
        invite::Invite,
        messages::{Details, FromHost, Hello, ToHost},
        target::Target,
    },
    replication::{
        Authority,
        save::{self, format},
    },
    trace::Record,
};

pub use conversation::conversation;

/// Every decoder that stands alone.
pub fn decoders(data: &[u8]) {
    codec::decode_own::<ToHost>(data).ok();
    codec::decode_own::<FromHost>(data).ok();
    codec::decode_own::<Hello>(data).ok();
    codec::decode_own::<Details>(data).ok();
    codec::decode_own::<Vec<Record>>(data).ok();
    codec::decode_own::<Patch>(data).map(|patch| patch.apply(b"what was there before")).ok();
    codec::decompress(data, 1 << 16).ok();

    let mut deframer = Deframer::new(1000);
    deframer.push(data);
    while let Ok(Some(_)) = deframer.next() {}

    let text = String::from_utf8_lossy(data);
    text.parse::<Target>().ok();
    format!("partyline://{text}").parse::<Invite>().ok();
    if let Ok(emulation) = text.parse::<Emulation>() {
        assert!(
            emulation.to_string().parse::<Emulation>().is_ok(),
            "{emulation} does not read back"
        );
    }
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
    let game = conversation::game();
    let mut plain = codec::encode_own(&save::capture(&Authority::start(game, 1, "map"))).to_vec();
    for &[position, byte] in data.as_chunks().0 {
        let at = usize::from(position) % plain.len();
        plain[at] = byte;
    }

    if let Ok((authority, _)) = codec::decode(&plain)
        .map_err(drop)
        .and_then(|data| save::restore(game, &data).map_err(drop))
    {
        assert!(format::write(&save::capture(&authority)).is_ok());
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use crate::base::patch::Patch;

    /// Small numbers are tags and lengths, so they get furthest into a decoder.
    fn bytes(most: usize) -> impl Strategy<Value = Vec<u8>> {
        vec(prop_oneof![3 => 0u8..8, 1 => 248u8.., 2 => any::<u8>()], 0..most)
    }

    fn seeded(cases: u32) -> ProptestConfig {
        ProptestConfig {
            cases,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        }
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn no_bytes_make_a_decoder_panic(data in bytes(120)) {
            super::decoders(&data);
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
        fn no_damage_to_a_save_makes_loading_panic(data in bytes(8)) {
            super::saves(&data);
        }
    }

    proptest! {
        #![proptest_config(seeded(1500))]

        #[test]
        fn no_damage_to_a_message_makes_either_end_panic(data in vec(any::<u8>(), 0..40)) {
            super::conversation(&data);
        }
    }

    #[test]
    fn an_undamaged_conversation_reaches_everyone() {
        assert_eq!([super::conversation(&[]), super::conversation(&[1])], [2, 2]);
    }
}
