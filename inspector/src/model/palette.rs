//! Each player and each row has one colour, in the window and on a report's page.

use partyline_net::trace::{Peer, Topic};

use super::{Category, Group};

pub(crate) type Rgb = [u8; 3];

/// Okabe and Ito's colours for colour-blind readers, lightened for a dark ground, and then more
/// that differ from their neighbours in lightness. A name always stands beside a colour. The first
/// four are the players', and keep clear of the accent.
const SERIES: [Rgb; 14] = [
    [0x56, 0xb4, 0xe9],
    [0xf0, 0x7a, 0x3c],
    [0x2c, 0xc2, 0x96],
    [0xe0, 0x8f, 0xbe],
    [0xf0, 0xe4, 0x42],
    [0x4f, 0x83, 0xe8],
    [0xe6, 0x9f, 0x00],
    [0xc9, 0xe8, 0xff],
    [0x8c, 0xa8, 0x3c],
    [0xa9, 0x86, 0xf0],
    [0xff, 0xd2, 0xa8],
    [0x2a, 0x9a, 0xa8],
    [0xf2, 0x6d, 0x85],
    [0xb4, 0xf0, 0xb0],
];

/// What is no part of the game is duller than what is.
const LIBRARY: [(Category, Rgb); 18] = [
    (Category::Overhead, [0x4c, 0x5e, 0x90]),
    (Category::Headers, [0x70, 0x70, 0x68]),
    (Category::Strangers, [0x94, 0x60, 0xb0]),
    (Category::DroppedOnArrival, [0xb0, 0x30, 0x44]),
    (Category::ObserversState, [0xd8, 0x94, 0x58]),
    (Category::ObserversOverhead, [0x64, 0x40, 0x2c]),
    (Category::Topic(Topic::Feed), [0xa8, 0x64, 0x2c]),
    (Category::Topic(Topic::Iroh), [0x20, 0x84, 0xa4]),
    (Category::Topic(Topic::Splitting), [0x48, 0x6c, 0x28]),
    (Category::Topic(Topic::Framing), [0xd0, 0xbc, 0x90]),
    (Category::Topic(Topic::Session), [0x90, 0xbc, 0xc8]),
    (Category::Topic(Topic::Timings), [0x38, 0x94, 0x60]),
    (Category::Topic(Topic::Repeats), [0xc0, 0x74, 0x90]),
    (Category::Topic(Topic::Results), [0x98, 0xc8, 0x70]),
    (Category::Topic(Topic::Input), [0xe4, 0xe4, 0xe4]),
    (Category::Topic(Topic::DormantActors), [0x90, 0x90, 0x38]),
    (Category::Topic(Topic::BattleStream), [0xff, 0x8f, 0x7a]),
    (Category::Topic(Topic::ActionStream), [0xff, 0xbc, 0xc8]),
];

/// Each time round the list, the hues turn.
pub(crate) fn series(position: usize) -> Rgb {
    let mut colour = SERIES[position % SERIES.len()];
    let lap = position / SERIES.len();

    colour.rotate_left(lap % 3);
    if lap % 6 >= 3 {
        colour.swap(0, 2);
    }
    colour
}

/// An observer has none.
pub(crate) fn of_peer(peer: Peer) -> Option<Rgb> {
    match peer {
        Peer::Player(slot) => Some(series(slot.number().into())),
        Peer::Remote(number) => Some(series(number.into())),
        Peer::Observer(_) => None,
    }
}

pub(crate) fn of_row(category: Category, group: Group) -> Rgb {
    match category {
        Category::Topic(Topic::Declared(index))
            if matches!(group, Group::Sections | Group::Ports | Group::Calls) =>
        {
            series(index.position())
        }
        // Darker, so that none is taken for the section with the same hue.
        Category::Topic(Topic::Declared(index)) => {
            series(index.position()).map(|part| part / 3 * 2 + 20)
        }
        _ => LIBRARY
            .iter()
            .find(|(row, _)| *row == category)
            .map_or(LIBRARY[0].1, |(_, colour)| *colour),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_games_rows_have_colours_of_their_own() {
        let colours: std::collections::BTreeSet<_> = (0..84).map(series).collect();
        assert_eq!(colours.len(), 84);
    }

    #[test]
    fn the_librarys_rows_have_colours_that_differ() {
        for (position, (row, colour)) in LIBRARY.iter().enumerate() {
            for (other, theirs) in &LIBRARY[..position] {
                let distance: u32 =
                    colour.iter().zip(theirs).map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
                assert!(distance >= 70, "{row:?} and {other:?}: {distance}");
            }
        }
    }
}
