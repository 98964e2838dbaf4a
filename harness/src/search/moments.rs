//! Sorts an observed run's moments by how much a change there could tell.

use std::collections::BTreeMap;

use super::periodic::PeriodicTimers;
use crate::model::{Digest, IdleWait, Millis, Moment, Recording};

/// What has just happened at a moment, and what is about to. Moments of a kind tend to behave alike.
pub(super) fn kind_of(run: &Recording, moment: &Moment) -> Digest {
    let imminent = run.trace.events.get(moment.events as usize).filter(|next| next.time == moment.now);
    Digest::EMPTY
        .with(moment.at.anchor.kind.0 as u64)
        .with((moment.at.after > 0) as u64)
        .with(moment.at.polls.map_or(u64::MAX, u64::from))
        .with(imminent.map_or(u64::MAX, |next| next.key.kind.0 as u64))
}

/// The `wanted` moments at which a stop request could land, grouped by kind. Each group starts with its first moment,
/// goes on to the most unusual, and then spreads evenly over the run. Idle ticks that nothing tells apart count once.
pub(super) fn distinct(run: &Recording, wanted: impl Fn(&Moment) -> bool) -> Vec<Vec<Moment>> {
    let mut groups: Vec<Vec<(Moment, Digest)>> = Vec::new();
    let mut group_of = BTreeMap::new();
    // For each shape: how often it occurs, and the trace length at which it last did.
    let mut shapes: BTreeMap<Digest, (u32, u32)> = BTreeMap::new();
    let mut outlines: BTreeMap<Digest, u32> = BTreeMap::new();
    // The moments that share an instant.
    let bursts: Vec<&[Moment]> = run.moments.chunk_by(|a, b| a.now == b.now).collect();
    let stop = run.stopped_at().map_or(Millis::MAX, |stop| stop.time);
    let timers = PeriodicTimers::of(bursts.iter().map(|burst| burst[0].now).collect(), stop);
    for (index, &burst) in bursts.iter().enumerate() {
        // On a clock that is not ours, gaps are never twice the same, and so would make every tick unusual.
        let gaps = if run.profile.owns_clock { timers.gaps(index) } else { (0, 0) };
        // An idle loop looks new once its polls are no longer counted, unless it is known by what needs no counting.
        // So does its last turn, whose gap the stop request cuts short.
        let mut is_repeat = |key: Digest| {
            let times = outlines.entry(key).or_default();
            *times += 1;
            *times > REPEATS
        };
        let outline = outline(run, burst).with(gaps.0);
        let (so_far, wholly) = (is_repeat(outline), is_repeat(outline.with(gaps.1)));
        let cut_short = run.idle_wait == IdleWait::Long && bursts.get(index + 1).unwrap_or(&burst)[0].now == stop;
        if (so_far && cut_short) || (wholly && burst.iter().all(|moment| !moment.counted)) {
            continue;
        }
        for moment in burst.iter().filter(|moment| moment.can_stop) {
            let kind = kind_of(run, moment);
            let shape = kind.with(moment.pending_kinds).with(moment.tasks as u64);
            let shape = shape.with(gaps.0).with(gaps.1).with(burst.len() as u64);
            let (times, last_at) = shapes.entry(shape).or_default();
            *times += 1;
            let is_idle_tick = std::mem::replace(last_at, moment.events) == moment.events;
            // An idle loop that records events, such as an empty long poll, repeats itself too.
            let loops = *times > REPEATS && run.trace.events[moment.events as usize - 1].details.item.is_none();
            // A real socket records no events, so any wake-up may be a reply that changes everything.
            if (is_idle_tick || loops) && !run.profile.has_unseen_io {
                continue;
            }
            if !wanted(moment) {
                continue;
            }
            let group = *group_of.entry(kind).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            groups[group].push((*moment, shape));
        }
    }
    let order = |group: Vec<(Moment, Digest)>| {
        let last = group.len() - 1;
        let mut ranked: Vec<_> = group.iter().enumerate().collect();
        ranked.sort_by_cached_key(|(index, (_, shape))| {
            (*index > 0, shapes[shape].0.ilog2(), *index < last, index.reverse_bits())
        });
        ranked.into_iter().map(|(_, (moment, _))| *moment).collect()
    };
    groups.into_iter().map(order).collect()
}

const REPEATS: u32 = 2;

/// The events of an instant, and the state that it leaves.
fn outline(run: &Recording, burst: &[Moment]) -> Digest {
    let last = &burst[burst.len() - 1];
    let events = run.trace.events[..last.events as usize].iter().rev().take_while(|event| event.time == last.now);
    events.fold(Digest::EMPTY.with(last.pending_kinds).with(last.tasks as u64), |digest, event| {
        digest.with(event.key.kind.0 as u64).with(event.details.item.unwrap_or(u64::MAX))
    })
}
