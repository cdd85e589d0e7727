//! The inspector with one million and with ten million records, from a simulated session of four
//! players. Everything is timed by the wall clock on one thread, except that opening uses two.

use std::path::Path;

use partyline_inspector::{
    model::{Bar, Filter, Micros, Model, RateSeries},
    view::{EmulatorAccess, Inspector, Move, Page, theme},
};
use partyline_net::{
    capture::{Reader, Writer},
    sim::Simulation,
    trace::Cursor,
    *,
};
use serde::{Deserialize, Serialize};

use crate::{
    table::Row,
    timing::{ms_of, percentile},
};

const ITEMS: usize = 500;
const SPIKE_BYTES: usize = 30_000;

#[derive(Clone, Serialize, Deserialize)]
struct Item {
    name: String,
    count: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stock(Vec<Item>);

#[derive(Clone, Serialize, Deserialize)]
struct Clock(u32);

#[derive(Clone, Serialize, Deserialize)]
struct Photo(Vec<u8>);

#[derive(Clone, Serialize, Deserialize)]
struct Take(u32);

impl Command for Take {
    fn apply(self, world: &mut WorldMut, _: Sender) {
        world.edit::<Stock>().0[self.0 as usize].count += 1;
    }
}

fn game() -> Game {
    let item = |number| Item { name: format!("item {number}"), count: 1000 };
    Game::builder("bench", "1")
        .section(Section::shared("stock", Stock((0..ITEMS).map(item).collect())))
        .section(Section::shared("clock", Clock(0)))
        .section(Section::shared("photo", Photo(Vec::new())))
        .command::<Take>("take")
        .on_tick(|world| world.edit::<Clock>().0 += 1)
        .build()
        .unwrap()
}

/// Each guest sends ten commands a second, and halfway there is one spike.
fn record(capture: &Path, records: usize) {
    let game = game();
    let sim = Simulation::new(1);
    let mut random = Random::new(1, "bench");
    let [host, guests @ ..] = &["Host", "A", "B", "C"].map(|name| sim.machine(name).launch(&game));
    host.emulate("average".parse().unwrap()).unwrap();
    host.host(HostOptions::default()).unwrap();

    for guest in guests {
        guest.quick_join(None, None, JoinOptions::default()).unwrap();
    }

    let mut writer = Writer::create(capture, u64::MAX).unwrap();
    let mut cursor = Cursor::default();
    let mut spike = Some((0..SPIKE_BYTES).map(|_| random.below(256) as u8).collect());
    let mut written = 0;
    while written < records {
        for guest in guests {
            sim.run(0.033);
            guest.submit(&Take(random.below(ITEMS as u32)));
            guest.events();
        }

        if let Some(spike) = spike.take_if(|_| written > records / 2) {
            host.change_world(|world| world.edit::<Photo>().0 = spike).unwrap();
        }

        host.events();
        let batch = host.read_trace(&mut cursor);
        written += batch.records.len();
        writer.write(batch).unwrap();
    }
    writer.finish().unwrap();
}

/// What a session pays: keeping a record, compressing it, and thinning at the default cap.
fn recording_ns(capture: &Path, records: u64) -> f64 {
    let session = Simulation::new(1);
    let mut reader = Reader::open(capture).unwrap();
    let session = session.machine("Host").launch(&game());
    let mut ms = 0.0;
    while let Some(batch) = reader.next_batch().unwrap() {
        ms += ms_of(|| sim::append_to_trace(&session, batch.records)).0;
    }
    ms * 1e6 / records as f64
}

fn frame_ms(context: &egui::Context, mut draw: impl FnMut(&mut egui::Ui)) -> f64 {
    let input = egui::RawInput {
        screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, [1280.0, 800.0].into())),
        events: vec![egui::Event::PointerMoved([600.0, 160.0].into())],
        ..Default::default()
    };
    let frame = || {
        let mut output = context.run_ui(input, &mut draw);
        output.textures_delta.clear();
        context.tessellate(output.shapes, output.pixels_per_point)
    };
    ms_of(frame).0
}

/// From the whole trace down to its finest zoom, with the cursor moving on every frame.
fn frames_ms(model: &Model, page: Page) -> Vec<f64> {
    let context = egui::Context::default();
    let mut inspector = Inspector::default();
    theme::apply(&context);
    inspector.go_to(page);

    let steps = (0..20).flat_map(|_| {
        let scrubs = (0..29).map(|step| Move::Scrub(if step % 2 == 0 { -0.4 } else { 0.37 }));
        scrubs.chain([Move::Zoom(0.5)])
    });

    let frame = |step| {
        inspector.perform(step);
        frame_ms(&context, |ui| _ = inspector.show(ui, model, &EmulatorAccess::Host))
    };
    [Move::ShowAll].into_iter().chain(steps).map(frame).collect()
}

/// One point for each message, revision and command.
fn egui_plot_ms(model: &Model) -> f64 {
    let entries = model.entries_in(0..Micros::MAX).filter_map(|id| model.entry(id));
    let points: Vec<_> =
        entries.map(|entry| egui_plot::PlotPoint::new(entry.at as f64, entry.bytes)).collect();
    let context = egui::Context::default();
    let mut times = [(); 3].map(|()| {
        frame_ms(&context, |ui| {
            egui_plot::Plot::new("all")
                .show(ui, |plot| plot.line(egui_plot::Line::new("bytes", &points[..])));
        })
    });
    percentile(&mut times, 50)
}

fn seeks_ms(model: &Model) -> Vec<f64> {
    let mut random = Random::new(2, "seeks");
    let seek = |_| {
        let at = random.next_u64() % model.latest();
        let revisions = || model.section_copies().filter_map(|copy| model.revision_at(copy, at));
        let (ms, states) =
            ms_of(|| revisions().map(|id| model.state_after(id)).collect::<Vec<_>>());
        assert!(states.len() == 3 && states.iter().all(|state| state.value.is_some()));
        ms
    };
    (0..500).map(seek).collect()
}

fn measure(millions: usize) -> Vec<Row> {
    let file = tempfile::NamedTempFile::new().unwrap();
    record(file.path(), millions * 1_000_000);

    let open = || Model::open(file.path(), |_| true).unwrap();
    let open_ms = percentile(&mut [(); 5].map(|()| ms_of(open).0), 50);
    let model = open();
    let (memory, payloads) = model.memory_bytes();
    let records = model.records();
    let highest = |bars| {
        let bars = RateSeries::default().bars(&model, Filter::default(), 0..model.latest(), bars);
        bars.iter().map(Bar::rate).fold(0.0, f32::max)
    };

    assert_eq!(
        (model.detail_from(), highest(100)),
        (0, highest(1 << 20)),
        "detail or the spike was lost"
    );

    let row = |what: &str, value, unit| {
        Row::new(format!("Inspector, {millions} million records: {what}"), value, unit)
    };
    let slowest_page = Page::ALL
        .map(|page| percentile(&mut frames_ms(&model, page), 99))
        .into_iter()
        .fold(0.0, f64::max);

    vec![
        row("the capture", file.as_file().metadata().unwrap().len() as f64 / 1e6, "MB"),
        row("recording one", recording_ns(file.path(), records), "ns"),
        row("opening, the median of five", open_ms / 1000.0, "s"),
        row("memory for one, less payloads", (memory - payloads) as f64 / records as f64, "B"),
        row("the slowest of 500 seeks", percentile(&mut seeks_ms(&model), 100), "ms"),
        row("frame p99, slowest page", slowest_page, "ms")
            .beside("egui_plot", egui_plot_ms(&model)),
    ]
}

pub fn rows() -> Vec<Row> {
    [1, 10].into_iter().flat_map(measure).collect()
}
