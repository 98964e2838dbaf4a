//! Platforms in files that serde reads.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};

use super::Platform;

impl<'de> Deserialize<'de> for Platform {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Platform, D::Error> {
        deserializer.deserialize_any(PlatformVisitor)
    }
}

struct PlatformVisitor;

#[derive(serde::Deserialize)]
#[serde(untagged, expecting = "expected text such as \"30s\" or \"SIGINT\", or true or false")]
enum Scalar {
    Text(String),
    Flag(bool),
}

impl<'de> Visitor<'de> for PlatformVisitor {
    type Value = Platform;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a platform's name, or a table with `name` and settings")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Platform, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Platform, A::Error> {
        let (mut name, mut settings) = (None, Vec::new());
        while let Some((key, value)) = table.next_entry::<String, Scalar>()? {
            let value = match value {
                Scalar::Text(text) => text,
                Scalar::Flag(flag) => flag.to_string(),
            };
            if key == "name" { name = Some(value) } else { settings.push((key, value)) }
        }
        let name = name.ok_or_else(|| de::Error::missing_field("name"))?;
        Platform::from_words(&name, settings.iter().map(|(key, value)| (&**key, &**value))).map_err(de::Error::custom)
    }
}
