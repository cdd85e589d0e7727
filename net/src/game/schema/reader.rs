//! Reading a value by its schema alone. Both may come from a peer or a file, so depth and size
//! are budgeted.

use super::{Schema, Shape};
use crate::base::{CodecError, Text, codec::varint::Reader, limits};

const MOST_FIELDS: usize = 200_000;
const NAME_CHARS: usize = 48;
const VALUE_CHARS: usize = 200;
const BYTES_PER_ROW: usize = 16;

/// One part of a value, with the parts inside it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// Its name, its key in a map, or its position as in `[2]`.
    pub name: String,
    /// Its value in words. For a list or a map that is its length, and for an enum its variant.
    pub value: String,
    /// The parts inside it.
    pub children: Vec<Field>,
    /// The unit of a battle that it stands for, if it is a `UnitId`.
    pub unit: Option<u8>,
}

impl Field {
    fn leaf(value: impl ToString) -> Self {
        Self { value: value.to_string(), ..Self::default() }
    }

    /// Bytes as rows of hexadecimal, for what has no better description.
    pub fn of_bytes(name: &str, bytes: &[u8]) -> Self {
        let hex =
            |row: &[u8]| row.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ");
        let row = |(number, row)| Self {
            name: format!("[{}]", number * BYTES_PER_ROW),
            ..Self::leaf(hex(row))
        };
        let children =
            bytes.chunks(BYTES_PER_ROW).take(MOST_FIELDS / 4).enumerate().map(row).collect();
        Self { name: name.into(), value: format!("{} bytes", bytes.len()), children, unit: None }
    }

    /// It on one line, such as `Strike { target: 2 }`, cut short at about `chars` characters.
    pub fn summary(&self, chars: usize) -> String {
        let mut text = String::new();
        self.write(&mut text, chars);
        text
    }

    fn write(&self, text: &mut String, chars: usize) {
        text.push_str(&self.value);
        if self.children.is_empty() {
            return;
        }

        text.push_str(if self.value.is_empty() { "{" } else { " {" });
        for (position, child) in self.children.iter().enumerate() {
            text.push_str(if position == 0 { " " } else { ", " });
            if text.len() > chars {
                text.push('…');
                break;
            }

            if !child.name.starts_with('[') {
                text.extend([&child.name, ": "]);
            }
            child.write(text, chars);
        }
        text.push_str(" }");
    }
}

struct Walk<'a> {
    schema: &'a Schema,
    bytes: Reader<'a>,
    fields_left: usize,
}

impl Schema {
    pub(crate) fn read(&self, name: &str, bytes: &[u8]) -> Result<Field, CodecError> {
        if let Some(why) = &self.opaque {
            return Err(CodecError::new(format!("its type could not be described: {why}")));
        }

        let mut walk = Walk { schema: self, bytes: Reader(bytes), fields_left: MOST_FIELDS };
        let field = walk.read(&self.root, 0)?;
        if walk.bytes.is_empty() {
            Ok(Field { name: name.into(), ..field })
        } else {
            Err(CodecError::new("its bytes do not match its schema"))
        }
    }
}

impl Walk<'_> {
    fn spend(&mut self, fields: usize) -> Result<(), CodecError> {
        let too_many = || CodecError::new(format!("it has more than {MOST_FIELDS} fields"));
        self.fields_left = self.fields_left.checked_sub(fields).ok_or_else(too_many)?;
        Ok(())
    }

    fn number(&mut self) -> Result<u128, CodecError> {
        number(&mut self.bytes)
    }

    fn length(&mut self) -> Result<usize, CodecError> {
        self.number().map(|length| length.try_into().unwrap_or(usize::MAX))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], CodecError> {
        self.bytes.bytes(N).map(|bytes| std::array::from_fn(|at| bytes[at]))
    }

    fn read(&mut self, shape: &Shape, depth: usize) -> Result<Field, CodecError> {
        self.spend(1)?;
        if depth > limits::NESTING {
            return Err(CodecError::new("it is nested too deeply"));
        }

        let mismatch = || CodecError::new("its bytes do not match its schema");
        let depth = depth + 1;
        Ok(match shape {
            Shape::Unknown => {
                return Err(CodecError::new("a part of its type could not be described"));
            }
            Shape::Unit => Field::leaf("()"),
            Shape::Bool => Field::leaf(self.bytes.byte()? != 0),
            Shape::Unsigned { bits: 8 } => Field::leaf(self.bytes.byte()?),
            Shape::Signed { bits: 8 } => Field::leaf(self.bytes.byte()?.cast_signed()),
            Shape::Unsigned { .. } => Field::leaf(self.number()?),
            Shape::Signed { .. } => self.number().map(|zigzag| {
                Field::leaf((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
            })?,
            Shape::Float { bits: 32 } => {
                Field::leaf(format!("{:?}", f32::from_le_bytes(self.array()?)))
            }
            Shape::Float { .. } => Field::leaf(format!("{:?}", f64::from_le_bytes(self.array()?))),
            Shape::Char => {
                let width = self.bytes.0.first().map_or(1, |first| first.leading_ones().max(1));
                Field::leaf(quoted(self.bytes.bytes(width as usize)?))
            }
            Shape::Str => self
                .length()
                .and_then(|length| self.bytes.bytes(length))
                .map(|text| Field::leaf(quoted(text)))?,
            Shape::Option(inner) => match self.bytes.byte()? {
                0 => Field::leaf("None"),
                _ => self.read(inner, depth)?,
            },
            Shape::Bytes => self.length().and_then(|length| self.blob(length))?,
            Shape::Seq(element) => match self.length()? {
                length if length > BYTES_PER_ROW && **element == (Shape::Unsigned { bits: 8 }) => {
                    self.blob(length)?
                }
                length => {
                    let mut read = |at| {
                        self.read(element, depth)
                            .map(|field| Field { name: format!("[{at}]"), ..field })
                    };
                    Field {
                        children: (0..length).map(&mut read).collect::<Result<_, _>>()?,
                        ..Field::leaf(format!("list of {length}"))
                    }
                }
            },
            Shape::Map(key, value) => {
                let length = self.length()?;
                let mut entry = |_| {
                    let name = self.read(key, depth)?.summary(VALUE_CHARS);
                    Ok(Field { name, ..self.read(value, depth)? })
                };
                Field {
                    children: (0..length).map(&mut entry).collect::<Result<_, _>>()?,
                    ..Field::leaf(format!("map of {length}"))
                }
            }
            Shape::Fields(fields) => match &fields[..] {
                [(name, only)] if name.is_empty() => self.read(only, depth)?,
                _ => {
                    let mut field = |(at, (name, shape)): (usize, &(Text, Shape))| {
                        let name = if name.is_empty() { format!("[{at}]") } else { short(name) };
                        Ok(Field { name, ..self.read(shape, depth)? })
                    };
                    Field {
                        children: fields
                            .iter()
                            .enumerate()
                            .map(&mut field)
                            .collect::<Result<_, _>>()?,
                        ..Field::default()
                    }
                }
            },
            Shape::Variants(variants) => {
                let (name, shape) = variants.get(self.length()?).ok_or_else(mismatch)?;
                let inner = self.read(shape, depth)?;
                let children = match inner.value.as_str() {
                    "" | "()" => inner.children,
                    _ => vec![Field { name: "[0]".into(), ..inner }],
                };
                Field { children, ..Field::leaf(short(name)) }
            }
            Shape::Named(index) => {
                let (name, shape) = self.schema.named.get(*index as usize).ok_or_else(mismatch)?;
                let mut field = self.read(shape, depth)?;
                if *name == "UnitId" {
                    field.unit = field.value.parse().ok();
                }
                field
            }
        })
    }

    fn blob(&mut self, length: usize) -> Result<Field, CodecError> {
        let field = Field::of_bytes("", self.bytes.bytes(length)?);
        self.spend(field.children.len()).map(|()| field)
    }
}

/// A number as bincode's standard configuration writes it.
pub(super) fn number(bytes: &mut Reader) -> Result<u128, CodecError> {
    let width = match bytes.byte()? {
        small @ ..=250 => return Ok(small.into()),
        255 => return Err(CodecError::new("a number is malformed")),
        tag => 2 << (tag - 251),
    };
    Ok(bytes.bytes(width)?.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte)))
}

fn short(name: &str) -> String {
    Text::cut(name, NAME_CHARS).to_string()
}

fn quoted(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let shown: String = text.chars().take(VALUE_CHARS).collect();
    // The hash keeps two long texts that start alike from reading as equal.
    let rest = (shown.len() < text.len()).then(|| {
        format!("… ({} bytes, hash {:08x})", bytes.len(), crate::base::codec::hash(bytes) as u32)
    });
    format!("{shown:?}{}", rest.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use serde::{Deserialize, Serialize};

    use super::*;
    use crate::base::{Data, codec};

    #[derive(Serialize, Deserialize)]
    enum Deed {
        Rest,
        Pay(i64),
        Go { to: (u8, i8), fast: bool },
        Then(Box<Deed>),
    }

    #[derive(Serialize, Deserialize)]
    struct Id(u64);

    #[derive(Serialize, Deserialize)]
    struct Sheet {
        id: Id,
        name: Option<String>,
        mark: char,
        odd: f32,
        deeds: Vec<Deed>,
        by_tile: BTreeMap<(u16, u16), u128>,
    }

    fn read<T: Data>(value: &T) -> Result<Field, CodecError> {
        Schema::of::<T>().unwrap().read("it", &codec::encode(value).unwrap())
    }

    #[test]
    fn every_sort_of_value_reads_with_its_names() {
        let deeds = vec![
            Deed::Rest,
            Deed::Pay(-70_000),
            Deed::Then(Box::new(Deed::Go { to: (251, -3), fast: true })),
        ];
        let sheet = Sheet {
            id: Id(u64::MAX),
            name: Some("a\nb".into()),
            mark: '潮',
            odd: f32::NAN,
            deeds,
            by_tile: [((1, 300), u128::MAX)].into(),
        };

        let expected = concat!(
            r#"{ id: 18446744073709551615, name: "a\nb", mark: "潮", odd: NaN, "#,
            "deeds: list of 3 { Rest, Pay { -70000 }, Then { Go { to: { 251, -3 }, fast: true } } }, ",
            "by_tile: map of 1 { { 1, 300 }: 340282366920938463463374607431768211455 } }"
        );
        assert_eq!(read(&sheet).unwrap().summary(1000), expected);
    }

    #[test]
    fn a_long_run_of_bytes_reads_as_rows() {
        let field = read(&vec![0xabu8; 33]).unwrap();
        assert_eq!((field.value.as_str(), field.children.len()), ("33 bytes", 3));
        assert_eq!(
            (field.children[2].name.as_str(), field.children[2].value.as_str()),
            ("[32]", "ab")
        );
    }

    #[test]
    fn a_schema_that_loops_or_a_length_that_lies_is_refused() {
        let looping = Schema {
            root: Shape::Named(0),
            named: vec![("Loop".into(), Shape::Named(0))],
            opaque: None,
        };
        assert!(looping.read("it", &[]).unwrap_err().to_string().contains("nested too deeply"));

        let units = Schema::of::<Vec<()>>()
            .unwrap()
            .read("it", &[253, 255, 255, 255, 255, 255, 255, 255, 255]);
        assert!(units.unwrap_err().to_string().contains("more than 200000 fields"));
    }

    proptest! {
        #[test]
        fn it_accepts_whatever_the_real_decoder_accepts(bytes in prop::collection::vec(prop_oneof![0u8..4, any::<u8>()], 0..12)) {
            let read = Schema::of::<Deed>().unwrap().read("it", &bytes);
            prop_assert!(read.is_ok() || codec::decode::<Deed>(&bytes).is_err());
        }
    }
}
