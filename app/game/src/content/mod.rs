//! The game's zones, story and battles, which are data in `assets/` and embedded in the program.

mod battles;
mod error;
mod route_cache;
mod skill;
mod story;
mod zone;

use std::sync::OnceLock;

pub use battles::{Battles, Encounter, Foe, Shape};
pub use error::ContentError;
pub use skill::Skill;
pub use story::{Choice, Effects, Item, ItemKind, Member, Page, Scene, Step, Story};
pub use zone::{Object, ObjectKind, TILE_CM, Talk, Terrain, Tile, Zone, centre_of, tile_at};

const STORY: &str = include_str!("../../../../assets/lantern-harbour/story.toml");
const BATTLES: &str = include_str!("../../../../assets/lantern-harbour/battles.toml");
const ZONES: [&str; 2] = [
    include_str!("../../../../assets/lantern-harbour/harbour.toml"),
    include_str!("../../../../assets/lantern-harbour/tide-caves.toml"),
];

/// Everything that the game is made of.
#[derive(Debug)]
pub struct Content {
    /// The party, the items and the words.
    pub story: Story,
    /// The foes and the encounters.
    pub battles: Battles,
    /// The places.
    pub zones: Vec<Zone>,
}

/// The embedded content.
pub fn content() -> &'static Content {
    static CONTENT: OnceLock<Content> = OnceLock::new();
    CONTENT.get_or_init(|| Content::parse(STORY, &ZONES).expect("the embedded content is tested"))
}

impl Content {
    fn parse(story: &str, zones: &[&str]) -> Result<Self, ContentError> {
        let zones = (0..)
            .zip(zones)
            .map(|(number, text)| Zone::parse(number, text))
            .collect::<Result<_, _>>()?;
        let content =
            Self { story: toml::from_str(story)?, battles: toml::from_str(BATTLES)?, zones };
        content.check_references().map_err(ContentError::Invalid)?;
        Ok(content)
    }

    /// The zone with this name, in any letter case.
    pub fn find_zone(&self, name: &str) -> Option<&Zone> {
        self.zones.iter().find(|zone| zone.name.eq_ignore_ascii_case(name.trim()))
    }

    /// The zone with this name, or else the first.
    pub fn zone(&self, name: &str) -> &Zone {
        self.find_zone(name).unwrap_or(&self.zones[0])
    }

    /// The object with this [number](Object::number).
    pub fn object(&self, number: u32) -> Option<&Object> {
        self.zones.iter().flat_map(|zone| &zone.objects).find(|object| object.number == number)
    }

    /// The item with this id.
    pub fn item(&self, id: &str) -> Option<&Item> {
        self.story.items.iter().find(|item| item.id == id)
    }

    fn check_references(&self) -> Result<(), String> {
        let need = |exists: bool, what: &str, name: &str| {
            exists.then_some(()).ok_or_else(|| format!("there is no {what} `{name}`"))
        };
        let Story { pages, scenes, steps, .. } = &self.story;
        let objects = || self.zones.iter().flat_map(|zone| &zone.objects);
        let options = || pages.values().flat_map(|page| &page.options);
        let talks = objects().flat_map(|object| &object.talk).map(|talk| &talk.page);

        for page in talks
            .chain(pages.values().flat_map(|page| &page.next))
            .chain(options().flat_map(|option| &option.next))
        {
            need(pages.contains_key(page), "page", page)?;
        }

        let effects = objects()
            .map(|o| &o.effects)
            .chain(pages.values().map(|p| &p.effects))
            .chain(options().map(|o| &o.effects));

        let mut foes = self.battles.encounters.iter().flat_map(|encounter| &encounter.foes);
        foes.try_for_each(|foe| need(self.battles.foes.contains_key(foe), "foe", foe))?;
        for effects in
            effects.chain(self.battles.encounters.iter().map(|encounter| &encounter.reward))
        {
            effects.battle.iter().try_for_each(|name| {
                need(self.battles.encounter(name).is_some(), "encounter", name)
            })?;
            effects
                .item
                .iter()
                .try_for_each(|item| need(self.item(item).is_some(), "item", item))?;

            effects
                .scene
                .iter()
                .chain(effects.scene_if.values())
                .try_for_each(|scene| need(scenes.contains_key(scene), "scene", scene))?;
        }

        objects()
            .flat_map(|object| &object.to)
            .try_for_each(|zone| need(self.find_zone(zone).is_some(), "zone", zone))?;

        let mut places = steps
            .iter()
            .map(|step| (&step.zone, step.object))
            .chain(scenes.values().map(|scene| (&scene.zone, scene.look_at)));
        places.try_for_each(|(zone, letter)| {
            need(
                self.find_zone(zone).and_then(|zone| zone.lettered(letter)).is_some(),
                "object",
                &format!("{letter} in {zone}"),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_content_loads_and_a_dangling_name_is_reported() {
        assert_eq!(content().zones.len(), 2);
        let error =
            Content::parse(&STORY.replace("next = \"maren_asks\"", "next = \"nowhere\""), &ZONES)
                .unwrap_err();
        assert_eq!(error.to_string(), "there is no page `nowhere`");
    }
}
