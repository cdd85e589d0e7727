//! Fitting a player's name to a game's rules.

use partyline_net::limits;

#[derive(Debug, Clone)]
pub(in crate::games) struct NameRules {
    /// If it is set, a name has only ASCII letters, digits and these.
    pub signs: Option<String>,
    /// In bytes, as games count.
    pub length: Option<usize>,
}

impl NameRules {
    /// `number` tells the player from another whose name comes out the same.
    pub fn fit(&self, name: &str, number: Option<u8>) -> String {
        let suffix = number.map(|number| self.spell(&format!(" {number}"))).unwrap_or_default();
        let spelled = self.spell(name);
        let spelled = if spelled.trim().is_empty() { "Player" } else { spelled.trim() };

        let room = self.length.unwrap_or(limits::TEXT_CHARS).saturating_sub(suffix.len());
        format!("{}{suffix}", spelled[..spelled.floor_char_boundary(room)].trim_end())
    }

    fn spell(&self, text: &str) -> String {
        let Some(signs) = &self.signs else { return text.into() };
        let gap = signs.chars().find(|sign| "_-".contains(*sign));
        let allowed = |c: char| match c {
            c if c.is_ascii_alphanumeric() || signs.contains(c) => Some(c),
            ' ' => gap,
            _ => None,
        };
        deunicode::deunicode(text).trim_end().chars().filter_map(allowed).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_what_the_game_allows_and_its_number() {
        let strict = NameRules { signs: Some("_-".into()), length: Some(10) };
        for (name, number, wanted) in [
            ("Zoë O'Neil", None, "Zoe_ONeil"),
            ("Ярослава", None, "Iaroslava"),
            ("\"; quit", None, "_quit"),
            ("!!!", None, "Player"),
            ("Wilhelmina W", Some(12), "Wilhelm_12"),
        ] {
            assert_eq!(strict.fit(name, number), wanted);
        }

        assert_eq!(NameRules { signs: None, length: Some(5) }.fit("Яро", None), "Яр");
        assert_eq!(NameRules { signs: None, length: None }.fit("Zoë!", Some(2)), "Zoë! 2");
    }
}
