//! What is shown over the world while it is played: the quest, the party, the map and warnings.

use egui::{Align2, Color32, Mesh, Painter, Rect, Ui, vec2};
use partyline_game::{
    actors::{Exposure, reference_to},
    body::Body,
    commands::usable_near,
    content::{Object, ObjectKind, TILE_CM, content},
    state::{Explored, Party, Quests},
};
use partyline_inspector::view::{
    theme::{self, BODY, GRID, LEAD},
    widgets::{self, text_in},
};
use partyline_net::CharacterId;
use partyline_net::coop::{
    help::{Climber, HelpSwitches},
    leash,
};

use super::{Now, camera::Lens, figures, labels::Labels, scenery};

/// The room that the map or a battle's roster takes at the right, with its margins.
pub const RIGHT_COLUMN: f32 = 256.0;
/// The room that the party's cards take at the bottom.
pub const PARTY_HEIGHT: f32 = 64.0;

/// Paints the ground of a card that the world's labels keep clear of.
pub fn plate(painter: &Painter, rect: Rect) {
    painter.rect_filled(rect, theme::RADIUS, theme::BACKDROP);
    widgets::cover(painter.ctx(), rect);
}

/// The object that the quest's next step is at, or the way out if that is in another zone.
fn goal(now: Now) -> Option<&'static Object> {
    let zone = content().zone(now.world.map());
    let step = now.world.get::<Quests>().current()?;
    if step.zone == zone.name { zone.lettered(step.object) } else { zone.first(ObjectKind::Exit) }
}

/// Returns the room that is left for notices.
pub fn show(ui: &Ui, now: Now, lens: Lens, labels: &mut Labels) -> Rect {
    let painter = ui.painter();
    let inner = now.rect.shrink(2.0 * GRID);
    let usable = now.my_body().and_then(|body| usable_near(now.world, body));
    if let Some(at) = goal(now)
        .and_then(|goal| reference_to(now.world, goal))
        .filter(|goal| usable.is_none_or(|(target, _)| target != *goal))
        .and_then(|goal| lens.above(now, goal))
    {
        labels.goal(at, 4.0 * (now.seconds * 4.0).sin() as f32);
    }

    if let Some((at, name)) =
        usable.and_then(|(target, name)| Some((lens.above(now, target)?, name)))
    {
        labels.prompt(at, egui::Key::F, name);
    }

    let notice_area = show_quest(ui, now, inner);
    show_map(painter, now, inner);
    show_party(ui, now, inner, |id| {
        now.world.get::<Party>().member(id).map_or(0, |member| member.health)
    });

    let exposure = now.snapshot.my_pawn().and_then(|pawn| now.world.value(pawn));
    let switches = now.snapshot.my_pawn().and_then(|pawn| now.world.value::<HelpSwitches>(pawn));
    let cannot_help = switches.is_some_and(|switches| !switches.gives)
        && now.my_body().is_some_and(|body| body.stance().is_some());

    let loading = now
        .snapshot
        .battle_loading
        .map(|share| format!("A battle is on. Receiving it: {:.0} %", share * 100.0));
    let warning =
        match (now.snapshot.slot.and_then(|slot| leash::warning(now.world, slot)), exposure) {
            _ if loading.is_some() => loading.map(|text| (text, theme::ACCENT)),
            (Some(seconds), _) => {
                Some((format!("Too far from the party: {seconds} s"), theme::DANGER))
            }
            _ if cannot_help => Some(("Put the spyglass away to help".into(), theme::DANGER)),
            (_, Some(Exposure::Seen)) => Some(("A crab has seen you".into(), theme::DANGER)),
            (_, Some(Exposure::Hidden)) => Some(("Hidden".into(), theme::GOOD)),
            _ => now
                .snapshot
                .bot_playing
                .then(|| ("A bot is playing. Move to take over.".into(), theme::MUTED)),
        };

    if let Some((text, colour)) = warning {
        labels.tag(inner.center_bottom() - vec2(0.0, 72.0), text, colour);
    }
    notice_area
}

fn show_quest(ui: &Ui, now: Now, inner: Rect) -> Rect {
    let quests = now.world.get::<Quests>();
    let gold = now.world.get::<Party>().gold;
    let title = format!(
        "{} · {} of {} · {gold} gold",
        now.world.map(),
        quests.0.len(),
        content().story.steps.len()
    );

    let step = quests.current().map_or("The lamp is lit. Explore as you like.", |step| &step.text);
    headline(ui, inner, &title, step)
}

/// A card in the top left corner, with a small line over a large one. Returns the room under it, for notices.
pub fn headline(ui: &Ui, inner: Rect, title: &str, line: &str) -> Rect {
    let painter = ui.painter();
    let margin = vec2(2.0 * GRID, GRID);
    let width = inner.width() - RIGHT_COLUMN + GRID;
    let [small, large] =
        [(title, BODY, theme::MUTED), (line, LEAD, theme::TEXT)].map(|(text, size, colour)| {
            painter.layout(text.into(), theme::font(size), colour, width - 2.0 * margin.x)
        });
    let below = vec2(0.0, small.size().y + 4.0);
    let card =
        Rect::from_min_size(inner.min, small.size().max(below + large.size()) + 2.0 * margin);

    plate(painter, card);
    widgets::describe(ui, card, "headline", &format!("{title}. {line}"));
    painter.galley(card.min + margin, small, theme::MUTED);
    painter.galley(card.min + margin + below, large, theme::TEXT);

    Rect::from_min_size(
        card.left_bottom() + vec2(0.0, GRID),
        vec2(width.min(440.0), inner.height() / 4.0),
    )
}

pub fn paint_bar(painter: &Painter, bar: Rect, share: f32, colour: Color32) {
    painter.rect_filled(bar, 4, theme::HOVERED);
    painter.rect_filled(
        bar.with_max_x(bar.left() + bar.width() * share.clamp(0.0, 1.0)),
        4,
        colour,
    );
}

fn show_map(painter: &Painter, now: Now, inner: Rect) {
    const TILE_PX: f32 = 4.0;
    let zone = content().zone(now.world.map());
    let explored = now.world.get::<Explored>();
    let map = Align2::RIGHT_TOP.align_size_within_rect(
        vec2(zone.size[0] as f32, zone.size[1] as f32) * TILE_PX,
        inner.shrink(GRID),
    );
    plate(painter, map.expand(GRID));

    let mut mesh = Mesh::default();
    for tile in (0..zone.size[1]).flat_map(|row| (0..zone.size[0]).map(move |column| [column, row]))
    {
        if zone.index(tile).is_some_and(|index| explored.has(zone.number, index)) {
            let corner = map.min + vec2(tile[0] as f32, tile[1] as f32) * TILE_PX;
            mesh.add_colored_rect(
                Rect::from_min_size(corner, vec2(TILE_PX, TILE_PX)),
                scenery::colour_of(zone.terrain(tile), zone.indoors).gamma_multiply(0.8),
            );
        }
    }

    painter.add(mesh);
    let place =
        |[x, y]: [i32; 2]| map.clamp(map.min + vec2(x as f32, y as f32) * TILE_PX / TILE_CM as f32);
    if let Some(goal) = goal(now) {
        painter.circle_stroke(place(goal.at), 5.0, (2.0, theme::ACCENT));
    }

    for player in now.world.players() {
        if let Some(body) =
            now.world.pawn_of(player.slot).and_then(|pawn| now.world.value::<Body>(pawn))
        {
            painter.circle(
                place(body.at()),
                3.5,
                theme::slot_colour(player.slot),
                (1.0, Color32::BLACK),
            );
        }
    }
}

pub fn show_party(ui: &Ui, now: Now, inner: Rect, health: impl Fn(CharacterId) -> u16) {
    let painter = ui.painter();
    let width = ((inner.width() + GRID) / 4.0).min(188.0);
    for (id, full) in now.world.game().manifest().character_ids().zip(&content().story.members) {
        let card = Rect::from_min_size(
            inner.left_bottom() + vec2(f32::from(id.0) * width, GRID - PARTY_HEIGHT),
            vec2(width - GRID, PARTY_HEIGHT - GRID),
        );
        plate(painter, card);

        let picture = card.with_max_x(card.left() + 52.0).shrink(4.0);
        figures::portrait(&painter.with_clip_rect(picture), picture, id);

        let (name, colour) = now
            .world
            .controller_of(id)
            .map_or((format!("{} (AI)", full.name), theme::MUTED), |player| {
                (player.name.to_string(), theme::slot_colour(player.slot))
            });

        let text = card
            .with_min_x(picture.right() + 4.0)
            .shrink2(vec2(0.0, GRID))
            .with_max_x(card.right() - GRID);
        text_in(painter, text, Align2::LEFT_TOP, &name, BODY, colour);

        let bar = text.with_min_y(text.bottom() - 10.0).with_max_y(text.bottom() - 2.0);
        paint_bar(painter, bar, f32::from(health(id)) / f32::from(full.health), theme::GOOD);
        widgets::describe(
            ui,
            card,
            &full.name,
            &format!("{name}: {} of {} health", health(id), full.health),
        );
    }
}
