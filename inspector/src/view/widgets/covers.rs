//! What lies over a game's picture, so that the game can keep its own labels out from under it.

use egui::{Context, Id, Rect};

/// The frame that they were noted in, with that frame's and the one before's.
#[derive(Clone, Default)]
struct Covers {
    pass: u64,
    current: Vec<Rect>,
    before: Vec<Rect>,
}

fn with_covers<R>(context: &Context, work: impl FnOnce(&mut Covers) -> R) -> R {
    let pass = context.cumulative_pass_nr();
    context.data_mut(|data| {
        let covers: &mut Covers = data.get_temp_mut_or_default(Id::unique("covers"));
        if covers.pass != pass {
            let last = std::mem::take(&mut covers.current);
            covers.before = if covers.pass + 1 == pass { last } else { Vec::new() };
            covers.pass = pass;
        }
        work(covers)
    })
}

/// Notes that something lies here on this frame.
pub fn cover(context: &Context, rect: Rect) {
    with_covers(context, |covers| covers.current.push(rect));
}

/// Those of the frame before, since most are drawn after the game.
pub fn covers(context: &Context) -> Vec<Rect> {
    with_covers(context, |covers| covers.before.clone())
}
