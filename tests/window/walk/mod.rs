//! Every screen in each of its states, reached with the pad, and audited at each size that matters.

mod front_end;
mod game;
mod inspector;
#[cfg(target_os = "linux")]
mod library;
mod lobby;
mod party;
mod room;
mod round;

use partyline_lobby::{GameConsole, pad::Button};
use partyline_net::{JoinOptions, Session};

use super::deck::Deck;
use partyline::console::SampleConsole;

/// As long as a name can be.
const LONG_NAME: &str = "Wilhelmina Wolfeschlegelsteinhau";
/// The built-in font has no more than these scripts, and a test cannot count on the system's fonts.
const FOREIGN_NAMES: [&str; 2] = if cfg!(feature = "pictures") {
    ["さくら 김민준 🦀", "ليلى สมชาย"]
} else {
    ["Ярослава", "Αλέξανδρος"]
};
/// The first is what 125 % leaves of a Deck's screen. The walk goes on at the last.
const SIZES: [[f32; 2]; 4] = [[1024.0, 640.0], [1920.0, 1080.0], [1280.0, 800.0], [1280.0, 720.0]];

struct Walk {
    deck: Deck,
    part: &'static str,
    faults: Vec<String>,
}

/// Runs one of the sample game's console commands.
fn command(session: &Session, line: &str) {
    let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
    SampleConsole::default().run(session, name, arguments).unwrap();
}

impl Walk {
    fn new(part: &'static str) -> Self {
        Self::of("Ash", part)
    }

    fn of(name: &str, part: &'static str) -> Self {
        let mut deck = Deck::of(name, SIZES[3]);
        // It has no use in the menus, but shows that a pad is in hand.
        deck.press(&[Button::LeftStick]);
        Self { deck, part, faults: Vec::new() }
    }

    /// Has three guests and an observer join the session that is being hosted.
    fn fill_the_session(&mut self) {
        for (name, options) in [
            ("Bo", JoinOptions::default()),
            (LONG_NAME, JoinOptions::default()),
            (FOREIGN_NAMES[0], JoinOptions::default()),
            (FOREIGN_NAMES[1], JoinOptions::observer()),
        ] {
            self.deck.add_player(name).quick_join(None, None, options).unwrap();
            self.deck.run(0.6);
        }
    }

    /// Checks the text alone, for a state whose controls are those of another.
    fn look(&mut self, screen: &str) {
        let was_frozen = self.deck.is_frozen;
        let deck = &mut self.deck;
        deck.is_frozen = true;
        for size in SIZES {
            deck.size = size.into();
            deck.frames(5);

            // Names, paths and the preview of a closed value can be of any length.
            let is_a_users = |text: &str| {
                text.starts_with('{')
                    || text.ends_with(".plcap")
                    || text.contains(&LONG_NAME[..10])
                    || text.contains(['/', '\\']) && text.len() > 30
                    || FOREIGN_NAMES.iter().any(|name| text.contains(name))
            };

            let mut faults = deck.text_faults(|text| size == SIZES[0] || is_a_users(text));
            if size == SIZES[0] {
                faults.extend(deck.view_faults());
            }

            self.faults.extend(faults.iter().map(|fault| format!("{screen} at {size:?}: {fault}")));
            #[cfg(feature = "pictures")]
            deck.save_picture(&format!("{} {screen}", self.part));
        }
        deck.is_frozen = was_frozen;
    }

    fn audit(&mut self, screen: &str) {
        self.deck.is_frozen = true;
        self.look(screen);

        let mut faults = self.deck.touch_faults();
        if self.deck.focused_label() != "Game" {
            faults.extend(self.deck.focus_faults());
        }

        self.faults.extend(faults.into_iter().map(|fault| format!("{screen}: {fault}")));
        self.deck.is_frozen = false;
    }

    fn visit(&mut self, path: &[&str], screen: &str) {
        self.deck.choose(path);
        self.deck.run(0.5);
        self.audit(screen);
    }

    fn finish(self) {
        assert!(self.faults.is_empty(), "in the {}:\n{}", self.part, self.faults.join("\n"));
    }
}
