//! Sorting that is compiled once. The standard library's is compiled anew for each call, and users wait for that in
//! every clean build.

use std::cmp::Ordering;

/// As `slice::sort_by_cached_key`, and stable too.
pub(crate) fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    let mut keys = Vec::with_capacity(items.len());
    for item in &*items {
        keys.push(key(item));
    }
    for (index, other) in swaps(items.len(), &|a, b| keys[a].cmp(&keys[b])) {
        items.swap(index, other);
    }
}

/// The swaps that put `len` items in order.
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut sources: Vec<usize> = (0..len).collect();
    sources.sort_by(|a, b| compare(*a, *b));
    let mut swaps = Vec::new();
    // Each cycle of the permutation is followed once, and a place that is filled points at itself.
    for start in 0..len {
        let mut place = start;
        while sources[place] != start {
            let source = std::mem::replace(&mut sources[place], place);
            swaps.push((place, source));
            place = source;
        }
        sources[place] = place;
    }
    swaps
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in 0..100 {
            let mut ours: Vec<(u8, usize)> = (0..len).map(|index| (random.u8(..20), index)).collect();
            let mut standard = ours.clone();
            super::by_key(&mut ours, |item| item.0);
            standard.sort_by_key(|item| item.0);
            assert_eq!(ours, standard);
        }
    }
}
