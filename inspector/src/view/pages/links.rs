//! How is each link?

use egui::{Rect, Ui, vec2};
use partyline_net::{Emulation, trace::Origin};

use crate::{
    model::{Metric, units},
    view::{
        EmulatorAccess, Scene,
        axis::{RULER_HEIGHT, Scale},
        emulator, link_graph, peers,
        plot::GUTTER,
        widgets::{caption, card_in, choice, fact, row, split_left, split_top},
    },
};

/// None stands for the step time.
const DELAY_AND_LOSS: &[Option<Metric>] = &[
    Some(Metric::RoundTrip),
    Some(Metric::Jitter),
    Some(Metric::Loss),
    Some(Metric::LossIn),
    None,
];
/// All that a packet capture can show.
const DELAY: &[Option<Metric>] = &[Some(Metric::RoundTrip), Some(Metric::Jitter)];
const ORDER_AND_QUEUES: &[Option<Metric>] = &[
    Some(Metric::ReorderedOut),
    Some(Metric::ReorderedIn),
    Some(Metric::Window),
    Some(Metric::Queued),
];

#[derive(Default)]
pub(super) struct LinksPage {
    emulator: emulator::Controls,
    pub shows_queues: bool,
}

impl LinksPage {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        scene: &mut Scene,
        access: &EmulatorAccess,
    ) -> Option<Emulation> {
        let origin = scene.model.origin();
        self.shows_queues &= origin.is_none();
        let (left, right) = split_left(rect, rect.width() - 590.0);
        card_in(ui, left, |ui| {
            let rect = ui.max_rect().expand2(vec2(0.0, 8.0));
            let scale = Scale::new(rect, GUTTER, scene.axis.shown());
            let graphs = match origin {
                Some(Origin::PacketCapture) => DELAY,
                None if self.shows_queues => ORDER_AND_QUEUES,
                _ => DELAY_AND_LOSS,
            };
            let size = vec2(rect.width(), (rect.height() - RULER_HEIGHT) / graphs.len() as f32);
            for (position, metric) in graphs.iter().enumerate() {
                let place =
                    Rect::from_min_size(rect.min + vec2(0.0, position as f32 * size.y), size);
                match metric {
                    Some(metric) => link_graph::lines(ui, place, scale, scene, *metric),
                    None => link_graph::steps(ui, place, scale, scene),
                }
            }
            scene.axis.attach(ui, rect, scale);
        });

        let (top, bottom) = split_top(right, right.height() - emulator::HEIGHT - 16.0);
        card_in(ui, top, |ui| {
            if origin.is_none() {
                row(ui, |ui| {
                    choice(
                        ui,
                        &mut self.shows_queues,
                        [(false, "Delay and loss"), (true, "Order and queues")],
                    )
                });
            }
            ui.allocate_ui(vec2(ui.available_width(), peers::height(ui, scene.model)), |ui| {
                let columns =
                    if self.shows_queues { peers::ORDER_AND_QUEUE } else { peers::DELAY_AND_LOSS };
                peers::show(ui, scene.model, scene.axis.now(), columns, scene.peer);
            });
            ui.spacing_mut().item_spacing.y = 2.0;

            if ui.available_height() > 54.0 {
                caption(ui, "Marks on the graphs");
                let marks = scene.model.marks();
                let before_now =
                    marks.range(..marks.partition_point(|mark| mark.0 <= scene.axis.now()));
                for mark in before_now.rev().take((ui.available_height() / 26.0) as usize - 1) {
                    fact(ui, &scene.model.describe_mark(mark), &units::moment(mark.0));
                }
            }
        });
        card_in(ui, bottom, |ui| self.emulator.show(ui, scene.model, *scene.peer, access))
    }
}
