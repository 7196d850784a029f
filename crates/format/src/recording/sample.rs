//! What is recorded about a sampled heap block: who freed it, and how much of it was used.

/// A sampled heap block. A few of each stack's blocks are tracked until they are freed or resized,
/// and their content is examined then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
pub struct Sample {
    /// The stack that allocated the block, as the id of its innermost call in `Recording::calls`.
    pub call: u32,
    /// The stack that freed the block, as the id of its innermost call. 0 if the block was resized,
    /// or if a harness freed it.
    pub freed_by: u32,
    /// Whether the block ended by being resized, and so lives on as another block.
    pub was_resized: bool,
    /// How many of the stack's blocks this sample stands for.
    pub weight: u64,
    /// Its size.
    pub bytes: u64,
    /// How many of its bytes were never written, counted in whole words. `None` if that is unknown.
    pub spare_bytes: Option<u64>,
    /// How many unwritten bytes the block ends with. Meaningless if `spare_bytes` is `None`.
    pub tail_bytes: u64,
    /// A hash of the block's final content. `None` if the block was never written, or could not be
    /// read, as when it is too large.
    pub content: Option<u64>,
}

impl Sample {
    /// Encodes the sample for a recording file. -1 stands for `None`, which is safe because no hash
    /// has its top bit set.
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
