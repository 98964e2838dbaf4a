//! Replay tokens: a script as one shell word.
//!
//! A token is its directives joined by commas, then the digests of the test, the story and the token itself.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{Digest, Directive, EventRef, Script, millis};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Token {
    pub(crate) script: Script,
    /// Tells the check that failed from the others that the same command runs.
    pub(crate) test: u16,
    /// Tells when a retry has met the same story again.
    pub(crate) story: u16,
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: String = self.script.directives().iter().map(|line| write_directive(line) + ",").collect();
        let body = format!("{words}{:04x}{:04x}", self.test, self.story);
        write!(f, "{body}{:02x}", checksum(&body))
    }
}

/// The text is not a whole token.
#[derive(Debug, PartialEq)]
pub(crate) struct Damaged;

impl FromStr for Token {
    type Err = Damaged;

    fn from_str(text: &str) -> Result<Token, Damaged> {
        read_token(text.trim()).ok_or(Damaged)
    }
}

fn checksum(body: &str) -> u8 {
    Digest::of(body).short() as u8
}

fn read_token(text: &str) -> Option<Token> {
    let (body, sum) = text.split_at_checked(text.len().checked_sub(2)?)?;
    if u8::from_str_radix(sum, 16).ok()? != checksum(body) {
        return None;
    }
    let (words, digests) = body.split_at_checked(body.len().checked_sub(8)?)?;
    let digests = u32::from_str_radix(digests, 16).ok()?;
    let script = words.split_terminator(',').map(read_directive).collect::<Option<_>>()?;
    Some(Token { script, test: (digests >> 16) as u16, story: digests as u16 })
}

fn write_directive(directive: &Directive) -> String {
    let name = |event: &EventRef| format!("{}:{}", utf8_percent_encode(&event.name, ESCAPED), event.nth.unwrap_or(0));
    match directive {
        Directive::WaitFor(event) => format!("w:{}", name(event)),
        Directive::Hold(event) => format!("h:{}", name(event)),
        Directive::Release(event) => format!("r:{}", name(event)),
        Directive::Choose(event, option) => format!("c:{}:{option}", name(event)),
        Directive::Pass(time) => format!("t:{}", millis(*time)),
        Directive::Polls(polls) => format!("p:{polls}"),
        Directive::Settle => "i".into(),
        Directive::Stop => "s".into(),
        Directive::IfPossible => "o".into(),
    }
}

fn read_directive(word: &str) -> Option<Directive> {
    let event = |name: &str, nth: &str| {
        let name = percent_decode_str(name).decode_utf8().ok()?.into_owned();
        Some(EventRef { name, nth: Some(nth.parse().ok()?).filter(|&nth| nth > 0) })
    };
    Some(match word.split(':').collect::<Vec<_>>()[..] {
        ["w", name, nth] => Directive::WaitFor(event(name, nth)?),
        ["h", name, nth] => Directive::Hold(event(name, nth)?),
        ["r", name, nth] => Directive::Release(event(name, nth)?),
        ["c", name, nth, option] => Directive::Choose(event(name, nth)?, option.parse().ok()?),
        ["t", time] => Directive::Pass(Duration::from_millis(time.parse().ok()?)),
        ["p", polls] => Directive::Polls(polls.parse().ok()?),
        ["i"] => Directive::Settle,
        ["s"] => Directive::Stop,
        ["o"] => Directive::IfPossible,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Token {
        let script = Script::new()
            .hold("a b,c:$(d)'é")
            .choose(("coin", 3), 2)
            .wait_for(("jobs.claim", 1))
            .pass(Duration::from_millis(20))
            .polls(2)
            .stop()
            .if_possible()
            .settle()
            .release("jobs.reply");
        Token { script, test: 0xbeef, story: 7 }
    }

    #[test]
    fn a_token_reads_back_and_needs_no_quoting() {
        let text = sample().to_string();
        assert_eq!(text.parse(), Ok(sample()));
        assert!(text.chars().all(|c| c.is_ascii_alphanumeric() || ".-_,:%".contains(c)), "{text}");
    }

    #[test]
    fn a_cut_token_is_refused() {
        let text = sample().to_string();
        for end in 0..text.len() {
            assert_eq!(text[..end].parse::<Token>(), Err(Damaged));
        }
    }

    #[test]
    fn random_text_with_a_good_checksum_never_panics() {
        let mut rng = fastrand::Rng::with_seed(1);
        let alphabet: Vec<char> = "whrctpiso:,%09fé-+".chars().collect();
        let mut read = 0;
        for _ in 0..20_000 {
            let words: String = (0..rng.usize(..12)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            let body = words + "00000000";
            if let Ok(token) = format!("{body}{:02x}", checksum(&body)).parse::<Token>() {
                assert_eq!(token.to_string().parse(), Ok(token));
                read += 1;
            }
        }
        assert!(read > 100);
    }
}
