//! An HTTP answer, and whether it is whole.

use hyper::StatusCode;

/// How much of the start of a body is stored.
const MOST_STORED: usize = 1 << 20;

pub fn is_good(status: StatusCode) -> bool {
    status.as_u16() < 400
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub status: StatusCode,
    pub framing: Framing,
    start: Vec<u8>,
    length: usize,
    length_at_stop: usize,
}

/// What marks the end of a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// A length or a last chunk, so a cut is an error.
    Stated,
    /// The end of the connection, which a dying program causes too.
    Close,
}

impl Answer {
    pub fn new(status: StatusCode, framing: Framing) -> Answer {
        Answer { status, framing, start: Vec::new(), length: 0, length_at_stop: 0 }
    }

    pub fn push_before_stop(&mut self, bytes: &[u8]) {
        self.push(bytes);
        self.length_at_stop = self.length;
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.start.extend(bytes.iter().take(MOST_STORED - self.start.len()));
        self.length += bytes.len();
    }
}

/// The shortest answer that ended with its connection before any signal.
#[derive(Default)]
pub struct Reference(Option<Answer>);

impl Reference {
    pub fn add(&mut self, answer: &Answer) {
        let is_shortest = self.0.as_ref().is_none_or(|known| answer.length < known.length);
        if answer.framing == Framing::Close && is_good(answer.status) && is_shortest {
            self.0 = Some(answer.clone());
        }
    }

    /// Whether the stop cut `answer` short, or `None` if there is nothing to compare it with.
    ///
    /// Bodies may vary, so a shorter one must also have stalled at the signal, or be the start of a whole one.
    pub fn shows_cut(&self, answer: &Answer) -> Option<bool> {
        if answer.framing == Framing::Stated || !is_good(answer.status) {
            return Some(false);
        }
        let whole = self.0.as_ref()?;
        let broke_off = answer.length == answer.length_at_stop || whole.start.starts_with(&answer.start);
        Some(answer.status == whole.status && answer.length < whole.length && broke_off)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_cut(before_stop: &str, after_stop: &str) -> Option<bool> {
        let answer = |before: &str, after: &str| {
            let mut answer = Answer::new(StatusCode::OK, Framing::Close);
            answer.push_before_stop(before.as_bytes());
            answer.push(after.as_bytes());
            answer
        };
        let mut reference = Reference::default();
        reference.add(&answer("id 17, done", ""));
        reference.shows_cut(&answer(before_stop, after_stop))
    }

    #[test]
    fn a_shorter_body_is_cut_if_it_stalled_at_the_signal_or_is_the_start_of_a_whole_one() {
        assert_eq!([is_cut("id 52,", ""), is_cut("id 17,", " do"), is_cut("", "")], [Some(true); 3]);
    }

    #[test]
    fn a_body_that_only_varies_is_whole() {
        assert_eq!([is_cut("id 5,", " done"), is_cut("id 52, done", "")], [Some(false); 2]);
    }
}
