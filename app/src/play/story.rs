//! What the whole party sees together: dialogs, scenes and travel.

use egui::{Align2, Area, Color32, Id, Key, Response, RichText, Ui, vec2};
use partyline_game::content::{Scene, content};
use partyline_inspector::view::{
    theme::{self, GRID, LEAD},
    widgets::{self, button, muted, primary, row},
};
use partyline_lobby::pad::name_of as name_of_key;
use partyline_net::{
    Slot,
    coop::{
        self,
        dialog::{self, Answer, Decider, Dialog},
        scene::{self, Skipper},
        travel::{self, Journey, Leg},
    },
};

use super::{Now, hud::GLASS};

/// A card over the picture.
pub fn card(
    ui: &Ui,
    now: Now,
    name: &str,
    anchor: Align2,
    width: f32,
    content: impl FnOnce(&mut Ui),
) {
    let at = anchor.pos_in_rect(&now.rect.shrink(3.0 * GRID));
    Area::new(Id::unique(name))
        .pivot(anchor)
        .fixed_pos(at)
        .constrain_to(now.rect)
        .fade_in(false)
        .enabled(now.has_input)
        .show(ui.ctx(), |ui| {
            widgets::card().fill(GLASS).stroke((1.0, theme::HOVERED)).show(ui, |ui| {
                ui.set_width(width.min(now.rect.width() - 10.0 * GRID));
                content(ui);
            });
        });
}

/// Takes the focus from whatever is outside its own card.
pub fn claim_focus(response: Response) -> Response {
    let context = &response.ctx;
    let holder = context.memory(|memory| memory.focused()).and_then(|id| context.read_response(id));
    if response.enabled() && holder.is_none_or(|holder| holder.layer_id != response.layer_id) {
        response.request_focus();
    }
    response
}

pub fn claim_focus_if(is_first: bool, response: Response) -> Response {
    if is_first { claim_focus(response) } else { response }
}

/// Returns whether the story has the screen, so that nobody is walking about.
pub fn show(ui: &mut Ui, now: Now) -> bool {
    if let Some(journey) = travel::current(now.world) {
        show_journey(ui, now, journey);
    }
    if let Some(playing) = scene::current(now.world) {
        show_scene(ui, now, playing);
    } else if let Some(open) = dialog::current(now.world) {
        card(ui, now, "dialog", Align2::CENTER_BOTTOM, 820.0, |ui| {
            _ = ui.push_id(open.number, |ui| show_dialog(ui, now, open))
        });
    }
    coop::is_input_locked(now.world) || dialog::current(now.world).is_some()
}

fn name_of(now: Now, slot: Slot) -> RichText {
    RichText::new(now.world.player(slot).map_or("Someone", |player| &player.name))
        .color(theme::slot_colour(slot))
}

fn show_dialog(ui: &mut Ui, now: Now, open: &Dialog) {
    ui.label(RichText::new(open.page.voice.as_str()).color(theme::ACCENT));
    ui.label(RichText::new(open.page.text.as_str()).size(LEAD));
    let may_answer = now.snapshot.slot.is_some_and(|slot| dialog::may_answer(now.world, slot));
    let answer = |option| _ = now.session.submit(&Answer { number: open.number, option });
    for (option, text) in (0..=u8::MAX).zip(&open.page.options) {
        row(ui, |ui| {
            let is_my_vote =
                now.snapshot.slot.is_some_and(|slot| open.votes.get(&slot) == Some(&option));
            if !may_answer {
                ui.label(format!("•  {text}"));
            } else if claim_focus_if(option == 0, widgets::chip(ui, is_my_vote, text)).clicked() {
                answer(Some(option));
            }
            open.votes
                .iter()
                .filter(|(_, vote)| **vote == option)
                .for_each(|(&voter, _)| _ = ui.label(name_of(now, voter)));
        });
    }
    row(ui, |ui| {
        let turned_by_key = now.has_input
            && ui.input(|input| input.key_pressed(Key::F))
            && now.snapshot.slot == Some(open.speaker);
        if open.page.options.is_empty()
            && may_answer
            && (claim_focus(primary(ui, "Continue")).clicked() || turned_by_key)
        {
            answer(None);
        }
        if !now.world.is_multiplayer() {
            return;
        }
        muted(ui, "Speaking:");
        ui.label(name_of(now, open.speaker));
        if !open.page.options.is_empty() {
            muted(ui, "  Deciding:");
            match open.decider {
                Decider::Vote => ui.label(format!(
                    "everyone, by vote. {} s left",
                    open.ends.map_or(0, |ends| ends.seconds_left())
                )),
                Decider::Host => ui.label(name_of(now, Slot::HOST)),
                Decider::Speaker => ui.label(name_of(now, open.speaker)),
            };
            if let Some(ends) = open.ends.filter(|_| open.decider == Decider::Speaker) {
                muted(ui, format!("for {} s more, and then the host", ends.seconds_left()));
            }
        }
    });
}

fn show_scene(ui: &Ui, now: Now, playing: &scene::Scene) {
    let (top, bottom) = (
        now.rect.with_max_y(now.rect.top() + 64.0),
        now.rect.with_min_y(now.rect.bottom() - 120.0),
    );
    [top, bottom].into_iter().for_each(|bar| _ = ui.painter().rect_filled(bar, 0, Color32::BLACK));
    let elapsed = playing.seconds.saturating_sub(playing.ends.seconds_left());
    let captions =
        content().story.scenes.get(playing.name.as_str()).map_or(&[][..], |scene| &scene.captions);
    if let Some(caption) = captions.get(usize::from(elapsed / Scene::SECONDS_PER_CAPTION)) {
        widgets::text_in(
            ui.painter(),
            bottom.with_max_y(bottom.top() + 72.0),
            Align2::CENTER_CENTER,
            caption,
            LEAD,
            theme::TEXT,
        );
    }
    let Some(slot) = now.snapshot.slot else { return };
    let may_skip = coop::settings(now.world).skipper != Skipper::Host || slot == Slot::HOST;
    let key = name_of_key(ui.ctx(), Key::Space);
    let hint = match scene::skips_needed(now.world) {
        _ if !may_skip => "The host can skip this".into(),
        1 => format!("{key} skips"),
        needed => format!("{key} votes to skip: {} of {needed}", playing.skips.len()),
    };
    widgets::text_in(
        ui.painter(),
        bottom.shrink(2.0 * GRID),
        Align2::CENTER_BOTTOM,
        &hint,
        theme::BODY,
        theme::MUTED,
    );
    // The same press that turned the last page must not skip the scene that it started.
    if now.has_input
        && may_skip
        && elapsed > 0
        && ui.input(|input| input.key_pressed(Key::Enter) || input.key_pressed(Key::Space))
    {
        now.session.submit(&scene::Skip(playing.name.clone()));
    }
}

fn show_journey(ui: &Ui, now: Now, Journey { zone, leg, ends, .. }: &Journey) {
    let (is_host, seconds) = (now.snapshot.slot == Some(Slot::HOST), ends.seconds_left());
    if let Leg::Loading(_) = leg {
        let (painter, centre) = (ui.painter(), now.rect.center());
        let waiting: Vec<_> =
            travel::waiting_for(now.world).map(|player| player.name.as_str()).collect();
        painter.rect_filled(now.rect, 0, theme::BACKDROP);
        painter.text(centre, Align2::CENTER_BOTTOM, zone, theme::font(theme::DISPLAY), theme::TEXT);
        painter.text(
            centre + vec2(0.0, 2.0 * GRID),
            Align2::CENTER_TOP,
            format!("Loading. Waiting for {}: {seconds} s", waiting.join(", ")),
            theme::font(LEAD),
            theme::MUTED,
        );
        return;
    }
    // The host may be in the middle of a jump, so these take keys of their own, and not the focus.
    let pressed = |key| now.has_input && ui.input(|input| input.key_pressed(key));
    let (yes, no) = (pressed(Key::Y), pressed(Key::N));
    let [yes_key, no_key] = [Key::Y, Key::N].map(|key| name_of_key(ui.ctx(), key));
    card(ui, now, "journey", Align2::CENTER_BOTTOM, 460.0, |ui| {
        let asker = if let Leg::Asking(asker) = leg { now.world.player(*asker) } else { None };
        widgets::lead(
            ui,
            &asker.map_or(format!("Travelling to {zone} in {seconds}"), |asker| {
                format!("{} asks to travel to {zone}", asker.name)
            }),
        );
        row(ui, |ui| {
            if is_host
                && asker.is_some()
                && (primary(ui, &format!("Yes ({yes_key})")).clicked() || yes)
            {
                now.session.submit(&travel::Decide(true));
            }
            if is_host
                && (button(
                    ui,
                    &format!("{} ({no_key})", if asker.is_some() { "No" } else { "Stay here" }),
                )
                .clicked()
                    || no)
            {
                now.session.submit(&travel::Decide(false));
            }
            muted(
                ui,
                if asker.is_some() {
                    format!("The host decides. {seconds} s left")
                } else {
                    "The whole party goes together.".into()
                },
            );
        });
    });
}
