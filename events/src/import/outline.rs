//! Finds the keys in the start of a JSON object, which may be cut off anywhere.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::lenient::Lenient;

/// The object's keys, and those of the objects straight under it as `outer.inner`.
pub(super) fn outline(start: &[u8]) -> BTreeSet<String> {
    let mut keys = BTreeSet::new();
    let mut parser = serde_json::Deserializer::from_reader(Lenient::new(start));
    // An error only marks where the text ends.
    let _ = Keys(&mut keys, None).deserialize(&mut parser);
    keys
}

/// Collects an object's keys. The second field is the key that the object is under.
struct Keys<'a>(&'a mut BTreeSet<String>, Option<&'a str>);

impl<'de> DeserializeSeed<'de> for Keys<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

macro_rules! ignore {
    ($($method:ident($($kind:ty)?)),*) => {$(
        fn $method<E: de::Error>(self $(, _: $kind)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Keys<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let Self(keys, outer) = self;
        while let Some(key) = object.next_key::<String>()? {
            if let Some(outer) = outer {
                keys.insert(format!("{outer}.{key}"));
                object.next_value::<IgnoredAny>()?;
            } else {
                keys.insert(key.clone());
                object.next_value_seed(Keys(keys, Some(&key)))?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<(), A::Error> {
        IgnoredAny.visit_seq(list).map(drop)
    }

    ignore!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}
