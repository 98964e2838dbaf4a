//! A small hash that is the same in every process and on every machine.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Digest(pub(crate) u64);

impl Digest {
    pub(crate) const EMPTY: Digest = Digest(0x243f_6a88_85a3_08d3);

    pub(crate) fn of(text: &str) -> Digest {
        text.bytes().fold(Digest::EMPTY, |digest, byte| digest.with(byte as u64))
    }

    pub(crate) fn with(self, value: u64) -> Digest {
        let mixed = (self.0 ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Digest(mixed ^ (mixed >> 29))
    }

    pub(crate) fn short(self) -> u16 {
        (self.0 >> 24) as u16
    }
}
