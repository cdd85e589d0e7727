//! Where a zone keeps the routes that have been found across it.

use std::sync::OnceLock;

/// For each goal, with the gate shut and open: every tile's steps from it. Made when first needed.
#[derive(Debug)]
pub(crate) struct Routes(pub Vec<[OnceLock<Box<[u16]>>; 2]>);

impl Routes {
    pub fn new(tiles: usize) -> Self {
        Self(std::iter::repeat_with(Default::default).take(tiles).collect())
    }
}
