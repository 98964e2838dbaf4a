//! JSON for standard output, which may be a terminal.

use std::io::{self, Write};

use serde::Serialize;
use winddown_harness::fake::Printable;

/// serde_json leaves in the characters that reorder a line or command a terminal. Escaped, they parse to the same.
pub fn write(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        match c != '\n' && Printable::escapes(c) {
            true => text += &format!("\\u{:04x}", u32::from(c)),
            false => text.push(c),
        }
    }
    writeln!(out, "{text}")
}
