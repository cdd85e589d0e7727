//! Decides which sample value to build next, so that every variant of every enum is seen and a
//! type that contains itself still comes to an end.

use std::fmt;

use serde::de::{self, DeserializeOwned};

use super::{Shape, tracer::Tracer};
use crate::base::Text;

/// Why a sample was not finished.
#[derive(Debug, thiserror::Error)]
pub(super) enum Stop {
    #[error("{0}")]
    Unsupported(&'static str),
    #[error("{0}")]
    Refused(String),
    #[error("this choice of variants leads nowhere")]
    Retry,
}

impl de::Error for Stop {
    fn custom<T: fmt::Display>(reason: T) -> Self {
        Self::Refused(reason.to_string())
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Fill {
    /// One element in every collection. Only these samples are recorded.
    #[default]
    Full,
    /// Collections `level` deep or deeper are empty.
    EmptyFrom { level: usize, zeros: bool },
}

struct NamedType {
    /// The Rust type, since serde's name is shared by generics and by namesakes.
    identity: &'static str,
    name: &'static str,
    shape: Shape,
    tries: Vec<usize>,
    /// The first variant that was ever finished. It cannot lead back to its own enum.
    way_out: Option<usize>,
}

const DEEPEST: usize = 64;

#[derive(Default)]
pub(super) struct Explorer {
    types: Vec<NamedType>,
    /// The named types being built, outermost first.
    open: Vec<usize>,
    pub collections_open: usize,
    fill: Fill,
}

impl Explorer {
    pub fn sample<T: DeserializeOwned>(
        &mut self,
        fill: Fill,
        shape: &mut Shape,
    ) -> Result<T, Stop> {
        self.fill = fill;
        self.collections_open = 0;
        self.open.clear();
        T::deserialize(Tracer { explorer: self, shape })
    }

    pub fn named(&self) -> Vec<(Text, Shape)> {
        self.types.iter().map(|named| (named.name.into(), named.shape.clone())).collect()
    }

    fn is_recursing(&self) -> bool {
        self.open.iter().enumerate().any(|(at, id)| self.open[..at].contains(id))
    }

    fn is_recording(&self) -> bool {
        self.fill == Fill::Full && !self.is_recursing()
    }

    pub fn wants_zeros(&self) -> bool {
        matches!(self.fill, Fill::EmptyFrom { zeros: true, .. })
    }

    pub fn wants_element(&self) -> bool {
        let empty =
            matches!(self.fill, Fill::EmptyFrom { level, .. } if self.collections_open >= level);
        !empty && !self.is_recursing()
    }

    pub fn enter(&mut self, identity: &'static str, name: &'static str) -> Result<usize, Stop> {
        if self.open.len() >= DEEPEST {
            return Err(Stop::Retry);
        }

        let known = self.types.iter().position(|t| (t.identity, t.name) == (identity, name));
        let id = known.unwrap_or_else(|| {
            let shape = Shape::Unknown;
            self.types.push(NamedType { identity, name, shape, tries: Vec::new(), way_out: None });
            self.types.len() - 1
        });
        self.open.push(id);
        Ok(id)
    }

    pub fn leave_struct(&mut self, id: usize, shape: Shape) {
        if self.is_recording() {
            self.types[id].shape = shape;
        }
        self.open.pop();
    }

    pub fn leave_enum(&mut self, id: usize, variant: usize, shape: Shape) {
        let recording = self.is_recording();
        let named = &mut self.types[id];
        named.way_out.get_or_insert(variant);
        if recording
            && let Shape::Variants(variants) = &mut named.shape
            && let Some(entry) = variants.get_mut(variant)
        {
            entry.1 = shape;
        }
        self.open.pop();
    }

    pub fn choose_variant(&mut self, id: usize, names: &[&str]) -> Result<usize, Stop> {
        if self.types[id].shape == Shape::Unknown {
            let variants = names.iter().map(|&name| (name.into(), Shape::Unknown)).collect();
            self.types[id].shape = Shape::Variants(variants);
            self.types[id].tries = vec![0; names.len()];
        }

        let named = &self.types[id];
        if let Some(way_out) = named.way_out.filter(|_| self.is_recursing()) {
            return Ok(way_out);
        }

        let Shape::Variants(variants) = &named.shape else { return Err(Stop::Retry) };
        let finished = |at: usize| !self.reaches_unknown(&variants[at].1, &mut self.open.clone());
        let choice = (0..variants.len())
            .min_by_key(|&at| (finished(at), named.tries[at]))
            .ok_or_else(|| Stop::Refused(format!("{} has no variants", named.name)))?;
        self.types[id].tries[choice] += 1;
        Ok(choice)
    }

    /// serde lists aliases among the variants, so the list can be longer than the enum.
    pub fn drop_variants_from(&mut self, id: usize, variant: usize) {
        if let Shape::Variants(variants) = &mut self.types[id].shape {
            variants.truncate(variant);
        }
    }

    pub fn is_unfinished(&self, root: &Shape) -> bool {
        self.reaches_unknown(root, &mut Vec::new())
    }

    fn reaches_unknown(&self, shape: &Shape, seen: &mut Vec<usize>) -> bool {
        match shape {
            Shape::Unknown => true,
            Shape::Option(inner) | Shape::Seq(inner) => self.reaches_unknown(inner, seen),
            Shape::Map(key, value) => {
                self.reaches_unknown(key, seen) || self.reaches_unknown(value, seen)
            }
            Shape::Fields(parts) | Shape::Variants(parts) => {
                parts.iter().any(|(_, part)| self.reaches_unknown(part, seen))
            }
            Shape::Named(id) if !seen.contains(&(*id as usize)) => {
                seen.push(*id as usize);
                self.reaches_unknown(&self.types[*id as usize].shape, seen)
            }
            _ => false,
        }
    }
}
