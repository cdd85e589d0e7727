//! The real window, and the threads that wake it. While nothing happens it draws nothing.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, Receiver},
    },
    time::Duration,
};

use egui::{Context, RawInput, Ui, ViewportBuilder, ViewportCommand};

use partyline_client::inbox::Inbox;

use super::{Window, WindowError, attention::Notifier, lost_display::Watchdog};
use crate::pad::{self, PadEvent};

const WATCH_INTERVAL: Duration = Duration::from_millis(200);
/// What a title bar and a desktop's panel take of a screen's height, in points.
const DESKTOP_MARGIN: f32 = 80.0;

/// What a store's client, such as Steam's, adds to a window.
pub trait Platform: Send + Sync {
    /// Opens its keyboard for a field at this left, top, width and height in pixels. Returns whether it has one.
    fn show_keyboard(&self, field: [i32; 4]) -> bool;

    /// Whether its overlay is open. That is drawn into the window's frames, and it takes the pad.
    fn is_overlay_open(&self) -> bool;
}

pub(super) enum News {
    Pad(PadEvent),
    Link(String),
}

/// The window's end of its threads, which stop when this is dropped.
pub(super) struct Outside {
    news: Receiver<News>,
    has_focus: Arc<AtomicBool>,
    has_been_fitted: bool,
    notifier: Notifier,
}

impl Window {
    /// Opens the window, and returns when it is closed.
    ///
    /// If the display goes away, the game is saved and a host goes on for the guests who are in. On
    /// X11 the process then exits without this returning: see [`when_unattended`](Self::when_unattended).
    pub fn run(&mut self) -> Result<(), WindowError> {
        let is_game_mode =
            std::env::var("XDG_CURRENT_DESKTOP").is_ok_and(|desktop| desktop == "gamescope");
        let mut viewport = ViewportBuilder::default()
            .with_app_id("partyline")
            .with_inner_size([1280.0, 800.0])
            .with_min_inner_size([480.0, 300.0])
            .with_fullscreen(is_game_mode);
        viewport.icon =
            self.icon.and_then(|png| eframe::icon_data::from_png_bytes(png).ok()).map(Arc::new);

        // The libraries under eframe panic where one of the system's is missing.
        let has_opened = Arc::new(AtomicBool::new(false));
        let usual_hook = std::panic::take_hook();
        let is_past_the_start = has_opened.clone();
        let own_thread = std::thread::current().id();

        std::panic::set_hook(Box::new(move |panic| {
            if is_past_the_start.load(Relaxed) || std::thread::current().id() != own_thread {
                usual_hook(panic);
            }
        }));

        let watchdog = Watchdog::start(
            self.controller.caretaker(),
            self.has_run.clone(),
            self.should_close.clone(),
            std::mem::replace(&mut self.unattended, Box::new(())),
        );

        let window = &mut *self;
        let opened = &has_opened;
        let result = catch_unwind(AssertUnwindSafe(move || {
            let start: eframe::AppCreator = Box::new(move |creation| {
                opened.store(true, Relaxed);
                window.start_threads(&creation.egui_ctx);
                Ok(Box::new(window))
            });

            eframe::run_native(
                "Partyline",
                eframe::NativeOptions { viewport, ..Default::default() },
                start,
            )
        }));

        self.outside = None;
        drop(watchdog);

        match (result, has_opened.swap(true, Relaxed)) {
            (Ok(Ok(())), _) => Ok(()),
            (Ok(Err(error)), false) => Err(WindowError::new(&error.to_string())),
            // Wayland reports a lost display as an error, and the libraries may also panic over one.
            (_, true) => {
                tracing::warn!("the window has failed, or its display has gone away");
                self.controller.caretaker().see_out(&*self.should_close, &mut self.listener);
                Ok(())
            }
            (Err(panic), false) => {
                let cause = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref().copied());
                Err(WindowError::new(cause.unwrap_or("the graphics libraries failed")))
            }
        }
    }

    fn start_threads(&mut self, context: &Context) {
        let (sender, news) = mpsc::sync_channel(1024);
        let has_focus = Arc::new(AtomicBool::new(true));
        let waker = context.clone();
        let focus = Arc::downgrade(&has_focus);
        let tell = move |news: News| {
            // A launched game is played with the same pad, and must not have to share the machine with our frames.
            if !matches!(news, News::Pad(_))
                || focus.upgrade().is_some_and(|focus| focus.load(Relaxed))
            {
                sender.try_send(news).ok();
                waker.request_repaint_after(Duration::from_millis(8));
            }
        };

        let alive = Arc::downgrade(&has_focus);
        let should_stop = move || alive.strong_count() == 0;
        self.outside =
            Some(Outside { news, has_focus, has_been_fitted: false, notifier: Notifier::start() });

        let tell_pad = tell.clone();
        let stop_pad = should_stop.clone();
        std::thread::spawn(move || {
            pad::source::listen(|event| tell_pad(News::Pad(event)), stop_pad);
        });

        if let Some(script) = self.pad_script.take() {
            let tell = tell.clone();
            std::thread::spawn(move || {
                for event in script {
                    tell(News::Pad(event));
                }
            });
        }

        let inbox = Inbox::open(self.controller.profile().folder())
            .inspect_err(|error| tracing::warn!("a link will open another window: {error}"))
            .ok();
        let context = context.clone();
        let should_close = self.should_close.clone();
        let platform = self.keyboard.platform.clone();

        std::thread::spawn(move || {
            while !should_stop() {
                if let Some(link) = inbox.as_ref().and_then(Inbox::take) {
                    tell(News::Link(link));
                }

                if should_close()
                    || platform.as_ref().is_some_and(|platform| platform.is_overlay_open())
                {
                    context.request_repaint();
                }
                std::thread::park_timeout(WATCH_INTERVAL);
            }
        });
    }

    /// Maximizes a new window that its screen has no room for, as in a Deck's Desktop Mode.
    fn fit_the_screen(&mut self, context: &Context) {
        let Some(outside) = self.outside.as_mut().filter(|outside| !outside.has_been_fitted) else {
            return;
        };

        let (screen, is_full) =
            context.input(|input| (input.viewport().monitor_size, input.viewport().fullscreen));
        let Some(screen) = screen else { return };
        outside.has_been_fitted = true;

        if is_full != Some(true) && context.content_rect().height() + DESKTOP_MARGIN > screen.y {
            context.send_viewport_cmd(ViewportCommand::Maximized(true));
        }
    }

    /// Tells the player through the desktop, if they are not looking at this window.
    pub(super) fn call_for_attention(&self, context: &Context, text: String) {
        // Some window managers minimise a window and leave it the focus.
        let is_minimised = context.input(|input| input.viewport().minimized == Some(true));
        if let Some(outside) =
            self.outside.as_ref().filter(|it| is_minimised || !it.has_focus.load(Relaxed))
        {
            outside.notifier.call(context, text);
        }
    }

    pub(super) fn take_outside_news(&mut self, has_focus: bool) {
        let Some(outside) = &self.outside else { return };
        outside.has_focus.store(has_focus, Relaxed);
        for news in outside.news.try_iter() {
            match news {
                News::Pad(event) => self.input.pad.push(event),
                News::Link(link) => self.link = Some(link),
            }
        }
    }
}

impl eframe::App for &mut Window {
    fn raw_input_hook(&mut self, context: &Context, raw: &mut RawInput) {
        let has_focus = raw.focused;
        let is_covered =
            self.keyboard.platform.as_ref().is_some_and(|platform| platform.is_overlay_open());
        raw.focused &= !is_covered;
        self.feed(context, raw);
        raw.focused = has_focus;

        if is_covered {
            context.request_repaint_after(Duration::from_millis(16));
        }
    }

    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        self.update(context);
        if self.link.is_some() {
            context.send_viewport_cmd(ViewportCommand::Minimized(false));
            context.send_viewport_cmd(ViewportCommand::Focus);
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        // On X11 the urgency hint stays until it is taken back.
        if ui.input(|input| input.events.contains(&egui::Event::WindowFocused(true))) {
            ui.ctx().send_viewport_cmd(ViewportCommand::RequestUserAttention(
                egui::UserAttentionType::Reset,
            ));
        }
        self.fit_the_screen(ui.ctx());
        self.show(ui);
    }
}
