//! Which fields `results.json` leaves out.

/// Whether a field has its default value, such as false or zero. Such a field need not be written,
/// since a missing field is read as the default.
pub(super) fn is_default<T: Default + PartialEq>(field: &T) -> bool {
    *field == T::default()
}
