//! Sound files with a fuzzer's edits in them. The fuzz targets share these functions with the tests below.

use std::sync::OnceLock;

use partyline_inspector::model::{
    Model,
    export::{Format, export},
    open_source,
    report::Report,
};
use partyline_net::fuzzing::{damaged, damaged_capture};

use crate::wire::*;

const CAPTURES: [&[u8]; 2] = [
    include_bytes!("../../../net/tests/sessions/format-1.plcap"),
    include_bytes!("../../../net/tests/sessions/format-2.plcap"),
];

/// Opens a file, and works out all that a report, an export or a page would. Returns whether it opened.
fn read_all_of(bytes: &[u8], choice: usize) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok(model) = Model::open(file.path(), |_| true) else { return false };

    let report = Report::new(&model, Some(&model), &[]);
    std::hint::black_box((report.html(), report.json()));
    for id in model.entries_in(0..u64::MAX).step_by(7) {
        std::hint::black_box((
            model.journey(id),
            model.entry(id).map(|entry| model.contents(entry)),
        ));
    }
    for copy in model.section_copies() {
        std::hint::black_box(
            model.revision_at(copy, model.latest()).map(|id| model.state_after(id)),
        );
    }

    if let Some(&format) = [Format::Csv, Format::JsonLines, Format::Perfetto].get(choice % 6) {
        export(&mut *open_source(file.path(), &[]).unwrap(), format, std::io::sink(), drop)
            .unwrap();
    }
    true
}

pub fn capture(data: &[u8]) -> bool {
    let choice = data.first().map_or(0, |byte| usize::from(*byte));
    read_all_of(&damaged_capture(CAPTURES[data.len() % 2], data), choice)
}

fn packet_captures() -> &'static [Vec<u8>; 4] {
    static FILES: OnceLock<[Vec<u8>; 4]> = OnceLock::new();
    FILES.get_or_init(|| {
        let [four, six] = [game(SERVER, CLIENTS), game(IPV6.0, IPV6.1)].map(|packets| {
            let fragments = (0..4).zip(packets.clone()).flat_map(in_fragments);
            let tcp = tcp(999, SERVER, CLIENTS[0], b"x");
            Vec::from_iter(fragments.chain(packets.into_iter().take(20)).chain([tcp]))
        });
        [pcap(&four), pcap(&six), pcapng(&four), pcapng(&six)]
    })
}

pub fn packet_capture(data: &[u8]) -> bool {
    let choice = data.first().map_or(0, |byte| usize::from(*byte));
    read_all_of(&damaged(&packet_captures()[data.len() % 4], data), choice)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(200))]

        #[test]
        fn no_damage_to_a_capture_causes_a_panic(data in vec(any::<u8>(), 0..60)) {
            super::capture(&data);
        }

        #[test]
        fn nor_to_a_packet_capture(data in vec(any::<u8>(), 0..60)) {
            super::packet_capture(&data);
        }
    }

    #[test]
    fn each_file_opens_while_it_has_no_damage() {
        for length in 0..4 {
            assert!(super::capture(&vec![0; length]) && super::packet_capture(&vec![0; length]));
        }
    }
}
