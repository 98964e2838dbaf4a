//! The broker model on generated calls, against what a consumer may rely on.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use winddown_broker::internal::{Broker, Predictable};
use winddown_broker::{Message, NewMessage, Receive, Settings};

#[derive(Clone, Debug)]
enum Call {
    Send { group: u8 },
    Receive { most: usize, hide: u64 },
    Delete(Index),
    Retime(Index, u64),
    Wait(u64),
}

fn calls() -> impl Strategy<Value = Vec<Call>> {
    let call = prop_oneof![
        3 => (0..3u8).prop_map(|group| Call::Send { group }),
        3 => (1..4usize, 1..20u64).prop_map(|(most, hide)| Call::Receive { most, hide }),
        2 => any::<Index>().prop_map(Call::Delete),
        1 => (any::<Index>(), 0..20u64).prop_map(|(which, hide)| Call::Retime(which, hide)),
        2 => (1..15u64).prop_map(Call::Wait),
    ];
    prop::collection::vec(call, 0..40)
}

/// What a consumer knows about a message that it has not deleted.
struct Known {
    body: String,
    group: u8,
    receives: u32,
    hidden_until: u64,
    delivery: Option<Message>,
}

fn follow(calls: &[Call], fifo: bool) -> Result<(), TestCaseError> {
    let secs = Duration::from_secs;
    let (mut broker, mut now, mut known) = (Broker::default(), 0, Vec::<Known>::new());
    let settings = Settings { fifo, content_based_deduplication: fifo, ..Settings::default() };
    let queue = broker.create_queue(secs(0), if fifo { "jobs.fifo" } else { "jobs" }, settings)?;
    for (number, call) in calls.iter().enumerate() {
        let held: Vec<usize> = (0..known.len()).filter(|index| known[*index].hidden_until > now).collect();
        let receipt = |index: usize| known[index].delivery.as_ref().expect("it is hidden").receipt();
        match *call {
            Call::Send { group } => {
                let body = number.to_string();
                broker.send(secs(now), queue, NewMessage::new(&body).group(&group.to_string()))?;
                known.push(Known { body, group, receives: 0, hidden_until: 0, delivery: None });
            }
            Call::Receive { most, hide } => {
                let is_blocked = |later: usize| {
                    fifo && held.iter().any(|index| *index < later && known[*index].group == known[later].group)
                };
                let mut free: Vec<usize> =
                    (0..known.len()).filter(|index| !held.contains(index) && !is_blocked(*index)).collect();
                let messages = broker.claim(secs(now), queue, &Receive::up_to(most).visibility_timeout(secs(hide)))?;
                prop_assert_eq!(messages.len(), most.min(free.len()));
                for message in messages {
                    let place = free.iter().position(|index| known[*index].body == message.body());
                    let place = place.ok_or(TestCaseError::fail("a hidden, blocked or deleted message came"))?;
                    let index = free.remove(place);
                    let overtakes = free[..place].iter().any(|older| known[*older].group == known[index].group);
                    prop_assert!(!(fifo && overtakes), "a message overtook an older one of its group");
                    let entry = &mut known[index];
                    entry.receives += 1;
                    prop_assert_eq!(message.receive_count(), entry.receives);
                    (entry.hidden_until, entry.delivery) = (now + hide, Some(message));
                }
            }
            Call::Delete(_) | Call::Retime(..) if held.is_empty() => {}
            Call::Delete(which) => {
                let index = *which.get(&held);
                broker.delete(secs(now), queue, receipt(index), &mut Predictable)?;
                known.remove(index);
            }
            Call::Retime(which, hide) => {
                let index = *which.get(&held);
                broker.change_visibility(secs(now), queue, receipt(index), secs(hide), &mut Predictable)?;
                known[index].hidden_until = now + hide;
            }
            Call::Wait(time) => now += time,
        }
        let hidden = known.iter().filter(|entry| entry.hidden_until > now).count();
        prop_assert_eq!(broker.counts(secs(now), queue).hidden, hidden);
        prop_assert!(broker.bodies(queue).eq(known.iter().map(|entry| &*entry.body)), "a message is lost or made up");
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_standard_queue_loses_nothing_and_hides_for_just_the_time_asked(calls in calls()) {
        follow(&calls, false)?;
    }

    #[test]
    fn a_fifo_queue_also_keeps_each_group_in_order(calls in calls()) {
        follow(&calls, true)?;
    }
}
