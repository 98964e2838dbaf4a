//! The safeguards of the example service, each as the edit that takes it out.

pub struct Removal {
    pub name: &'static str,
    /// Text that occurs once in the example, and what replaces it.
    pub edits: &'static [(&'static str, &'static str)],
    /// The example's test body that must notice.
    pub test: &'static str,
    /// The rules of which it must break one, as a Rust expression.
    pub breaks: &'static str,
}

const fn removal(name: &'static str, breaks: &'static str, edits: &'static [(&'static str, &'static str)]) -> Removal {
    Removal { name, edits, test: "with_a_healthy_recorder", breaks }
}

pub const ALL: &[Removal] = &[
    removal(
        "listening_first",
        "&[SIGKILL]",
        &[
            ("let mut terminate = signal(SignalKind::terminate())?;", ""),
            ("terminate.recv().await;", "signal(SignalKind::terminate())?.recv().await;"),
        ],
    ),
    removal("outlasting_the_endpoint_lag", "&[REFUSED_TOO_SOON]", &[("tokio::time::sleep(ENDPOINT_LAG).await;", "")]),
    removal("telling_the_server", "&[SIGKILL]", &[("closing.cancel();", "")]),
    removal("waiting_for_requests", "&[CUT_OFF, Rule::USE_AFTER_CLOSE]", &[("server.await??;", "")]),
    removal(
        "ending_event_streams",
        "&[SIGKILL]",
        &[(
            "stopping.run_until_cancelled(tokio::time::sleep(Duration::from_secs(15))).await?;",
            "tokio::time::sleep(Duration::from_secs(15)).await;",
        )],
    ),
    removal("waiting_for_audits", "&[Rule::USE_AFTER_CLOSE]", &[("audits.wait().await;", "")]),
    removal("waiting_for_the_worker", "&[STRANDED]", &[("worker.await?;", "")]),
    removal("stopping_intake", "&[SIGKILL]", &[("while !stopping.is_cancelled() {", "loop {")]),
    removal("releasing_a_late_job", "&[STRANDED]", &[("jobs.release(&job).await;\n            break;", "break;")]),
    removal("the_job_deadline", "&[SIGKILL]", &[("() = out_of_patience => false,", "")]),
    removal("deleting_only_finished_jobs", "&[LOST]", &[("if fulfilled {", "if true {")]),
    removal("closing_the_pool", "&[Rule::LEFT_OPEN]", &[("database.close().await;", "")]),
    removal("stopping_the_recorder", "&[Rule::PANIC]", &[("recorder.stop().await", "Ok(())")]),
    removal(
        "reading_the_recorder",
        "&[Rule::PANIC]",
        &[(
            "tokio::io::copy(&mut output, &mut tokio::io::sink()).await",
            "let _unread = output; std::future::pending::<()>().await",
        )],
    ),
    Removal {
        test: "with_a_stuck_recorder",
        ..removal("the_recorder_deadline", "&[SIGKILL]", &[("timeout(PATIENCE,", "timeout(Duration::MAX,")])
    },
    Removal {
        test: "with_a_stuck_recorder",
        ..removal("killing_the_recorder", "&[Rule::PANIC]", &[("child.kill().await?;", "")])
    },
];
