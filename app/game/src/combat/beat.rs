//! What happens in a battle, and the dealing of damage that all modes share.

use std::time::Duration;

use partyline_net::battle::{Description, Fight, Kind, UnitId};
use serde::{Deserialize, Serialize};

use crate::{
    heading::{Point, distance},
    skirmish::Skirmish,
};

/// How a hit was made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    /// From within reach.
    Blow,
    /// From within reach and from behind, for half as much again.
    Backstab,
    /// From out of reach, for half.
    Throw,
    /// The skill.
    Sweep,
    /// The skill.
    Dive,
}

impl Style {
    fn percent(self) -> u32 {
        match self {
            Self::Blow | Self::Sweep => 100,
            Self::Backstab => 150,
            Self::Throw => 50,
            Self::Dive => 200,
        }
    }
}

/// One thing that happens in a battle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Beat {
    Walked { unit: UnitId, from: Point, to: Point },
    Struck { unit: UnitId, target: UnitId, style: Style, damage: u16 },
    Mended { unit: UnitId, target: UnitId, health: u16 },
    Guarded { unit: UnitId },
    Fell { target: UnitId, by: UnitId },
    GaugesFilled { ms: u16 },
}

impl Beat {
    pub(super) fn describe(&self) -> Description {
        let (description, ms) = match *self {
            Self::Walked { unit, from, to } => {
                // The points can be anything on a guest.
                let [from, to] =
                    [from, to].map(|point| point.map(|cm| cm.clamp(-100_000, 100_000)));
                let cm = distance(from, to).min(1000) as u16;
                (
                    Description::new(Kind::Move, format!("Walks {:.1} m", f32::from(cm) / 100.0))
                        .by(unit),
                    120 + cm,
                )
            }
            Self::Struck { unit, target, style, damage } => (
                Description::new(Kind::Hit, format!("{style:?} for {damage}")).by(unit).on(target),
                560,
            ),
            Self::Mended { unit, target, health } => (
                Description::new(Kind::Heal, format!("Mend for {health}")).by(unit).on(target),
                640,
            ),
            Self::Guarded { unit } => (Description::new(Kind::Other, "Guards").by(unit), 360),
            Self::Fell { target, by } => {
                (Description::new(Kind::KnockOut, "Knocked out").by(by).on(target), 480)
            }
            Self::GaugesFilled { ms } => (Description::new(Kind::Other, "The gauges fill"), ms),
        };
        description.lasting(Duration::from_millis(ms.into()))
    }
}

pub(super) fn strike(fight: &mut Fight<Skirmish>, unit: UnitId, target: UnitId, style: Style) {
    let power = fight.state.fighter(unit).map_or(0, |fighter| u32::from(fighter.power));
    let Some(hurt) =
        fight.state.fighters.get_mut(target.position()).filter(|fighter| fighter.is_up())
    else {
        return;
    };

    let rolled = power * (85 + fight.world.random("combat").below(31)) * style.percent() / 100;
    let felt =
        rolled * (100 - u32::from(hurt.armour_percent)) / if hurt.is_guarding { 200 } else { 100 };
    let damage = ((felt + 50) / 100).max(1) as u16;
    hurt.health = hurt.health.saturating_sub(damage);

    let has_fallen = !hurt.is_up();
    fight.emit(&Beat::Struck { unit, target, style, damage });
    if has_fallen {
        fight.emit(&Beat::Fell { target, by: unit });
    }
}
