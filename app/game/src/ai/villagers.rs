//! People who stroll about, and now and then say something unprompted.

use partyline_net::{TICKS_PER_SECOND, WorldMut};

use crate::{
    actors::{Says, set_if_changed},
    content::ObjectKind,
    ground::Ground,
    roaming::{roam, roamers},
};

const MEAN_SECONDS_BETWEEN_LINES: u32 = 25;

pub(crate) fn tick(world: &mut WorldMut) {
    let ground = Ground::of(world);
    for (id, villager, origin) in roamers(world, ObjectKind::Villager) {
        let moved = roam(world, ground, id, villager, origin.at);
        set_if_changed(world, id, moved);

        let random = world.random("lines");
        if let Some(line) = random
            .pick(&origin.lines)
            .filter(|_| random.below(MEAN_SECONDS_BETWEEN_LINES * TICKS_PER_SECOND) == 0)
        {
            world.send_from(id, None, Says(line.as_str().into()));
        }
    }
}
