//! Screens that are one player's own: the party, the shop and the code lock.

use egui::{Align2, Event, Key, RichText, Ui};
use partyline_game::{
    actors::{Bearing, Hat, Held},
    commands::{Buy, EnterCode, Equip, GiveOrder, SHOP, SwitchLeader, Worn},
    content::{ItemKind, content},
    state::{Journal, Member, Order, Party, Story},
};
use partyline_inspector::view::{
    theme,
    widgets::{self, button, choice, heading, muted, primary, row},
};
use partyline_net::OrLog;
use partyline_net::{CharacterId, Choice, Choose, ToActor, coop::screen};

use super::{
    Now,
    cards::{claim_focus, claim_focus_if, in_the_middle},
    controls,
};

#[derive(Default)]
pub struct Panels {
    pub party_is_open: bool,
    shown_member: Option<CharacterId>,
    dials: [u16; 3],
}

fn titled(ui: &mut Ui, title: &str, content: impl FnOnce(&mut Ui)) {
    row(ui, |ui| {
        let used = muted(ui, title).rect.width();
        ui.add_space((88.0 - used).max(0.0));
        content(ui);
    });
}

impl Panels {
    /// Returns whether one is open.
    pub fn show(&mut self, ui: &Ui, now: Now) -> bool {
        match now.snapshot.slot.and_then(|slot| screen::current(now.world, slot)) {
            Some(open) if open.name == SHOP => {
                in_the_middle(ui, now, "shop", 520.0, |ui| show_shop(ui, now));
            }
            Some(_) => in_the_middle(ui, now, "lock", 304.0, |ui| self.show_lock(ui, now)),
            None if self.party_is_open => {
                in_the_middle(ui, now, "party", 720.0, |ui| self.show_party(ui, now));
            }
            None => {
                self.shown_member = None;
                return false;
            }
        }
        true
    }

    fn show_lock(&mut self, ui: &mut Ui, now: Now) {
        heading(ui, "Code lock");
        muted(
            ui,
            now.world.get::<Story>().code.map_or("Someone must know the code.".into(), |code| {
                format!("Odo said {code}. Type it, or turn the dials.")
            }),
        );

        let digit = |event: &Event| {
            if let Event::Key { key, pressed: true, .. } = event {
                Some(*key).filter(|key| (Key::Num0..=Key::Num9).contains(key))
            } else {
                None
            }
        };
        for key in ui.input(|input| input.events.iter().filter_map(digit).collect::<Vec<_>>()) {
            self.dials = [self.dials[1], self.dials[2], key as u16 - Key::Num0 as u16];
        }

        row(ui, |ui| {
            for (number, dial) in (1..).zip(&mut self.dials) {
                let response = ui.add(
                    egui::Button::new(RichText::new(dial.to_string()).size(theme::DISPLAY))
                        .min_size(egui::vec2(94.0, 96.0)),
                );
                response.widget_info(|| {
                    egui::WidgetInfo::labeled(
                        egui::Role::Button,
                        true,
                        format!("Dial {number}: {dial}"),
                    )
                });

                if response.clicked() {
                    *dial = (*dial + 1) % 10;
                }
            }
        });

        row(ui, |ui| {
            if claim_focus(primary(ui, "Try it")).clicked() {
                now.session
                    .submit(&EnterCode(self.dials.iter().fold(0, |code, digit| code * 10 + digit)));
            }
            if button(ui, "Close").clicked() {
                now.session.submit(&screen::Close);
            }
        });
    }

    fn show_party(&mut self, ui: &mut Ui, now: Now) {
        let party = now.world.get::<Party>();
        let mine = now.snapshot.me().and_then(|me| me.character);
        let mut shown = self.shown_member.or(mine).unwrap_or(CharacterId(0));
        row(ui, |ui| {
            heading(ui, "Party");
            ui.add_space(theme::GRID);

            let name =
                |id, name| format!("{name}{}", if party.leader == id { " (leads)" } else { "" });
            choice(
                ui,
                &mut shown,
                (0..)
                    .map(CharacterId)
                    .zip(&content().story.members)
                    .map(|(id, member)| (id, name(id, &member.name))),
            );
        });

        self.shown_member = Some(shown);
        // Beside the longest row of choices, if there is room.
        let picture = Align2::RIGHT_TOP
            .anchor_size(ui.available_rect_before_wrap().right_top(), egui::vec2(168.0, 200.0));
        if ui.available_width() > 700.0 {
            ui.painter().rect_filled(picture, theme::RADIUS, theme::BACKDROP);
            super::figures::portrait(
                &ui.painter().with_clip_rect(picture.intersect(ui.clip_rect())),
                picture,
                shown,
            );
        }

        if let Some(member) = party.member(shown) {
            show_member(ui, now, shown, member, Some(shown) == mine);
        }

        let keys = content()
            .story
            .items
            .iter()
            .filter(|item| item.kind == ItemKind::Key && party.items.contains(&item.id));

        muted(
            ui,
            format!(
                "Carried: {}",
                keys.map(|item| item.name.clone())
                    .chain([format!("{} gold", party.gold)])
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
        );

        if let Some(last) =
            now.snapshot.slot.and_then(|slot| now.world.personal::<Journal>(slot).0.last())
        {
            muted(ui, format!("Your latest find: {last}"));
        }

        muted(ui, controls::more_keys(ui.ctx()));
        row(ui, |ui| {
            self.party_is_open &= !claim_focus(primary(ui, "Close")).clicked();
            if button(ui, "Next leader").clicked() {
                now.session.submit(&SwitchLeader);
            }
        });
    }
}

fn pick<V: Choice + PartialEq + Copy>(ui: &mut Ui, now: Now, title: &str, options: &[(V, &str)]) {
    let Some(mut value) =
        now.snapshot.my_pawn().and_then(|pawn| now.world.value::<V>(pawn)).copied()
    else {
        return;
    };

    titled(ui, title, |ui| {
        if choice(ui, &mut value, options.iter().copied()) {
            now.session.submit(&Choose(value));
        }
    });
}

/// Everything can be tried on anyone. What the co-op rules forbid, the host refuses with its reason.
fn show_member(ui: &mut Ui, now: Now, id: CharacterId, member: &Member, is_mine: bool) {
    for (title, kind, worn) in
        [("Charm", ItemKind::Charm, &member.charm), ("Pact", ItemKind::Pact, &member.pact)]
    {
        titled(ui, title, |ui| {
            let owned = content().story.items.iter().filter(|item| {
                item.kind == kind && now.world.get::<Party>().items.contains(&item.id)
            });
            let named = owned.map(|item| {
                (
                    Some(item.id.as_str()),
                    item.skill
                        .as_ref()
                        .map_or(item.name.clone(), |skill| format!("{}: {skill}", item.name)),
                )
            });

            let mut worn = worn.as_deref();
            if choice(ui, &mut worn, [(None, "None".into())].into_iter().chain(named)) {
                let item = worn.map(Into::into);
                now.session.submit(&Equip(
                    id,
                    if kind == ItemKind::Charm { Worn::Charm(item) } else { Worn::Pact(item) },
                ));
            }
        });
    }

    if is_mine {
        pick(
            ui,
            now,
            "Holding",
            &[(Held::Nothing, "Nothing"), (Held::Lantern, "Lantern"), (Held::Spyglass, "Spyglass")],
        );

        pick(
            ui,
            now,
            "Hat",
            &[(Hat::None, "No hat"), (Hat::Cap, "Cap"), (Hat::Souwester, "Sou'wester")],
        );

        return pick(
            ui,
            now,
            "Stance",
            &[(Bearing::AtEase, "At ease"), (Bearing::Waving, "Waving")],
        );
    }

    let player = now.world.controller_of(id);
    titled(ui, "Order", |ui| {
        let mut order = member.order;
        if choice(
            ui,
            &mut order,
            [(Order::Follow, "Follow"), (Order::Wait, "Wait"), (Order::Help, "Help me up")],
        ) && let Some(pawn) = now.world.pawn_of_character(id)
        {
            now.session.submit(&ToActor(pawn.into(), GiveOrder(order)));
        }
    });

    titled(ui, "Played by", |ui| {
        ui.label(player.map_or("The AI", |player| &player.name));
        if player.is_none_or(|player| player.bot) && button(ui, "Switch to this member").clicked() {
            now.session.choose_character(id).or_log("switch character");
        }
    });
}

fn show_shop(ui: &mut Ui, now: Now) {
    let party = now.world.get::<Party>();
    heading(ui, "Tam's stall");
    muted(ui, format!("The party has {} gold.", party.gold));

    let for_sale = content().story.items.iter().filter_map(|item| Some((item, item.price?)));
    for (position, (item, price)) in for_sale.enumerate() {
        let is_bought = party.items.contains(&item.id);
        let cost = format!("{price} gold");
        let standing = match price.checked_sub(party.gold) {
            _ if is_bought => ("Bought".into(), theme::GOOD),
            Some(short @ 1..) => (format!("{short} short"), theme::DANGER),
            _ => (String::new(), theme::MUTED),
        };

        let (id, rect) = ui.allocate_space(egui::vec2(ui.available_width(), 8.0 * theme::GRID));
        let tile = widgets::tile(
            ui,
            id,
            rect,
            &format!("{}: {cost}. {}", item.name, standing.0),
            is_bought,
        );

        if claim_focus_if(position == 0, tile).clicked() {
            now.session.submit(&Buy(item.id.as_str().into()));
        }

        for (corner, text, size, colour) in [
            (Align2::LEFT_TOP, &item.name, theme::LEAD, theme::TEXT),
            (Align2::LEFT_BOTTOM, &item.text, theme::BODY, theme::MUTED),
            (Align2::RIGHT_TOP, &cost, theme::LEAD, theme::ACCENT),
            (Align2::RIGHT_BOTTOM, &standing.0, theme::BODY, standing.1),
        ] {
            widgets::text_in(
                ui.painter(),
                rect.shrink2(egui::vec2(2.0, 1.0) * theme::GRID),
                corner,
                text,
                size,
                colour,
            );
        }
    }

    if button(ui, "Close").clicked() {
        now.session.submit(&screen::Close);
    }
}
