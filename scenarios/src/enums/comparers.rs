//! Five ways to tell whether two enum values are equal.

use std::any::Any;
use std::hint::black_box;

use super::{Enum, Underlying};

/// How a collection stores, compares and hashes values.
pub trait Comparer<E> {
    /// A value as the collection holds it.
    type Item;

    /// Converts a value that is to be stored or looked for.
    fn item(&self, value: E) -> Self::Item;
    /// Whether two items are equal.
    fn equals(&self, left: &Self::Item, right: &Self::Item) -> bool;
    /// A hash of `item`. Equal items have equal hashes.
    fn hash(&self, item: &Self::Item) -> u32;
}

fn fold(bits: u64) -> u32 {
    (bits ^ (bits >> 32)) as u32
}

/// .NET's `Object.Equals`. `black_box` hides the operands from the optimiser, like a virtual call.
fn object_equals<E: Enum>(left: &dyn Any, right: &dyn Any) -> bool {
    black_box(left).downcast_ref::<E>() == black_box(right).downcast_ref::<E>()
}

/// `Object.GetHashCode`.
fn object_hash<E: Enum>(object: &dyn Any) -> u32 {
    black_box(object)
        .downcast_ref::<E>()
        .map_or(0, |value| fold(value.bits()))
}

/// A comparer that is monomorphised: compiled separately for each enum.
#[derive(Clone, Copy)]
pub struct Mono;

impl<E: Enum> Comparer<E> for Mono {
    type Item = E;

    fn item(&self, value: E) -> E {
        value
    }

    fn equals(&self, left: &E, right: &E) -> bool {
        left == right
    }

    fn hash(&self, item: &E) -> u32 {
        fold(item.bits())
    }
}

/// A comparer that is picked once by the enum's integer type, and then called through a pointer.
#[derive(Clone, Copy)]
pub struct ByUnderlying {
    equals: fn(u64, u64) -> bool,
    hash: fn(u64) -> u32,
}

impl ByUnderlying {
    /// `EqualityComparer<E>.Default`.
    pub fn of<E: Enum>() -> ByUnderlying {
        macro_rules! comparing {
            ($integer:ty) => {
                ByUnderlying {
                    equals: |a, b| a as $integer == b as $integer,
                    hash: |a| fold(a as $integer as u64),
                }
            };
        }
        match E::UNDERLYING {
            Underlying::I8 => comparing!(i8),
            Underlying::U8 => comparing!(u8),
            Underlying::I16 => comparing!(i16),
            Underlying::U16 => comparing!(u16),
            Underlying::I32 => comparing!(i32),
            Underlying::U32 => comparing!(u32),
            Underlying::I64 => comparing!(i64),
            Underlying::U64 => ByUnderlying {
                equals: |a, b| a == b,
                hash: fold,
            },
        }
    }
}

impl<E: Enum> Comparer<E> for ByUnderlying {
    type Item = E;

    fn item(&self, value: E) -> E {
        value
    }

    fn equals(&self, left: &E, right: &E) -> bool {
        (self.equals)(left.bits(), right.bits())
    }

    fn hash(&self, item: &E) -> u32 {
        (self.hash)(item.bits())
    }
}

/// A comparer that borrows its operands as `&dyn Any`.
#[derive(Clone, Copy)]
pub struct DynAny;

impl<E: Enum> Comparer<E> for DynAny {
    type Item = E;

    fn item(&self, value: E) -> E {
        value
    }

    fn equals(&self, left: &E, right: &E) -> bool {
        object_equals::<E>(left, right)
    }

    fn hash(&self, item: &E) -> u32 {
        object_hash::<E>(item)
    }
}

/// A comparer that moves its operands into `Box<dyn Any>`.
#[derive(Clone, Copy)]
pub struct Boxed;

impl<E: Enum> Comparer<E> for Boxed {
    type Item = E;

    fn item(&self, value: E) -> E {
        value
    }

    fn equals(&self, left: &E, right: &E) -> bool {
        let left: Box<dyn Any> = Box::new(*left);
        let right: Box<dyn Any> = Box::new(*right);
        object_equals::<E>(&*left, &*right)
    }

    fn hash(&self, item: &E) -> u32 {
        let object: Box<dyn Any> = Box::new(*item);
        object_hash::<E>(&*object)
    }
}

/// A comparer that makes its collection store every item in a box, as .NET's `ArrayList` does.
#[derive(Clone, Copy)]
pub struct NonGeneric;

impl<E: Enum> Comparer<E> for NonGeneric {
    type Item = Box<dyn Any>;

    fn item(&self, value: E) -> Box<dyn Any> {
        Box::new(value)
    }

    fn equals(&self, left: &Box<dyn Any>, right: &Box<dyn Any>) -> bool {
        object_equals::<E>(&**left, &**right)
    }

    fn hash(&self, item: &Box<dyn Any>) -> u32 {
        object_hash::<E>(&**item)
    }
}
