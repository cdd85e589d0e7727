//! The pages, driven by widget label and by key.

use egui::Key;
use egui_kittest::{Harness, HarnessBuilder, kittest::Queryable};
use partyline_inspector::view::{EmulatorAccess, Inspector, Page, theme};
use partyline_net::trace::Cursor;

use crate::support::*;

type Screen = Harness<'static, (Inspector, Model)>;

fn screen(model: Model) -> Screen {
    screen_from(Harness::builder(), model)
}

fn screen_from(builder: HarnessBuilder<(Inspector, Model)>, model: Model) -> Screen {
    let frame = |ui: &mut egui::Ui, (inspector, model): &mut (Inspector, Model)| {
        inspector.show(ui, model, &EmulatorAccess::Host);
    };
    let mut screen =
        builder.with_size([1248.0, 680.0]).build_ui_state(frame, (Inspector::default(), model));
    theme::apply(&screen.ctx);
    screen.run_steps(3);
    screen
}

#[track_caller]
fn click(screen: &mut Screen, label: &str) {
    screen.get_all_by_label_contains(label).next().unwrap().click();
    screen.run_steps(3);
}

#[track_caller]
fn sees(screen: &Screen, text: &str) {
    screen.get_all_by_label_contains(text).next().unwrap();
}

#[test]
fn state_steps_back_through_revisions_and_leads_to_the_command() {
    let party = Party::new("rtt=100", &["Bo"]);
    party.trade(2);
    party.sim.run(4.0);

    let mut screen = screen(model_of(party.host()));
    click(&mut screen, "State");
    click(&mut screen, "Section purse");
    sees(&screen, "coins = 10");

    for _ in 0..3 {
        screen.key_press(Key::Q);
        screen.run_steps(2);
    }

    sees(&screen, "coins = 8");
    click(&mut screen, "Follow the command");
    assert_eq!(screen.state().0.page(), Page::Messages);
    sees(&screen, "Bo submitted it");
}

#[test]
fn a_paused_view_holds_still_while_recording_goes_on() {
    let party = Party::new("off", &["Bo"]);
    party.trade(1);

    let mut screen = screen(model_of(party.host()));
    click(&mut screen, "State");
    click(&mut screen, "Section purse");
    screen.key_press(Key::P);
    screen.run_steps(2);
    party.trade(1);
    screen.state_mut().1.follow(party.host(), |_, _| {});
    screen.run_steps(2);
    sees(&screen, "coins = 5");
    screen.key_press(Key::P);
    screen.run_steps(2);
    sees(&screen, "coins = 10");
}

#[test]
fn advice_leads_to_the_field_and_a_row_opens_and_closes() {
    let model = crate::farm::Farmers::new(&crate::farm::MISTAKES, "off", &["Bo"]).play(20);
    let mut screen = screen(model);
    click(&mut screen, "Advice (6)");
    click(&mut screen, "Show me: `farm.animals[*].heading`");
    click(&mut screen, "animals[*].heading: ");
    sees(&screen, "Changes a second: ");
    sees(&screen, "line: the field");

    click(&mut screen, "Sort by Mean");
    click(&mut screen, "Lanes");
    for section in ["farm", "clock", "market"] {
        sees(&screen, &format!("Lane of {section}"));
    }
}

#[test]
fn a_box_drawn_with_the_second_button_zooms_to_its_time() {
    let party = Party::new("off", &["Bo"]);
    party.trade(40);
    let mut screen = screen(model_of(party.host()));
    click(&mut screen, "Packets");

    let packets = |screen: &Screen| {
        use egui_kittest::kittest::NodeT;
        let node = screen.get_by_label_contains("• data").accesskit_node();
        let caption = node.value().or(node.label()).unwrap();
        caption.split("data ").nth(1).unwrap().split(',').next().unwrap().parse::<u32>().unwrap()
    };
    let before = packets(&screen);

    let button = |x, y, pressed| egui::Event::PointerButton {
        pos: egui::pos2(x, y),
        button: egui::PointerButton::Secondary,
        pressed,
        modifiers: Default::default(),
    };
    let moved = |x, y| egui::Event::PointerMoved(egui::pos2(x, y));
    for event in [
        moved(500.0, 120.0),
        button(500.0, 120.0, true),
        moved(510.0, 125.0),
        moved(620.0, 220.0),
        button(620.0, 220.0, false),
    ] {
        screen.event(event);
        screen.step();
    }

    screen.run_steps(2);
    let after = packets(&screen);
    assert!((before / 15..before / 7).contains(&after), "{after} of {before}");
}

/// A capture's checksums are easy to forge, so any record may hold anything.
#[test]
fn no_page_fails_on_a_trace_whose_numbers_are_nonsense() {
    let party = Party::new("lossy", &["Bo", "Cy"]);
    party.trade(3);
    party.sim.run(3.0);

    let batches = [
        capture::Reader::open(FORMAT_1.as_ref()).unwrap().next_batch().unwrap().unwrap(),
        party.host().read_trace(&mut Cursor::default()),
    ];

    fn scramble(value: &mut serde_json::Value, random: &mut Random) {
        const ODD: [u64; 8] = [0, 1, 3, 200, 65_535, u32::MAX as u64, 1 << 62, u64::MAX];
        match value {
            serde_json::Value::Number(_) if random.chance(0.1) => {
                *value = ODD[random.below(8) as usize].into();
            }
            serde_json::Value::Array(items) => {
                for item in items.iter_mut() {
                    scramble(item, random);
                }
            }
            serde_json::Value::Object(fields) => {
                for item in fields.values_mut() {
                    scramble(item, random);
                }
            }
            _ => {}
        }
    }

    for seed in 0..24 {
        let mut batch = batches[seed % 2].clone();
        let mut random = Random::new(seed as u64, "scramble");
        for record in &mut batch.records {
            let mut value = serde_json::to_value(&*record).unwrap();
            scramble(if seed % 3 == 0 { &mut value } else { &mut value["what"] }, &mut random);
            *record = serde_json::from_value(value).unwrap_or_else(|_| record.clone());
        }

        let mut model = Model::default();
        let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let mut writer = capture::Writer::create(&file, u64::MAX).unwrap();
        writer.write(batch.clone()).and_then(|()| writer.finish()).unwrap();

        export::export(
            &mut capture::Reader::open(&file).unwrap(),
            export::Format::Perfetto,
            std::io::sink(),
            drop,
        )
        .unwrap();

        model.take(batch);
        assert!(model.memory_bytes().0 < 20 << 20);
        let report = report::Report::new(&model, Some(&model), &[]);
        drop((report.to_string(), report.json(), report.html()));
        for id in model.entries_in(0..Micros::MAX) {
            drop((
                model.journey(id),
                model.state_after(id),
                model.contents(model.entry(id).unwrap()),
            ));
        }

        // A scrambled payload can hold any character, and the window draws a box for one that no font has.
        let mut screen = screen_from(Harness::builder().allow_missing_glyphs(), model);
        for page in Page::ALL {
            screen.state_mut().0.go_to(page);
            for key in [Key::Num0, Key::Q, Key::E, Key::R, Key::W, Key::A] {
                screen.key_press(key);
                screen.step();
            }
            assert_eq!(screen.state().0.page(), page);
        }
    }
}

#[derive(Debug)]
struct DroppedBattle;

impl egui::DroppedFile for DroppedBattle {
    fn path(&self) -> &std::path::Path {
        FORMAT_1.as_ref()
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        Err("a capture is read from its path".into())
    }
}

#[test]
fn a_dropped_capture_opens_and_its_timeline_steps_by_turn_and_by_event() {
    let mut screen = screen(Model::default());
    screen.input_mut().dropped_files.push(std::sync::Arc::new(DroppedBattle));
    screen.run_steps(2);
    while screen.query_by_label("Cancel").is_some() {
        screen.step();
    }

    screen.run_steps(2);
    click(&mut screen, "Battle");
    for text in &["25 events", "Turns: 5", "Hits: 13"] {
        sees(&screen, text);
    }

    for key in [Key::R, Key::R, Key::R, Key::R, Key::E, Key::E] {
        screen.key_press(key);
        screen.run_steps(2);
    }

    let texts = ["Event 7", "Unit: Hero 1", "Target: Ogre", "On the stream: 16 B", "Bo: +"].iter();
    for text in texts {
        sees(&screen, text);
    }
}

#[test]
fn a_timeline_splits_each_turn_and_has_every_guests_playing_of_every_event() {
    let model = Model::open(FORMAT_1.as_ref(), |_| true).unwrap();
    let battle = &model.battles()[0];
    let second_turn: Vec<_> = battle.turns[2..4]
        .iter()
        .map(|span| (span.is_choosing, span.time.start / 1000, span.time.end / 1000))
        .collect();
    assert_eq!(second_turn, [(true, 1934, 2085), (false, 2085, 2967)]);

    let lane = &battle.guests[&(player(1), "Bo".into())];
    assert!(
        lane.plays.iter().map(|play| play.event).eq(0..lane.plays.len() as u32)
            && lane.plays.len() >= 24
    );

    assert!(lane.plays.iter().all(|play| play.played >= play.received
        && play.received + play.uncertainty >= battle.event(play.event).unwrap().at));
    assert!(battle.moments(lane).iter().any(|moment| moment.behind > 0));
}
