//! A value as a tree that opens and closes, with what changed picked out.

use std::collections::HashSet;

use egui::{Align2, Rect, Shape, Stroke, Ui, vec2};
use partyline_net::Field;

use crate::{
    model::Change,
    view::{
        list::List,
        theme::{self, BODY},
        widgets::text_in,
    },
};

const INDENT: f32 = 20.0;
/// A node with no more than this many children starts open, near the top of the tree.
const OPEN_UP_TO: usize = 12;

struct Node {
    depth: u8,
    /// Its positions from the root down.
    place: Vec<u32>,
    is_open: Option<bool>,
    is_changed: bool,
}

#[derive(Default)]
pub(super) struct Tree {
    list: List,
    /// The paths that the user has opened or closed.
    flipped: HashSet<String>,
    nodes: Vec<Node>,
    /// The paths that changed, and those that lead to them.
    changed: HashSet<String>,
}

fn find<'a>(root: &'a Field, place: &[u32]) -> (&'a Field, String) {
    let step = |(field, path): (&'a Field, String), at: &u32| {
        let child = &field.children[*at as usize];
        (child, Change::path_to(&path, &child.name))
    };
    place.iter().fold((root, String::new()), step)
}

fn is_a_row_of_bytes(value: &str) -> bool {
    value.contains(' ')
        && value.split(' ').all(|word| word.len() == 2 && u8::from_str_radix(word, 16).is_ok())
}

/// In columns. A typeface of one width would not fit sixteen.
fn paint_bytes(
    painter: &egui::Painter,
    place: Rect,
    offset: &str,
    bytes: &str,
    colour: egui::Color32,
) {
    const OFFSET_WIDTH: f32 = 56.0;
    text_in(
        painter,
        place.with_max_x(place.left() + OFFSET_WIDTH),
        Align2::LEFT_CENTER,
        offset,
        BODY,
        theme::MUTED,
    );

    let rest = place.with_min_x(place.left() + OFFSET_WIDTH);
    let width = (rest.width() / 16.0).min(28.0);
    if width < 23.0 {
        return text_in(painter, rest, Align2::LEFT_CENTER, bytes, BODY, colour);
    }

    for (column, byte) in bytes.split(' ').enumerate() {
        let cell = Rect::from_min_size(
            rest.min + vec2(column as f32 * width, 0.0),
            vec2(width, rest.height()),
        );
        text_in(painter, cell, Align2::CENTER_CENTER, byte, BODY, colour);
    }
}

impl Tree {
    /// Call it whenever the value is another.
    pub fn set(&mut self, root: &Field, changes: &[Change]) {
        let paths = changes.iter().map(Change::path);
        self.changed = paths
            .flat_map(|path| {
                path.match_indices(['.', '[']).map(|(at, _)| &path[..at]).chain([path])
            })
            .map(Into::into)
            .collect();

        self.flatten(root);
        self.list.selected = self
            .list
            .selected
            .filter(|_| changes.is_empty())
            .or(self.nodes.iter().position(|node| node.is_changed && node.is_open != Some(true)));
    }

    fn flatten(&mut self, root: &Field) {
        self.nodes.clear();
        if root.children.is_empty() {
            self.nodes.push(Node {
                depth: 0,
                place: Vec::new(),
                is_open: None,
                is_changed: !self.changed.is_empty(),
            });
        }
        self.add_children(root, "", &[]);
    }

    fn add_children(&mut self, parent: &Field, parent_path: &str, parent_place: &[u32]) {
        for (at, field) in (0..).zip(&parent.children) {
            let path = Change::path_to(parent_path, &field.name);
            let place = [parent_place, &[at]].concat();
            let is_changed = self.changed.contains(&path);
            let starts_open = is_changed
                || (parent_place.is_empty()
                    && parent.children.len() <= OPEN_UP_TO
                    && field.children.len() <= OPEN_UP_TO);
            let is_open =
                (!field.children.is_empty()).then(|| starts_open != self.flipped.contains(&path));

            self.nodes.push(Node {
                depth: parent_place.len() as u8,
                place: place.clone(),
                is_open,
                is_changed,
            });

            if is_open == Some(true) {
                self.add_children(field, &path, &place);
            }
        }
    }

    /// `root` is what [`set`](Self::set) was last given.
    pub fn show(&mut self, ui: &Ui, rect: Rect, root: &Field) {
        let touch =
            self.list.show(ui, rect, "Value", self.nodes.len(), |painter, position, place| {
                let node = &self.nodes[position];
                let (field, path) = find(root, &self.nodes[position].place);
                let place = place.with_min_x(
                    place.left() + (f32::from(node.depth) * INDENT).min(place.width() / 2.0),
                );

                if let Some(is_open) = node.is_open {
                    let corners = if is_open {
                        [vec2(-5.0, -3.0), vec2(5.0, -3.0), vec2(0.0, 5.0)]
                    } else {
                        [vec2(-3.0, -5.0), vec2(5.0, 0.0), vec2(-3.0, 5.0)]
                    };

                    painter.add(Shape::convex_polygon(
                        corners.map(|corner| place.left_center() + vec2(6.0, 0.0) + corner).into(),
                        theme::MUTED,
                        Stroke::NONE,
                    ));
                }

                let place = place.with_min_x(place.left() + INDENT);
                let value = if node.is_open == Some(true) {
                    field.value.clone()
                } else {
                    field.summary(80)
                };

                let colour = if node.is_changed { theme::ACCENT } else { theme::TEXT };
                let words =
                    format!("{} = {value}", if path.is_empty() { &field.name } else { &path });
                if field.name.starts_with('[') && is_a_row_of_bytes(&value) {
                    paint_bytes(painter, place, &field.name, &value, colour);
                    return words;
                }

                let name_width = painter
                    .layout_no_wrap(field.name.clone(), theme::font(BODY), theme::MUTED)
                    .size()
                    .x
                    .min(place.width() * 0.6)
                    + 1.0;

                text_in(
                    painter,
                    place.with_max_x(place.left() + name_width),
                    Align2::LEFT_CENTER,
                    &field.name,
                    BODY,
                    theme::MUTED,
                );

                text_in(
                    painter,
                    place.with_min_x(place.left() + name_width + 10.0),
                    Align2::LEFT_CENTER,
                    &value,
                    BODY,
                    colour,
                );
                words
            });

        if let Some(node) =
            touch.picked.map(|position| &self.nodes[position]).filter(|node| node.is_open.is_some())
        {
            let path = find(root, &node.place).1;
            if !self.flipped.remove(&path) {
                self.flipped.insert(path);
            }
            self.flatten(root);
        }
    }
}
