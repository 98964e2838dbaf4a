//! Writes a file under `scenarios/pinned` for each buggy twin that has none, from the failure that the search finds.
//!
//! Run it with `cargo run -p winddown-scenarios --example pin`. To pin an entry anew, delete its file first.

use std::path::Path;

use winddown_harness::Search;
use winddown_harness::internal::Scenario;
use winddown_scenarios::catalogue::{Entry, Twin, entries};

fn main() -> std::io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("pinned");
    std::fs::create_dir_all(&folder)?;
    for entry in entries() {
        for (index, twin) in entry.twins.iter().filter(|twin| twin.breaks.is_some()).enumerate() {
            let suffix = if index == 0 { String::new() } else { format!(".{}", twin.name) };
            let path = folder.join(format!("{}{suffix}.toml", entry.name));
            if !path.exists() {
                std::fs::write(&path, file(entry, twin))?;
                println!("wrote {}", path.display());
            }
        }
    }
    Ok(())
}

/// The saved failure, with the fixed twins beside the buggy one.
fn file(entry: &Entry, buggy: &Twin) -> String {
    let mut failure = buggy.run(Search::new()).unwrap_failed();
    // Line numbers would soon be wrong.
    failure.story.iter_mut().for_each(|event| event.site = None);
    let subject = |twin: &Twin| format!("\"{}/{}\"", entry.name, twin.name);
    let fixed = entry.twins.iter().filter(|twin| twin.breaks.is_none());
    let subjects: Vec<String> = [buggy].into_iter().chain(fixed).map(subject).collect();
    let saved = Scenario::text_of(&failure, "", None)
        .unwrap_or_else(|| "# The search as a whole fails, in no one ordering.\n".into());
    let (steps, story) = saved.split_once("\n# The run").map_or((&*saved, String::new()), |(steps, story)| {
        (steps, format!("\n# The run{story}#\n# {}: {}\n", failure.rule, failure.message))
    });
    format!(
        "#:schema ../../docs/scenario.schema.json\nversion = 1\ndescription = {:?}\nsubject = [{}]\n{}\n\
         [expect.breaks]\n{} = {:?}\n{story}",
        entry.bug,
        subjects.join(", "),
        &steps[steps.find("mode = ").unwrap_or(0)..],
        subject(buggy),
        failure.rule.name(),
    )
}
