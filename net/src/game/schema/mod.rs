//! The shape of a declared type, found by running its `Deserialize` against sample values.
//!
//! The version check compares schemas, and observers get them so that they can read a game that
//! they were not compiled with.

mod explorer;
mod layout;
mod reader;
mod tracer;

use serde::{Deserialize, Serialize};

use crate::base::{Data, Text, codec};
use explorer::{Explorer, Fill, Stop};

pub use layout::{FieldId, FieldPaths, Leaf, LeafKind};
pub use reader::Field;

/// How one value is laid out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Shape {
    Unknown,
    Unit,
    Bool,
    Signed {
        bits: u8,
    },
    Unsigned {
        bits: u8,
    },
    Float {
        bits: u8,
    },
    Char,
    Str,
    Bytes,
    Option(Box<Shape>),
    Seq(Box<Shape>),
    Map(Box<Shape>, Box<Shape>),
    /// Fields in order. Those of tuples have empty names.
    Fields(Vec<(Text, Shape)>),
    Variants(Vec<(Text, Shape)>),
    /// An index into the schema's named types, which is how a type can contain itself.
    Named(u32),
}

/// The description of a declared type.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Schema {
    pub root: Shape,
    pub named: Vec<(Text, Shape)>,
    /// Why the description is incomplete: the type's own checks refused the sample values.
    pub opaque: Option<Text>,
}

/// Enough for an enum with thousands of variants; a bound for types that never finish.
const MOST_PASSES: usize = 10_000;
/// Samples with empty collections are tried down to this many collections deep.
const EMPTY_LEVELS: usize = 4;

impl Schema {
    /// Describes `T`, or says why bincode cannot round-trip it.
    pub fn of<T: Data>() -> Result<Self, String> {
        let mut explorer = Explorer::default();
        let mut root = Shape::Unknown;
        let mut opaque = None;
        let mut passes = 0;
        while passes == 0 || explorer.is_unfinished(&root) {
            passes += 1;
            let mut shape = Shape::Unknown;
            match explorer.sample::<T>(Fill::Full, &mut shape) {
                Ok(sample) => {
                    round_trip(&sample)?;
                    root = shape;
                }
                Err(Stop::Unsupported(reason)) => return Err(reason.to_owned()),
                Err(Stop::Retry) => {}
                Err(Stop::Refused(reason)) => {
                    opaque = Some(Text::new(reason));
                    break;
                }
            }

            if passes == MOST_PASSES {
                opaque = Some("it has too many variants to explore".into());
                break;
            }
        }

        let named = explorer.named();
        // `skip_serializing_if` shows only on a value that is empty, zero or none.
        for level in (0..EMPTY_LEVELS).flat_map(|level| std::iter::repeat_n(level, passes)) {
            for zeros in [true, false] {
                let fill = Fill::EmptyFrom { level, zeros };
                if let Ok(sample) = explorer.sample::<T>(fill, &mut Shape::Unknown) {
                    round_trip(&sample)?;
                }
            }
        }
        Ok(Self { root, named, opaque })
    }

    /// Changes with any field, variant or width. Renaming a type leaves it alone.
    pub fn fingerprint(&self) -> u64 {
        let shapes: Vec<_> = self.named.iter().map(|(_, shape)| shape).collect();
        codec::hash(&codec::encode_own(&(&self.root, shapes)))
    }
}

pub(crate) fn round_trip<T: Data>(value: &T) -> Result<(), String> {
    let bytes = codec::encode(value).map_err(|error| {
        format!("it cannot be written ({error}); `flatten` and `skip_serializing` do that")
    })?;
    codec::decode::<T>(&bytes).map(drop).map_err(|error| {
        format!("what it writes does not read back ({error}); `skip_serializing_if` does that")
    })
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeMap, net::IpAddr, num::NonZeroU8, time::Duration};

    use super::*;

    macro_rules! data {
        ($($item:item)*) => { $(#[derive(Serialize, Deserialize)] $item)* };
    }

    fn fingerprint<T: Data>() -> u64 {
        let schema = Schema::of::<T>().unwrap();
        assert_eq!(schema.opaque, None);
        assert!(!format!("{schema:?}").contains("Unknown"), "{schema:?}");
        schema.fingerprint()
    }

    #[test]
    fn a_change_deep_inside_nested_enums_changes_the_fingerprint() {
        data! {
            enum Inner<T> { A, B(T) }
            enum Outer<T> { First, Second { list: Vec<Option<Inner<T>>> }, Third(u8, u8) }
        }
        assert_ne!(fingerprint::<Outer<u8>>(), fingerprint::<Outer<u16>>());
    }

    #[test]
    fn an_added_field_counts_and_a_renamed_type_does_not() {
        data! { struct Old { hp: u8 } struct Renamed { hp: u8 } struct New { hp: u8, mp: u8 } }
        assert_eq!(fingerprint::<Old>(), fingerprint::<Renamed>());
        assert_ne!(fingerprint::<Old>(), fingerprint::<New>());
    }

    #[test]
    fn recursion_generics_used_twice_and_standard_types_are_described() {
        data! {
            enum Sum { Add(Box<Sum>, Box<Sum>), Many(Vec<Tree>), Number(f32) }
            struct Tree { children: Vec<Tree>, sum: Sum }
            struct Pair<T>(T, T);
        }
        type Standard = (Duration, IpAddr, NonZeroU8, BTreeMap<(u8, char), [i128; 2]>, ());
        fingerprint::<(Sum, Tree, Pair<u8>, Pair<String>, Standard)>();
    }

    #[test]
    fn what_bincode_cannot_round_trip_is_refused_with_the_cause() {
        data! {
            #[serde(untagged)] enum Untagged { Number(u8) }
            struct Part { hp: u8 }
            struct Flat { #[serde(flatten)] part: Part }
            struct Skips { #[serde(skip_serializing_if = "Option::is_none")] hp: Option<u8> }
            enum Hidden { Plain, Deep(Vec<Skips>) }
        }

        assert!(Schema::of::<Vec<Untagged>>().unwrap_err().contains("untagged"));
        assert!(Schema::of::<Flat>().unwrap_err().contains("flatten"));
        assert!(Schema::of::<Hidden>().unwrap_err().contains("skip_serializing_if"));
    }

    #[test]
    fn a_type_that_checks_its_input_is_accepted_as_opaque() {
        data! { #[serde(try_from = "u8")] struct Even(u8); }
        impl TryFrom<u8> for Even {
            type Error = &'static str;
            fn try_from(value: u8) -> Result<Self, Self::Error> {
                value.is_multiple_of(2).then_some(Self(value)).ok_or("odd")
            }
        }
        assert_eq!(Schema::of::<Even>().unwrap().opaque, Some("odd".into()));
    }
}
