//! The one dark theme, from named tokens, on an 8 px grid.

use egui::{Color32, CornerRadius, FontId, Stroke, TextStyle, vec2};
use partyline_net::{Slot, battle::Control, trace::Peer};

use crate::model::{Category, Group, palette};

/// Every gap is a multiple of this.
pub const GRID: f32 = 8.0;
/// Enough for a finger.
pub const CONTROL_HEIGHT: f32 = 44.0;
/// Of corners.
pub const RADIUS: u8 = 8;

/// The size of ordinary text, and the smallest.
pub const BODY: f32 = 18.0;
/// Of text that leads a row or a card.
pub const LEAD: f32 = 22.0;
/// Of a screen's title.
pub const HEADING: f32 = 30.0;
/// Of the game's name.
pub const DISPLAY: f32 = 56.0;

/// Behind everything.
pub const BACKDROP: Color32 = Color32::from_rgb(0x0e, 0x12, 0x1a);
/// A card.
pub const SURFACE: Color32 = Color32::from_rgb(0x17, 0x1d, 0x29);
/// A control on a card.
pub const RAISED: Color32 = Color32::from_rgb(0x24, 0x2d, 0x3e);
/// One that is pointed at.
pub const HOVERED: Color32 = Color32::from_rgb(0x32, 0x3e, 0x54);
pub(crate) const LINE: Color32 = Color32::from_rgb(0x2c, 0x36, 0x49);
/// Ordinary text.
pub const TEXT: Color32 = Color32::from_rgb(0xf0, 0xf3, 0xf8);
/// Text that explains.
pub const MUTED: Color32 = Color32::from_rgb(0xa3, 0xaf, 0xc2);
/// An example in an empty field, which must not pass for something typed.
const FAINT: Color32 = Color32::from_rgb(0x7c, 0x88, 0x9e);
/// The main action, and what is chosen.
pub const ACCENT: Color32 = Color32::from_rgb(0xff, 0xc1, 0x4d);
/// Behind what is chosen.
pub const ACCENT_WASH: Color32 = Color32::from_rgb(0x45, 0x3a, 0x24);
/// Text on the accent.
pub const ON_ACCENT: Color32 = Color32::from_rgb(0x14, 0x0e, 0x02);
/// Ready, or online.
pub const GOOD: Color32 = Color32::from_rgb(0x5f, 0xd6, 0xa8);
/// An error.
pub const DANGER: Color32 = Color32::from_rgb(0xff, 0x8f, 0x7a);
/// Over what lies behind a dialog.
pub const SHADE: Color32 = Color32::from_black_alpha(170);
/// The focus ring.
pub const FOCUS: Color32 = Color32::WHITE;

fn from_palette([red, green, blue]: palette::Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub(crate) fn series_colour(position: usize) -> Color32 {
    from_palette(palette::series(position))
}

/// A player has this one colour everywhere.
pub fn slot_colour(slot: Slot) -> Color32 {
    series_colour(slot.number().into())
}

pub(crate) fn peer_colour(peer: Peer) -> Color32 {
    palette::of_peer(peer).map_or(MUTED, from_palette)
}

pub(crate) fn control_colour(control: Control) -> Color32 {
    if let Control::Player(slot) = control { slot_colour(slot) } else { Color32::from_gray(150) }
}

/// A row has this one colour everywhere.
pub(crate) fn account_colour(category: Category, group: Group) -> Color32 {
    from_palette(palette::of_row(category, group))
}

/// The theme's typeface at this size.
pub fn font(size: f32) -> FontId {
    FontId::proportional(size)
}

/// Gives a context the theme.
pub fn apply(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.style_mut_of(egui::Theme::Dark, apply_to);
}

/// Gives one style the theme.
pub fn apply_to(style: &mut egui::Style) {
    style.visuals = egui::Visuals::dark();
    style.text_styles.extend([
        (TextStyle::Small, font(BODY)),
        (TextStyle::Body, font(BODY)),
        (TextStyle::Button, font(BODY)),
        (TextStyle::Heading, font(HEADING)),
        (TextStyle::Monospace, FontId::monospace(BODY)),
    ]);

    style.interaction.selectable_labels = false;
    // Each of these would draw frames while nothing happens.
    (style.visuals.text_cursor.blink, style.scroll_animation) =
        (false, egui::style::ScrollAnimation::none());
    style.spacing.item_spacing = vec2(GRID, GRID);
    style.spacing.button_padding = vec2(2.0 * GRID, GRID);
    style.spacing.interact_size = vec2(CONTROL_HEIGHT, 3.0 * GRID);

    // With a pad, the bar is the only sign that there is more.
    style.spacing.scroll = egui::style::ScrollStyle {
        floating_width: 4.0,
        floating_allocated_width: 10.0,
        foreground_color: true,
        dormant_handle_opacity: 0.3,
        active_handle_opacity: 0.3,
        dormant_background_opacity: 0.0,
        ..egui::style::ScrollStyle::thin()
    };

    let visuals = &mut style.visuals;
    visuals.panel_fill = BACKDROP;
    visuals.window_fill = SURFACE;
    visuals.extreme_bg_color = BACKDROP;
    visuals.window_stroke = Stroke::new(1.0, LINE);
    visuals.weak_text_color = Some(FAINT);
    visuals.selection.bg_fill = ACCENT_WASH;
    visuals.selection.stroke = Stroke::new(1.0, ACCENT);

    let widgets = &mut visuals.widgets;
    let states = [
        (&mut widgets.noninteractive, SURFACE),
        (&mut widgets.inactive, RAISED),
        (&mut widgets.hovered, HOVERED),
        (&mut widgets.active, HOVERED),
        (&mut widgets.open, HOVERED),
    ];

    for (state, fill) in states {
        state.bg_fill = fill;
        state.weak_bg_fill = fill;
        state.corner_radius = CornerRadius::same(RADIUS);
        state.fg_stroke = Stroke::new(1.5, TEXT);
        state.bg_stroke = Stroke::new(1.0, LINE);
        state.expansion = 0.0;
    }
}
