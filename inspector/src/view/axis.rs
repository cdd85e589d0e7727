//! The time axis that every graph shares: what it shows, the cursor, and the range that is marked.

use std::ops::{Range, RangeInclusive};

use egui::{Id, PointerButton, Pos2, Rangef, Rect, Sense, Ui, pos2, vec2};
use egui_plot::AxisHints;

use super::{
    Move,
    plot::{self, Plotted},
    theme::{self, BODY},
    widgets::{area, width_of},
};
use crate::model::{Micros, SECOND, units};

pub(super) const RULER_HEIGHT: f32 = 26.0;
const USUAL_SPAN: Micros = 60 * SECOND;
/// A young trace fills the view, from this length on.
const FIRST_SPAN: Micros = 10 * SECOND;
const SHORTEST_SPAN: Micros = SECOND / 20;

/// Maps a time range onto a stretch of the screen.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scale {
    pub left: f32,
    pub right: f32,
    start: Micros,
    span: Micros,
}

impl Scale {
    /// `gutter` is kept free on the left, for labels.
    pub fn new(rect: Rect, gutter: f32, time: Range<Micros>) -> Self {
        let left = rect.left() + gutter;
        Self {
            left,
            right: rect.right().max(left + 1.0),
            start: time.start,
            span: (time.end - time.start).max(1),
        }
    }

    pub fn time(self) -> Range<Micros> {
        self.start..self.start + self.span
    }

    pub fn width(self) -> f32 {
        self.right - self.left
    }

    /// What lies far outside is kept near enough to be drawn.
    pub fn x(self, at: Micros) -> f32 {
        self.left
            + ((at as f64 - self.start as f64) / self.span as f64).clamp(-100.0, 100.0) as f32
                * self.width()
    }

    pub fn at(self, x: f32) -> Micros {
        (self.start as f64 + f64::from((x - self.left) / self.width()) * self.span as f64) as Micros
    }

    /// The part of `rect` that a time range covers.
    pub fn stretch(self, time: &Range<Micros>, rect: Rect) -> Rect {
        Rect::from_x_y_ranges(
            self.x(time.start).max(self.left)..=self.x(time.end).min(self.right),
            rect.y_range(),
        )
    }

    /// The round times to label.
    pub fn ticks(self) -> impl Iterator<Item = Micros> {
        const MILLISECONDS: [u64; 17] = [
            10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 30_000, 60_000, 120_000, 300_000,
            600_000, 1_800_000, 3_600_000,
        ];

        let least = (self.span as f64 * 70.0 / f64::from(self.width())) as Micros;
        let step = MILLISECONDS
            .map(|ms| ms * 1000)
            .into_iter()
            .find(|step| *step >= least)
            .unwrap_or(least.next_multiple_of(3600 * SECOND));
        (self.start.div_ceil(step)..=self.time().end / step).map(move |count| count * step)
    }
}

pub(super) struct TimeAxis {
    span: Micros,
    /// None while it follows the latest moment.
    end: Option<Micros>,
    /// Whether the user has zoomed or panned away from what a page would show by itself.
    pub is_adjusted: bool,
    pub cursor: Option<Micros>,
    pub range: Option<Range<Micros>>,
    /// Where a range that is being marked began.
    anchor: Option<Micros>,
    pub is_playing: bool,
    pub speed: f32,
    /// Moves for the next frame.
    pub asked: Vec<Move>,
    latest: Micros,
    shown: Range<Micros>,
    /// The captions between this frame's graphs, from the top. The cursor and the range leave them out.
    pub captions: Vec<Rangef>,
    /// The graph that a box was drawn on, and the values that the box covered.
    zoomed: Option<(Id, RangeInclusive<f64>)>,
}

impl Default for TimeAxis {
    fn default() -> Self {
        Self {
            span: USUAL_SPAN,
            end: Default::default(),
            is_adjusted: Default::default(),
            cursor: Default::default(),
            range: Default::default(),
            anchor: Default::default(),
            is_playing: Default::default(),
            speed: 1.0,
            asked: Default::default(),
            latest: Default::default(),
            shown: 0..USUAL_SPAN,
            captions: Vec::new(),
            zoomed: None,
        }
    }
}

impl TimeAxis {
    pub fn showing_all(latest: Micros) -> Self {
        Self { span: latest.max(SECOND), end: Some(latest), ..Self::default() }
    }

    /// `subject` is what the page would show by itself, if it has a wish.
    pub fn begin_frame(&mut self, ui: &Ui, latest: Micros, subject: Option<Range<Micros>>) {
        self.latest = latest;
        self.captions.clear();

        let end = self.end.unwrap_or(latest);
        let span = if self.is_adjusted { self.span } else { self.span.min(end.max(FIRST_SPAN)) };
        let end = end.max(span);
        self.shown = subject.filter(|_| !self.is_adjusted).unwrap_or(end - span..end);
        if self.is_playing {
            let step = ui.input(|input| input.unstable_dt.min(0.5)) * self.speed * SECOND as f32;
            self.put_cursor(self.cursor.unwrap_or(self.shown.start) + step as Micros);
            self.is_playing = self.now() < latest;
            ui.ctx().request_repaint_after(std::time::Duration::from_millis(33));
        }
    }

    pub fn shown(&self) -> Range<Micros> {
        self.shown.clone()
    }

    pub fn is_live(&self) -> bool {
        self.end.is_none() && self.cursor.is_none()
    }

    /// The moment that pages describe: the cursor, or else the end of what is shown.
    pub fn now(&self) -> Micros {
        self.cursor.unwrap_or(self.horizon()).min(self.latest)
    }

    /// The latest moment in view. A short trace does not fill the view, so a pause has to hold this too.
    pub fn horizon(&self) -> Micros {
        self.shown.end.min(self.end.unwrap_or(self.latest)).min(self.latest)
    }

    pub fn pause(&mut self) {
        self.end.get_or_insert(self.latest);
    }

    pub fn go_live(&mut self) {
        *self = Self {
            span: self.span.min(10 * USUAL_SPAN),
            speed: self.speed,
            latest: self.latest,
            shown: self.shown(),
            ..Self::default()
        };
    }

    pub fn show(&mut self, time: Range<Micros>) {
        self.span = (time.end - time.start).clamp(SHORTEST_SPAN, self.latest.max(USUAL_SPAN));
        let end = (time.start + self.span).min(self.latest + self.span / 2).max(self.span);
        self.end = Some(end);
        self.is_adjusted = true;
        self.shown = end - self.span..end;
    }

    pub fn show_all(&mut self) {
        self.zoomed = None;
        self.show(0..self.latest.max(SECOND));
    }

    pub fn zoom(&mut self, factor: f64, around: Option<Micros>) {
        let span = self.shown.end - self.shown.start;
        self.zoomed.take_if(|_| factor > 1.0);
        let follows = self.is_live() && around.is_none();
        let around = around.or(self.cursor).filter(|at| self.shown.contains(at)).unwrap_or(
            self.shown.start.midpoint(self.shown.end.min(self.latest)).max(self.shown.start),
        );
        let zoomed =
            ((span as f64 * factor) as Micros).clamp(SHORTEST_SPAN, self.latest.max(USUAL_SPAN));
        let start = around.saturating_sub(
            ((around - self.shown.start) as f64 * zoomed as f64 / span as f64) as Micros,
        );

        self.show(start..start + zoomed);
        self.end = self.end.filter(|_| !follows);
    }

    /// Moves by a share of what is shown.
    pub fn pan(&mut self, share: f64) {
        let span = self.shown.end - self.shown.start;
        let start = self.shown.start.saturating_add_signed((span as f64 * share) as i64);
        self.show(start..start + span);
    }

    /// Puts the cursor somewhere, and brings that into view.
    pub fn put_cursor(&mut self, at: Micros) {
        let at = at.min(self.latest);
        let span = self.shown.end - self.shown.start;
        self.pause();
        self.cursor = Some(at);

        if !(self.shown.start..=self.shown.end).contains(&at) {
            let start = at.saturating_sub(if self.is_playing { span / 10 } else { span / 2 });
            self.show(start..start + span);
        }

        if let Some(anchor) = self.anchor {
            self.range = Some(anchor.min(at)..anchor.max(at) + 1);
        }
    }

    /// Begins a range at the cursor, ends it there, or clears it.
    pub fn mark(&mut self) {
        match (self.anchor.take(), self.range.is_some()) {
            (None, true) => self.range = None,
            (None, false) => {
                self.anchor = Some(self.now());
                self.put_cursor(self.now());
            }
            (Some(_), _) => {}
        }
    }

    /// The values that a graph shows after a box zoom. Zooming out ends that.
    pub fn zoomed_range(&self, graph: Id) -> Option<RangeInclusive<f64>> {
        self.zoomed.clone().filter(|(id, _)| *id == graph).map(|(_, range)| range)
    }

    /// Does what the pointer asked of one graph. Returns whether that was a click.
    pub fn follow(
        &mut self,
        ui: &Ui,
        Plotted { id, response, transform }: &Plotted,
        scale: Scale,
    ) -> bool {
        let time_at = |pointer: Pos2| scale.at(pointer.x.clamp(scale.left, scale.right));
        let origin = ui.input(|input| input.pointer.press_origin());
        let pointer = response.interact_pointer_pos();

        if response.drag_stopped_by(PointerButton::Secondary) {
            let bounds = transform.bounds();
            self.show(bounds.min()[0] as Micros..bounds.max()[0] as Micros);
            self.zoomed = Some((*id, bounds.range_y()));
        } else if response.dragged_by(PointerButton::Middle) {
            self.pan(f64::from(-response.drag_delta().x / scale.width()));
        } else if let Some((pointer, origin)) =
            pointer.zip(origin).filter(|_| response.dragged_by(PointerButton::Primary))
        {
            let [from, to] = [origin, pointer].map(|end| time_at(end).min(self.latest));
            self.pause();
            self.range = Some(from.min(to)..from.max(to) + 1);
        } else if let Some(pointer) = pointer.filter(|_| response.clicked()) {
            self.range = None;
            self.anchor = None;
            self.put_cursor(time_at(pointer));
            return true;
        }
        false
    }

    /// Call it after drawing the graphs in `rect`, whose last strip is the ruler.
    pub fn attach(&mut self, ui: &mut Ui, rect: Rect, scale: Scale) {
        let rect = rect.with_min_x(scale.left);
        let (graphs, ruler) = rect.split_top_bottom_at_y(rect.bottom() - RULER_HEIGHT);
        let time_at = |pointer: Pos2| scale.at(rect.x_range().clamp(pointer.x));
        let hover = ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(rect));

        if let Some(pointer) = hover {
            let (wheel, pinch) = ui.input(|input| (input.smooth_scroll_delta, input.zoom_delta()));
            if wheel.y != 0.0 || pinch != 1.0 {
                self.zoom(f64::from((-wheel.y / 200.0).exp() / pinch), Some(time_at(pointer)));
            } else if wheel.x != 0.0 {
                self.pan(f64::from(-wheel.x / scale.width()));
            }
        }

        let flag = self.paint(ui, graphs, ruler, scale, hover);
        draw_ruler(ui, ruler, scale, flag);
        let on_ruler = ui.interact(ruler, Id::unique("ruler"), Sense::CLICK | Sense::DRAG);
        if let Some(pointer) = on_ruler.interact_pointer_pos() {
            self.put_cursor(time_at(pointer));
        }
    }

    /// Paints the range and the cursor, and gives the place of the cursor's flag.
    fn paint(
        &self,
        ui: &Ui,
        graphs: Rect,
        ruler: Rect,
        scale: Scale,
        hover: Option<Pos2>,
    ) -> Option<Rect> {
        let painter = ui.painter().with_clip_rect(graphs.union(ruler).expand2(vec2(1.0, 0.0)));
        let tops =
            [graphs.top()].into_iter().chain(self.captions.iter().map(|caption| caption.max));
        let bottoms =
            self.captions.iter().map(|caption| caption.min).chain([graphs.bottom() + 3.0]);

        for rows in tops
            .zip(bottoms)
            .map(|(top, bottom)| Rangef::new(top, bottom))
            .filter(|rows| rows.span() > 0.0)
        {
            if let Some(range) = &self.range {
                let marked = scale.stretch(range, Rect::from_x_y_ranges(graphs.x_range(), rows));
                painter.rect_filled(
                    marked.expand2(vec2(0.5, 0.0)),
                    0,
                    theme::ACCENT.gamma_multiply(0.16),
                );

                for edge in [range.start, range.end] {
                    painter.vline(scale.x(edge), rows, (1.0, theme::ACCENT));
                }
            }

            if let Some(pointer) = hover {
                painter.vline(pointer.x, rows, (1.0, theme::MUTED.gamma_multiply(0.6)));
            }
            if let Some(at) = self.cursor {
                painter.vline(scale.x(at), rows, (1.5, theme::TEXT));
            }
        }

        self.cursor.filter(|at| (scale.time().start..=scale.time().end).contains(at)).map(|at| {
            let galley =
                painter.layout_no_wrap(units::moment(at), theme::font(BODY), theme::ON_ACCENT);
            let half = galley.size().x / 2.0 + 6.0;
            let flag = Rect::from_center_size(
                pos2(
                    scale.x(at).min(ruler.right() - half).max(ruler.left() + half),
                    ruler.center().y + 1.0,
                ),
                vec2(2.0 * half, 23.0),
            );

            painter.rect_filled(flag, 5, theme::TEXT);
            painter.galley(flag.center() - galley.size() / 2.0, galley, theme::ON_ACCENT);
            flag
        })
    }
}

/// The time axis is that of an empty plot one pixel high, so that the graphs above it share one.
fn draw_ruler(ui: &mut Ui, rect: Rect, scale: Scale, flag: Option<Rect>) {
    let is_fine = scale.ticks().any(|at| !at.is_multiple_of(SECOND));
    let label =
        move |at: Micros| if is_fine { units::moment(at) } else { units::clock(at / SECOND) };
    let has_room = |at: &Micros| {
        let half = width_of(ui.painter(), &label(*at)) / 2.0;
        let place = Rangef::new(scale.x(*at) - half, scale.x(*at) + half);
        rect.x_range().intersection(place) == place
            && flag.is_none_or(|flag| !flag.x_range().expand(4.0).intersects(place))
    };
    let ticks: Vec<_> = scale.ticks().filter(has_room).map(|at| at as f64).collect();

    let ruler = plot::fixed(Id::unique("ruler's plot"), rect)
        .show_axes([true, false])
        .show_grid(false)
        .show_x(false)
        .show_y(false)
        .custom_x_axes(plot::axis(AxisHints::new_x(), RULER_HEIGHT - 3.0, move |at| {
            label(at as Micros)
        }))
        .x_grid_spacer(move |_| plot::marks(ticks.iter().copied()));
    area(ui, rect, |ui| {
        ruler.show(ui, |plot| {
            plot.set_plot_bounds_x(scale.time().start as f64..=scale.time().end as f64);
        })
    });
}
