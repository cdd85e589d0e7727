//! How is each link?

use egui::{Rect, Ui, vec2};
use partyline_net::Emulation;

use crate::{
    model::{Metric, units},
    view::{
        EmulatorAccess, Scene,
        axis::{RULER_HEIGHT, Scale},
        emulator,
        graph::GUTTER,
        link_graph, peers,
        widgets::{caption, card_in, fact, muted, split_left, split_top},
    },
};

const METRICS: [Metric; 5] =
    [Metric::RoundTrip, Metric::Jitter, Metric::Loss, Metric::Window, Metric::Queued];

#[derive(Default)]
pub(super) struct LinksPage {
    emulator: emulator::Controls,
}

impl LinksPage {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        scene: &mut Scene,
        access: &EmulatorAccess,
    ) -> Option<Emulation> {
        let (left, right) = split_left(rect, rect.width() - 590.0);
        card_in(ui, left, |ui| {
            let rect = ui.max_rect().with_min_y(ui.max_rect().top() - 8.0);
            let scale = Scale::new(rect, GUTTER, scene.axis.shown());
            let height = (rect.height() - RULER_HEIGHT) / METRICS.len() as f32;
            for (position, metric) in METRICS.into_iter().enumerate() {
                link_graph::lines(
                    ui,
                    Rect::from_min_size(
                        rect.min + vec2(0.0, position as f32 * height),
                        vec2(rect.width(), height),
                    ),
                    scale,
                    scene,
                    metric,
                );
            }
            scene.axis.attach(ui, rect, scale);
        });

        let (top, bottom) = split_top(right, right.height() - emulator::HEIGHT - 16.0);
        card_in(ui, top, |ui| {
            ui.allocate_ui(vec2(ui.available_width(), peers::height(ui, scene.model)), |ui| {
                peers::show(ui, scene.model, scene.axis.now(), scene.peer);
            });
            ui.spacing_mut().item_spacing.y = 2.0;

            if ui.available_height() > 80.0 {
                caption(ui, "Marks on the graphs");
                let marks = scene.model.marks();
                let before_now =
                    marks.range(..marks.partition_point(|mark| mark.0 <= scene.axis.now()));
                for mark in before_now.rev().take((ui.available_height() / 26.0) as usize - 1) {
                    fact(ui, &scene.model.describe_mark(mark), &units::moment(mark.0));
                }
                muted(ui, "A tick at the top of a graph is a prediction correction.");
            }
        });
        card_in(ui, bottom, |ui| self.emulator.show(ui, scene.model, *scene.peer, access))
    }
}
