//! The inspector, fed by simulated sessions.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test by panicking")]

mod advice;
mod bytes;
mod costs;
mod damage;
mod farm;
mod files;
mod history;
mod links;
mod pcaps;
mod screens;
mod support;
mod wire;
