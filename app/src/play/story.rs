//! What the whole party sees together: dialogs, scenes and travel.

use egui::{Align2, Color32, Key, RichText, Ui, vec2};
use partyline_game::content::{Scene, content};
use partyline_inspector::view::{
    theme::{self, GRID, LEAD},
    widgets::{self, muted, primary, row},
};
use partyline_lobby::pad::Sign;
use partyline_net::{
    Slot,
    coop::{
        self,
        dialog::{self, Answer, Decider, Dialog},
        scene::{self, Skipper},
        travel::{self, Journey, Leg},
    },
};

use super::{
    Now,
    cards::{at_the_bottom, claim_focus, claim_focus_if, key_button},
    hud::PARTY_HEIGHT,
    labels::short,
};

const OPTION_WIDTH: f32 = 360.0;

/// Returns whether the story has the screen, so that nobody is walking about.
pub fn show(ui: &mut Ui, now: Now) -> bool {
    if let Some(journey) = travel::current(now.world) {
        show_journey(ui, now, journey);
    }

    if let Some(playing) = scene::current(now.world) {
        show_scene(ui, now, playing);
    } else if let Some(open) = dialog::current(now.world) {
        at_the_bottom(ui, now, "dialog", [820.0, 0.0], |ui| {
            _ = ui.push_id(open.number, |ui| show_dialog(ui, now, open));
        });
    }
    coop::is_input_locked(now.world) || dialog::current(now.world).is_some()
}

fn name_of(now: Now, slot: Slot) -> RichText {
    RichText::new(short(now.world.player(slot).map_or("Someone", |player| &player.name)))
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
            } else if claim_focus_if(
                option == 0,
                widgets::wide_chip(ui, is_my_vote, text, OPTION_WIDTH),
            )
            .clicked()
            {
                answer(Some(option));
            }

            for (&voter, _) in open.votes.iter().filter(|(_, vote)| **vote == option) {
                ui.label(name_of(now, voter));
            }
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
    let top = now.rect.with_max_y(now.rect.top() + 64.0);
    let bottom = now.rect.with_min_y(now.rect.bottom() - 120.0);
    for bar in [top, bottom] {
        ui.painter().rect_filled(bar, 0, Color32::BLACK);
    }

    let elapsed = playing.seconds.saturating_sub(playing.ends.seconds_left());
    let captions =
        content().story.scenes.get(playing.name.as_str()).map_or(&[][..], |scene| &scene.captions);
    if let Some(caption) = captions.get(usize::from(elapsed / Scene::SECONDS_PER_CAPTION)) {
        // The window's overlay may have the right end of the band.
        let room = bottom
            .with_max_y(bottom.top() + 72.0)
            .shrink2(vec2((bottom.width() - 640.0).clamp(32.0, 384.0) / 2.0, 0.0));
        let galley =
            ui.painter().layout(caption.clone(), theme::font(LEAD), theme::TEXT, room.width());
        ui.painter().galley(room.center() - galley.size() / 2.0, galley, theme::TEXT);
        widgets::describe(ui, room, "caption", caption);
    }

    let Some(slot) = now.snapshot.slot else { return };
    let may_skip = coop::settings(now.world).skipper != Skipper::Host || slot == Slot::HOST;
    let hint = match scene::skips_needed(now.world) {
        _ if !may_skip => "The host can skip this".into(),
        1 => "Skip".into(),
        needed => format!("Vote to skip: {} of {needed}", playing.skips.len()),
    };

    let line = bottom.with_min_y(bottom.bottom() - 56.0);
    let sign = Sign::of(ui.ctx(), Key::Space);
    widgets::text_in(ui.painter(), line, Align2::CENTER_CENTER, &hint, theme::BODY, theme::MUTED);
    if may_skip {
        let before_the_words =
            widgets::width_of(ui.painter(), &hint) / 2.0 + GRID + sign.size(ui.painter()).x;
        sign.paint(ui.painter(), line.center() - vec2(before_the_words, 0.0));
    }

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
    let is_host = now.snapshot.slot == Some(Slot::HOST);
    let seconds = ends.seconds_left();
    if let Leg::Loading(_) = leg {
        let painter = ui.painter();
        let centre = now.rect.center();
        let waiting: Vec<_> =
            travel::waiting_for(now.world).map(|player| short(&player.name)).collect();
        let words = format!("Loading. Waiting for {}: {seconds} s", waiting.join(", "));
        let below = now.rect.with_min_y(centre.y + 2.0 * GRID);
        painter.rect_filled(now.rect, 0, theme::BACKDROP);
        painter.text(centre, Align2::CENTER_BOTTOM, zone, theme::font(theme::DISPLAY), theme::TEXT);
        widgets::text_in(painter, below, Align2::CENTER_TOP, &words, LEAD, theme::MUTED);
        widgets::describe(ui, below, "loading", &words);
        return;
    }

    // The host may be in the middle of a jump, so these take keys of their own, and not the focus.
    let pressed = |key| now.has_input && ui.input(|input| input.key_pressed(key));
    let yes = pressed(Key::Y);
    let no = pressed(Key::N);
    at_the_bottom(ui, now, "journey", [520.0, PARTY_HEIGHT], |ui| {
        let asker = if let Leg::Asking(asker) = leg { now.world.player(*asker) } else { None };
        widgets::lead(
            ui,
            &asker.map_or(format!("Travelling to {zone} in {seconds}"), |asker| {
                format!("{} asks to travel to {zone}", short(&asker.name))
            }),
        );

        row(ui, |ui| {
            if is_host && asker.is_some() && (key_button(ui, Key::Y, "Yes", true).clicked() || yes)
            {
                now.session.submit(&travel::Decide(true));
            }

            if is_host
                && (key_button(ui, Key::N, if asker.is_some() { "No" } else { "Stay here" }, false)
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
