//! The top of the room: the party's game, large, and what the party waits for.

use egui::{Rect, RichText, Ui, vec2};
use partyline_inspector::view::{
    theme::{self, CONTROL_HEIGHT, GRID},
    widgets::{area, button},
};
use partyline_net::{Lobby, Role, Slot, Visibility};

use super::{PlayView, Request, Screen, covers, room::is_without_a_game};

/// From this height up, the game's name has the largest type.
const TALL: f32 = 180.0;

pub(super) fn show(
    ui: &mut Ui,
    height: f32,
    screen: &mut Screen,
    lobby: &Lobby,
    view: &dyn PlayView,
) {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), height));
    ui.painter().rect_filled(rect, theme::RADIUS + 4, theme::SURFACE);

    let name = lobby.game.as_ref().map_or("No game yet", |game| &game.name);
    let picture = Rect::from_min_size(rect.min, vec2(1.15 * height, height)).shrink(GRID);
    let sign = if lobby.game.is_some() { name } else { "?" };
    covers::paint_game(ui, picture, screen.controller, view, [lobby.game_id(), sign]);

    let text = rect.with_min_x(picture.right()).shrink2(vec2(2.0 * GRID, GRID));
    area(ui, text, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.add_space(((height - 140.0) / 3.0).max(0.0));
        show_title(ui, screen, lobby, name, if height >= TALL { 44.0 } else { theme::HEADING });
        ui.add(egui::Label::new(RichText::new(facts(lobby)).color(theme::MUTED)).truncate());
        if let Some(step) = next_step(screen, lobby) {
            ui.add(egui::Label::new(RichText::new(step).color(theme::ACCENT)).truncate());
        }
    });
}

/// Beside it is the way to another game, unless that is the main button.
fn show_title(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby, name: &str, size: f32) {
    let text = match screen.snapshot.role {
        _ if lobby.games.is_empty() || is_without_a_game(screen, lobby) => None,
        Some(Role::Host) => Some("Change game"),
        Some(Role::Guest) => Some("Suggest a game"),
        _ => None,
    };

    let sides = egui::Sides::new().height(CONTROL_HEIGHT).shrink_left().truncate();
    let (_, is_asked) = sides.show(
        ui,
        |ui| ui.label(RichText::new(name).size(size)),
        |ui| text.is_some_and(|text| button(ui, text).clicked()),
    );
    if is_asked {
        screen.requests.push(Request::OpenGamePicker);
    }
}

fn facts(lobby: &Lobby) -> String {
    let size = format!("{} of {}", lobby.players.len(), lobby.max_players);
    let parts = [
        if lobby.label.is_empty() { "Solo play" } else { &lobby.label },
        &lobby.map,
        if lobby.label.is_empty() { "" } else { &size },
        match lobby.visibility {
            Visibility::Worldwide => "open worldwide",
            Visibility::Public => "",
            Visibility::Friends => "friends only",
            Visibility::InviteOnly => "invite only",
        },
        if lobby.has_password { "password" } else { "" },
        if lobby.open_to_players { "" } else { "closed" },
    ];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" · ")
}

fn next_step(screen: &Screen, lobby: &Lobby) -> Option<String> {
    let me = screen.snapshot.me().filter(|_| screen.snapshot.is_multiplayer())?;
    let is_host = me.slot == Slot::HOST;
    let is_closed = screen.controller.launcher().is_some_and(|it| !it.profile().late_join);
    let guests = lobby.players.iter().filter(|it| it.slot != Slot::HOST && lobby.can_play(it));
    let waiting = guests.clone().filter(|player| !player.ready).count();

    Some(match lobby.game {
        None if is_host => "Choose a game when you like.".into(),
        None => "The host chooses a game. You can suggest one.".into(),
        _ if !lobby.can_play(me) => return None,
        _ if lobby.playing && is_closed => "Playing. Newcomers join the next round.".into(),
        _ if lobby.playing => "Playing. Friends can drop in.".into(),
        _ if lobby.players.len() == 1 => "Send your friends the invite.".into(),
        _ if !is_host && !me.ready => "Say when you are ready.".into(),
        _ if !is_host => "Waiting for the host to start.".into(),
        _ if guests.count() == 0 => "Nobody else can play this game yet.".into(),
        _ if waiting > 0 => format!("{waiting} not ready yet."),
        _ => "Everyone is ready.".into(),
    })
}
