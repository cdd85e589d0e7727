//! A deserializer that reads nothing: it hands out sample values and notes what was asked for.

use std::any::type_name;

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::{
    Shape,
    explorer::{Explorer, Stop},
};

pub(super) struct Tracer<'a> {
    pub explorer: &'a mut Explorer,
    pub shape: &'a mut Shape,
}

impl Tracer<'_> {
    fn fields<'de, V: Visitor<'de>>(
        self,
        names: &[&str],
        count: usize,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        let mut parts = Parts { explorer: self.explorer, left: count, shapes: Vec::new() };
        let value = visitor.visit_seq(&mut parts)?;

        // Aliases are listed among the names, and then no name can be matched to its field.
        let names = if names.len() == parts.shapes.len() { names } else { &[] };
        let name = |at: usize| names.get(at).copied().unwrap_or_default().into();
        let fields = parts.shapes.into_iter().enumerate().map(|(at, shape)| (name(at), shape));
        *self.shape = Shape::Fields(fields.collect());
        Ok(value)
    }

    fn named<T>(
        self,
        name: &'static str,
        body: impl FnOnce(Tracer) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let id = self.explorer.enter(type_name::<T>(), name)?;
        *self.shape = Shape::Named(id as u32);
        let mut shape = Shape::Unknown;
        let value = body(Tracer { explorer: self.explorer, shape: &mut shape })?;
        self.explorer.leave_struct(id, shape);
        Ok(value)
    }

    /// Visits a collection of at most one element, whose parts `describe` gets in order.
    fn collection<T>(
        self,
        visit: impl FnOnce(&mut Parts) -> Result<T, Stop>,
        describe: impl FnOnce(&mut dyn FnMut() -> Box<Shape>) -> Shape,
    ) -> Result<T, Stop> {
        let left = usize::from(self.explorer.wants_element());
        self.explorer.collections_open += 1;

        let mut parts = Parts { explorer: self.explorer, left, shapes: Vec::new() };
        let value = visit(&mut parts)?;
        parts.explorer.collections_open -= 1;

        let mut shapes = parts.shapes.into_iter();
        *self.shape = describe(&mut || Box::new(shapes.next().unwrap_or(Shape::Unknown)));
        Ok(value)
    }
}

macro_rules! leaves {
    ($($method:ident $visit:ident $shape:expr, $zero:expr, $one:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
            *self.shape = $shape;
            visitor.$visit(if self.explorer.wants_zeros() { $zero } else { $one })
        }
    )*};
}

macro_rules! unsupported {
    ($($method:ident $reason:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Stop> {
            Err(Stop::Unsupported($reason))
        }
    )*};
}

const NEEDS_SELF_DESCRIPTION: &str =
    "it needs a self-describing format, as `untagged` and `tag` enums and JSON values do";

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = Stop;

    leaves! {
        deserialize_bool visit_bool Shape::Bool, false, true;
        deserialize_i8 visit_i8 Shape::Signed { bits: 8 }, 0, 1;
        deserialize_i16 visit_i16 Shape::Signed { bits: 16 }, 0, 1;
        deserialize_i32 visit_i32 Shape::Signed { bits: 32 }, 0, 1;
        deserialize_i64 visit_i64 Shape::Signed { bits: 64 }, 0, 1;
        deserialize_i128 visit_i128 Shape::Signed { bits: 128 }, 0, 1;
        deserialize_u8 visit_u8 Shape::Unsigned { bits: 8 }, 0, 1;
        deserialize_u16 visit_u16 Shape::Unsigned { bits: 16 }, 0, 1;
        deserialize_u32 visit_u32 Shape::Unsigned { bits: 32 }, 0, 1;
        deserialize_u64 visit_u64 Shape::Unsigned { bits: 64 }, 0, 1;
        deserialize_u128 visit_u128 Shape::Unsigned { bits: 128 }, 0, 1;
        deserialize_f32 visit_f32 Shape::Float { bits: 32 }, 0.0, 1.0;
        deserialize_f64 visit_f64 Shape::Float { bits: 64 }, 0.0, 1.0;
        deserialize_char visit_char Shape::Char, '\0', 'a';
        deserialize_str visit_str Shape::Str, "", "a";
        deserialize_string visit_str Shape::Str, "", "a";
        deserialize_bytes visit_bytes Shape::Bytes, &[], &[1; 16];
        deserialize_byte_buf visit_bytes Shape::Bytes, &[], &[1; 16];
    }

    unsupported! {
        deserialize_any NEEDS_SELF_DESCRIPTION;
        deserialize_ignored_any NEEDS_SELF_DESCRIPTION;
        deserialize_identifier "it reads fields by name, as `flatten` and `tag` do";
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        *self.shape = Shape::Unit;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        let visit = |parts: &mut Parts| match parts.left {
            0 => visitor.visit_none(),
            _ => parts.trace(|tracer| visitor.visit_some(tracer)),
        };
        self.collection(visit, |part| Shape::Option(part()))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        self.collection(|parts| visitor.visit_seq(parts), |part| Shape::Seq(part()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        self.collection(|parts| visitor.visit_map(parts), |part| Shape::Map(part(), part()))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Stop> {
        self.fields(&[], len, visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.named(name, |tracer| visitor.visit_newtype_struct(tracer))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.named(name, |tracer| tracer.fields(&[], len, visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.named(name, |tracer| tracer.fields(fields, fields.len(), visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        let id = self.explorer.enter(type_name::<V::Value>(), name)?;
        *self.shape = Shape::Named(id as u32);

        let index = self.explorer.choose_variant(id, variants)?;
        let mut shape = Shape::Unknown;
        let tracer = Tracer { explorer: self.explorer, shape: &mut shape };
        let value = visitor.visit_enum(Variant { tracer, id, index })?;
        self.explorer.leave_enum(id, index, shape);
        Ok(value)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Parts<'a> {
    explorer: &'a mut Explorer,
    left: usize,
    shapes: Vec<Shape>,
}

impl Parts<'_> {
    fn trace<T>(&mut self, read: impl FnOnce(Tracer) -> Result<T, Stop>) -> Result<T, Stop> {
        let mut shape = Shape::Unknown;
        let value = read(Tracer { explorer: self.explorer, shape: &mut shape })?;
        self.shapes.push(shape);
        Ok(value)
    }
}

impl<'de> SeqAccess<'de> for Parts<'_> {
    type Error = Stop;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Stop> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        self.trace(|tracer| seed.deserialize(tracer)).map(Some)
    }
}

impl<'de> MapAccess<'de> for Parts<'_> {
    type Error = Stop;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Stop> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Stop> {
        self.trace(|tracer| seed.deserialize(tracer))
    }
}

struct Variant<'a> {
    tracer: Tracer<'a>,
    id: usize,
    index: usize,
}

impl<'de, 'a> EnumAccess<'de> for Variant<'a> {
    type Error = Stop;
    type Variant = Tracer<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Tracer<'a>), Stop> {
        let chosen: Result<_, Stop> = seed.deserialize((self.index as u32).into_deserializer());
        match chosen {
            Ok(value) => Ok((value, self.tracer)),
            Err(_) => {
                self.tracer.explorer.drop_variants_from(self.id, self.index);
                Err(Stop::Retry)
            }
        }
    }
}

impl<'de> VariantAccess<'de> for Tracer<'_> {
    type Error = Stop;

    fn unit_variant(self) -> Result<(), Stop> {
        *self.shape = Shape::Unit;
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Stop> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Stop> {
        self.fields(&[], len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.fields(fields, fields.len(), visitor)
    }
}
