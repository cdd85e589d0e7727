//! The functions, called as C would. The probe is one for each process, so this is one test.

#![allow(unsafe_code, clippy::unwrap_used, reason = "it stands in for a C program")]

use std::{
    collections::BTreeMap,
    ffi::{CStr, CString},
    path::Path,
    ptr::{null, null_mut},
};

use partyline_net::{
    capture::Reader,
    trace::{Mark, What},
};
use partyline_probe::*;

const THREADS: u64 = 4;
const CALLS: u64 = 50_000;

fn last_error() -> String {
    let mut buffer = [0_u8; 512];
    unsafe { partyline_probe_last_error(buffer.as_mut_ptr().cast(), buffer.len()) };
    CStr::from_bytes_until_nul(&buffer).unwrap().to_str().unwrap().into()
}

fn start(capture: &Path) -> i32 {
    let capture = CString::new(capture.to_str().unwrap()).unwrap();
    unsafe { partyline_probe_start(c"Game".as_ptr(), capture.as_ptr()) }
}

/// Each name's count, and how many records the capture says were dropped.
fn read(capture: &Path) -> (BTreeMap<String, u64>, u64) {
    let mut reader = Reader::open(capture).unwrap();
    let mut counts = BTreeMap::new();
    let mut dropped = 0;

    while let Some(batch) = reader.next_batch().unwrap() {
        for record in batch.records {
            match record.what {
                What::Call(call) => {
                    *counts.entry(batch.manifest.name_of(call.row).into()).or_default() +=
                        u64::from(call.count);
                }
                What::Mark { mark: Mark::Gap(records), .. } => dropped += records,
                _ => {}
            }
        }
    }
    assert!(!reader.is_truncated());
    (counts, dropped)
}

fn check_bad_arguments() {
    let name = c"name".as_ptr();
    let mut small = [0; 1];

    let answers = unsafe {
        [
            (partyline_probe_message(1, 0, null(), 1), PARTYLINE_PROBE_NULL),
            (partyline_probe_message(1, 0, c"\xff\xfe".as_ptr(), 1), PARTYLINE_PROBE_BAD_TEXT),
            (partyline_probe_message(1, 0, c"".as_ptr(), 1), PARTYLINE_PROBE_BAD_TEXT),
            (partyline_probe_message(1, 4, name, 1), PARTYLINE_PROBE_BAD_VALUE),
            (partyline_probe_field(1, 0, name, null(), 1), PARTYLINE_PROBE_NULL),
            (partyline_probe_peer_joined(1, null()), PARTYLINE_PROBE_NULL),
            (partyline_probe_link(1, f32::NAN, 0.0, 0.0, 0.0), PARTYLINE_PROBE_BAD_VALUE),
            (partyline_probe_link(1, 0.0, 0.0, 101.0, 0.0), PARTYLINE_PROBE_BAD_VALUE),
            (partyline_probe_frame(-1.0), PARTYLINE_PROBE_BAD_VALUE),
            (partyline_probe_battle_unit(64, name, 0, null()), PARTYLINE_PROBE_BAD_VALUE),
            (partyline_probe_battle_event(8, 0, 0, name, 0), PARTYLINE_PROBE_BAD_VALUE),
            (partyline_probe_invite(null_mut(), 9), PARTYLINE_PROBE_NULL),
            (partyline_probe_invite(small.as_mut_ptr(), 0), PARTYLINE_PROBE_BAD_VALUE),
            (partyline_probe_invite(small.as_mut_ptr(), 1), PARTYLINE_PROBE_FAILED),
            (partyline_probe_last_error(small.as_mut_ptr(), 1), PARTYLINE_PROBE_OK),
        ]
    };
    for (position, (answer, expected)) in answers.into_iter().enumerate() {
        assert_eq!(answer, expected, "call {position}");
    }
}

#[cfg(target_os = "linux")]
fn open_sockets() -> usize {
    let files = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
    let targets = files.filter_map(|file| std::fs::read_link(file.path()).ok());
    targets.filter(|target| target.to_string_lossy().starts_with("socket:")).count()
}

#[test]
fn every_report_of_every_thread_is_in_the_capture_or_counted_as_dropped() {
    let folder = tempfile::tempdir().unwrap();
    let [capture, second, other] =
        ["run.plcap", "second.plcap", "notes.txt"].map(|name| folder.path().join(name));
    #[cfg(target_os = "linux")]
    let sockets = open_sockets();

    std::fs::write(&other, "mine").unwrap();
    assert_eq!(start(&other), PARTYLINE_PROBE_FAILED);
    assert!(last_error().contains("left as it is"), "{}", last_error());
    assert_eq!([partyline_probe_frame(1.0), partyline_probe_stop(0)], [PARTYLINE_PROBE_STOPPED; 2]);

    assert_eq!([start(&capture), start(&second)], [PARTYLINE_PROBE_OK, PARTYLINE_PROBE_FAILED]);
    check_bad_arguments();

    let report = |peer| {
        let answers =
            (0..CALLS).map(|_| unsafe { partyline_probe_message(peer, 0, c"move".as_ptr(), 9) });
        answers.filter(|answer| *answer == PARTYLINE_PROBE_OK).count() as u64
    };
    let threads: Vec<_> =
        (0..THREADS).map(|peer| std::thread::spawn(move || report(peer))).collect();
    let taken: u64 = threads.into_iter().map(|thread| thread.join().unwrap()).sum();

    #[cfg(target_os = "linux")]
    assert_eq!(open_sockets(), sockets);
    assert_eq!(partyline_probe_stop(u32::MAX), PARTYLINE_PROBE_OK);
    assert_eq!(taken + partyline_probe_dropped(), THREADS * CALLS);
    assert_eq!(read(&capture), ([("move".into(), taken)].into(), THREADS * CALLS - taken));

    // A long name is cut between two characters.
    let long = CString::new("坊".repeat(30)).unwrap();
    assert_eq!(start(&second), PARTYLINE_PROBE_OK);
    unsafe { partyline_probe_message(1, 0, long.as_ptr(), 9) };
    assert_eq!(partyline_probe_stop(u32::MAX), PARTYLINE_PROBE_OK);
    assert_eq!(read(&second), ([("坊".repeat(21), 1)].into(), 0));
}
