//! A wall that takes two to climb.

use serde::{Deserialize, Serialize};

use crate::heading::{Heading, Point};

/// A place where a wall is too high for one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Wall {
    pub foot: Point,
    /// From the foot to the top.
    pub(crate) up: Heading,
}
