//! `tokio::process::Command`.

use std::ffi::OsStr;
use std::io;
use std::panic::Location;
use std::path::Path;
use std::process::{ExitStatus, Output, Stdio};

use winddown_harness::fake::{Site, World};
use winddown_harness::{Rule, Violation};

use super::Backing::Fake;
use super::fake_child::FakeChild;
use super::fake_end::FakeEnd;
use super::process_ref::ProcessRef;
use super::{Child, ChildStderr, ChildStdin, ChildStdout, options};
use crate::kernel::{Kernel, Spawned};

/// Builds a child process: a fake in a run, and a real one outside. See [`tokio::process::Command`].
#[derive(Debug)]
pub struct Command {
    real: tokio::process::Command,
    has_pre_exec: bool,
    // After `real`, so that its streams are dropped first.
    _streams: LentStreams,
}

/// Dropping a command closes the ends of fake pipes that it was given.
#[derive(Debug)]
struct LentStreams;

impl Drop for LentStreams {
    fn drop(&mut self) {
        if let Some(world) = World::try_current() {
            Kernel::of(&world).lock().end_loans();
        }
    }
}

macro_rules! setters {
    ($(fn $name:ident $(<$($generic:ident: $bound:path),*>)? ($($argument:ident: $type:ty),*);)*) => {$(
        #[doc = concat!("As [`tokio::process::Command::", stringify!($name), "`].")]
        pub fn $name $(<$($generic: $bound),*>)? (&mut self, $($argument: $type),*) -> &mut Command {
            self.real.$name($($argument),*);
            self
        }
    )*};
}

macro_rules! stream_setters {
    ($($name:ident),*) => {$(
        #[doc = concat!("As [`tokio::process::Command::", stringify!($name), "`].")]
        pub fn $name<T: Into<Stdio>>(&mut self, stdio: T) -> &mut Command {
            self.real.$name(stdio);
            // That has dropped the stream that was there.
            self._streams = LentStreams;
            self
        }
    )*};
}

impl Command {
    /// A command that runs `program`. In a run, the test must describe it with a [`Program`](crate::Program).
    pub fn new<S: AsRef<OsStr>>(program: S) -> Command {
        std::process::Command::new(program).into()
    }

    stream_setters!(stdin, stdout, stderr);

    setters! {
        fn arg<S: AsRef<OsStr>>(arg: S);
        fn args<I: IntoIterator<Item = S>, S: AsRef<OsStr>>(args: I);
        fn arg0<S: AsRef<OsStr>>(arg: S);
        fn env<K: AsRef<OsStr>, V: AsRef<OsStr>>(key: K, value: V);
        fn envs<I: IntoIterator<Item = (K, V)>, K: AsRef<OsStr>, V: AsRef<OsStr>>(vars: I);
        fn env_remove<K: AsRef<OsStr>>(key: K);
        fn env_clear();
        fn current_dir<P: AsRef<Path>>(dir: P);
        fn kill_on_drop(kill_on_drop: bool);
        fn uid(id: u32);
        fn gid(id: u32);
        fn process_group(group: i32);
    }

    /// As [`tokio::process::Command::pre_exec`]. A fake does not run the closure. As it may call `setsid` or
    /// `setpgid`, the fake is taken to lead a process group.
    ///
    /// # Safety
    /// As for tokio's method.
    #[allow(unsafe_code)]
    pub unsafe fn pre_exec<F>(&mut self, closure: F) -> &mut Command
    where
        F: FnMut() -> io::Result<()> + Send + Sync + 'static,
    {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.real.pre_exec(closure) };
        self.has_pre_exec = true;
        self
    }

    /// Whether dropping the child sends it SIGKILL.
    pub fn get_kill_on_drop(&self) -> bool {
        self.real.get_kill_on_drop()
    }

    /// The standard library's command inside this one.
    pub fn as_std(&self) -> &std::process::Command {
        self.real.as_std()
    }

    /// The same, to change it. Spawning it directly starts a real process, even in a run.
    pub fn as_std_mut(&mut self) -> &mut std::process::Command {
        self.real.as_std_mut()
    }

    /// The same, by value. Spawning it starts a real process, even in a run.
    pub fn into_std(self) -> std::process::Command {
        self.real.into_std()
    }

    /// Starts the child.
    #[track_caller]
    pub fn spawn(&mut self) -> io::Result<Child> {
        match World::try_current() {
            Some(world) => self.spawn_fake(&world, Location::caller()),
            None => self.real.spawn().map(Into::into),
        }
    }

    /// Starts a real child through `spawn`. In a run it starts a fake, and `spawn` is not called.
    #[cfg(tokio_unstable)]
    #[track_caller]
    pub fn spawn_with(
        &mut self,
        spawn: impl FnOnce(&mut std::process::Command) -> io::Result<std::process::Child>,
    ) -> io::Result<Child> {
        match World::try_current() {
            Some(world) => self.spawn_fake(&world, Location::caller()),
            None => self.real.spawn_with(spawn).map(Into::into),
        }
    }

    /// Starts the child now, and gives a future that closes its pipes and waits for it.
    #[track_caller]
    pub fn status(&mut self) -> impl Future<Output = io::Result<ExitStatus>> + use<> {
        let (child, site) = (self.spawn(), Location::caller());
        async move {
            let mut child = child?;
            (child.stdin, child.stdout, child.stderr) = (None, None, None);
            child.wait_at(site).await
        }
    }

    /// Starts the child now with both outputs piped, and gives a future that collects them.
    #[track_caller]
    pub fn output(&mut self) -> impl Future<Output = io::Result<Output>> + use<> {
        let (child, site) = (self.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn(), Location::caller());
        async move { child?.output_at(site).await }
    }

    fn spawn_fake(&self, world: &World, site: Site) -> io::Result<Child> {
        if !world.is_live() {
            return Err(io::Error::other("winddown: the program has been killed, or its run is over"));
        }
        let Some(mut options) = options::read(self.as_std(), self.get_kill_on_drop()) else {
            let message = "this version of Rust does not show how a `Command`'s streams are set up";
            world.fail(Violation::new(Rule::UNSUPPORTED, message));
            return Err(io::Error::other(message));
        };
        if self.has_pre_exec && options.group.is_none() {
            world.caveat("`pre_exec` closures were not run, and each such child was taken to lead a process group");
            options.group = Some(0);
        }
        let kernel = Kernel::of(world);
        let Spawned { id, pipes: [stdin, stdout, stderr] } = kernel.spawn(self.as_std(), options, site)?;
        let process = ProcessRef::new(kernel, id);
        let end = |pipe| FakeEnd::new(process.clone(), pipe);
        let stdin = stdin.map(|pipe| ChildStdin(Fake(end(pipe))));
        let stdout = stdout.map(|pipe| ChildStdout(Fake(end(pipe))));
        let stderr = stderr.map(|pipe| ChildStderr(Fake(end(pipe))));
        let child = FakeChild { process, spawned_at: site, kill_on_drop: options.kill_on_drop, reaped: None };
        Ok(Child { process: Fake(child), stdin, stdout, stderr })
    }
}

impl From<std::process::Command> for Command {
    fn from(command: std::process::Command) -> Command {
        tokio::process::Command::from(command).into()
    }
}

impl From<tokio::process::Command> for Command {
    fn from(real: tokio::process::Command) -> Command {
        Command { real, has_pre_exec: false, _streams: LentStreams }
    }
}
