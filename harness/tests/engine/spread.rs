//! Spreading a search over threads and shards.

use winddown_harness::*;

use super::*;

/// Each stop moment brings up a step of a new name, so workers meet the names in different orders.
async fn cleans_up_the_stage_reached() {
    let stage = Counter::default();
    let reached = stage.clone();
    tokio::spawn(async move {
        for _ in 0..12 {
            tokio::time::sleep(ms(10)).await;
            point("stage").await;
            reached.add();
        }
    });
    shutdown_requested().await;
    let (world, name) = (fake::World::current(), format!("clean-up {}", stage.get()));
    let began = world.now();
    delay(&name, ms(0)..=ms(100)).await;
    if (ms(1)..ms(100)).contains(&(world.now() - began)) {
        world.actor(&name).count("neither prompt nor slow");
    }
}

#[test]
fn random_orders_do_not_depend_on_which_runs_a_worker_made_before() {
    let summary = |threads| Search::new().runs(800).threads(threads).run(cleans_up_the_stage_reached).unwrap_passed();
    let alone = summary(1);
    assert!(alone.decisions.len() > 6, "{alone}");
    assert_eq!(summary(3).decisions, alone.decisions);
}

#[test]
fn each_of_two_shards_gets_a_share_of_the_random_orders() {
    let random_runs = |shard: &str| -> u64 {
        let search = Search::new().runs(400).shard(shard.parse().unwrap());
        search.run(cleans_up_the_stage_reached).unwrap_passed().decisions.iter().map(|made| made.count).sum()
    };
    let (first, second) = (random_runs("1/2"), random_runs("2/2"));
    assert!(first < 3 * second && second < 3 * first, "{first} and {second}");
}
