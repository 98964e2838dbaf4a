//! A job runner on sqlx and a real PostgreSQL. `.ci/checks/servers` starts the server and sets `TEST_POSTGRES_URL`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgConnection, PgPool};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown::{Outcome, Rule, Search, Window, Work};

const CLAIM: &str = "UPDATE jobs SET state = 'running'
    WHERE id = (SELECT id FROM jobs WHERE state = 'queued' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id";

struct Runner {
    pool: PgPool,
    stop: CancellationToken,
    workers: TaskTracker,
}

impl Runner {
    fn start(pool: PgPool, handler: Work) -> Runner {
        let runner = Runner { pool, stop: CancellationToken::new(), workers: TaskTracker::new() };
        for _ in 0..2 {
            runner.workers.spawn(work(runner.pool.clone(), handler.clone(), runner.stop.clone()));
        }
        runner.workers.close();
        runner
    }

    /// `close` waits for the connections that are in use, and a worker holds none while its handler runs.
    async fn stop_buggy(self) {
        self.stop.cancel();
        self.pool.close().await;
        self.workers.wait().await;
    }

    async fn stop_fixed(self) {
        self.stop.cancel();
        self.workers.wait().await;
        self.pool.close().await;
    }
}

async fn work(pool: PgPool, handler: Work, stop: CancellationToken) -> sqlx::Result<()> {
    while !stop.is_cancelled() {
        let Some(id) = sqlx::query_scalar::<_, i32>(CLAIM).fetch_optional(&pool).await? else {
            stop.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1))).await;
            continue;
        };
        let state = if handler.run(id).await.is_ok() { "done" } else { "queued" };
        sqlx::query("UPDATE jobs SET state = $1 WHERE id = $2").bind(state).bind(id).execute(&pool).await?;
    }
    Ok(())
}

fn server() -> PgConnectOptions {
    let url = std::env::var("TEST_POSTGRES_URL").expect("run these tests with `bash .ci/checks/servers`");
    url.parse().unwrap()
}

/// A schema that belongs to one run.
#[derive(Clone)]
struct Database {
    schema: String,
    options: PgConnectOptions,
}

impl Database {
    async fn create() -> Database {
        static CREATED: AtomicU32 = AtomicU32::new(0);
        let schema = format!("run_{}_{}", std::process::id(), CREATED.fetch_add(1, Relaxed));
        let database = Database { options: server().options([("search_path", &schema)]), schema };
        database
            .execute(&format!(
                "CREATE SCHEMA {};
                 CREATE TABLE jobs (id int PRIMARY KEY, state text NOT NULL DEFAULT 'queued');
                 INSERT INTO jobs SELECT generate_series(1, 3)",
                database.schema
            ))
            .await;
        database
    }

    async fn remove(self) {
        self.execute(&format!("DROP SCHEMA {} CASCADE", self.schema)).await;
    }

    async fn execute(&self, statements: &str) {
        sqlx::raw_sql(statements).execute(&mut self.connect().await).await.unwrap();
    }

    async fn connect(&self) -> PgConnection {
        PgConnection::connect_with(&self.options).await.unwrap()
    }
}

fn search(stop: impl AsyncFn(Runner) + Copy + Send + Sync + 'static) -> Outcome {
    Search::new().real_time().set_up(Database::create).tear_down(Database::remove).run(move |database| async move {
        let pool = PgPoolOptions::new().connect_lazy_with(database.options.clone());
        let runner = Runner::start(pool, Work::new("handler").takes(Window::millis(1, 20)));

        winddown::shutdown_requested().await;
        winddown::stops_within(Duration::from_secs(10), stop(runner)).await;

        let running = sqlx::query_scalar("SELECT id FROM jobs WHERE state = 'running'");
        let lost: Vec<i32> = running.fetch_all(&mut database.connect().await).await.unwrap();
        assert!(lost.is_empty(), "jobs {lost:?} are left running for ever");
    })
}

#[test]
fn closing_the_pool_before_the_workers_loses_a_job() {
    let start = Instant::now();
    let failure = search(Runner::stop_buggy).unwrap_failed();
    println!("{failure}\n\ncaught, confirmed and shrunk in {:.1?}", start.elapsed());
    assert_eq!(failure.rule, Rule::PANIC, "{failure}");
    assert!(failure.message.contains("left running for ever"), "{failure}");
    assert!(failure.level.real_time && failure.recurrence.is_some(), "{failure}");
}

#[test]
fn closing_the_pool_after_the_workers_loses_none() {
    let start = Instant::now();
    let summary = search(Runner::stop_fixed).unwrap_passed();
    println!("{summary}\n\npassed in {:.1?}", start.elapsed());
    assert!(summary.stops_during("handler") > 0, "{summary}");
}

#[test]
fn sqlx_under_the_paused_clock_names_the_setting() {
    let outcome = Search::new().run(|| async {
        let runner = Runner::start(PgPoolOptions::new().connect_lazy_with(server()), Work::new("handler"));
        winddown::shutdown_requested().await;
        runner.stop_fixed().await;
    });
    let failure = outcome.unwrap_failed();
    assert_eq!(failure.rule, Rule::UNSUPPORTED, "{failure}");
    assert!(failure.to_string().contains("real_time"), "{failure}");
}
