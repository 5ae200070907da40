//! A serializer that writes nothing, and fails at the first number that JSON cannot carry.

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde_json::{Error, Result};

pub struct Check;

/// Implements each of these methods by returning the given value.
macro_rules! nothing_to_check {
    ($output:ty = $value:expr; $($method:ident($($parameter:ty),*)),* $(,)?) => {
        $(fn $method(self $(, _: $parameter)*) -> Result<$output> {
            Ok($value)
        })*
    };
}

type Name = &'static str;

impl Serializer for Check {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f64(self, number: f64) -> Result<()> {
        if number.is_finite() {
            Ok(())
        } else {
            Err(Error::custom(format_args!("JSON cannot hold the number {number}")))
        }
    }

    fn serialize_f32(self, number: f32) -> Result<()> {
        self.serialize_f64(number.into())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: Name, _: u32, _: Name, value: &T) -> Result<()> {
        value.serialize(self)
    }

    nothing_to_check! { () = ();
        serialize_bool(bool), serialize_char(char), serialize_str(&str), serialize_bytes(&[u8]),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128),
        serialize_none(), serialize_unit(), serialize_unit_struct(Name), serialize_unit_variant(Name, u32, Name),
    }

    nothing_to_check! { Self = self::Check;
        serialize_seq(Option<usize>), serialize_map(Option<usize>), serialize_tuple(usize),
        serialize_tuple_struct(Name, usize), serialize_tuple_variant(Name, u32, Name, usize),
        serialize_struct(Name, usize), serialize_struct_variant(Name, u32, Name, usize),
    }
}

/// Implements each of these traits by checking every part that it is given.
macro_rules! check_each_part {
    ($($container:ident { $($method:ident($($name:ty)?)),* })*) => {
        $(impl ser::$container for Check {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Result<()> {
                part.serialize(Self)
            })*

            fn end(self) -> Result<()> {
                Ok(())
            }
        })*
    };
}

check_each_part! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(Name) }
    SerializeStructVariant { serialize_field(Name) }
}
