//! The model that stands in for .NET's collector.

use boxscore_format::results::ScenarioResult;

/// The size of a .NET object with this payload: a 16-byte header, and padding to 8.
pub fn managed_size(payload: u64) -> u64 {
    16 + payload.next_multiple_of(8)
}

/// The mean size that a scenario's allocations would have as .NET objects.
pub fn mean_managed_size(scenario: &ScenarioResult) -> f64 {
    let mut bytes = 0.0;
    for site in &scenario.sites {
        let payload = (site.bytes / site.allocs).round() as u64;
        bytes += site.allocs * managed_size(payload) as f64;
    }
    bytes / scenario.per_call.allocs.max(f64::MIN_POSITIVE)
}

/// How many collections .NET would run for `managed_bytes` of objects: one each time that they fill
/// the nursery, its area for new objects.
pub fn modelled_collections(managed_bytes: u64, nursery_bytes: u64) -> u64 {
    managed_bytes / nursery_bytes.max(1)
}
