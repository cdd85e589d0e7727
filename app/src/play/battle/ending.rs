//! A battle's ending: how it went, and what the party has won. It stays for a moment after the battle.

use egui::{Align2, Rect, Ui, vec2};
use partyline_game::combat::Skirmish;
use partyline_inspector::view::{
    theme::{self, BODY, GRID, LEAD},
    widgets::{describe, text_in},
};
use partyline_net::battle::View;

use crate::play::{
    Now,
    hud::{PARTY_HEIGHT, plate},
};

const SECONDS_AFTER_THE_BATTLE: f64 = 4.0;

pub struct Ending {
    outcome: String,
    tally: String,
    /// None for a defeat.
    reward: Option<String>,
    until: f64,
}

impl Ending {
    pub fn of(view: &View, now: Now) -> Option<Self> {
        let outcome = view.battle.outcome.as_ref()?.to_string();
        let state = view.battle.state::<Skirmish>();
        let (members, foes): (Vec<_>, Vec<_>) =
            state.fighters.iter().partition(|it| it.is_member());
        let beaten = foes.iter().filter(|foe| foe.health == 0).count();
        let standing = members.iter().filter(|member| member.health > 0).count();

        Some(Self {
            outcome,
            tally: format!("{beaten} of {} foes beaten · {standing} of you standing", foes.len()),
            reward: state.reward().filter(|_| standing > 0),
            until: now.seconds + SECONDS_AFTER_THE_BATTLE,
        })
    }

    pub fn is_over(&self, now: Now) -> bool {
        now.seconds > self.until
    }

    pub fn show(&self, ui: &Ui, now: Now) {
        let height = if self.reward.is_some() { 152.0 } else { 120.0 };
        let bottom = now.rect.center_bottom() - vec2(0.0, PARTY_HEIGHT + 6.0 * GRID);
        let painter = ui.painter();
        let title = painter.layout_no_wrap(
            self.outcome.clone(),
            theme::font(theme::DISPLAY),
            theme::ACCENT,
        );
        let width = (title.size().x + 6.0 * GRID).max(400.0);
        let card = Align2::CENTER_BOTTOM.anchor_size(bottom, vec2(width, height));
        plate(painter, card);

        let line = |top: f32, height: f32| {
            Rect::from_min_size(card.min + vec2(0.0, top), vec2(card.width(), height))
        };
        let reward =
            self.reward.as_ref().map(|reward| format!("You win {reward}")).unwrap_or_default();
        text_in(
            painter,
            line(GRID, 68.0),
            Align2::CENTER_CENTER,
            &self.outcome,
            theme::DISPLAY,
            theme::ACCENT,
        );
        text_in(painter, line(80.0, 28.0), Align2::CENTER_CENTER, &self.tally, BODY, theme::TEXT);
        text_in(painter, line(110.0, 30.0), Align2::CENTER_CENTER, &reward, LEAD, theme::GOOD);
        describe(ui, card, "ending", &format!("{}. {}. {reward}", self.outcome, self.tally));
    }
}
