#![no_main]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use winddown::process::{Behaviour, Command, Program};

#[derive(Debug, arbitrary::Arbitrary)]
struct Input<'a> {
    piped: [bool; 3],
    args: Vec<&'a [u8]>,
    env: Option<(&'a str, &'a str)>,
    folder: Option<&'a str>,
}

libfuzzer_sys::fuzz_target!(|input: Input<'_>| {
    let Input { piped, args, env, folder } = input;
    let texts = env.into_iter().flat_map(<[&str; 2]>::from).chain(folder).map(str::as_bytes);
    let texts: Vec<&[u8]> = texts.chain(args.iter().copied()).collect();
    // The standard library keeps this very text in place of one with a NUL, so the two cannot be told apart.
    if texts.contains(&&b"<string-with-nul>"[..]) {
        return;
    }
    let holds_nul = texts.iter().any(|text| text.contains(&0));
    let mut spawned = None;
    winddown::by_hand(|_| {
        Program::new("tool", Behaviour::runs_until_signalled()).may_outlive();
        let [stdin, stdout, stderr] = piped.map(|piped| if piped { Stdio::piped() } else { Stdio::null() });
        let mut command = Command::new("tool");
        command
            .args(args.iter().map(|arg| OsStr::from_bytes(arg)))
            .envs(env)
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr);
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        spawned = command.spawn().ok().map(|it| [it.stdin.is_some(), it.stdout.is_some(), it.stderr.is_some()]);
    });
    assert_eq!(spawned, (!holds_nul).then_some(piped));
});
