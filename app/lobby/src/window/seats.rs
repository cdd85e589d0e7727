//! The seat cards and the choice of character.

use egui::{Align2, Id, Rect, Role, Sense, Ui, WidgetInfo, vec2};
use partyline_inspector::view::{
    theme::{self, BODY, GRID, LEAD},
    widgets::{self, text_in},
};
use partyline_net::{Lobby, Player, Presence, Slot};

use super::{PlayView, Request, Screen, party::PartyDialog};
use partyline_client::{Action, console::describe_obstacle, games::Round};

const CARDS: u8 = 4;

pub(super) fn columns(rect: Rect, count: usize) -> impl Iterator<Item = Rect> {
    let width = (rect.width() + GRID) / count as f32;
    (0..count).map(move |index| {
        Rect::from_min_size(
            rect.min + vec2(index as f32 * width, 0.0),
            vec2(width - GRID, rect.height()),
        )
    })
}

/// Whether four cards can show the party, with a free seat if it has one.
pub(super) fn fit(lobby: &Lobby) -> bool {
    let seats = lobby
        .game
        .as_ref()
        .map_or(lobby.max_players, |game| game.max_players.min(lobby.max_players));
    (seats <= CARDS || lobby.players.len() < CARDS.into())
        && lobby.players.iter().all(|player| player.slot.number() < CARDS)
}

pub(super) fn standing(
    screen: &Screen,
    lobby: &Lobby,
    player: &Player,
) -> (&'static str, egui::Color32) {
    let in_the_round =
        Round::of(screen.snapshot).and_then(|round| super::round::standing(round, player));
    let is_unable = Round::of(screen.snapshot)
        .and_then(|round| round.standing(player))
        .is_some_and(partyline_client::Standing::is_unable);

    match player.presence {
        Presence::Joining => ("Joining", theme::ACCENT),
        Presence::Away => ("Dropped, seat held", theme::DANGER),
        // The round knows more of why someone cannot play.
        _ if let Some(standing) = in_the_round.filter(|_| is_unable) => standing,
        _ if let Some(obstacle) = describe_obstacle(lobby, player) => {
            (obstacle, if player.has_game() { theme::MUTED } else { theme::DANGER })
        }
        _ if let Some(standing) = in_the_round => standing,
        _ if player.slot == Slot::HOST => ("Host", theme::GOOD),
        _ if lobby.game.is_none() => ("In the party", theme::GOOD),
        _ if player.spectating => ("Watching the battle", theme::ACCENT),
        _ if lobby.playing => ("Playing", theme::GOOD),
        _ if player.ready => ("Ready", theme::GOOD),
        _ => ("Not ready", theme::MUTED),
    }
}

pub(super) fn show_seats(
    ui: &mut Ui,
    rect: Rect,
    screen: &mut Screen,
    lobby: &Lobby,
    view: &dyn PlayView,
) {
    let mut vacancies = Vacancy::all(screen);
    let has_characters =
        screen.snapshot.manifest.as_ref().is_some_and(|manifest| !manifest.characters.is_empty());
    for (slot, card) in Slot::first(lobby.max_players).zip(columns(rect, CARDS.into())) {
        let painter = ui.painter().clone();
        let player = lobby.player(slot);
        let vacancy = if player.is_none() { vacancies.next() } else { None };
        let request = match &vacancy {
            Some(vacancy) => vacancy.request(),
            None => player.map(|it| Request::OpenPartyDialog(PartyDialog::Member(it.key))),
        };

        let sense = if request.is_some() { Sense::click() } else { Sense::hover() };
        let response = ui.interact(card, Id::unique(("seat", slot)), sense);
        let is_lit = request.is_some() && response.hovered();
        painter.rect_filled(
            card,
            theme::RADIUS,
            if is_lit { theme::RAISED } else { theme::SURFACE },
        );
        screen.requests.extend(request.filter(|_| response.clicked()));

        let inner = card.shrink(1.5 * GRID);
        let picture = inner.with_max_y(inner.bottom() - if has_characters { 84.0 } else { 57.0 });
        let line = |number: f32| {
            Rect::from_min_size(
                picture.left_bottom() + vec2(0.0, 4.0 + 27.0 * number),
                vec2(inner.width(), 27.0),
            )
        };

        let character = player.and_then(|player| player.character);
        let manifest = screen.snapshot.manifest.as_ref();
        let character_name = character
            .and_then(|id| manifest?.character(id))
            .map_or("", |character| &character.name);
        painter.rect_filled(picture, theme::RADIUS, theme::BACKDROP);

        let texts = match player {
            Some(player) => {
                if let Some(character) = character.filter(|_| screen.snapshot.world.is_some()) {
                    view.portrait(&painter.with_clip_rect(picture), picture, character);
                } else {
                    let initial: String =
                        player.name.chars().take(1).flat_map(char::to_uppercase).collect();
                    painter.rect_filled(
                        picture,
                        theme::RADIUS,
                        theme::slot_colour(slot).gamma_multiply(0.12),
                    );

                    text_in(
                        &painter,
                        picture,
                        Align2::CENTER_CENTER,
                        &initial,
                        theme::DISPLAY,
                        theme::slot_colour(slot),
                    );
                }

                painter.rect_filled(
                    picture.with_min_y(picture.bottom() - 4.0),
                    2,
                    theme::slot_colour(slot),
                );

                let (standing, colour) = standing(screen, lobby, player);
                [
                    (player.name.to_string(), theme::slot_colour(slot)),
                    (character_name.into(), theme::TEXT),
                    (standing.into(), colour),
                ]
            }
            None => {
                text_in(
                    &painter,
                    picture,
                    Align2::CENTER_CENTER,
                    if has_characters { "AI" } else { "+" },
                    theme::HEADING,
                    theme::MUTED.gamma_multiply(0.6),
                );
                let [title, detail] = vacancy.as_ref().map(Vacancy::words).unwrap_or_default();
                [(title, theme::MUTED), (String::new(), theme::MUTED), (detail, theme::ACCENT)]
            }
        };

        // In the corners, where no name can push them out.
        let ping = screen.snapshot.ping_ms(slot).filter(|_| player.is_some_and(Player::is_present));
        let corners = [
            (Align2::LEFT_TOP, (screen.snapshot.slot == Some(slot)).then(|| "You".to_owned())),
            (Align2::RIGHT_TOP, ping.map(|ms| format!("{ms} ms"))),
            (
                Align2::RIGHT_BOTTOM,
                ping.and(screen.snapshot.path(slot)).map(|path| path.to_string()),
            ),
        ];

        for (corner, text) in &corners {
            if let Some(text) = &text.as_ref() {
                text_in(
                    &painter,
                    picture.shrink2(vec2(6.0, 4.0)),
                    *corner,
                    text,
                    BODY,
                    theme::MUTED,
                );
            }
        }

        let shown = texts
            .iter()
            .enumerate()
            .filter(|(line, _)| has_characters || *line != 1)
            .map(|(_, text)| text);

        for (number, (text, colour)) in shown.enumerate() {
            text_in(
                &painter,
                line(number as f32),
                Align2::CENTER_CENTER,
                text,
                if number == 0 { LEAD } else { BODY },
                *colour,
            );
        }

        let label = format!(
            "Seat {slot}: {}",
            texts
                .iter()
                .map(|(text, _)| text.as_str())
                .chain(corners.iter().filter_map(|(_, text)| text.as_deref()))
                .filter(|text| !text.is_empty())
                .collect::<Vec<_>>()
                .join(", ")
        );

        let role = if response.sense.senses_click() { Role::Button } else { Role::Group };
        response.widget_info(|| WidgetInfo::labeled(role, true, &label));
    }
}

/// A seat with nobody in it.
#[derive(Clone)]
pub(super) enum Vacancy {
    HeldFor(String),
    Free { can_invite: bool },
}

impl Vacancy {
    /// Those that are held first, and then free ones without end.
    pub fn all(screen: &Screen) -> impl Iterator<Item = Self> + use<> {
        let invited = screen.snapshot.online.people.iter().filter(|person| person.is_invited);
        let held: Vec<_> = invited.map(|person| Self::HeldFor(person.name.to_string())).collect();
        let can_invite = screen.snapshot.role == Some(partyline_net::Role::Host);
        held.into_iter().chain(std::iter::repeat(Self::Free { can_invite }))
    }

    pub fn words(&self) -> [String; 2] {
        match self {
            Self::HeldFor(name) => ["Held seat".into(), format!("For {name}")],
            Self::Free { can_invite } => {
                ["Free seat", if *can_invite { "Invite someone" } else { "" }].map(Into::into)
            }
        }
    }

    pub fn request(&self) -> Option<Request> {
        matches!(self, Self::Free { can_invite: true }).then_some(Request::OpenInviting)
    }
}

pub(super) fn show_bot_button(ui: &mut Ui, screen: &mut Screen, lobby: &Lobby) {
    let game = screen.snapshot.world.as_ref().map(|world| world.game());
    let is_free = |slot: Slot| slot.number() < lobby.max_players && lobby.player(slot).is_none();
    let has_seat = game.is_some_and(|game| game.has_bot() && game.slots().any(is_free));
    if screen.snapshot.slot == Some(Slot::HOST)
        && has_seat
        && widgets::button(ui, "Add a bot").clicked()
    {
        screen.act(Action::AddBot);
    }
}

pub(super) fn show_characters(
    ui: &mut Ui,
    screen: &mut Screen,
    lobby: &Lobby,
    view: &dyn PlayView,
) {
    const HEIGHT: f32 = 64.0;
    let Some(manifest) = &screen.snapshot.manifest else {
        return;
    };

    let Some(me) = screen.snapshot.me() else {
        return;
    };

    for ids in manifest.character_ids().collect::<Vec<_>>().chunks(4) {
        let (_, row) = ui.allocate_space(vec2(ui.available_width(), HEIGHT));
        for (&id, rect) in ids.iter().zip(columns(row, 4)) {
            let Some(character) = manifest.character(id) else { continue };
            let holds = |player: &&Player| {
                player.character == Some(id)
                    && player.slot != me.slot
                    && !player.bot
                    && player.presence != Presence::Away
            };
            let holder = lobby.players.iter().find(holds);

            if widgets::tile(
                ui,
                Id::unique(("character", id)),
                rect,
                &format!("Play as {}", character.name),
                me.character == Some(id),
            )
            .clicked()
            {
                screen.act(Action::ChooseCharacter(id));
            }

            let picture = rect.with_max_x(rect.left() + HEIGHT).shrink(6.0);
            let text = rect.with_min_x(rect.left() + HEIGHT).shrink2(vec2(2.0, GRID));
            view.portrait(&ui.painter().with_clip_rect(picture), picture, id);
            text_in(
                ui.painter(),
                text,
                Align2::LEFT_TOP,
                &character.name,
                LEAD,
                if holder.is_some() { theme::MUTED } else { theme::TEXT },
            );

            let (detail, colour) = holder
                .map_or((&character.description, theme::MUTED), |holder| {
                    (&holder.name, theme::slot_colour(holder.slot))
                });
            text_in(ui.painter(), text, Align2::LEFT_BOTTOM, detail, BODY, colour);
        }
    }
}
