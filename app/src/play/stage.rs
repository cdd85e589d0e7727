//! The world as the camera sees it, painted from back to front.

use egui::{Color32, Mesh, Painter, vec2};
use partyline_game::{
    actors::{Held, LampPost, Lit, Opened, Origin, Roamer, actor_of},
    body::{Action, Body, VAULT_TICKS},
    combat::Raider,
    content::{ObjectKind, TILE_CM, Zone, centre_of, content, tile_at},
    ground::Ground,
    state::{Story, Time},
};
use partyline_inspector::view::theme;
use partyline_net::{Owner, Shown, battle::Mode};

use super::{
    Now, battle,
    camera::{Lens, position},
    figures,
    pen::FLAME,
    props, scenery,
};

/// Something to paint, and how far south it stands.
type Layer<'a> = (f32, Box<dyn FnOnce() + 'a>);

/// Someone on a ledge stands on tiles that are south of them too.
fn depth([_, y, z]: [f32; 3]) -> f32 {
    if z > 80.0 { y + 70.0 } else { y }
}

/// `paint_marks` paints what lies on the floor.
pub fn paint(painter: &Painter, now: Now, lens: Lens, paint_marks: impl FnOnce()) {
    let turns = now.snapshot.battle.as_ref().filter(|view| view.battle.mode != Mode::Action);
    let mut layers: Vec<Layer> = Vec::new();
    for (view, figure) in turns
        .iter()
        .flat_map(|&view| battle::cast(now, view).into_iter().map(move |figure| (view, figure)))
    {
        layers.push((
            depth(figure.position),
            Box::new(move || battle::paint_figure(painter, now, view, lens, figure)),
        ));
    }

    if let Some(view) = turns.filter(|view| battle::is_on_board(view)) {
        battle::paint_board(painter, now, view, lens);
        paint_marks();
        return paint_layers(layers);
    }

    let world = now.world;
    let seconds = now.animation_seconds();
    let ground = Ground::of(world);
    let flags = &world.get::<Story>().flags;
    let zone = ground.zone;

    let [first, last] = [now.rect.min, now.rect.max].map(|corner| {
        tile_at(
            [corner.x - lens.origin.x, corner.y - lens.origin.y].map(|px| (px / lens.scale) as i32),
        )
    });

    let mut lights: Vec<([f32; 3], f32)> = Vec::new();
    painter.rect_filled(now.rect, 0, theme::BACKDROP);
    for tile in (first[1] - 1..=last[1] + 2)
        .flat_map(|row| (first[0] - 1..=last[0] + 1).map(move |column| [column, row]))
    {
        let pen = lens.pen(painter, position(centre_of(tile), 0));
        scenery::floor(pen, zone, tile, seconds);
        if scenery::is_raised(zone.terrain(tile)) {
            layers.push((
                (tile[1] * TILE_CM) as f32,
                Box::new(move || scenery::raised(pen, zone, tile)),
            ));
        }
    }

    for object in zone.objects.iter().filter(|object| {
        object.kind.is_placed() || matches!(object.kind, ObjectKind::Chest | ObjectKind::Gate)
    }) {
        let is_open = actor_of(world, object).and_then(|id| world.value(id)) == Some(&Opened(true));
        let is_on = is_open
            || (object.kind.is_placed()
                && flags.contains(object.effects.flag.as_deref().unwrap_or("lit")));
        let at = position(object.at, object.height);

        lights.extend(match object.kind {
            ObjectKind::Beacon if is_on => {
                Some(([at[0], at[1] - props::LAMP_HEIGHT, at[2]], 1300.0))
            }
            ObjectKind::Shop | ObjectKind::Exit => Some((at, 320.0)),
            _ => None,
        });

        layers.push((
            depth(at),
            Box::new(move || props::object(lens.pen(painter, at), object.kind, is_on)),
        ));
    }

    for (id, post) in world.dormant::<LampPost>().filter(|(_, post)| post.zone == zone.number) {
        let at = position(post.at, post.height);
        let is_lit = world.value(id) == Some(&Lit(true));
        if is_lit {
            lights.push((at, 480.0));
        }
        layers.push((depth(at), Box::new(move || props::lamp_post(lens.pen(painter, at), is_lit))));
    }

    // In a turn battle the party is drawn from the battle's state.
    for shown in
        now.snapshot.shown().filter(|shown| turns.is_none() || shown.actor.get::<Body>().is_none())
    {
        let origin = shown.actor.get::<Origin>().and_then(|origin| content().object(origin.0));
        let is_aflame = origin.is_some_and(|origin| origin.kind == ObjectKind::Spirit)
            && !flags.contains("ember");
        if is_aflame || shown.actor.get() == Some(&Held::Lantern) {
            lights.push((shown.position, 620.0));
        }

        layers.push((
            depth(shown.position),
            Box::new(move || paint_actor(painter, now, lens, ground, shown)),
        ));
    }

    let fighters: Vec<_> = now
        .snapshot
        .battle
        .iter()
        .flat_map(|view| battle::cast(now, view))
        .map(|figure| figure.position)
        .collect();

    // On a ledge the floor is one of the layers, so the marks go over it.
    let is_on_a_ledge = fighters.first().is_some_and(|at| at[2] > 80.0);
    layers.push((if is_on_a_ledge { f32::MAX } else { f32::MIN }, Box::new(paint_marks)));
    paint_layers(layers);
    paint_dusk(painter, now, lens, zone, &lights, &fighters);
}

fn paint_layers(mut layers: Vec<Layer>) {
    layers.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (_, paint) in layers {
        paint();
    }
}

fn paint_actor(
    painter: &Painter,
    now: Now,
    lens: Lens,
    ground: Ground,
    shown @ Shown { actor, position: [x, y, z], .. }: Shown,
) {
    let seconds = now.animation_seconds();
    let floor = lens.pen(
        painter,
        [x, y, ground.support([x as i32, y as i32]).map_or(z, |floor| z.min(floor as f32))],
    );
    floor.shadow(30.0);

    let pen = lens.pen(painter, [x, y, z]);
    if let (Some(body), Some(Owner::Character(character))) = (actor.get::<Body>(), actor.owner()) {
        if let Some(slot) = now.world.owner_of(actor) {
            floor.ring([38.0, 16.0], theme::slot_colour(slot));
        }

        let hop = if let Action::Vaulting { ticks } = body.action {
            70.0 * (f32::from(ticks) / f32::from(VAULT_TICKS) * std::f32::consts::PI).sin()
        } else {
            0.0
        };
        figures::member(pen.moved([0.0, hop]), character, Some(actor), body, seconds);
    } else if let Some(raider) = actor.get::<Raider>() {
        battle::paint_raider(pen, now, shown, raider);
    } else if let (Some(roamer), Some(origin)) =
        (actor.get::<Roamer>(), actor.get::<Origin>().and_then(|origin| content().object(origin.0)))
    {
        figures::roamer(
            pen,
            origin,
            roamer,
            seconds,
            now.world.get::<Story>().flags.contains("ember"),
        );
    }
}

/// Darkness as a coarse mesh, thinned near each light and a little near each party member and fighter.
fn paint_dusk(
    painter: &Painter,
    now: Now,
    lens: Lens,
    zone: &Zone,
    lights: &[([f32; 3], f32)],
    fighters: &[[f32; 3]],
) {
    const CELLS: [u32; 2] = [40, 24];
    const SECONDS_OF_DUSK: f32 = 600.0;

    let darkest = if zone.indoors {
        0.62
    } else {
        0.16 + 0.34 * (now.world.get::<Time>().seconds as f32 / SECONDS_OF_DUSK).min(1.0)
    };

    let members = now
        .snapshot
        .shown()
        .filter(|shown| shown.actor.get::<Body>().is_some())
        .map(|shown| (shown.position, 520.0, 0.6))
        .chain(fighters.iter().map(|at| (*at, 620.0, 0.85)));
    let all: Vec<_> = lights
        .iter()
        .map(|&(at, radius)| (at, radius, 1.0))
        .chain(members)
        .map(|(at, radius, power)| (lens.project(at), radius * lens.scale, power))
        .collect();

    let mut mesh = Mesh::default();
    for (column, row) in
        (0..=CELLS[1]).flat_map(|row| (0..=CELLS[0]).map(move |column| (column, row)))
    {
        let point = now
            .rect
            .lerp_inside(vec2(column as f32 / CELLS[0] as f32, row as f32 / CELLS[1] as f32));
        let light = all
            .iter()
            .map(|(at, radius, power)| {
                power * (1.0 - (at.distance(point) / radius).powi(2)).max(0.0)
            })
            .fold(0.0, f32::max);

        mesh.colored_vertex(
            point,
            Color32::from_rgb(10, 12, 40).gamma_multiply(darkest * (1.0 - light)),
        );

        if column > 0 && row > 0 {
            let here = row * (CELLS[0] + 1) + column;
            let up = (row - 1) * (CELLS[0] + 1) + column;
            mesh.add_triangle(here, here - 1, up);
            mesh.add_triangle(up, up - 1, here - 1);
        }
    }

    painter.add(mesh);
    for &(at, radius) in lights {
        lens.pen(painter, at).glow([0.0, 30.0], radius * 0.45, FLAME.gamma_multiply(0.3));
    }
}
