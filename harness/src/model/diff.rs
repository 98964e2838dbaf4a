//! The diff in a report of counts or orders.

const CONTEXT: usize = 2;
/// A diff costs the product of its sides, and nobody reads a longer one.
const LONGEST: usize = 24;

pub(crate) fn diff<T: AsRef<str>>((left_name, left): (&str, &[T]), (right_name, right): (&str, &[T])) -> String {
    let same = |(a, b): &(&T, &T)| a.as_ref() == b.as_ref();
    let start = left.iter().zip(right).take_while(same).count().saturating_sub(CONTEXT);
    let (left, right) = (&left[start..], &right[start..]);
    let tail = left.iter().rev().zip(right.iter().rev()).take_while(same).count().saturating_sub(CONTEXT);
    let text = |side: &[T]| {
        let shown = (side.len() - tail).min(LONGEST);
        let lines = side[..shown].iter().map(AsRef::as_ref);
        let dots = |cut: bool| cut.then_some("...");
        dots(start > 0).into_iter().chain(lines).chain(dots(shown < side.len())).collect::<Vec<_>>().join("\n")
    };
    let coloured = pretty_assertions::StrComparison::new(&text(left), &text(right)).to_string();
    // A failure is data for many renderers, so it carries no colour codes.
    let plain = super::text::without_colour(&coloured);
    let lines = plain.lines().skip(1).filter(|line| line.len() > 1).collect::<Vec<_>>().join("\n");
    format!("Diff < {left_name} / {right_name} > :\n{lines}")
}
