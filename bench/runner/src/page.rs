//! Says how the figures were taken, and puts them into the manual.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use crate::binaries::{bench_folder, stdout_of};
use crate::options::Options;

const BEGIN: &str = "<!-- bench/run: begin -->\n";
const END: &str = "<!-- bench/run: end -->";

pub fn conditions(options: &Options) -> Result<String> {
    let command = std::iter::once("bench/run".to_owned()).chain(std::env::args().skip(1)).collect::<Vec<_>>().join(" ");
    let cpu_info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let cpu = cpu_info.lines().find_map(|line| line.strip_prefix("model name")?.split(": ").nth(1));
    Ok(format!(
        "`{command}` on {} cores of {} ({}), with {}. Each bug gets {} seeds. A peer's search gives up after {:?}, and a set-up skips the remaining seeds of a bug once it has spent {:?} on it, or missed with the first two.\n\n",
        std::thread::available_parallelism()?,
        cpu.unwrap_or(std::env::consts::ARCH),
        std::env::consts::OS,
        stdout_of(Command::new("rustc").arg("--version"))?.trim(),
        options.seeds,
        options.cap,
        options.allowance,
    ))
}

pub fn write(tables: &str) -> Result<()> {
    let path = bench_folder().join("../docs/speed.md");
    let page = fs::read_to_string(&path).context("could not read docs/speed.md")?;
    let page = splice(&page, tables).with_context(|| format!("docs/speed.md lacks `{}` or `{END}`", BEGIN.trim()))?;
    fs::write(&path, page).context("could not write docs/speed.md")
}

fn splice(page: &str, tables: &str) -> Option<String> {
    let (before, rest) = page.split_once(BEGIN)?;
    let (_, after) = rest.split_once(END)?;
    Some(format!("{before}{BEGIN}\n{tables}{END}{after}"))
}

#[test]
fn only_the_text_between_the_markers_is_replaced() {
    let page = format!("method\n{BEGIN}old\n{END}\nlimits\n");
    assert_eq!(splice(&page, "new\n").unwrap(), format!("method\n{BEGIN}\nnew\n{END}\nlimits\n"));
    assert_eq!(splice(BEGIN, "new\n"), None);
}
