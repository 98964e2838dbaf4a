use std::time::Duration;

use winddown_harness::Search;
use winddown_harness::platform::Platform;
use winddown_harness::signal::unix::{SignalKind, signal};
use winddown_process::{Behaviour, Command, Program};

#[test]
fn a_child_gets_the_platforms_signal_only_where_every_process_does() {
    for (platform, is_signalled) in [(Platform::systemd(), true), (Platform::kubernetes(), false)] {
        Search::new().runs(50).check(move || async move {
            Program::new("recorder", Behaviour::runs_until_signalled());
            let main = async {
                let mut sigterm = signal(SignalKind::terminate()).unwrap();
                let mut child = Command::new("recorder").spawn().unwrap();
                sigterm.recv().await;
                tokio::time::sleep(Duration::from_secs(1)).await;
                assert_eq!(child.try_wait().unwrap().is_some(), is_signalled);
                child.kill().await.unwrap();
            };
            platform.run(main).await;
        });
    }
}
