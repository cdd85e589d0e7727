//! Battles on screen. The camera, the numbers and the order being made are this player's own.

mod cast;
mod ending;
mod field;
mod hud;
mod orders;

use cast::Figure;
pub use cast::{cast, paint_figure, paint_raider};
use egui::{Color32, Key, Rect, Ui};
pub use ending::Ending;
pub use field::{is_on_board, paint_board};
use partyline_game::combat::{Beat, Skirmish};
use partyline_inspector::view::theme;
use partyline_net::battle::{BattleEvent, Mode, UnitId, View};

use super::{Now, camera::Lens, labels::Labels};

pub const TURN_HINTS: &[(&str, &str)] = &[
    ("Q, E", "Target"),
    ("WASD", "Where to stand"),
    ("F", "Strike"),
    ("R", "Skill"),
    ("C", "Guard"),
];
pub const ACTION_HINTS: &[(&str, &str)] =
    &[("WASD", "Move"), ("Shift", "Run"), ("F or Q", "Swing"), ("Space", "Jump")];

pub const TURN_PAD_HINTS: &[(Key, &str)] = &[
    (Key::F, "Strike"),
    (Key::R, "Skill"),
    (Key::C, "Guard"),
    (Key::Q, "Previous"),
    (Key::E, "Next"),
];
pub const ACTION_PAD_HINTS: &[(Key, &str)] =
    &[(Key::F, "Swing"), (Key::Space, "Jump"), (Key::ShiftLeft, "Run")];

/// A number that rises over a fighter.
struct Popup {
    over: UnitId,
    text: String,
    colour: Color32,
    /// How long its event takes to land, and when it was first drawn.
    delay: f64,
    shown_at: Option<f64>,
    damage: u16,
}

#[derive(Default)]
pub struct BattleScreen {
    orders: orders::Orders,
    popups: Vec<Popup>,
}

impl BattleScreen {
    pub fn on_event(&mut self, event: &BattleEvent) {
        let mut total = 0;
        let (over, text, colour) = match event.read::<Skirmish>() {
            Some(Beat::Struck { target, damage, .. }) => {
                // Blows in quick succession add up, so that their numbers do not pile up.
                let earlier = self.popups.iter().find(|popup| popup.over == target);
                total = earlier.map_or(0, |popup| popup.damage).saturating_add(damage);
                (target, format!("−{total}"), theme::TEXT)
            }
            Some(Beat::Mended { target, health, .. }) => {
                (target, format!("+{health}"), theme::GOOD)
            }
            Some(Beat::Guarded { unit }) => (unit, "Guard".into(), theme::ACCENT),
            _ => return,
        };

        let delay = f64::from(event.lasts_ms) / 1000.0 * f64::from(cast::IMPACT);
        self.popups.retain(|popup| popup.over != over);
        self.popups.insert(0, Popup { over, text, colour, delay, shown_at: None, damage: total });
    }

    pub fn forget_popups(&mut self) {
        self.popups.clear();
    }

    /// Paints what lies on the ground, under the fighters.
    pub fn paint_ground(&self, ui: &Ui, now: Now, view: &View, lens: Lens) {
        field::paint_marks(ui.painter(), now, view, lens, self.orders.draft(now, view));
    }

    pub fn awaits_an_order(&self, now: Now, view: &View) -> bool {
        self.orders.draft(now, view).is_some()
    }

    /// Returns the room that is left for notices.
    pub fn show(
        &mut self,
        ui: &Ui,
        now: Now,
        view: &View,
        lens: Lens,
        labels: &mut Labels,
    ) -> Rect {
        const POPUP_SECONDS: f64 = 0.9;
        let figures = cast(now, view);
        hud::paint_gauges(ui.painter(), view, lens, &figures);
        self.popups.retain_mut(|popup| {
            let age = now.seconds - *popup.shown_at.get_or_insert(now.seconds) - popup.delay;
            if let Some(figure) =
                figures.iter().find(|figure| figure.unit == popup.over).filter(|_| age >= 0.0)
            {
                hud::paint_number(
                    labels,
                    lens,
                    figure,
                    &popup.text,
                    popup.colour,
                    (age / POPUP_SECONDS) as f32,
                );
            }
            age < POPUP_SECONDS
        });

        let notice_area = hud::show(ui, now, view, &figures, labels);
        if view.battle.mode != Mode::Action {
            self.orders.show(ui, now, view, lens);
        }
        notice_area
    }
}
