//! The card beside the traffic table: the totals, or what the selected row or field is.

use egui::{RichText, Ui};
use partyline_net::{Scope, TypeKind, trace::Topic};

use super::Jump;
use crate::{
    model::{Category, FieldRow, Group, Model, Row, Table, units},
    view::{
        Scene,
        table::{Key, Shown},
        theme,
        widgets::{button, caption, fact, muted, row},
    },
};

pub(super) fn show(ui: &mut Ui, scene: &mut Scene, shown: &Shown, selected: &mut Option<Key>) {
    ui.spacing_mut().item_spacing.y = 2.0;
    let table = &shown.table;
    let (category, field) = match *selected {
        Some(Key::Row(category)) => (Some(category), None),
        Some(Key::Field(index, field)) => {
            (Some(Category::Topic(Topic::Declared(index))), shown.field(index, field))
        }
        None => (None, None),
    };
    let Some(chosen) = category.and_then(|category| table.row(category)) else {
        return show_totals(ui, scene, table);
    };

    row(ui, |ui| {
        if button(ui, "Totals").clicked() {
            *selected = None;
        }
        if chosen.group == Group::Ports {
            if button(ui, "Its packets").clicked() {
                scene.jump = Some(Jump::Ports);
            }
        } else if matches!(chosen.category, Category::Topic(_))
            && button(ui, "Its messages").clicked()
        {
            scene.jump = Some(Jump::Row(chosen.category));
        }
    });

    match field {
        Some(field) => show_field(ui, table, chosen, field),
        None => show_row(ui, scene.model, table, chosen),
    }
}

fn show_totals(ui: &mut Ui, scene: &Scene, table: &Table) {
    let model = scene.model;
    let (title, colour) = super::caveat(model)
        .map_or((model.socket_name().into(), theme::ACCENT), |caveat| (caveat, theme::DANGER));
    ui.label(RichText::new(title).color(colour));

    let size = |bytes: u64| units::bytes(bytes as f64);
    let what = match table.packets {
        _ if scene.filter.sections_only => "Sections".into(),
        0 if model.origin().is_some() => "Messages".into(),
        packets => units::count(packets, "packet"),
    };
    fact(
        ui,
        "Time",
        &format!("{} to {}", units::moment(table.time.start), units::moment(table.time.end)),
    );
    fact(ui, &what, &format!("{} B", units::grouped(table.total())));
    fact(ui, "Steady play", &units::rate(table.steady_rate(table.steady_total())));
    fact(ui, "For each guest", &units::rate(table.guest_rate(table.steady_total())));
    fact(ui, "Joining and leaving", &size(table.joining_total()));

    let sometimes = [
        ("Observers", table.observers_total()),
        ("Apart: still queued", table.waiting_bytes),
        ("Apart: dropped by the emulator", table.dropped_bytes),
    ];
    for (name, bytes) in sometimes.into_iter().filter(|(_, bytes)| *bytes > 0) {
        fact(ui, name, &size(bytes));
    }
}

fn show_costs(ui: &mut Ui, [own, full]: [f64; 2], joining_bytes: u64) {
    fact(ui, "Mean in steady play", &units::rate(own));
    if full > own {
        fact(ui, "With the overhead it causes", &units::rate(full));
    }
    if joining_bytes > 0 {
        fact(ui, "For joining", &units::bytes(joining_bytes as f64));
    }
}

fn show_field(ui: &mut Ui, table: &Table, row: &Row, field: &FieldRow) {
    caption(ui, &format!("{}: {}", row.name, field.path));
    show_costs(ui, table.rates_of_field(field), field.bytes - field.steady_bytes);
    fact(
        ui,
        if row.group == Group::Calls { "Messages a second" } else { "Changes a second" },
        &format!("{:.1}", table.rate(field.changes)),
    );
    if field.field.is_none() && row.group == Group::Calls {
        muted(ui, "The game reported no field for these bytes.");
    } else if field.field.is_none() {
        muted(
            ui,
            "The trace lacks these bytes' fields: they are private, too old, or of a type that cannot be described.",
        );
    } else if row.group == Group::Actors {
        muted(ui, "Actors' fields are estimated from a sample of their frames.");
    }
}

fn show_row(ui: &mut Ui, model: &Model, table: &Table, row: &Row) {
    caption(ui, &row.name);
    if !row.category.is_of_observers() {
        show_costs(ui, table.rates_of(row), row.sums.wire - row.steady.wire);
    }
    if row.sums.raw > 0 {
        let [raw, encoded] =
            [row.sums.raw, row.sums.encoded].map(|bytes| units::bytes(bytes as f64));
        fact(ui, "Raw, then encoded", &format!("{raw}, {encoded}"));
    }
    muted(ui, meaning(model, row));
}

fn meaning(model: &Model, row: &Row) -> String {
    let index = match row.category {
        Category::Topic(Topic::Declared(index)) => index,
        Category::Overhead if model.origin().is_some() => {
            return "The bytes of the game's packets that it reported no message for.".into();
        }
        category => return meaning_of_built_in(category).into(),
    };
    if let Some(meaning) = meaning_of_foreign(row) {
        return meaning.into();
    }

    let Some(figures) = model.section_figures(index) else {
        return format!("One of the game's {}s.", row.group.word());
    };

    let audience =
        match model.manifest().and_then(|manifest| manifest.get(index)).map(|info| info.kind) {
            Some(TypeKind::Section(Scope::PerPlayer)) => "for each player",
            Some(TypeKind::Section(Scope::HostOnly)) => "that stays on the host",
            _ => "for everyone",
        };
    let size = units::bytes(figures.raw_bytes.into());
    let mean = units::bytes(figures.change_bytes as f64 / figures.changes.max(1) as f64);
    match figures.changes {
        0 => format!("A section of {size} {audience}. It has not changed."),
        changes => format!(
            "A section of {size} {audience}. It has had {}, of {mean} on average.",
            units::count(changes, "change")
        ),
    }
}

fn meaning_of_foreign(row: &Row) -> Option<&'static str> {
    Some(match (row.group, row.name.as_str()) {
        (Group::Ports, _) => "The game's packets. The bytes that could be named are in other rows.",
        (Group::Calls, _) => "One of the game's messages. Its count leaves out resends.",
        (Group::Transport, "ENet resends") => {
            "Reliable commands that were sent again, since no acknowledgement came in time."
        }
        (Group::Transport, "ENet duplicates") => {
            "Packets that the network repeated, or that were captured twice."
        }
        (Group::Transport, "ENet compressed") => {
            "Packets that cannot be read without the game's own compressor."
        }
        (Group::Transport, "ENet stray fragments") => {
            "Fragments that came without the first of their message."
        }
        (Group::Transport, "cut short") => "Bytes whose names the capture's snap length left out.",
        (Group::Transport, "not ENet") => {
            "Packets between the same sockets that do not have ENet's layout."
        }
        (Group::Transport, _) => "The netcode's own traffic.",
        _ => return None,
    })
}

fn meaning_of_built_in(category: Category) -> &'static str {
    match category {
        Category::Topic(Topic::Repeats) => {
            "Copies of commands and updates, sent while a link is losing packets."
        }
        Category::Topic(Topic::Framing) => "The tags, numbers and lengths around messages.",
        Category::Topic(Topic::Feed) => "The trace on its way to observers.",
        Category::Topic(Topic::Splitting) => {
            "The headers of packets that were too large for the provider, and went as two."
        }
        Category::Topic(Topic::Iroh) => {
            "iroh's own headers, acknowledgements and probes, around packets that cross the internet."
        }
        Category::Topic(Topic::Input) => "Movement, and acknowledgements of actors.",
        Category::Topic(Topic::Results) => "The answers to commands.",
        Category::Topic(Topic::Timings) => "Guests' reports of when things reached them.",
        Category::Topic(Topic::DormantActors) => {
            "The dormant actors, as sent to someone who joins."
        }
        Category::Topic(Topic::BattleStream) => {
            "Battles' snapshots and events, and guests' reports on them."
        }
        Category::Topic(Topic::ActionStream) => "The frames of action battles.",
        Category::Topic(_) => "The welcome, the lobby, chat, pings and hash confirmations.",
        Category::ObserversState => "The game and the lobby, as observers are sent them.",
        Category::ObserversOverhead => "Headers and acknowledgements on observers' links.",
        Category::Strangers => "Packets of handshakes, browsers and beacons.",
        Category::DroppedOnArrival => {
            "Packets that crossed the socket and were then dropped by the emulator."
        }
        Category::Headers => "28 bytes a packet on IPv4, and 48 on IPv6.",
        _ => {
            "Headers, encryption tags, acknowledgements and retransmissions. The Full cost column says what caused them."
        }
    }
}
