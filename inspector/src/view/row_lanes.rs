//! The traffic graph's second form: a lane for each row, on a scale of its own.

use std::ops::Range;

use egui::{Align2, Color32, Id, Rect, Ui, vec2};

use super::{
    Scene,
    axis::Scale,
    marks,
    plot::{Stacks, TimePlot},
    theme::{self, BODY, GRID},
    widgets::{describe, text_in},
};
use crate::model::{Category, Filter, Group, Micros, Model, Rates, round_up, units};

pub(super) const GUTTER: f32 = 300.0;
const LOWEST_LANE: f32 = 24.0;
const HIGHEST_LANE: f32 = 80.0;
const COLUMNS: usize = 240;
/// A section with less of the bytes than this does not take a costlier row's lane.
const NOTABLE_SHARE: f32 = 0.01;

struct Lane {
    name: String,
    colour: Color32,
    /// Both ways together.
    rates: Vec<f32>,
}

impl Lane {
    /// Rare bursts, such as a join's, run off the lane.
    fn limit(&self) -> f32 {
        let mut busy: Vec<_> = self.rates.iter().copied().filter(|rate| *rate > 0.0).collect();
        busy.sort_unstable_by(f32::total_cmp);
        let highest =
            busy.last().map_or(0.0, |highest| highest.min(1.5 * busy[(busy.len() - 1) * 9 / 10]));
        round_up(highest.max(1.0))
    }
}

/// What the lanes were made from: the model's generation, the filter, and the part of the trace.
type Source = (u64, Filter, Range<Micros>);

#[derive(Default)]
pub(super) struct RowLanes(Option<(Source, Rates<Category>)>);

/// Sections come first, and the costliest first among them. Those that do not fit share the last lane.
fn lanes(model: &Model, rates: &Rates<Category>, most: usize) -> Vec<Lane> {
    let mut lanes: Vec<_> = rates
        .of
        .iter()
        .map(|(&category, rates)| {
            let (group, name) = model.describe(category);
            let rates = rates.iter().map(|[sent, received]| sent + received).collect();
            (
                group != Group::Sections,
                Lane { name: name.into(), colour: theme::account_colour(category, group), rates },
            )
        })
        .collect();
    let bytes = |lane: &Lane| lane.rates.iter().sum::<f32>();
    let notable = NOTABLE_SHARE * lanes.iter().map(|(_, lane)| bytes(lane)).sum::<f32>();
    lanes.sort_by_cached_key(|(is_later, lane)| {
        (*is_later || bytes(lane) < notable, std::cmp::Reverse(bytes(lane) as u64))
    });

    let mut lanes: Vec<_> = lanes.into_iter().map(|(_, lane)| lane).collect();
    if lanes.len() > most {
        let rest = lanes.split_off(most - 1);
        let sum = |position: usize| rest.iter().map(|lane| lane.rates[position]).sum();
        let rates = (0..rates.times.len()).map(sum).collect();
        lanes.push(Lane { name: format!("{} more", rest.len()), colour: theme::MUTED, rates });
    }
    lanes
}

impl RowLanes {
    pub fn show(&mut self, ui: &mut Ui, rect: Rect, scale: Scale, scene: &mut Scene) {
        let model = scene.model;
        let filter = *scene.filter;
        let time = scale.time();
        let source = (model.generation(), filter, time.start..time.end.min(model.latest()));
        self.0.take_if(|(made_from, _)| *made_from != source);
        let (_, rates) =
            self.0.get_or_insert_with(|| (source, model.row_rates(filter, &time, COLUMNS)));

        let lanes = lanes(model, rates, ((rect.height() / LOWEST_LANE) as usize).max(2));
        let height = (rect.height() / lanes.len().max(1) as f32).min(HIGHEST_LANE);

        // The plot counts in pixels down from its top, so that each lane can have its own scale.
        let mut stacks = Stacks::default();
        for (position, lane) in lanes.iter().enumerate() {
            let floor = -(position as f32 + 1.0) * height + 1.0;
            let limit = lane.limit();
            stacks.add(&time, [floor - 1.0, floor], theme::LINE);
            for (time, rate) in rates.times.iter().zip(&lane.rates).filter(|(_, rate)| **rate > 0.0)
            {
                let top = floor + ((height - 4.0) * (rate / limit).min(1.0)).max(1.5);
                stacks.add(time, [floor, top], lane.colour);
                if *rate > limit {
                    stacks.add(time, [top - 2.0, top], theme::TEXT);
                }
            }

            let place = Rect::from_min_size(
                rect.min + vec2(0.0, position as f32 * height),
                vec2(GUTTER - GRID, height),
            );
            paint_name(ui, place, lane, limit);
        }

        let hover = |at: Micros, value: f64| {
            let lane = lanes.get((-value / f64::from(height)) as usize);
            let part = rates.times.iter().position(|time| time.contains(&at));
            let reading = lane.zip(part).map(|(lane, part)| {
                format!("{}: {}", lane.name, units::rate(lane.rates[part].into()))
            });
            marks::near(at, scale, model, filter.peer).into_iter().chain(reading).collect()
        };
        let range = f64::from(-rect.height())..=0.0;
        let graph = TimePlot {
            id: Id::unique("row lanes"),
            rect,
            scale,
            range,
            label: None,
            hover: &hover,
            is_interactive: true,
        };
        let plotted = graph.show(ui, |plot| plot.add(stacks));
        marks::paint(ui, rect, scale, model, filter.peer);
        scene.axis.follow(ui, &plotted, scale);
    }
}

fn paint_name(ui: &Ui, place: Rect, lane: &Lane, limit: f32) {
    let limit = units::short(&units::rate(limit.into()));
    let painter = ui.painter();
    let swatch = Rect::from_center_size(place.left_center() + vec2(6.0, 0.0), vec2(12.0, 12.0));
    let name = place.with_min_x(place.left() + 20.0).with_max_x(place.right() - 84.0);
    painter.rect_filled(swatch, 3, lane.colour);
    text_in(painter, name, Align2::LEFT_CENTER, &lane.name, BODY, theme::TEXT);
    text_in(painter, place, Align2::RIGHT_TOP, &limit, BODY, theme::MUTED);

    let words = format!("Lane of {}, up to {limit}", lane.name);
    describe(ui, place, &format!("{words} {}", place.top()), &words);
}
