//! Text for people: users' own words made safe to show, source lines, lists and suggestions.

use std::fmt::{self, Write};
use std::panic::Location;

/// Under this name, serde does not try to borrow it from its input.
pub(super) type Literal = &'static str;

/// Shows text that came from a user or a program, on one line and with nothing that a terminal would obey.
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl Printable<'_> {
    /// Whether it is shown as an escape: a control character, one that breaks or reorders a line, or one that XML bans.
    pub fn escapes(c: char) -> bool {
        let is_layout =
            matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{206f}');
        c.is_control() || is_layout || matches!(c, '\u{200b}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    }

    /// Shows text of several lines. Each is indented, so that none can pass for a line of the report, such as `replay:`.
    pub fn indented(self) -> String {
        let indent = |line: &str| if line.is_empty() { String::new() } else { format!("  {}", Printable(line)) };
        without_colour(self.0).lines().map(indent).collect::<Vec<_>>().join("\n")
    }
}

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::with_capacity(self.0.len());
        for c in self.0.chars() {
            if Printable::escapes(c) { write!(text, "{}", c.escape_debug())? } else { text.push(c) }
        }
        f.pad(&text)
    }
}

/// Drops the colour codes that `pretty_assertions` puts in a diff or in a panic's message.
pub(crate) fn without_colour(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next().into_iter();
    let is_parameter = |c: char| c.is_ascii_digit() || c == ';';
    let rest = pieces.flat_map(|piece| match piece.trim_start_matches(is_parameter).strip_prefix('m') {
        Some(text) => ["", text],
        None => ["\x1b[", piece],
    });
    first.chain(rest).collect()
}

/// Names the first few of `items`, and counts the rest.
pub fn listed<T: std::fmt::Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let named: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// The name among `known` that `typed` most likely stands for, if any is close.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().map(|name| (strsim::normalized_damerau_levenshtein(typed, name), name));
    scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// `file:line`. A file of a dependency or of the standard library starts at its package, as in `tokio-1.47.0/src/lib.rs`.
pub fn source_line(site: &Location<'_>) -> String {
    line_of(site.file(), site.line())
}

pub(crate) fn line_of(file: &str, line: u32) -> String {
    format!("{}:{line}", in_package(file).as_deref().unwrap_or(file))
}

/// The path from its package on, if Cargo or rustup fetched the file.
pub(crate) fn in_package(file: &str) -> Option<String> {
    let is_hash = |text: &str| text.len() >= 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    // The hash tells Cargo's folders from a user's own `registry/src`.
    let name = |folder| str::rsplit_once(folder, '-').filter(|(_, hash)| is_hash(hash)).map(|(name, _)| name);
    let parts: Vec<&str> = file.split(['/', '\\']).collect();
    (0..parts.len()).find_map(|start| match &parts[start..] {
        ["registry", "src", index, rest @ ..] => name(index).map(|_| rest.join("/")),
        ["git", "checkouts", repository, _commit, rest @ ..] => {
            Some(format!("{}/{}", name(repository)?, rest.join("/")))
        }
        ["rustc", commit, "library", rest @ ..] if is_hash(commit) => Some(rest.join("/")),
        ["rustlib", "src", "rust", "library", rest @ ..] => Some(rest.join("/")),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_fetched_files_are_shortened() {
        for (file, shown) in [
            ("/c/registry/src/index.example-1949cf8c6b5b557f/axum-0.8.1/src/lib.rs", "axum-0.8.1/src/lib.rs:7"),
            (r"C:\c\registry\src\index.example-1949cf8c6b5b557f\axum-0.8.1\src\lib.rs", "axum-0.8.1/src/lib.rs:7"),
            ("/c/git/checkouts/my-pool-0123456789abcdef/9f3c2a1/src/lib.rs", "my-pool/src/lib.rs:7"),
            ("/rustc/0123456789abcdef0123456789abcdef01234567/library/core/src/time.rs", "core/src/time.rs:7"),
            ("crates/registry/src/store/mod.rs", "crates/registry/src/store/mod.rs:7"),
        ] {
            assert_eq!(super::line_of(file, 7), shown);
        }
    }

    #[test]
    fn only_colour_codes_are_dropped() {
        assert_eq!(super::without_colour("\x1b[1;31mred\x1b[0m \x1b[2Kitem 3"), "red \x1b[2Kitem 3");
    }
}
