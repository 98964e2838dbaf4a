//! The parts of a recording that serde cannot derive.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Deferred, Rule, lock};

/// Text that was a constant in the process that sent it. There are few such texts, and each is kept once.
pub(super) fn literal<'de, D: Deserializer<'de>>(input: D) -> Result<&'static str, D::Error> {
    Ok(intern(String::deserialize(input)?))
}

fn intern(text: String) -> &'static str {
    static KNOWN: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut known = lock(&KNOWN);
    let text = known.get(&*text).copied().unwrap_or_else(|| text.leak());
    known.insert(text);
    text
}

pub(crate) mod millis {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(time: &Duration, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_u64(crate::model::millis(*time))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
        u64::deserialize(input).map(Duration::from_millis)
    }
}

pub(super) mod deferred {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(text: &Option<Deferred>, output: S) -> Result<S::Ok, S::Error> {
        text.as_ref().map(|write| write()).serialize(output)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Deferred>, D::Error> {
        Ok(Option::<String>::deserialize(input)?.map(|text| Arc::new(move || text.clone()) as Deferred))
    }
}

/// In an outcome a rule is its name. In a recording it keeps its advice too.
pub(super) mod violations {
    use super::*;
    use crate::model::Violation;

    type Whole = (String, String, String, Option<String>, Option<u64>);

    fn whole(it: &Violation) -> Whole {
        (it.rule.name().into(), it.rule.hint().into(), it.message.clone(), it.detail.clone(), it.item)
    }

    pub(crate) fn serialize<S: Serializer>(all: &[Violation], output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(all.iter().map(whole))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Violation>, D::Error> {
        let violation = |(name, hint, message, detail, item): Whole| Violation {
            rule: Rule::new(intern(name), intern(hint)),
            message,
            detail,
            item,
        };
        Ok(Vec::deserialize(input)?.into_iter().map(violation).collect())
    }

    pub(crate) mod one {
        use super::*;

        pub(crate) fn serialize<S: Serializer>(one: &Violation, output: S) -> Result<S::Ok, S::Error> {
            super::serialize(std::slice::from_ref(one), output)
        }

        pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Violation, D::Error> {
            super::deserialize(input)?.pop().ok_or_else(|| serde::de::Error::missing_field("violation"))
        }
    }
}
