//! Names that hold a random id, such as `jobs-8f3a`, and the name that stands for them in every run: `jobs-<id>`.
//!
//! Without it, no run could be aimed at an event of another, and no failure could be replayed.

use super::Names;

/// The text around an id, up to the dot that begins the name of an event.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Shape {
    pub(crate) before: String,
    pub(crate) after: String,
}

impl Shape {
    /// The whole words that two names share at either end.
    pub(crate) fn of(one: &str, other: &str) -> Option<Shape> {
        let is_gap = |c: char| !c.is_alphanumeric();
        let words = one.split_inclusive(is_gap).zip(other.split_inclusive(is_gap));
        let start: usize = words.take_while(|(a, b)| a == b).map(|(word, _)| word.len()).sum();
        // An id may be glued to a word.
        let letters = one[start..]
            .bytes()
            .zip(other[start..].bytes())
            .take_while(|(a, b)| a == b && a.is_ascii_alphabetic())
            .count();
        let start = if letters >= 3 { start + letters } else { start };
        let (rest, other_rest) = (one[start..].split('.').next()?, other[start..].split('.').next()?);
        let mut ends = rest.match_indices(is_gap).map(|(index, _)| &rest[index..]);
        let after = ends.find(|end| other_rest.ends_with(end)).unwrap_or_default();
        let shape = Shape { before: one[..start].into(), after: after.into() };
        (shape.id_in(one)? != shape.id_in(other)?).then_some(shape)
    }

    /// The shapes that a name such as `jobs-<id2>.reply` stands for.
    pub(crate) fn marked_in(name: &str) -> impl Iterator<Item = Shape> {
        name.match_indices("<id").filter_map(|(start, _)| {
            Some(Shape {
                before: name[..start].into(),
                after: name[start..].split_once('>')?.1.split('.').next()?.into(),
            })
        })
    }

    pub(crate) fn id_in<'a>(&self, name: &'a str) -> Option<&'a str> {
        let id = name.strip_prefix(&self.before)?.split('.').next()?.strip_suffix(&self.after)?;
        // With no text around it, only its looks tell an id from any other name.
        let is_bare = self.before.is_empty() && self.after.is_empty();
        (!id.is_empty()
            && !id.contains('<')
            && (!is_bare || (id.len() >= 6 && Shape::is_numbered(id) && !id.contains(' '))))
        .then_some(id)
    }

    fn is_numbered(id: &str) -> bool {
        id.bytes().any(|byte| byte.is_ascii_digit())
    }

    /// Whether two names differ only in something that looks like an id, such as a pid.
    pub(crate) fn are_twins(one: &str, other: &str) -> bool {
        let is_id = |id: &str| id.len() >= 3 && Shape::is_numbered(id);
        Shape::of(one, other).and_then(|shape| {
            let (a, b) = (shape.id_in(one)?, shape.id_in(other)?);
            Some(is_id(a) && is_id(b) && one.replacen(a, b, 1) == other)
        }) == Some(true)
    }
}

/// The ids that one run has had, in order.
#[derive(Default)]
pub(crate) struct Ids(Vec<(Shape, String)>);

impl Ids {
    /// The name that stands for `name`, if that holds any id.
    pub(crate) fn steady(&mut self, name: &str, names: &Names) -> Option<String> {
        let shape = names.shape_of(name)?;
        let id = shape.id_in(name)?;
        if !self.0.iter().any(|known| known.0 == *shape && known.1 == id) {
            self.0.push((shape.clone(), id.to_owned()));
        }
        let index = self.0.iter().filter(|known| known.0 == *shape).position(|known| known.1 == id)?;
        let number = if index == 0 { String::new() } else { (index + 1).to_string() };
        let steady = format!("{}<id{number}>{}", shape.before, &name[shape.before.len() + id.len()..]);
        Some(self.steady(&steady, names).unwrap_or(steady))
    }

    /// The text without these ids, so that every run says the same.
    pub(crate) fn mask<'a>(&self, text: &'a str) -> std::borrow::Cow<'a, str> {
        self.0.iter().fold(text.into(), |text, (Shape { before, .. }, id)| {
            text.replace(&format!("{before}{id}"), &format!("{before}<id>")).into()
        })
    }
}
