//! Cuts a program off from real servers at its exit, while its tasks live on to show what they touch.

use std::fs;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use tokio::net::UnixStream;

/// A socket whose peer never reads or writes. It takes the place of the program's, so that a leftover task sees no
/// error that would make it reconnect.
pub struct BlackHole {
    ends: (UnixStream, UnixStream),
    /// The file that lists what the runtime's epoll instance watches.
    watched: String,
}

impl BlackHole {
    /// Must be called inside the runtime. Its own registration tells that runtime's epoll instance from others.
    pub fn new() -> Option<BlackHole> {
        let ends = UnixStream::pair().ok()?;
        let inode = format!(" ino:{:x} ", metadata(ends.0.as_raw_fd())?.ino());
        let lists = fs::read_dir("/proc/self/fdinfo").ok()?.flatten().map(|file| file.path().display().to_string());
        let has_ours = |line: &str| watched(line) == Some(ends.0.as_raw_fd()) && line.contains(&inode);
        let watched =
            lists.into_iter().find(|list| fs::read_to_string(list).is_ok_and(|list| list.lines().any(has_ours)))?;
        Some(BlackHole { ends, watched })
    }

    /// Closes each socket and pipe that the runtime has, as the end of a process does.
    pub fn cut_off(&self) {
        let ours = [self.ends.0.as_raw_fd(), self.ends.1.as_raw_fd()];
        let list = fs::read_to_string(&self.watched).unwrap_or_default();
        // The standard streams are the test runner's.
        for line in list.lines() {
            let Some(fd) = watched(line).filter(|fd| *fd > 2 && !ours.contains(fd)) else { continue };
            let Some(file) = metadata(fd).filter(|file| line.contains(&format!(" ino:{:x} ", file.ino()))) else {
                continue;
            };
            if file.file_type().is_socket() || file.file_type().is_fifo() {
                // SAFETY: the descriptor stays open, and its owner still closes it once. Only the file behind it changes.
                unsafe { libc::dup3(ours[0], fd, libc::O_CLOEXEC) };
            }
        }
    }
}

fn watched(line: &str) -> Option<RawFd> {
    line.strip_prefix("tfd:")?.split_whitespace().next()?.parse().ok()
}

fn metadata(fd: RawFd) -> Option<fs::Metadata> {
    fs::metadata(format!("/proc/self/fd/{fd}")).ok()
}
