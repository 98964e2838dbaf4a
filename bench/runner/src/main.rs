//! What `bench/run` starts. The method is in `docs/speed.md`.

mod alone;
mod binaries;
mod cell;
mod clean_build;
mod interfaces;
mod markdown;
mod options;
mod page;
mod race;
mod tables;
mod targets;

use anyhow::Result;
use bench_protocol::Setup;
use clap::Parser;

use options::{Options, Part, Profile};
use race::Race;

fn main() -> Result<()> {
    let options = Options::parse();
    let needed: Vec<_> = options.peers.iter().map(|setup| setup.binary()).collect();
    if options.parts != [Part::Interfaces] {
        options.profiles.iter().try_for_each(|&profile| binaries::build(profile, &needed))?;
    }
    let times_interfaces = options.parts.contains(&Part::Interfaces)
        && options.profiles.contains(&Profile::Dev)
        && options.peers.contains(&Setup::Winddown);
    if times_interfaces {
        interfaces::build()?;
    }
    if options.build_only {
        return Ok(());
    }

    let race = Race::run(&options)?;
    let mut text = page::conditions(&options)?;
    let (fixed, buggy) = (options.parts.contains(&Part::Fixed), options.parts.contains(&Part::Buggy));
    if (fixed || buggy) && options.peers.iter().any(|setup| setup.is_ours()) {
        text += &targets::against_peers(&race);
    }
    if options.peers.contains(&Setup::Winddown) {
        text += &alone::targets(&options)?;
    }
    if times_interfaces {
        text += &interfaces::measure()?;
    }
    if fixed || buggy {
        text += &tables::wrong_verdicts(&race);
    }
    if buggy {
        text.extend(options.profiles.iter().map(|&profile| tables::time_to_catch(&race, profile)));
        // The profile changes only how many runs fit under the cap.
        text.extend(options.profiles.last().map(|&profile| tables::runs_to_catch(&race, profile)));
    }
    if fixed {
        text.extend(options.profiles.iter().map(|&profile| tables::runs_per_second(&race, profile)));
    }

    print!("{text}");
    if options.write {
        page::write(&text)?;
    }
    Ok(())
}
