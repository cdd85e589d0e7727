//! Which button does what. The settings hold only what differs from the usual.

use std::collections::BTreeMap;

use partyline_inspector::Move;

use crate::Button;

/// A button, tapped or held down for a moment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Press {
    /// The button.
    pub button: Button,
    /// Whether it is held.
    pub is_long: bool,
}

impl Press {
    /// A short press.
    pub const fn tap(button: Button) -> Self {
        Self { button, is_long: false }
    }

    /// A long one.
    pub const fn long(button: Button) -> Self {
        Self { button, is_long: true }
    }

    /// Reads one as the settings have it, such as `hold y`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        text.strip_prefix("hold ")
            .map_or_else(|| text.parse().map(Self::tap), |button| button.parse().map(Self::long))
    }

    fn word(self) -> String {
        format!("{}{}", if self.is_long { "hold " } else { "" }, self.button.word())
    }
}

/// What a press does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Effect<Key> {
    /// It works everywhere, so its button is taken from both of the others.
    Bookmark,
    /// It moves the inspector.
    Inspector(Move),
    /// It presses one of the game's keys.
    Game(Key),
}

/// One effect, and the press that has it.
#[derive(Debug, Clone, Copy)]
pub struct Binding<Key> {
    /// What the settings screen calls it.
    pub name: &'static str,
    /// What it does.
    pub effect: Effect<Key>,
    /// The press that it has now.
    pub press: Press,
    usual: Press,
}

const fn own<Key>() -> [(&'static str, Effect<Key>, Press); 9] {
    [
        ("Bookmark", Effect::Bookmark, Press::tap(Button::View)),
        ("Zoom out", Effect::Inspector(Move::Zoom(2.0)), Press::tap(Button::LeftTrigger)),
        ("Zoom in", Effect::Inspector(Move::Zoom(0.5)), Press::tap(Button::RightTrigger)),
        ("Step back", Effect::Inspector(Move::Step(-1)), Press::tap(Button::LeftStick)),
        ("Step on", Effect::Inspector(Move::Step(1)), Press::tap(Button::RightStick)),
        ("Pause", Effect::Inspector(Move::Pause), Press::tap(Button::X)),
        ("Range", Effect::Inspector(Move::Mark), Press::tap(Button::Y)),
        ("Detail", Effect::Inspector(Move::Detail), Press::long(Button::X)),
        ("Emulator", Effect::Inspector(Move::NextPreset), Press::long(Button::Y)),
    ]
}

/// Why a setting has no effect, if it has none. A game's own actions are not known here.
pub(crate) fn check_setting(key: &str, table: &BTreeMap<String, String>) -> Result<(), String> {
    // The value is not quoted, since a secret may have been added under the wrong table.
    let press = Press::parse(&table[key]).map_err(|_| {
        format!("`{key}` under `[pad]` takes a button, such as \"x\", \"l2\" or \"hold y\"")
    })?;

    let own = Bindings::<()>::new(&[], table).0;
    match own.iter().find(|binding| binding.key() == key) {
        Some(binding) if !binding.can_take(press) => {
            Err(format!("`{key}` cannot have that button"))
        }
        Some(binding) => match own.iter().find(|other| binding.would_clash(press, other)) {
            Some(other) => Err(format!(
                "`{key}` has the button of `{}`, so give one of them another",
                other.key()
            )),
            None => Ok(()),
        },
        None if !key.starts_with("game_") => Err(format!(
            "`[pad]` has {} and a game's `game_` keys, but no `{key}`",
            Vec::from_iter(own.iter().map(Binding::key)).join(", ")
        )),
        None => Ok(()),
    }
}

impl<Key: PartialEq + Copy> Binding<Key> {
    /// Whether it is one of the game's actions.
    pub fn is_the_games(&self) -> bool {
        matches!(self.effect, Effect::Game(_))
    }

    fn key(&self) -> String {
        let words: Vec<_> = self
            .name
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();

        format!(
            "{}{}",
            if self.is_the_games() { "game_" } else { "" },
            words.join("_").to_lowercase()
        )
    }

    fn would_clash(&self, press: Press, other: &Self) -> bool {
        if self.effect == other.effect {
            false
        } else if [self.effect, other.effect].contains(&Effect::Bookmark) {
            // A bookmark drops as its button goes down, so it cannot share that with a long press.
            other.press.button == press.button
        } else {
            other.press == press && self.is_the_games() == other.is_the_games()
        }
    }

    /// With these fixed, no choice of bindings can leave a player without a way back to the settings.
    fn can_take(&self, Press { button, is_long }: Press) -> bool {
        use Button::*;
        let is_free_in_menus =
            matches!(button, X | Y | LeftTrigger | RightTrigger | LeftStick | RightStick | View);
        match self.effect {
            Effect::Game(_) => button != Start && !is_long,
            Effect::Bookmark => is_free_in_menus && !is_long,
            Effect::Inspector(_) => is_free_in_menus,
        }
    }
}

/// Every binding. `Key` is what a game's action presses in the window.
#[derive(Clone)]
pub struct Bindings<Key>(pub Vec<Binding<Key>>);

impl<Key> Default for Bindings<Key> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Key: PartialEq + Copy> Bindings<Key> {
    /// The window's own bindings and the game's, with the player's changes.
    pub fn new(game: &[(&'static str, Key, Button)], changed: &BTreeMap<String, String>) -> Self {
        let game =
            game.iter().map(|&(name, key, button)| (name, Effect::Game(key), Press::tap(button)));
        let bind = |(name, effect, usual)| {
            let binding = Binding { name, effect, press: usual, usual };
            let chosen = changed.get(&binding.key()).and_then(|text| Press::parse(text).ok());
            Binding {
                press: chosen.filter(|press| binding.can_take(*press)).unwrap_or(usual),
                ..binding
            }
        };
        Self(own().into_iter().chain(game).map(bind).collect())
    }

    /// The press that has this effect.
    pub fn press_of(&self, effect: Effect<Key>) -> Option<Press> {
        self.0.iter().find(|binding| binding.effect == effect).map(|binding| binding.press)
    }

    /// Gives one of them a button. Whatever had that button gets the one that is freed.
    pub fn change(
        &self,
        position: usize,
        press: Press,
        changed: &mut BTreeMap<String, String>,
    ) -> Result<(), String> {
        let mine = self.0[position];
        if !mine.can_take(press) {
            return Err(format!(
                "That cannot be used for {}. Try another button, or a short press.",
                mine.name.to_lowercase()
            ));
        }

        let displaced = self.0.iter().filter(|other| mine.would_clash(press, other));
        if let Some(stuck) = displaced.clone().find(|other| {
            !other.can_take(mine.press) || other.effect == Effect::Bookmark || other.press != press
        }) {
            return Err(format!(
                "That is the button for {}. Give that another one first.",
                stuck.name.to_lowercase()
            ));
        }

        for (binding, press) in displaced.map(|other| (other, mine.press)).chain([(&mine, press)]) {
            if press == binding.usual {
                changed.remove(&binding.key())
            } else {
                changed.insert(binding.key(), press.word())
            };
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taken_button_is_swapped_and_those_of_the_menus_are_refused() {
        let game = [("Use it", 'f', Button::X)];
        let mut changed = BTreeMap::new();
        let usual = Bindings::new(&game, &changed);
        usual.change(5, Press::long(Button::Y), &mut changed).unwrap();

        let swapped = Bindings::new(&game, &changed);
        assert_eq!(
            swapped.press_of(Effect::Inspector(Move::NextPreset)),
            Some(Press::tap(Button::X))
        );

        assert_eq!(Vec::from_iter(changed.values()), ["x", "hold y"]);
        for (position, button) in [(5, Button::B), (9, Button::Start), (9, Button::View)] {
            assert!(swapped.change(position, Press::tap(button), &mut changed).is_err());
        }
    }

    #[test]
    fn the_bookmark_shares_its_button_with_no_long_press() {
        let usual = Bindings::<()>::new(&[], &BTreeMap::new());
        for (position, press, holder) in
            [(0, Press::tap(Button::Y), "emulator"), (5, Press::long(Button::View), "bookmark")]
        {
            let refusal = usual.change(position, press, &mut BTreeMap::new()).unwrap_err();
            assert!(refusal.contains(holder), "{refusal}");
        }
    }

    fn check_first(settings: &[(&str, &str)]) -> Result<(), String> {
        let table = settings.iter().map(|&(key, press)| (key.into(), press.into())).collect();
        check_setting(settings[0].0, &table)
    }

    #[test]
    fn a_setting_with_no_effect_is_reported_without_its_value() {
        assert_eq!(check_first(&[("game_jump", "b")]), Ok(()));
        for (key, value) in [("puase", "l2"), ("pause", "start"), ("client_secret", "hush")] {
            let cause = check_first(&[(key, value)]).unwrap_err();
            assert!(cause.contains(key) && !cause.contains("hush"), "{cause}");
        }
    }

    #[test]
    fn two_settings_on_one_button_are_reported_and_a_swap_is_not() {
        assert_eq!(check_first(&[("pause", "Hold Y"), ("emulator", "x")]), Ok(()));
        assert!(check_first(&[("pause", "hold y")]).unwrap_err().contains("`emulator`"));
        let cause = check_first(&[("bookmark", "x"), ("pause", "view")]).unwrap_err();
        assert!(cause.contains("`detail`"), "{cause}");
    }
}
