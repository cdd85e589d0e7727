//! Captures, the cap on a trace, and the history that a late observer gets.

use std::{fs, path::Path};

use partyline_net::{
    capture::{self, CaptureError, Cause, Reader, Writer},
    trace::Revision,
};

use crate::{brawl::*, support::*};

/// The records, and whether the file was cut short.
fn read(path: &Path) -> Result<(Vec<Record>, bool), CaptureError> {
    let mut reader = Reader::open(path)?;
    let mut records = Vec::new();
    while let Some(batch) = reader.next_batch()? {
        records.extend(batch.records);
    }
    Ok((records, reader.is_truncated()))
}

fn write(person: &Person, path: &Path, cap_bytes: u64) {
    let mut writer = Writer::create(path, cap_bytes).unwrap();
    let mut cursor = Cursor::default();
    loop {
        let batch = person.read_trace(&mut cursor);
        if batch.records.is_empty() {
            return writer.finish().unwrap();
        }
        writer.write(batch).unwrap();
    }
}

fn udp_bytes(records: &[Record]) -> u64 {
    let flows = records.iter().filter_map(|record| {
        if let What::Socket(flows) = &record.what { Some(flows) } else { None }
    });
    flows.flatten().map(|flow| u64::from(flow.sent.bytes + flow.received.bytes)).sum()
}

fn has_mark(records: &[Record], wanted: &Mark) -> bool {
    records.iter().any(|record| matches!(&record.what, What::Mark { mark, .. } if mark == wanted))
}

/// The section `log` as the records leave it, in words.
fn last_log(game: &Game, records: &[Record]) -> String {
    let index = game.manifest().types().find(|(_, info)| info.name == "log").unwrap().0;
    let payloads = records.iter().filter_map(|record| match &record.what {
        What::Revision(revision) if revision.section == index => revision.payload.as_ref(),
        _ => None,
    });
    let bytes = payloads
        .fold(Vec::new(), |bytes, payload| Revision::apply(payload, &bytes).unwrap().into());
    game.manifest().read(index, &bytes).unwrap().value
}

/// Two players who walk, and add ten entries a second to the log.
fn busy(seconds: u32, trace_bytes: usize) -> (Party, Person) {
    let sim = Simulation::new(1);
    let mut host = Person::new(&sim, "Ash", &game());
    host.machine.settings.trace_bytes = trace_bytes;
    host.restart(&sim);
    host.host(with(|options: &mut HostOptions| options.password = Some("open sesame".into())))
        .unwrap();
    sim.run(0.1);

    let party = Party { host, sim };
    let guest = party.person("Bo");
    party
        .try_join(
            &guest,
            with(|options: &mut JoinOptions| options.password = Some("open sesame".into())),
        )
        .unwrap();

    for player in &[&party.host, &guest] {
        player.set_bot(true).unwrap();
    }

    for _ in 0..seconds * 10 {
        guest.submit(&Roll);
        party.sim.run(0.1);
    }
    (party, guest)
}

#[test]
fn a_recording_has_every_packet_from_before_the_handshake_to_after_the_farewell() {
    let party = Party::new();
    let folder = tempfile::tempdir().unwrap();
    let guest = party.person("Bo");
    let path = folder.path().join("new folder/guest.plcap");
    guest.record(&path, capture::DEFAULT_CAP_BYTES).unwrap();

    for _ in 0..2 {
        party.try_join(&guest, JoinOptions::default()).unwrap();
        guest.submit(&Append(1));
        guest.leave();
        party.sim.run(2.0);

        // The recorder runs by the real clock, so it is given this trace before the next begins.
        while !read(&path).is_ok_and(|(records, _)| {
            udp_bytes(&records) == guest.traffic().sent + guest.traffic().received
        }) {
            std::thread::yield_now();
        }
    }

    guest.stop_recording().unwrap();
    let (records, is_truncated) = read(&path).unwrap();
    assert!(
        !is_truncated
            && has_mark(&records, &Mark::Restarted)
            && records.is_sorted_by_key(|record| record.micros)
    );
    assert_eq!(udp_bytes(&records), guest.traffic().sent + guest.traffic().received);
}

#[test]
fn a_capture_reads_back_whole_and_holds_no_key_or_password() {
    let (party, guest) = busy(20, 1 << 24);
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    write(&party.host, &file, u64::MAX);
    assert_eq!(read(&file), Ok((party.host.records(), false)));

    let identities = [&party.host, &guest].map(|person| person.machine.settings.identity.clone());
    let secrets = identities
        .iter()
        .flat_map(|identity| [identity.secret().to_vec(), identity.key().as_bytes().to_vec()]);
    let mut bytes = fs::read(&file).unwrap().split_off(12);
    let mut plain = Vec::new();

    while bytes.len() > 13 {
        let rest =
            bytes.split_off(13 + u32::from_le_bytes(bytes[1..5].try_into().unwrap()) as usize);
        plain.extend(zstd::decode_all(&std::mem::replace(&mut bytes, rest)[13..]).unwrap());
    }

    let has = |part: &[u8]| plain.windows(part.len()).any(|window| window == part);
    assert!(
        has(b"Ash's socket") && !secrets.chain([b"sesame".to_vec()]).any(|secret| has(&secret))
    );
}

#[test]
fn a_capture_cut_anywhere_opens_to_its_last_whole_block() {
    let (party, _guest) = busy(8, 1 << 24);
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    write(&party.host, &file, u64::MAX);

    let whole = fs::read(&file).unwrap();
    let all = party.host.records();
    let open = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        read(&file).map_err(|error| error.cause)
    };

    for at in (0..whole.len()).filter(|at| at % 211 == 0 || *at < 30 || whole.len() - at < 15) {
        for tail in [0, 4096].into_iter().filter(|tail| *tail == 0 || at > 12) {
            match open(&[&whole[..at], &vec![0; tail]].concat()) {
                Ok((records, is_truncated)) => {
                    assert!(is_truncated && all.starts_with(&records), "{at}");
                }
                Err(cause) => assert!(cause == Cause::Empty && at < 1000, "{at}: {cause}"),
            }
        }
    }

    assert_eq!(open(&whole[..whole.len() - 13]), Ok((all, true)));
    assert_eq!(open(b"PK\x03\x04 a zip file"), Err(Cause::Foreign));
}

#[test]
fn one_bad_bit_costs_one_block_and_the_reader_says_which() {
    let (party, _guest) = busy(8, 1 << 24);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("host.plcap");
    write(&party.host, &path, u64::MAX);
    let whole = fs::read(&path).unwrap();
    let all = party.host.records();
    let header_end = 25 + u32::from_le_bytes(whole[13..17].try_into().unwrap()) as usize;

    for at in (0..whole.len()).filter(|at| at % 211 == 0 || whole.len() - at < 45) {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x10;
        fs::write(&path, damaged).unwrap();
        if at < header_end {
            let cause = read(&path).unwrap_err().cause;
            assert!(matches!(cause, Cause::Damaged { .. } | Cause::Foreign), "{at}: {cause}");
            continue;
        }

        let mut reader = Reader::open(&path).unwrap();
        let mut records = Vec::new();
        while let Some(batch) = reader.next_batch().unwrap() {
            records.extend(batch.records);
        }
        let [gap] = reader.gaps() else {
            // Damage to the last 13 bytes, which only mark the end, looks like a cut.
            assert!(whole.len() - at <= 13 && reader.is_truncated() && records == all, "{at}");
            continue;
        };
        assert!(gap.bytes.contains(&(at as u64)), "{at}: {gap}");

        let is_outside = |record: &&Record| {
            record.micros < gap.from_micros || gap.to_micros.is_some_and(|to| record.micros > to)
        };
        assert!(records.iter().filter(is_outside).eq(all.iter().filter(is_outside)), "{at}");
        assert!(all.len() <= records.len() + 1024, "{at}: {} of {}", records.len(), all.len());
    }
}

#[test]
fn a_recording_keeps_an_earlier_capture_and_leaves_any_other_file_alone() {
    let party = Party::new();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.plcap");
    let save = folder.path().join("game.save");
    write(&party.host, &path, u64::MAX);
    let earlier = fs::read(&path).unwrap();
    fs::write(&save, "PARTYLINE SAVE").unwrap();

    let first = Writer::create(&path, u64::MAX).unwrap();
    assert_eq!(fs::read(folder.path().join("run.earlier-1.plcap")).unwrap(), earlier);
    let second = Writer::create(&path, u64::MAX).err().unwrap();
    assert!(second.to_string().contains("is writing it"), "{second}");
    drop(first);

    assert_eq!(Writer::create(&save, u64::MAX).err().unwrap().cause, Cause::Occupied);
    assert_eq!(fs::read(&save).unwrap(), b"PARTYLINE SAVE");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).unwrap()) & 0o777, 0o600);
}

#[test]
fn at_the_cap_on_disk_or_in_memory_the_oldest_detail_goes_and_totals_and_state_stay() {
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    for (memory, disk) in [(1 << 24, 256 << 10), (64 << 10, u64::MAX)] {
        let (party, guest) = busy(400, memory);
        guest.leave();
        party.sim.run(2.0);
        write(&party.host, &file, disk);

        let (records, _) = read(&file).unwrap();
        let traffic = party.host.traffic();
        assert!(
            has_mark(&records, &Mark::Thinned) && has_mark(&records, &Mark::Joined("Bo".into()))
        );
        assert!(fs::metadata(&file).unwrap().len() <= 256 << 10);
        assert_eq!(udp_bytes(&records), traffic.sent + traffic.received);

        assert_eq!(
            last_log(party.host.game(), &records),
            format!("list of {}", party.host.log().len())
        );
    }
}

#[test]
fn a_late_observer_gets_the_history_at_the_set_pace_and_resumes_after_a_drop() {
    let (party, guest) = busy(200, 1 << 24);
    party.host.configure(|settings| settings.history_bytes_per_second = 10_000);

    let observer = party.person("Olive");
    let history = party.host.records();
    let options = with(|options: &mut JoinOptions| {
        options.observe = true;
        options.password = Some("open sesame".into());
    });
    party.try_join(&observer, options).unwrap();
    guest.forget();

    for _ in 0..30 {
        guest.submit(&Roll);
        party.sim.run(0.1);
    }

    let slowest =
        heard!(guest, Event::CommandFinished { round_trip, .. } => *round_trip).into_iter().max();
    assert!(
        slowest.unwrap().as_millis() < 5 && observer.records().len() < history.len() / 2,
        "{slowest:?}, {} of {}",
        observer.records().len(),
        history.len()
    );
    assert!((30_000..80_000).contains(&observer.traffic().received), "{:?}", observer.traffic());

    observer.machine.cut();
    party.until(10.0, || observer.state() == State::Reconnecting);
    observer.machine.heal();
    party.sim.run(40.0);
    let times = |records: &[Record]| {
        records.iter().take(history.len()).map(|record| record.micros).collect::<Vec<_>>()
    };
    assert_eq!(times(&observer.records()), times(&history));
    assert_eq!(last_log(party.host.game(), &observer.records()), "list of 2030");
}

#[test]
fn an_idle_feed_does_not_feed_on_itself() {
    let party = Party::new();
    let _observer = party.observer();
    party.sim.run(10.0);

    let is_feed = |record: &Record| {
        matches!(
            &record.what,
            What::Message(message)
                if message.topic == Topic::Feed && message.bytes < 150 && message.payload.is_none()
        )
    };

    let last_second = party
        .host
        .records()
        .into_iter()
        .filter(|record| (9_000_000..10_000_000).contains(&record.micros));
    assert_eq!(last_second.filter(is_feed).count(), 4);
}

/// When the format changes, keep this file and its test, and add one of the new format.
#[test]
fn a_capture_of_format_1_opens_whole() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sessions/format-1.plcap");
    let (records, is_truncated) = read(&path).unwrap();
    let manifest = Reader::open(&path).unwrap().next_batch().unwrap().unwrap().manifest;
    let ran = records
        .iter()
        .filter_map(|record| if let What::Ran(ran) = &record.what { Some(ran) } else { None });
    let appends: Vec<_> = ran
        .filter(|ran| manifest.name_of(ran.command) == "append")
        .map(|ran| ran.refusal.as_deref())
        .collect();

    assert_eq!(appends, [None, Some("Thirteen is unlucky.")]);
    let is_end = |record: &Record| {
        matches!(
            &record.what,
            What::Battle(note)
                if matches!(&**note, BattleNote::Event(event) if event.label == "Won")
        )
    };

    assert!(records.iter().any(is_end) && has_mark(&records, &Mark::Emulation("lossy".into())));
    assert_eq!((records.len(), udp_bytes(&records), is_truncated), (702, 38_875, false));
}

#[test]
fn a_session_that_was_slow_to_open_leaves_the_file_to_the_one_that_follows() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.plcap");
    let mut writer = Writer::create(&path, u64::MAX).unwrap();
    let sim = Simulation::new(1);

    for id in ["own", "hosted"] {
        let session = sim.machine("Ash").launch(&Game::builder(id, "1").build().unwrap());
        sim.run(60.0);
        session.host(HostOptions::default()).unwrap();

        let mut batch = session.read_trace(&mut Cursor::default());
        batch.restarted = true;
        assert!(batch.records.iter().any(|record| record.micros >= 60_000_000));
        writer.write(batch).unwrap();
    }
    writer.finish().unwrap();

    let manifest = Reader::open(&path).unwrap().next_batch().unwrap().unwrap().manifest;
    assert_eq!((&*manifest.game_id, std::fs::read_dir(&folder).unwrap().count()), ("hosted", 1));
}

/// `partyline sim --minutes 0.05 --players 2 --emulate lossy --tunnel --record` wrote it.
#[test]
fn a_capture_of_format_2_opens_whole() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sessions/format-2.plcap");
    let (records, is_truncated) = read(&path).unwrap();

    assert!(records.iter().any(|record| matches!(record.what, What::Packets(_))));
    assert!(records.iter().any(|record| matches!(record.what, What::Spread(_))));
    assert_eq!((records.len(), udp_bytes(&records), is_truncated), (1175, 263_206, false));
}
