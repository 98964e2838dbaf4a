//! A line of source code, as reports show it.

use std::panic::Location;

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
}
