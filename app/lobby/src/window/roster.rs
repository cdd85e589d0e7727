//! The members of a party that is too large for seat cards, and what can be done about a member.

use egui::{Align2, Context, Id, Ui, vec2};
use partyline_client::{Action, Towards, Who, controller::successors};
use partyline_inspector::view::{
    theme::{self, BODY, GRID},
    widgets::{button, dialog, focus_by_default, muted, row, text_in, tile, wide_button, width_of},
};
use partyline_net::{
    Lobby, Path, Player, PlayerKey, Role, Slot,
    people::{PersonId, Standing},
};

use super::{
    Request, Screen,
    party::PartyDialog,
    seats::{Vacancy, columns, standing},
};

const ROW_HEIGHT: f32 = 52.0;
const NARROWEST_TILE: f32 = 200.0;

pub(super) fn show(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    let count = ((ui.available_width() / NARROWEST_TILE) as usize).clamp(1, 4);
    let free = usize::from(lobby.max_players).saturating_sub(lobby.players.len());
    let mut vacancies: Vec<_> = Vacancy::all(screen).take(free).collect();

    // One free seat stands for all, where it can be used.
    let held = vacancies.iter().filter(|it| matches!(it, Vacancy::HeldFor(_))).count();
    vacancies.truncate(held + usize::from(screen.snapshot.role == Some(Role::Host)));

    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = GRID / 2.0;
        let mut places = Vec::new();
        for _ in 0..(lobby.players.len() + vacancies.len()).div_ceil(count) {
            places.extend(columns(
                ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT)).1,
                count,
            ));
        }

        for (player, rect) in lobby.players.iter().zip(&places) {
            show_member(ui, *rect, screen, lobby, player);
        }
        for (position, (vacancy, rect)) in
            vacancies.iter().zip(&places[lobby.players.len()..]).enumerate()
        {
            let [title, detail] = vacancy.words();
            if tile(
                ui,
                Id::unique(("vacancy", position)),
                *rect,
                &format!("{title}, {detail}"),
                false,
            )
            .clicked()
            {
                screen.requests.extend(vacancy.request());
            }

            let inner = rect.shrink2(vec2(1.5 * GRID, 3.0));
            text_in(ui.painter(), inner, Align2::LEFT_TOP, &title, BODY, theme::MUTED);
            text_in(ui.painter(), inner, Align2::LEFT_BOTTOM, &detail, BODY, theme::ACCENT);
        }
    });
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

    // A tile has little room, so the LAN gives way to a long word.
    let has_room = width_of(painter, words) + 56.0 < inner.width();
    let path =
        ping.and(screen.snapshot.path(player.slot)).filter(|path| has_room || *path != Path::Lan);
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
        snapshot.online.people.iter().find(|it| it.id == PersonId::Key(key)).and_then(
            |it| match it.standing {
                Standing::Friend => Some("Friend".into()),
                Standing::Asked => Some("Asked to be friends".into()),
                _ => None,
            },
        ),
    ];
    let may_remove = snapshot.role == Some(Role::Host) && player.slot != Slot::HOST;
    let id = PersonId::Key(key);
    let person = snapshot.online.people.iter().find(|person| person.id == id);
    let relation = person.map(|person| person.standing);
    let choices = [
        (
            matches!(relation, Some(Standing::Nearby | Standing::Recent | Standing::Asking)),
            if relation == Some(Standing::Asking) {
                "Accept as a friend"
            } else {
                "Add as a friend"
            },
            Action::Person(Towards::Befriend, Who::Id(id)),
        ),
        (
            may_remove && player.is_present() && screen.controller.launcher().is_some(),
            "Offer your profile",
            Action::OfferProfile(vec![player.slot]),
        ),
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
