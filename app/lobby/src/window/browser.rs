//! The session browser.

use egui::{Align2, Id, Rect, RichText, ScrollArea, TextEdit, Ui, vec2};
use partyline_inspector::{
    model::units,
    view::{
        theme::{self, BODY, CONTROL_HEIGHT, GRID},
        widgets::{
            self, area, button, card_in, choice, field, focus_by_default, heading, muted, primary,
            row, split_left, split_top, text_in,
        },
    },
};
use partyline_net::{Denial, Listing, PlayerKey, SessionError, Snapshot, State};

use super::{Request, Screen, hints::Situation, joining::join};
use partyline_client::Button;

/// Each column's title, and its share of the width.
const COLUMNS: [(&str, f32); 6] = [
    ("Label", 0.26),
    ("Game", 0.2),
    ("Map", 0.14),
    ("Players", 0.1),
    ("Ping", 0.11),
    ("Status", 0.19),
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Sort {
    #[default]
    Ping,
    Label,
    Players,
}

#[derive(Default)]
pub(super) struct Browser {
    observing: bool,
    filter: String,
    open_only: bool,
    sort: Sort,
    /// Sorted again only when a session comes or goes, so that rows hold still as pings change.
    order: Vec<PlayerKey>,
    selected: Option<PlayerKey>,
    address: String,
    mistake: Option<String>,
}

fn row_id(listing: &Listing) -> Id {
    Id::unique(("session", listing.key))
}

pub(super) fn brief(obstacle: &SessionError) -> &'static str {
    match obstacle {
        SessionError::Full => "Full",
        SessionError::InBattle => "In battle",
        SessionError::Version(_) => "Incompatible",
        SessionError::OtherGame(_) => "No profile",
        SessionError::Denied(Denial::Banned) => "Banned",
        SessionError::Denied(Denial::ClosedToPlayers | Denial::ClosedToObservers) => "Closed",
        _ => "Not admitted",
    }
}

/// A card for each member, and for the free seats among the first four, two to a row. A listing has names alone, so no colour is a player's.
fn show_seats(ui: &mut Ui, listing: &Listing) {
    let gap = theme::GRID;
    let seats = listing.roster.len().max(listing.max_players.min(4).into());
    let size = egui::vec2((ui.available_width() - gap) / 2.0, theme::CONTROL_HEIGHT);
    let (id, all) = ui.allocate_space(egui::vec2(
        ui.available_width(),
        seats.div_ceil(2) as f32 * (size.y + gap) - gap,
    ));

    for seat in 0..seats {
        let place =
            egui::vec2((seat % 2) as f32, (seat / 2) as f32) * (size + egui::Vec2::splat(gap));
        let card = Rect::from_min_size(all.min + place, size);
        let name = listing.roster.get(seat);
        let (text, colour, fill) = name
            .map_or(("Free seat", theme::MUTED, theme::BACKDROP), |name| {
                (name.as_str(), theme::TEXT, theme::RAISED)
            });

        ui.painter().rect_filled(card, theme::RADIUS, fill);
        widgets::text_in(
            ui.painter(),
            card.shrink(gap),
            egui::Align2::CENTER_CENTER,
            text,
            theme::BODY,
            colour,
        );

        ui.interact(card, id.with(seat), egui::Sense::hover())
            .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Label, true, text));
    }
}

fn paint_columns(ui: &Ui, rect: Rect, cells: [(&str, egui::Color32); 6]) {
    let inner = rect.shrink2(vec2(1.5 * GRID, 0.0));
    let mut left = 0.0;
    for ((text, colour), (_, share)) in cells.into_iter().zip(COLUMNS) {
        let cell = Rect::from_min_size(
            inner.left_top() + vec2(left, 0.0),
            vec2(inner.width() * share - GRID, inner.height()),
        );
        text_in(ui.painter(), cell, Align2::LEFT_CENTER, text, BODY, colour);
        left += inner.width() * share;
    }
}

impl Browser {
    pub fn open(&mut self, observing: bool) {
        self.observing = observing;
        self.mistake = None;
        self.selected = None;
    }

    pub fn situation(&self, focused: Option<Id>, snapshot: &Snapshot) -> Situation {
        let selected =
            snapshot.online.sessions.iter().find(|listing| Some(listing.key) == self.selected);
        let row = selected
            .filter(|listing| focused == Some(row_id(listing)) && self.obstacle(listing).is_none());
        Situation::Browser {
            enter_does: row.map(|_| if self.observing { "Observe" } else { "Join" }),
            can_observe: !self.observing
                && selected.is_some_and(|listing| listing.cannot_observe.is_none()),
        }
    }

    fn obstacle<'a>(&self, listing: &'a Listing) -> Option<&'a SessionError> {
        if self.observing { listing.cannot_observe.as_ref() } else { listing.cannot_play.as_ref() }
    }

    fn arrange<'a>(&mut self, sessions: &'a [Listing]) -> Vec<&'a Listing> {
        if self.order.len() != sessions.len()
            || sessions.iter().any(|listing| !self.order.contains(&listing.key))
        {
            let mut sorted: Vec<_> = sessions.iter().collect();
            sorted.sort_by_key(|listing| {
                let rank = match self.sort {
                    Sort::Ping => listing.quality.ping_ms as i64,
                    Sort::Label => 0,
                    Sort::Players => -(listing.roster.len() as i64),
                };
                (!listing.is_friend, rank, listing.label.to_lowercase())
            });
            self.order = sorted.into_iter().map(|listing| listing.key).collect();
        }

        let filter = self.filter.trim().to_lowercase();
        let matches = |listing: &Listing| {
            [&listing.label, &listing.game_name, &listing.map]
                .into_iter()
                .chain(&listing.roster)
                .any(|text| text.to_lowercase().contains(&filter))
        };

        let ordered =
            self.order.iter().filter_map(|key| sessions.iter().find(|listing| listing.key == *key));
        ordered
            .filter(|listing| {
                matches(listing) && !(self.open_only && self.obstacle(listing).is_some())
            })
            .collect()
    }

    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let sessions = &screen.snapshot.online.sessions;
        let whole = ui.max_rect();
        let (left, right) = split_left(whole, whole.width() - 400.0);
        let (top, bottom) = split_top(right, right.height() - 200.0);
        let listed = self.arrange(sessions);
        self.selected.take_if(|_| listed.is_empty());

        let selected = listed
            .iter()
            .find(|listing| Some(listing.key) == self.selected)
            .or(listed.first())
            .copied();

        card_in(ui, left, |ui| {
            self.show_header(ui, screen, listed.is_empty());
            match (listed.is_empty(), sessions.is_empty()) {
                (true, true) => widgets::empty_state(
                    ui,
                    "No session nearby yet",
                    "One appears here as soon as someone on this network hosts.",
                ),
                (true, false) => widgets::empty_state(
                    ui,
                    "No session matches",
                    "Clear the filter, or show the ones that are not open.",
                ),
                (false, _) => self.show_list(ui, screen, &listed, selected),
            }
        });

        card_in(ui, top, |ui| match selected {
            Some(listing) => self.show_details(ui, screen, listing),
            None => widgets::empty_state(
                ui,
                "No session selected",
                "Its players and progress show here.",
            ),
        });
        card_in(ui, bottom, |ui| self.show_address(ui, screen));
    }

    fn show_header(&mut self, ui: &mut Ui, screen: &mut Screen, is_empty: bool) {
        row(ui, |ui| {
            let back = button(ui, "Back");
            if is_empty && ui.memory(|memory| memory.focused().is_none()) {
                focus_by_default(back.clone());
            } else if !is_empty && self.selected.is_none() && back.has_focus() {
                // The first session to turn up takes the focus, so that Enter joins it.
                back.surrender_focus();
            }

            if back.clicked() {
                screen.requests.push(Request::Back);
            }
            if button(ui, "Host one").clicked() || screen.shortcut == Some(Button::Y) {
                screen.requests.push(Request::OpenHostForm { solo: false, game: None });
            }

            ui.add_space(GRID);
            heading(ui, if self.observing { "Sessions to observe" } else { "Sessions nearby" });
        });

        row(ui, |ui| {
            field(
                ui,
                "Filter",
                210.0,
                TextEdit::singleline(&mut self.filter).hint_text("Filter").char_limit(64),
            );

            widgets::switch(ui, &mut self.open_only, "Open only");
            ui.add_space(GRID);
            muted(ui, "Sort by");
            if choice(
                ui,
                &mut self.sort,
                [(Sort::Ping, "Ping"), (Sort::Label, "Label"), (Sort::Players, "Players")],
            ) {
                self.order.clear();
            }
        });
    }

    fn show_list(
        &mut self,
        ui: &mut Ui,
        screen: &mut Screen,
        listed: &[&Listing],
        selected: Option<&Listing>,
    ) {
        let (_, titles) = ui.allocate_space(vec2(ui.available_width(), 4.0 * GRID));
        paint_columns(ui, titles, COLUMNS.map(|(title, _)| (title, theme::MUTED)));
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for listing in listed {
                let obstacle = self.obstacle(listing);
                let (status, colour) = match obstacle {
                    Some(obstacle) => (brief(obstacle), theme::DANGER),
                    None if listing.has_password => ("Password", theme::ACCENT),
                    None if listing.in_battle && !self.observing => {
                        ("Battle: spectate", theme::ACCENT)
                    }
                    None if listing.is_friend => (
                        if listing.playing { "Friend, playing" } else { "Friend, in lobby" },
                        theme::GOOD,
                    ),
                    None => (
                        if listing.playing { "Open, playing" } else { "Open, in lobby" },
                        theme::GOOD,
                    ),
                };

                let players = format!("{}/{}", listing.roster.len(), listing.max_players);
                let ping = units::milliseconds(listing.quality.ping_ms);
                let (_, rect) = ui.allocate_space(vec2(ui.available_width(), CONTROL_HEIGHT + 4.0));
                let is_selected = selected.is_some_and(|selected| selected.key == listing.key);
                let label = format!("{}, {players}, {status}", listing.label);
                let mut response = widgets::tile(ui, row_id(listing), rect, &label, is_selected);
                let [strong, weak] = [theme::TEXT, theme::MUTED];

                paint_columns(
                    ui,
                    rect,
                    [
                        (&listing.label, strong),
                        (&listing.game_name, weak),
                        (&listing.map, weak),
                        (&players, strong),
                        (&ping, strong),
                        (status, colour),
                    ],
                );

                if is_selected {
                    response = focus_by_default(response);
                }
                if response.clicked() || response.has_focus() || self.selected.is_none() {
                    self.selected = Some(listing.key);
                }

                if widgets::opened(&response) && obstacle.is_none() {
                    join(screen, listing.target.clone(), self.observing, listing.has_password);
                }
            }
            widgets::keep_focus_in_view(ui);
        });
    }

    fn show_details(&self, ui: &mut Ui, screen: &mut Screen, listing: &Listing) {
        let (text, buttons) =
            split_top(ui.max_rect(), ui.max_rect().height() - CONTROL_HEIGHT - 2.0 * GRID);
        area(ui, text, |ui| {
            ScrollArea::vertical().show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 6.0;
                heading(ui, &listing.label);
                if let Some(obstacle) = self.obstacle(listing) {
                    ui.label(RichText::new(obstacle.to_string()).color(theme::DANGER));
                } else if listing.lacks_game.is_some() && !self.observing {
                    let words = "You lack this game, or this version of it. You can join, chat, and suggest another.";
                    ui.label(RichText::new(words).color(theme::ACCENT));
                }

                let version = if listing.game_id == partyline_net::NO_GAME { "" } else { &listing.version };
                muted(
                    ui,
                    format!("{} {version} · {}", listing.game_name, listing.map)
                        .trim_end_matches([' ', '·']),
                );

                ui.label(listing.score_line.as_str());
                ui.separator();
                show_seats(ui, listing);
                ui.separator();

                let quality = listing.quality;
                muted(
                    ui,
                    format!(
                        "Running for {}. Observers: {}",
                        units::clock(listing.running.as_secs()),
                        listing.observers
                    ),
                );

                muted(
                    ui,
                    format!(
                        "Ping {}, jitter {}, loss {:.0} %",
                        units::milliseconds(quality.ping_ms),
                        units::milliseconds(quality.jitter_ms),
                        quality.loss_percent
                    ),
                );

                // An account's address is made up, and would mean nothing to a player.
                let account = partyline_net::provider::Account::at(listing.address);
                muted(
                    ui,
                    account.map_or_else(
                        || listing.address.to_string(),
                        |account| format!("Through {}", account.service()),
                    ),
                );
            });
        });

        area(ui, buttons, |ui| {
            row(ui, |ui| {
                for (text, observe, obstacle) in [
                    ("Join", false, &listing.cannot_play),
                    ("Observe", true, &listing.cannot_observe),
                ] {
                    let style = if observe == self.observing { primary } else { button };
                    let has_shortcut =
                        observe && obstacle.is_none() && screen.shortcut == Some(Button::X);
                    if ui.add_enabled_ui(obstacle.is_none(), |ui| style(ui, text)).inner.clicked()
                        || has_shortcut
                    {
                        join(screen, listing.target.clone(), observe, listing.has_password);
                    }
                }
            });
        });
    }

    fn show_address(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let edit = TextEdit::singleline(&mut self.address)
            .hint_text("Invite, code or address")
            .char_limit(1000);
        let address = field(ui, "Address or invite", ui.available_width(), edit);
        if address.changed() || screen.snapshot.state == State::Joining {
            self.mistake = None;
        }

        if widgets::entered(&address)
            | button(ui, if self.observing { "Observe there" } else { "Go there" }).clicked()
        {
            match self.address.parse() {
                Ok(target) => join(screen, target, self.observing, false),
                Err(_) if self.address.trim().is_empty() => {
                    self.mistake =
                        Some("Paste an invite, or type a code or an address first.".into());
                }
                Err(error) => self.mistake = Some(error.to_string()),
            }
        }

        match &self.mistake {
            Some(mistake) => ui.label(RichText::new(mistake).color(theme::DANGER)),
            None => muted(
                ui,
                "For a private session, or one on another network. Ask its host for an invite.",
            ),
        };
    }
}
