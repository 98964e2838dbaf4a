//! Picks the frame of a stack that a user wants to see.

use std::path::Path;

use crate::model::in_package;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    User,
    Dependency,
}

/// Of `file:line:column` places, innermost first, the first in the user's code, or else in a dependency.
pub(super) fn telling_line<'a>(places: impl Iterator<Item = &'a str>) -> Option<String> {
    let here = std::env::current_dir().unwrap_or_default();
    let lines = places.filter_map(|place| {
        let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
        let (owner, file) = locate(&here.join(file), &here)?;
        Some((owner, format!("{file}:{line}")))
    });
    lines.min_by(|a, b| a.0.cmp(&b.0)).map(|(_, line)| line)
}

/// Gives `None` for the machinery that every wait passes through.
fn locate(file: &Path, here: &Path) -> Option<(Owner, String)> {
    let text = file.to_string_lossy().replace('\\', "/");
    let ours = Path::new(env!("CARGO_MANIFEST_DIR")).parent().and_then(|root| file.strip_prefix(root).ok());
    let is_ours = ours.and_then(Path::to_str).is_some_and(|path| {
        (path.starts_with("harness") || path.starts_with("fake-"))
            && Path::new(path).iter().nth(1) == Some("src".as_ref())
    });
    if is_ours || !text.ends_with(".rs") || text.contains("/rustc/") || text.contains("/rustlib/") {
        return None;
    }
    let Some(path) = in_package(&text) else {
        return Some((Owner::User, file.strip_prefix(here).unwrap_or(file).display().to_string()));
    };
    let is_machinery = ["tokio-", "futures-", "tracing-", "winddown-"].iter().any(|name| path.starts_with(name));
    (!is_machinery).then_some((Owner::Dependency, path))
}
