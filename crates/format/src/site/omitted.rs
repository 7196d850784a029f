//! Which fields `results.json` leaves out.

/// Whether a field is false or zero. Reading gives that value to a field that is missing.
pub(super) fn is_default<T: Default + PartialEq>(field: &T) -> bool {
    *field == T::default()
}
