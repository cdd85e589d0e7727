//! The members of a party that is too large for seat cards, and what a host can do about one.

use egui::{Align2, Context, Id, Ui, vec2};
use partyline_client::{Action, controller::successors};
use partyline_inspector::view::{
    theme::{self, BODY, GRID},
    widgets::{button, dialog, focus_by_default, muted, row, text_in, tile, wide_button, width_of},
};
use partyline_net::{Lobby, Path, Player, PlayerKey, Role, Slot};

use super::{
    Request, Screen,
    party::PartyDialog,
    seats::{columns, standing},
};

const ROW_HEIGHT: f32 = 52.0;
const NARROWEST_TILE: f32 = 200.0;

pub(super) fn show(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    let count = ((ui.available_width() / NARROWEST_TILE) as usize).clamp(1, 4);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = GRID / 2.0;
        for players in lobby.players.chunks(count) {
            let (_, line) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
            for (player, rect) in players.iter().zip(columns(line, count)) {
                show_member(ui, rect, screen, lobby, player);
            }
        }
    });

    let game = screen.snapshot.world.as_ref().map(|world| world.game());
    let is_free = |slot: Slot| slot.number() < lobby.max_players && lobby.player(slot).is_none();
    let has_seat_for_a_bot = game.is_some_and(|game| game.has_bot() && game.slots().any(is_free));
    if screen.snapshot.slot == Some(Slot::HOST)
        && has_seat_for_a_bot
        && button(ui, "Add a bot").clicked()
    {
        screen.act(Action::AddBot);
    }
}

fn show_member(ui: &mut Ui, rect: egui::Rect, screen: &mut Screen, lobby: &Lobby, player: &Player) {
    let (words, colour) = standing(screen, lobby, player);
    let is_me = screen.snapshot.slot == Some(player.slot);
    let ping = screen.snapshot.ping_ms(player.slot).filter(|_| player.is_present());
    let corner =
        if is_me { "You".into() } else { ping.map(|ms| format!("{ms} ms")).unwrap_or_default() };

    let label = format!("Seat {}: {}, {words}", player.slot, player.name);
    if tile(ui, Id::unique(("member", player.key)), rect, &label, false).clicked() {
        screen.requests.push(Request::OpenPartyDialog(PartyDialog::Member(player.key)));
    }

    let painter = ui.painter();
    let inner = rect.shrink2(vec2(1.5 * GRID, 3.0));
    let name = inner.with_max_x(inner.right() - width_of(painter, &corner) - GRID);
    text_in(painter, name, Align2::LEFT_TOP, &player.name, BODY, theme::slot_colour(player.slot));
    text_in(painter, inner, Align2::RIGHT_TOP, &corner, BODY, theme::MUTED);

    // A tile has little room, and the LAN is no news.
    let path = ping.and(screen.snapshot.path(player.slot)).filter(|path| *path != Path::Lan);
    let path = path.map(|path| path.to_string()).unwrap_or_default();
    let rest = inner.with_max_x(inner.right() - width_of(painter, &path));
    text_in(painter, rest, Align2::LEFT_BOTTOM, words, BODY, colour);
    text_in(painter, inner, Align2::RIGHT_BOTTOM, &path, BODY, theme::MUTED);
}

/// Returns whether it was closed.
pub(super) fn show_details(context: &Context, screen: &mut Screen, key: PlayerKey) -> bool {
    let snapshot = screen.snapshot;
    let Some(lobby) = &snapshot.lobby else { return true };
    let Some(player) = lobby.players.iter().find(|player| player.key == key) else { return true };

    let character = player.character.and_then(|id| snapshot.manifest.as_ref()?.character(id));
    let facts = [
        Some(format!("Slot {}", player.slot)),
        character.map(|character| character.name.to_string()),
        Some(standing(screen, lobby, player).0.into()),
        snapshot.path(player.slot).map(|path| path.to_string()),
    ];
    let may_remove = snapshot.role == Some(Role::Host) && player.slot != Slot::HOST;
    let choices = [
        (
            successors(snapshot).any(|other| other.key == key),
            "Make them the host",
            Action::HandOver { to: Some(player.name.to_string()), then: None },
        ),
        (may_remove, if player.bot { "Remove bot" } else { "Kick" }, Action::Kick(player.slot)),
        (may_remove && !player.bot, "Ban", Action::Ban(player.slot)),
    ];

    let mut is_done = false;
    let escaped = dialog(context, &player.name, 520.0, |ui| {
        muted(ui, Vec::from_iter(facts.into_iter().flatten()).join(" · "));
        for (_, text, action) in choices.into_iter().filter(|(applies, ..)| *applies) {
            if wide_button(ui, text).clicked() {
                screen.act(action);
                is_done = true;
            }
        }
        row(ui, |ui| is_done |= focus_by_default(button(ui, "Close")).clicked());
    });
    is_done || escaped
}
