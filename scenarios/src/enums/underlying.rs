//! What a runtime such as .NET knows about an enum: its integer type and its value.

/// The integer types that an enum can be based on.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Underlying {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
}

/// An enum without fields.
pub trait Enum: Copy + Eq + 'static {
    /// The type in its `repr`.
    const UNDERLYING: Underlying;

    /// Its integer value, as it would sit in a register.
    fn bits(self) -> u64;
}
