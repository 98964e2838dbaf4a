//! What a ledger or stand-in work is keyed by.

use std::fmt;

/// A message, job or request, by number or by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    /// Shown as `#7`.
    Number(u64),
    /// Shown in quotes.
    Name(String),
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Item::Number(number) => write!(f, "#{number}"),
            Item::Name(name) => write!(f, "{name:?}"),
        }
    }
}

macro_rules! item_from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Item {
            fn from(number: $integer) -> Item {
                u64::try_from(number).map_or_else(|_| Item::Name(number.to_string()), Item::Number)
            }
        }
    )*};
}

item_from_integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, isize);

impl From<String> for Item {
    fn from(name: String) -> Item {
        Item::Name(name)
    }
}

impl From<&str> for Item {
    fn from(name: &str) -> Item {
        Item::Name(name.to_owned())
    }
}

impl From<&String> for Item {
    fn from(name: &String) -> Item {
        Item::Name(name.clone())
    }
}
