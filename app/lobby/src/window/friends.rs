//! The list of friends, and of people who could be.

use std::collections::HashMap;

use egui::{
    Align, Align2, Color32, Context, Layout, Rect, Role, ScrollArea, Sense, TextureHandle, Ui,
    WidgetInfo, vec2,
};
use partyline_inspector::view::{
    theme::{self, BODY, GRID, LEAD},
    widgets::{
        self, button, card_in, dialog, focus_by_default, heading, muted, primary, row, split_left,
        text_in,
    },
};
use partyline_net::{
    Slot, State,
    people::{Person, PersonId, Standing},
};

use super::{Request, Screen, joining};
use partyline_client::{Action, Towards, Who, controller::about};

const ROW_HEIGHT: f32 = 60.0;
const PICTURE: f32 = 44.0;

#[derive(Default)]
pub(super) struct Friends {
    avatars: HashMap<PersonId, TextureHandle>,
    /// Kept while the pointer is over the lists, so that no button moves under it.
    order: Vec<PersonId>,
}

fn act(screen: &mut Screen, towards: Towards, person: &Person) {
    screen.act(Action::Person(towards, Who::Id(person.id)));
}

fn seat_of(screen: &Screen, person: &Person) -> Option<Slot> {
    let players =
        &screen.snapshot.lobby.as_ref().filter(|_| screen.snapshot.is_multiplayer())?.players;
    players.iter().find(|player| PersonId::Key(player.key) == person.id).map(|player| player.slot)
}

impl Friends {
    pub fn show(&mut self, ui: &mut Ui, screen: &mut Screen) {
        let whole = ui.max_rect();
        let online = &screen.snapshot.online;
        let mut people: Vec<_> = online.people.iter().collect();
        if ui.rect_contains_pointer(whole)
            && ui.input(|input| input.pointer.time_since_last_movement() < 3.0)
        {
            people.sort_by_key(|person| {
                self.order.iter().position(|id| *id == person.id).unwrap_or(usize::MAX)
            });
        }

        self.order = people.iter().map(|person| person.id).collect();
        let (friends, others): (Vec<_>, Vec<_>) =
            people.into_iter().partition(|person| person.standing <= Standing::Friend);
        let (left, right) = split_left(whole, whole.width() * 0.55);
        card_in(ui, left, |ui| {
            heading(ui, "Friends");
            show_friend_link(ui, screen);
            if friends.is_empty() {
                widgets::empty_state(
                    ui,
                    "No friends yet",
                    "Add someone nearby or from a game, or paste their friend link here.",
                );
            }
            self.show_list(ui, screen, "friends", &friends, false);
        });

        card_in(ui, right, |ui| {
            heading(ui, "Nearby and recent");
            let controller = screen.controller;
            let mut preferences = controller.profile().preferences().clone();
            muted(
                ui,
                format!(
                    "You are {} · {}",
                    controller.session().name(),
                    PersonId::Key(controller.profile().key()).tag()
                ),
            );

            let switch_id = ui.next_auto_id();
            if widgets::switch(ui, &mut preferences.visible_nearby, "Show me nearby and to friends")
            {
                screen.act(Action::SetPreferences(Box::new(preferences.clone())));
            }

            match (others.is_empty(), preferences.visible_nearby) {
                (false, _) => self.show_list(ui, screen, "others", &others, false),
                (true, true) => widgets::empty_state(
                    ui,
                    "Nobody else is here",
                    "People appear when they open Partyline on this network.",
                ),
                (true, false) => widgets::empty_state(
                    ui,
                    "You are hidden",
                    "Show yourself to see your friends, and people on this network.",
                ),
            }
            if let Some(response) = ui.ctx().read_response(switch_id) {
                focus_by_default(response);
            }
        });
    }

    /// A brief list has only each person's main button.
    pub fn show_list(
        &mut self,
        ui: &mut Ui,
        screen: &mut Screen,
        name: &str,
        people: &[&Person],
        is_brief: bool,
    ) {
        ScrollArea::vertical().id_salt(name).auto_shrink([false, true]).show(ui, |ui| {
            for person in people {
                let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
                // A row beyond each edge is laid out too, for the keyboard to move to.
                if ui.clip_rect().expand(2.0 * ROW_HEIGHT).intersects(rect) {
                    self.show_row(ui, screen, rect, person, is_brief);
                }
            }
            widgets::keep_focus_in_view(ui);
        });
    }

    fn paint_picture(&mut self, ui: &Ui, rect: Rect, person: &Person, colour: Color32) {
        let painter = ui.painter();
        if let Some(avatar) = &person.avatar {
            let load = || {
                ui.ctx().load_texture(
                    "avatar",
                    egui::ColorImage::from_rgba_unmultiplied([32, 32], &avatar[..]),
                    Default::default(),
                )
            };
            egui::Image::new(&*self.avatars.entry(person.id).or_insert_with(load))
                .corner_radius(PICTURE / 2.0)
                .paint_at(ui, rect);
        } else {
            let initial: String =
                person.name.chars().take(1).flat_map(char::to_uppercase).collect();
            painter.circle_filled(rect.center(), PICTURE / 2.0, theme::HOVERED);
            painter.text(rect.center(), Align2::CENTER_CENTER, initial, theme::font(LEAD), colour);
        }

        if person.is_online {
            painter.circle(
                rect.right_bottom() - vec2(6.0, 6.0),
                7.0,
                theme::GOOD,
                (2.0, theme::RAISED),
            );
        }
    }

    fn show_row(
        &mut self,
        ui: &mut Ui,
        screen: &mut Screen,
        rect: Rect,
        person: &Person,
        is_brief: bool,
    ) {
        ui.painter().rect_filled(rect, theme::RADIUS, theme::RAISED.gamma_multiply(0.5));
        let inner = rect.shrink(GRID);
        let usual = if person.is_online { theme::TEXT } else { theme::MUTED };
        let colour = seat_of(screen, person).map_or(usual, theme::slot_colour);
        self.paint_picture(ui, inner.with_max_x(inner.left() + PICTURE), person, colour);

        let builder = egui::UiBuilder::new()
            .scope_id(egui::Id::unique(("person", person.id)))
            .max_rect(inner)
            .layout(Layout::right_to_left(Align::Center));
        let mut buttons = ui.new_child(builder);
        show_buttons(&mut buttons, screen, person, is_brief);

        let text = rect
            .shrink2(vec2(0.0, 5.0))
            .with_min_x(inner.left() + PICTURE + 1.5 * GRID)
            .with_max_x(buttons.min_rect().left() - GRID);

        let about = about(person);
        let is_notable = person.standing == Standing::Asking || person.is_invited;

        // Anyone can take a name, so a stranger has their key's tag where no name can hide or fake it.
        let detail = if person.standing == Standing::Friend {
            // The button to join says as much, and the game's name needs the room.
            about.strip_prefix("Hosting ").filter(|_| is_brief).unwrap_or(&about).into()
        } else {
            format!("{} · {about}", person.id.tag())
        };

        text_in(ui.painter(), text, Align2::LEFT_TOP, &person.name, LEAD, colour);
        text_in(
            ui.painter(),
            text,
            Align2::LEFT_BOTTOM,
            &detail,
            BODY,
            if is_notable { theme::ACCENT } else { theme::MUTED },
        );

        ui.interact(text, egui::Id::unique(("about", person.id)), Sense::hover()).widget_info(
            || WidgetInfo::labeled(Role::Label, true, format!("{}: {about}", person.name)),
        );
    }
}

fn show_friend_link(ui: &mut Ui, screen: &mut Screen) {
    let online = &screen.snapshot.online;
    if let Some(trouble) = &online.presence_trouble {
        ui.colored_label(theme::ACCENT, trouble.to_string());
    }

    if let Some(link) = &online.friend_link {
        if button(ui, "Copy my friend link").clicked() {
            screen.requests.push(Request::Copy(link.to_string()));
        }
    } else if !screen.controller.session().internet().relay.has_relays()
        && button(ui, "See friends in other homes").clicked()
    {
        super::internet::ask(screen);
    }
}

/// From right to left.
fn show_buttons(ui: &mut Ui, screen: &mut Screen, person: &Person, is_brief: bool) {
    let mut leftmost = None;
    let mut offer = |text: &str, is_main: bool| {
        let response =
            ui.push_id(text, |ui| if is_main { primary(ui, text) } else { button(ui, text) }).inner;
        response.widget_info(|| {
            WidgetInfo::labeled(Role::Button, true, format!("{text} {}", person.name))
        });
        leftmost.insert(response).clicked()
    };

    if matches!(person.id, PersonId::Key(_))
        && !is_brief
        && person.standing != Standing::Blocked
        && offer("More", false)
    {
        screen.requests.push(Request::AskAbout(person.id));
    }

    let is_seated = seat_of(screen, person).is_some();
    let has_room = !is_brief || person.session.is_none();
    let can_invite = person.is_online
        && !person.is_invited
        && !is_seated
        && has_room
        && matches!(screen.snapshot.state, State::Idle | State::Hosting);
    let offers: &[_] = match person.standing {
        Standing::Asking => {
            &[("Decline", Towards::Unfriend, false), ("Accept", Towards::Befriend, true)]
        }
        Standing::Friend if can_invite => &[("Invite", Towards::Invite, person.session.is_none())],
        Standing::Friend => &[],
        Standing::Asked => &[("Cancel", Towards::Unfriend, false)],
        Standing::Blocked => &[("Unblock", Towards::Unfriend, false)],
        _ => &[("Add", Towards::Befriend, false)],
    };

    for &(text, towards, is_main) in offers {
        if offer(text, is_main) {
            act(screen, towards, person);
        }
    }

    if let Some(session) = person.session.as_ref().filter(|_| offer("Join", true)) {
        joining::join(screen, session.clone(), false, false);
    }
    if let Some(response) = leftmost {
        focus_by_default(response);
    }
}

/// Returns whether it was closed.
pub(super) fn show_more(context: &Context, screen: &mut Screen, id: PersonId) -> bool {
    let Some(person) = screen.snapshot.online.people.iter().find(|person| person.id == id) else {
        return true;
    };

    let mut is_done = false;
    let escaped = dialog(context, &person.name, 560.0, |ui| {
        ui.label(format!(
            "Their tag is {}. It comes from their key, and their own Friends tab shows it.",
            id.tag()
        ));

        muted(ui, "Someone who is blocked cannot see you or enter your sessions.");
        row(ui, |ui| {
            let offers = [("Remove friend", Towards::Unfriend), ("Block", Towards::Block)];
            for (text, towards) in
                offers.into_iter().skip(usize::from(person.standing != Standing::Friend))
            {
                if button(ui, text).clicked() {
                    act(screen, towards, person);
                    is_done = true;
                }
            }
            is_done |= focus_by_default(button(ui, "Close")).clicked();
        });
    });
    is_done || escaped
}

/// Asks about the first invitation that is open.
pub(super) fn show_invitation(context: &Context, screen: &mut Screen) {
    let Some(invitation) = screen.snapshot.online.invitations.first() else { return };
    let mut answer = None;
    let escaped = dialog(context, "An invitation", 520.0, |ui| {
        widgets::lead(
            ui,
            format!(
                "{} invites you to play {}",
                invitation.name,
                invitation.game.as_deref().unwrap_or_default()
            )
            .trim_end(),
        );
        ui.label(format!("A seat is held for you in {}.", invitation.label));

        let cost = joining::cost_of_leaving(screen.snapshot);
        if let Some(cost) = cost {
            muted(ui, cost);
        }
        ui.add_space(GRID);
        row(ui, |ui| {
            let [accept, decline] = [primary(ui, "Accept"), button(ui, "Decline")];
            answer = accept
                .clicked()
                .then_some(Towards::Accept)
                .or(decline.clicked().then_some(Towards::Decline));
            focus_by_default(if cost.is_some() { decline } else { accept });
        });
    });

    if let Some(answer) = answer.or(escaped.then_some(Towards::Decline)) {
        screen.act(Action::Person(answer, Who::Id(invitation.from)));
    }
}
