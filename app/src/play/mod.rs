//! The sample game on screen. Everything is drawn in code, from the world's state.

mod battle;
mod camera;
mod cards;
mod controls;
mod cover;
mod figures;
mod foes;
mod hud;
mod labels;
mod panels;
mod pen;
mod props;
mod scenery;
mod stage;
mod story;

use egui::{Painter, Rect, Ui};
use labels::Labels;
use partyline_game::{
    actors::Says,
    body::{Began, Body},
};
use partyline_lobby::PlayView;
use partyline_net::{
    ActorRef, CharacterId, Event, FromActor, Session, Snapshot, World,
    battle::Mode,
    coop::{
        help::{HelpKind, Helped},
        screen,
    },
};

/// Words that hang over someone for a moment.
struct Bubble {
    over: ActorRef,
    text: String,
    is_speech: bool,
    /// Set when it is first drawn.
    shown_at: Option<f64>,
}

/// What one frame is drawn from.
#[derive(Clone, Copy)]
struct Now<'a> {
    session: &'a Session,
    snapshot: &'a Snapshot,
    world: &'a World,
    rect: Rect,
    seconds: f64,
    has_input: bool,
}

impl Now<'_> {
    /// Small enough to stay exact.
    fn animation_seconds(&self) -> f32 {
        (self.seconds % 3600.0) as f32
    }

    fn my_body(&self) -> Option<&Body> {
        self.world.value(self.snapshot.my_pawn()?)
    }
}

/// The sample game's picture and controls.
#[derive(Default)]
pub struct SampleView {
    camera: camera::Camera,
    battle: battle::BattleScreen,
    ending: Option<battle::Ending>,
    /// The mode of the battle that was last drawn, for the hints.
    mode: Option<Mode>,
    /// Whether the player could move or give an order then.
    can_act: bool,
    shows_a_panel: bool,
    notice_area: Option<Rect>,
    controls: controls::Controls,
    panels: panels::Panels,
    bubbles: Vec<Bubble>,
}

impl SampleView {
    fn show_exploring(&mut self, ui: &mut Ui, now: Now, lens: camera::Lens, labels: &mut Labels) {
        let story_is_showing = story::show(ui, now);
        self.shows_a_panel = !story_is_showing && self.panels.show(ui, now);

        let is_free = !story_is_showing && !self.shows_a_panel;
        self.notice_area = is_free.then(|| hud::show(ui, now, lens, labels));
        self.can_act = is_free;
        self.controls.read(ui, now, now.has_input && is_free);

        if now.has_input
            && !story_is_showing
            && !ui.ctx().text_edit_focused()
            && ui.input(|input| input.key_pressed(egui::Key::I))
        {
            self.panels.party_is_open ^= now.snapshot.slot.is_some();
        }
    }

    fn add_bubble(&mut self, over: ActorRef, text: &str, is_speech: bool) {
        const MOST_BUBBLES: usize = 16;
        self.bubbles.retain(|bubble| bubble.over != over);
        self.bubbles.truncate(MOST_BUBBLES);
        self.bubbles.insert(
            0,
            Bubble {
                over,
                text: partyline_net::Text::cut(text, 200).to_string(),
                is_speech,
                shown_at: None,
            },
        );
    }
}

impl PlayView for SampleView {
    fn show(&mut self, ui: &mut Ui, session: &Session, snapshot: &Snapshot, has_input: bool) {
        let Some(world) = &snapshot.world else { return };
        let now = Now {
            session,
            snapshot,
            world,
            rect: ui.max_rect(),
            seconds: ui.input(|input| input.time),
            has_input,
        };

        self.bubbles.retain_mut(|bubble| {
            let lasts = if bubble.is_speech { 2.5 + bubble.text.len() as f64 / 18.0 } else { 1.0 };
            now.seconds < *bubble.shown_at.get_or_insert(now.seconds) + lasts
        });

        let lens = self.camera.follow(now, ui.input(|input| input.unstable_dt));
        let battle = snapshot.battle.as_ref();
        stage::paint(ui.painter(), now, lens, || {
            if let Some(view) = battle {
                self.battle.paint_ground(ui, now, view, lens);
            }
        });

        self.mode = battle.map(|view| view.battle.mode);
        let painter = ui.painter().clone();
        let mut labels = Labels::new(&painter, now.rect);
        match battle {
            Some(view) => {
                let is_scuffle = view.battle.mode == Mode::Action;
                self.panels.party_is_open = false;
                self.shows_a_panel = false;

                // A turn battle fills the picture with its fighters.
                self.notice_area =
                    Some(self.battle.show(ui, now, view, lens, &mut labels)).filter(|_| is_scuffle);
                self.can_act = if is_scuffle {
                    snapshot.me().is_some_and(|me| !me.spectating)
                } else {
                    self.battle.awaits_an_order(now, view)
                };
                self.controls.read(ui, now, has_input && is_scuffle);
            }
            None => self.show_exploring(ui, now, lens, &mut labels),
        }

        self.ending.take_if(|ending| ending.is_over(now));
        if let Some(view) = battle {
            self.ending = battle::Ending::of(view, now);
        }
        if let Some(ending) = self.ending.as_ref().filter(|_| battle.is_some() || self.can_act) {
            ending.show(ui, now);
        }

        if self.notice_area.is_some() {
            for bubble in &self.bubbles {
                if let Some(at) = &lens.above(now, bubble.over) {
                    labels.bubble(*at, bubble);
                }
            }
            labels.names(now, lens, battle.is_some());
        }

        if !snapshot.paused {
            ui.ctx().request_repaint_after(std::time::Duration::from_millis(16));
        }
    }

    fn hidden(&mut self, session: &Session) {
        self.controls.release(session);
        self.bubbles.clear();
        self.battle.forget_popups();
    }

    fn on_event(&mut self, event: &Event) {
        if let Event::Battle(event) = event {
            self.battle.on_event(event);
        }

        let Event::Game(event) = event else { return };
        if let Some(FromActor(actor, Says(text))) = event.read() {
            self.add_bubble(actor, &text, true);
        } else if let Some(Helped { kind, climber, .. }) = event.read() {
            self.add_bubble(
                climber.into(),
                if kind == HelpKind::Boost { "Boost!" } else { "Pull!" },
                false,
            );
        } else if let Some(began) = event.read() {
            let (actor, word) = match began {
                Began::Vault(actor) => (actor, "Hup!"),
                Began::Shove(_) if self.mode.is_some() => return,
                Began::Shove(actor) => (actor, "Hah!"),
                Began::Fall(actor) => (actor, "Oof!"),
            };
            self.add_bubble(actor.into(), word, false);
        }
    }

    fn go_back(&mut self, session: &Session, snapshot: &Snapshot) -> bool {
        let has_screen = snapshot
            .world
            .as_ref()
            .zip(snapshot.slot)
            .is_some_and(|(world, slot)| screen::current(world, slot).is_some());
        std::mem::take(&mut self.panels.party_is_open)
            || (has_screen
                && !matches!(session.submit(&screen::Close), partyline_net::Submitted::Rejected(_)))
    }

    fn can_go_back(&self) -> bool {
        self.shows_a_panel
    }

    fn hints(&self) -> &[(&str, &str)] {
        match self.mode {
            _ if !self.can_act => &[],
            None => controls::HINTS,
            Some(Mode::Action) => battle::ACTION_HINTS,
            Some(_) => battle::TURN_HINTS,
        }
    }

    fn chat_key(&self) -> egui::Key {
        egui::Key::T
    }

    fn pad_actions(&self) -> &[partyline_lobby::pad::PadAction] {
        controls::PAD_ACTIONS
    }

    fn pad_hints(&self) -> &[(egui::Key, &str)] {
        match self.mode {
            _ if !self.can_act => &[],
            None => controls::PAD_HINTS,
            Some(Mode::Action) => battle::ACTION_PAD_HINTS,
            Some(_) => battle::TURN_PAD_HINTS,
        }
    }

    fn notice_area(&self) -> Option<Rect> {
        self.notice_area
    }

    fn portrait(&self, painter: &Painter, rect: Rect, character: CharacterId) {
        figures::portrait(painter, rect, character);
    }

    fn cover(&self, painter: &Painter, rect: Rect) {
        cover::paint(painter, rect);
    }
}
