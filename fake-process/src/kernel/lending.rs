//! Pipe ends that the program has turned into a `Stdio`.
//!
//! A `Stdio` can only hold a real descriptor, so a token stands for the end. The end stays open for as long as the
//! token does, which is often as long as the `Command` that it was given to.

use std::io::{self, PipeReader};
use std::os::fd::{AsRawFd, RawFd};
use std::process::Stdio;

use winddown_os::process::file_identity;

use super::{PipeId, Table};

pub(super) struct Loan {
    pipe: PipeId,
    token: RawFd,
    /// A copy of the token, which keeps its inode from being used again.
    copy: PipeReader,
}

impl Loan {
    fn is_open(&self) -> bool {
        file_identity(self.token) == file_identity(self.copy.as_raw_fd())
    }
}

impl Table {
    pub(crate) fn lend(&mut self, pipe: PipeId) -> io::Result<Stdio> {
        let (token, _) = io::pipe()?;
        self.loans.push(Loan { pipe, token: token.as_raw_fd(), copy: token.try_clone()? });
        Ok(token.into())
    }

    pub(super) fn lent_as(&self, fd: RawFd) -> Option<PipeId> {
        self.loans.iter().find(|loan| loan.token == fd && loan.is_open()).map(|loan| loan.pipe)
    }

    /// Closes each end whose token has been dropped.
    pub(crate) fn end_loans(&mut self) {
        if self.loans.is_empty() || !self.world.is_live() {
            return;
        }
        let ended: Vec<_> = self.loans.extract_if(.., |loan| !loan.is_open()).collect();
        for Loan { pipe, .. } in ended {
            self.pipes[pipe].close_parents_end();
            self.resume_users(pipe);
        }
    }
}
