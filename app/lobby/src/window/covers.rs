//! A game's cover: its own icon where the system has one, on a ground that is made from its name.

use std::path::PathBuf;

use egui::{
    Align2, Color32, ColorImage, Context, Id, Mesh, Rect, TextureHandle, Ui, Vec2, ecolor::Hsva,
    vec2,
};
use partyline_client::Controller;
use partyline_inspector::view::theme;
use partyline_net::Random;

use super::PlayView;

const LARGEST_ICON_BYTES: u64 = 4 << 20;
const LARGEST_ICON_SIDE: u32 = 1024;

fn load(context: &Context, path: PathBuf) -> Option<TextureHandle> {
    path.metadata().ok().filter(|file| file.len() <= LARGEST_ICON_BYTES)?;
    let icon = eframe::icon_data::from_png_bytes(&std::fs::read(&path).ok()?).ok()?;
    let size = [icon.width, icon.height];
    let options = egui::TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
    size.iter().all(|side| *side <= LARGEST_ICON_SIDE).then(|| {
        let image = ColorImage::from_rgba_unmultiplied(size.map(|side| side as usize), &icon.rgba);
        context.load_texture(path.to_string_lossy(), image, options)
    })
}

/// The disk is asked once for each key.
fn icon(
    context: &Context,
    key: &str,
    find: impl FnOnce() -> Option<PathBuf>,
) -> Option<TextureHandle> {
    let id = Id::unique(("icon", key));
    context.data(|data| data.get_temp(id)).unwrap_or_else(|| {
        let texture = find().and_then(|path| load(context, path));
        context.data_mut(|data| data.insert_temp(id, texture.clone()));
        texture
    })
}

/// `key` tells one program from another, and `find` looks for its icon.
pub(super) fn paint(
    ui: &Ui,
    rect: Rect,
    key: &str,
    name: &str,
    find: impl FnOnce() -> Option<PathBuf>,
) {
    if !ui.is_rect_visible(rect) {
        return;
    }

    let painter = ui.painter().with_clip_rect(rect);
    let mut random = Random::new(0, name);
    let mut share = || random.below(1000) as f32 / 1000.0;
    let hue = share();
    let top = Color32::from(Hsva::new(hue, 0.7, 0.2, 1.0));
    let bottom = Color32::from(Hsva::new((hue + 0.12).fract(), 0.8, 0.04, 1.0));

    let mut ground = Mesh::default();
    ground.add_colored_rect(rect, top);
    for vertex in ground.vertices.iter_mut().filter(|vertex| vertex.pos.y > rect.center().y) {
        vertex.color = bottom;
    }
    painter.add(ground);
    for _ in 0..4 {
        let centre = rect.lerp_inside(vec2(share(), share()));
        painter.circle_filled(
            centre,
            rect.height() * (0.2 + 0.5 * share()),
            Color32::from_white_alpha(9),
        );
    }

    let side = 0.76 * rect.size().min_elem();
    if let Some(icon) = icon(ui.ctx(), key, find) {
        let size = icon.resolution_vec2() * side / icon.resolution_vec2().max_elem();
        let whole = Rect::from_min_size(egui::Pos2::ZERO, Vec2::splat(1.0));
        painter.image(
            icon.id(),
            Rect::from_center_size(rect.center(), size),
            whole,
            Color32::WHITE,
        );
    } else {
        let initials = name.split_whitespace().filter_map(|word| word.chars().next());
        let initials: String = initials.filter(|c| c.is_ascii_graphic()).take(2).collect();
        let font = theme::font((0.5 * side).max(theme::BODY));
        painter.text(
            rect.center(),
            Align2::CENTER_CENTER,
            initials.to_uppercase(),
            font,
            theme::TEXT,
        );
    }
}

/// Of a profile, of the program's own game, or of a game that this machine lacks.
pub(super) fn paint_game(
    ui: &Ui,
    rect: Rect,
    controller: &Controller,
    view: &dyn PlayView,
    [id, name]: [&str; 2],
) {
    if controller.session().game().manifest().game_id == id {
        paint(ui, rect, id, "", || None);
        return view.cover(&ui.painter().with_clip_rect(rect), rect);
    }

    let profile = controller.games().get(id);
    paint(ui, rect, if profile.is_some() { id } else { "" }, name, || profile?.icon());
}
