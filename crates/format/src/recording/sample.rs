//! What became of one block.

/// A few of each stack's blocks are followed from their start to their end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
pub struct Sample {
    /// The innermost call of the stack that allocated it.
    pub call: u32,
    /// The innermost call of the stack that freed it. 0 if it was resized, or a harness freed it.
    pub freed_by: u32,
    /// It ended by being resized, and so lives on as another block.
    pub was_resized: bool,
    /// How many of the stack's blocks it stands for.
    pub weight: u64,
    /// Its size.
    pub bytes: u64,
    /// How many of its bytes were never written, counted in whole words. `None` if that is unknown.
    pub spare_bytes: Option<u64>,
    /// The bytes after the last one that was written. It means nothing without `spare_bytes`.
    pub tail_bytes: u64,
    /// A hash of what it held at its end, unless it was too large to read or never written.
    pub content: Option<u64>,
}

impl Sample {
    /// The words that a recording file has for it. -1 stands for `None`, which is safe because no
    /// hash has its top bit set.
    pub fn to_words(self) -> [i64; 8] {
        let known = |figure: Option<u64>| figure.map_or(-1, |figure| figure as i64);
        [
            self.call.into(),
            self.freed_by.into(),
            self.was_resized.into(),
            self.weight as i64,
            self.bytes as i64,
            known(self.spare_bytes),
            self.tail_bytes as i64,
            known(self.content),
        ]
    }

    /// Reads what [`to_words`](Self::to_words) gives.
    pub fn from_words(words: [i64; 8]) -> Sample {
        let [call, freed_by, resized, weight, bytes, spare, tail, content] = words;
        Sample {
            call: call as u32,
            freed_by: freed_by as u32,
            was_resized: resized != 0,
            weight: weight as u64,
            bytes: bytes as u64,
            spare_bytes: spare.try_into().ok(),
            tail_bytes: tail as u64,
            content: content.try_into().ok(),
        }
    }
}
