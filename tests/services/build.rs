//! Makes a copy of the example service for each safeguard, with that safeguard taken out, and a test for each copy.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

mod removals;

const EXAMPLE: &str = "../../examples/orders/src";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={EXAMPLE}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut tests = String::new();
    for removal in removals::ALL {
        let removals::Removal { name, test, breaks, .. } = removal;
        let folder = out.join(name);
        copy_without(removal, &folder)?;
        let root = folder.join("lib.rs");
        writeln!(tests, "#[path = {root:?}] #[allow(unused)] mod {name};").unwrap();
        writeln!(tests, "#[test] fn without_{name}() {{ is_caught({breaks}, {name}::tests::{test}) }}").unwrap();
    }
    fs::write(out.join("removals.rs"), tests)
}

fn copy_without(removal: &removals::Removal, folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut edits = 0;
    for file in fs::read_dir(EXAMPLE)? {
        let file = file?;
        let mut source = fs::read_to_string(file.path())?.replace("\r\n", "\n").replace("mod tests;", "pub mod tests;");
        // The example's own tests expect a pass.
        source.truncate(source.find("#[winddown::test").unwrap_or(source.len()));
        for (old, new) in removal.edits {
            edits += source.matches(old).count();
            source = source.replace(old, new);
        }
        fs::write(folder.join(file.file_name()), source)?;
    }
    assert_eq!(edits, removal.edits.len(), "each edit of `{}` must match the example once", removal.name);
    Ok(())
}
