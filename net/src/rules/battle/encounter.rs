//! Encounters, and which mode each is fought in when the game is shared.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::Text;

/// How a battle is fought. The first three take turns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Turns on a grid.
    Grid,
    /// Turns as each unit's time gauge fills.
    Gauge,
    /// Turns with free movement, where the party stands.
    Free,
    /// Real time.
    Action,
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Grid => "grid tactics",
            Self::Gauge => "time gauge",
            Self::Free => "free tactics",
            Self::Action => "action",
        })
    }
}

/// What becomes of an encounter when there is more than one player.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InCoop {
    /// A grid or gauge encounter is fought as free tactics.
    #[default]
    Convert,
    /// The encounter with this name is fought instead.
    Alternative(Text),
    /// It keeps its mode, as a set piece.
    Keep,
}

/// A battle that a game can start.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encounter {
    /// Its name.
    pub name: Text,
    /// Its mode for one player.
    pub mode: Mode,
    /// What becomes of it with more.
    pub in_coop: InCoop,
    /// What in it cannot do without its mode, such as "its pressure plates". Such an encounter is
    /// never converted.
    pub bound_by: Option<Text>,
}

impl Encounter {
    /// An encounter that converts if it has to.
    pub fn new(name: &str, mode: Mode) -> Self {
        Self { name: name.into(), mode, in_coop: InCoop::Convert, bound_by: None }
    }

    fn is_to_convert(&self) -> bool {
        matches!(self.mode, Mode::Grid | Mode::Gauge) && self.in_coop != InCoop::Keep
    }
}

fn find<'a>(encounters: &'a [Encounter], name: &str) -> Option<&'a Encounter> {
    let name = name.trim().to_lowercase();
    encounters.iter().find(|encounter| encounter.name.to_lowercase() == name)
}

fn alternative<'a>(encounters: &'a [Encounter], of: &Encounter) -> Option<&'a Encounter> {
    let InCoop::Alternative(name) = &of.in_coop else { return None };
    find(encounters, name).filter(|other| !matches!(other.in_coop, InCoop::Alternative(_)))
}

pub(super) fn resolve<'a>(
    encounters: &'a [Encounter],
    name: &str,
    has_company: bool,
) -> Option<(&'a Encounter, Mode)> {
    let named = find(encounters, name)?;
    let fought = alternative(encounters, named).filter(|_| has_company).unwrap_or(named);
    let converts = has_company && fought.is_to_convert() && fought.bound_by.is_none();
    Some((fought, if converts { Mode::Free } else { fought.mode }))
}

/// A sentence for each encounter that cannot be fought in co-op as it asks. For content validation.
pub fn warnings(encounters: &[Encounter]) -> Vec<String> {
    let warning = |encounter: &Encounter| {
        let Encounter { name, mode, in_coop, bound_by } = encounter;
        match (in_coop, bound_by) {
            (InCoop::Alternative(other), _) if alternative(encounters, encounter).is_none() => {
                let why = if find(encounters, other).is_some() {
                    "has an alternative itself"
                } else {
                    "does not exist"
                };
                Some(format!("The co-op alternative `{other}` of the encounter `{name}` {why}."))
            }
            (InCoop::Convert, Some(what)) if encounter.is_to_convert() => Some(format!(
                "The encounter `{name}` cannot convert to free tactics because of \
                 {what}, so it stays {mode}. Name a co-op alternative, or keep its \
                 mode."
            )),
            _ => None,
        }
    };
    encounters.iter().filter_map(warning).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all() -> Vec<Encounter> {
        let with = |name, mode, in_coop, bound_by: Option<&str>| Encounter {
            in_coop,
            bound_by: bound_by.map(Into::into),
            ..Encounter::new(name, mode)
        };

        vec![
            Encounter::new("grid", Mode::Grid),
            Encounter::new("gauge", Mode::Gauge),
            Encounter::new("action", Mode::Action),
            with("set piece", Mode::Grid, InCoop::Keep, Some("its plates")),
            with("swapped", Mode::Gauge, InCoop::Alternative("action".into()), Some("its clock")),
            with("stuck", Mode::Grid, InCoop::Convert, Some("its plates")),
            with("dangling", Mode::Grid, InCoop::Alternative("nothing".into()), None),
            with("circular", Mode::Grid, InCoop::Alternative("circular".into()), None),
        ]
    }

    #[test]
    fn one_player_fights_each_encounter_as_it_is_written() {
        let all = all();
        for encounter in &all {
            assert_eq!(resolve(&all, &encounter.name, false), Some((encounter, encounter.mode)));
        }
    }

    #[test]
    fn with_company_an_encounter_converts_swaps_or_stays() {
        let all = all();
        let fought =
            |name| resolve(&all, name, true).map(|(fought, mode)| (fought.name.as_str(), mode));
        assert_eq!(fought(" GRID"), Some(("grid", Mode::Free)));
        assert_eq!(fought("gauge"), Some(("gauge", Mode::Free)));
        assert_eq!(fought("action"), Some(("action", Mode::Action)));
        assert_eq!(fought("set piece"), Some(("set piece", Mode::Grid)));
        assert_eq!(fought("swapped"), Some(("action", Mode::Action)));
        assert_eq!(fought("stuck"), Some(("stuck", Mode::Grid)));
        assert_eq!(fought("dangling"), Some(("dangling", Mode::Free)));
        assert_eq!(fought("unknown"), None);
    }

    #[test]
    fn only_what_cannot_convert_is_warned_of() {
        let warnings = warnings(&all());
        assert_eq!(warnings.len(), 3, "{warnings:?}");
        assert!(
            warnings[0].contains("`stuck` cannot convert to free tactics because of its plates")
        );
        assert!(warnings[1].contains("`dangling` does not exist"));
        assert!(warnings[2].contains("`circular` has an alternative itself"));
    }
}
