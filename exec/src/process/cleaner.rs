//! The helper process that removes the temporary folder.
//!
//! winddown and every supervisor hold its standard input open, so that input ends only when nothing can
//! write to the folder any more.

use std::path::Path;
use std::{fs, io};

pub fn main(folder: &Path) -> io::Result<()> {
    io::copy(&mut io::stdin(), &mut io::sink())?;
    fs::remove_dir_all(folder)
}
